"""Rows that sum up other rows. One is left out unasked only if it says so and adds up."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from numviz.analysis.scoring.headings import find_headings
from numviz.analysis.scoring.total_evidence import EDGE, IS_CALLED, Evidence, label_columns
from numviz.errors import InputError, quoted
from numviz.reading.questions import Choice, Question
from numviz.reading.tables import NumberColumn

IS_TOTAL, IS_UNWANTED = "it sums up other rows", "it was left out on request"

_MOST_LISTED = 8


class Totals(NamedTuple):
    rows: list[int]
    """The rows that are called a total or a statistic, and are one."""
    doubtful: dict[int, str]
    """For each row that may be data or not, a sentence that says why."""


def settle_totals(
    columns: Sequence[NumberColumn], leave_out: Sequence[str] = (), keep_totals: bool = False
) -> dict[int, str]:
    """The rows that are no data, each with the reason. Raises a `Question` if a row is doubtful.

    `leave_out` names rows by line or by label. With `keep_totals`, every other row is data.
    """
    table = columns[0].table
    unwanted = {row for wanted in leave_out for row in _rows_named(columns, wanted)}
    totals = Totals([], {}) if keep_totals else find_totals(columns)
    if doubtful := sorted(totals.doubtful.keys() - unwanted):
        more = f" {len(doubtful) - 1:,} more may be no data either." if doubtful[1:] else ""
        them = "them" if more else "it"
        known = [*leave_out, *_names_for(columns, totals.rows)]
        raise Question(
            totals.doubtful[doubtful[0]] + more,
            Choice(f"leave {them} out", leave_out=[*leave_out, *_names_for(columns, doubtful)]),
            Choice(f"keep {them} as data", keep_totals=True, leave_out=known),
        )
    left_out = dict.fromkeys(unwanted, IS_UNWANTED) | dict.fromkeys(totals.rows, IS_TOTAL)
    if len(left_out) == len(table):
        raise InputError("Every row is left out, so there is nothing to score.")
    return left_out


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def find_totals(columns: Sequence[NumberColumn]) -> Totals:
    """`columns` are the target and then the models. A row without a target is no data anyway."""
    evidence = Evidence(columns)
    if len(evidence.rows) < 2:
        return Totals([], {})
    called = evidence.called
    proven: list[int] = []
    statistics: dict[int, list[int]] = {}
    doubts: dict[int, str] = {}
    headings = find_headings(evidence)
    evidence.is_aside[headings] = True
    for at in sorted({*called, *evidence.suspects()} - {*headings}):
        block = evidence.statistics_beside(at) if at in called else []
        # A row "Max" beside a total is a statistic, unless the total only adds up with it.
        if at in called and evidence.adds_up(at, block):
            proven.append(at)
            statistics[at] = block
        elif block and evidence.adds_up(at, []):
            proven.append(at)
        elif at in called and evidence.claims_to_be_total(at, block):
            doubts |= dict.fromkeys(block, "is called a statistic")
            doubts[at] = "is called a total or a mean, but does not add up"
        elif likeness := evidence.likeness(at):
            doubts[at] = likeness
        else:
            continue
        evidence.set_aside(at)

    # A class of rows, such as the rating "average", fits here and there by chance.
    fitting, uses = Counter(called[at] for at in proven), Counter(called.values())
    by_chance = [at for at in proven if 2 * fitting[called[at]] <= uses[called[at]]]
    doubts |= {at: "is called a total" for at in by_chance if evidence.claims_to_be_total(at, [])}
    proven = [k for at in set(proven) - set(by_chance) for k in (at, *statistics.get(at, ()))]
    footer = [at for at in (*proven, *doubts) if at >= max(len(evidence.rows) - EDGE, 2)]
    if footer and 0 not in proven:  # A total in the first row stands above its data.
        below = range(max(footer) + 1, len(evidence.rows))
        doubts |= dict.fromkeys(below, "stands below what seems to be a total")
    doubts |= dict.fromkeys(headings, "is the sum of the rows below it")
    if evidence.starts_with_years():
        doubts[0] = "may be a second header, of years"
    return Totals(
        evidence.rows[sorted(set(proven))].tolist(),
        {
            int(evidence.rows[at]): evidence.sentence(at, doubts[at])
            for at in doubts.keys() - proven
        },
    )


def _rows_named(columns: Sequence[NumberColumn], wanted: str) -> list[int]:
    table = columns[0].table
    if wanted.isascii() and wanted.isdecimal():
        rows = np.flatnonzero(table.lines == int(wanted[:18]))[:1]
    else:
        texts = (pc.utf8_trim_whitespace(cells) for cells in label_columns(columns))
        hits = [np.asarray(pc.equal(cells, wanted.strip())) for cells in texts]
        rows = np.flatnonzero(np.any(hits, axis=0))
    if not rows.size:
        raise InputError(
            f"--leave-out names {quoted(wanted)}, which is no row's {table.unit} or label."
        )
    return rows.tolist()


def _names_for(columns: Sequence[NumberColumn], rows: list[int]) -> list[str]:
    """The rows' lines. Where there are many, a total's label stands for all that have it."""
    names = [str(line) for line in columns[0].table.lines[rows]]
    if len(rows) <= _MOST_LISTED:
        return list(dict.fromkeys(names))
    for cells in label_columns(columns):
        for at, text in enumerate(cells.take(rows).to_pylist()):
            if IS_CALLED.fullmatch(text):
                names[at] = text.strip()
    return list(dict.fromkeys(names))
