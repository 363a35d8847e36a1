"""Table 1: every cell computed, with the printed one beside it on request."""

import functools
import itertools
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import torch

from numviz.analysis.aggregation import gap_notices, keeps_gap
from numviz.analysis.shape import table1
from numviz.analysis.shape.baseline_figures import MSLE_FORMULA
from numviz.errors import InputError, quoted
from numviz.figures.blaming import blaming
from numviz.figures.chart import Chart, Table
from numviz.figures.common import array, on_device
from numviz.figures.figure import Figure
from numviz.figures.loss_settings import LossSettings
from numviz.figures.more_losses import more_losses
from numviz.figures.settings import text, toggle
from numviz.figures.stops import each, listed
from numviz.figures.swept_loss import constants_beside
from numviz.losses import BoundLoss
from numviz.reading import read_number
from numviz.writing.numbers import exact_text, fixed_text, short_text

MOST_ROWS = 30
Pair = tuple[Decimal, Decimal]


@dataclass(frozen=True)
class TableSettings(LossSettings):
    always = ("mall", "msle")

    printed: bool = toggle(False, "Show the printed cells")
    rows: str = text(
        "",
        "Your own rows",
        limit=600,
        placeholder="true : predicted; 1e6 : 1,001,000",
        help="Pairs of true : predicted, separated by semicolons.",
    )
    losses: tuple[str, ...] = more_losses(*always, "mse", "ntl")


def loss_table(s: TableSettings) -> Chart:
    rows, own_pairs, notes = _rows(s)
    more = [s.bound(name) for name in s.losses if name not in ("mall", "msle", "mse", "ntl")]
    t, v = on_device(np.array([*table1.PAPER_PAIRS, *own_pairs], float)).T
    is_lost = [False] * len(table1.PAPER_PAIRS) + [not keeps_gap(*pair) for pair in own_pairs]
    columns = (listed(np.where(is_lost, np.nan, array(loss.values(v, t))), 1) for loss in more)
    return each(_chart)(s.printed, rows, own_pairs, notes, more, *columns)


def _chart(
    shows_printed: bool,
    rows: list[dict[str, float]],
    own_pairs: list[Pair],
    notes: list[str],
    more: list[BoundLoss],
    *columns: list[float],
) -> Chart:
    names, titles = list(table1.COLUMNS), list(table1.COLUMNS.values())
    differing = table1.differing_cells(rows)
    cells = [[_cell(name, row[name]) for name in names] for row in rows]
    for index, name in differing:
        cells[index][names.index(name)] += " *"
    if shows_printed:
        for line, printed in zip(cells, table1.PRINTED, strict=False):
            line[2:] = [f"{c}\n({printed[n]})" for c, n in zip(line[2:], names[2:], strict=True)]
    footnotes = [
        "* Differs from the paper's printed cell." if differing else "",
        "The paper's cells are in brackets." if shows_printed else "",
    ]
    # Whoever adds rows is looking at those.
    own_cells = itertools.product(range(len(table1.PAPER_PAIRS), len(rows)), range(len(names)))
    marked = list(own_cells) or [(index, names.index(name)) for index, name in differing]
    data: list[list[Any]] = [list(row.values()) for row in rows]
    for index, pair in enumerate(own_pairs, len(table1.PAPER_PAIRS)):
        cells[index][:2] = map(exact_text, pair)
        if not keeps_gap(*pair):
            data[index][:2] = pair
    for loss, values in zip(more, columns, strict=True):
        names.append(loss.name if loss.name not in names else f"loss:{loss.name}")
        titles.append(loss.label)
        for line, numbers, value in zip(cells, data, values, strict=True):
            line.append(short_text(value))
            numbers.append(value)
    return Chart(
        table=Table(titles, cells, marked, " ".join(filter(None, footnotes))),
        data=Table(names, data),
        notes=notes,
    )


def _rows(s: TableSettings) -> tuple[list[dict[str, float]], list[Pair], list[str]]:
    constants = constants_beside(s.bound("mall"), torch.empty(0, dtype=torch.float64))
    constants |= s.bound("msle").constants
    with blaming("rows"):
        own_pairs, notes = _read_pairs(s.rows)
        rows = table1.compute_rows([*table1.PAPER_PAIRS, *own_pairs], **constants)
    if any(min(pair) < 0 for pair in own_pairs):
        notes.append("MALL has no value below 0, and MSLE and MAE (BPE) cannot see a sign.")
    return rows, own_pairs, notes


@functools.lru_cache(maxsize=512)
def _cell(column: str, value: float) -> str:
    if column in ("v_true", "v_pred"):
        return exact_text(value)
    return short_text(value, 3) if column in ("mse", "mae_nst", "mae_bpe") else fixed_text(value, 4)


def _finding(s: TableSettings) -> str:
    rows, *_ = _rows(s)
    mse, mall = (
        " to ".join(
            short_text(end([row[name] for row in rows]), 3) for end in (np.nanmin, np.nanmax)
        )
        for name in ("mse", "mall")
    )
    count = len(table1.differing_cells(rows))
    cells = "1 starred cell differs" if count == 1 else f"{count} starred cells differ"
    is_papers = all(s.bound(name) == s.bound(name).loss.bind() for name in s.always)
    how = " in the last digit" if is_papers else ", which has the paper's constants"
    return (
        f"MSE runs from {mse} and MALL from {mall} over these rows. "
        f"{cells} from the printed table{how}."
    )


def _read_pairs(rows: str) -> tuple[list[Pair], list[str]]:
    entries = [entry for entry in rows.split(";") if entry.strip()]
    if len(entries) > MOST_ROWS:
        raise InputError(f"There are {len(entries)} rows of your own; the limit is {MOST_ROWS}.")
    pairs, notes = [], []
    for entry in entries:
        if entry.count(":") != 1:
            raise InputError(f"Write {quoted(entry.strip())} as true : predicted, as in 200 : 199.")
        true, pred = (read_number(side.strip()) for side in entry.split(":"))
        pairs.append((true.value, pred.value))
        notes += [reading.note for reading in (true, pred) if reading.note]
        notes += gap_notices(pred.value, true.value)
    return pairs, notes


TABLE_1 = Figure(
    id="table1",
    number="Table 1",
    title="Each loss on the same errors",
    page="table",
    settings=TableSettings,
    build=loss_table,
    batch=lambda _: 64,  # Only the losses are a batch, and each stop's cells take their time.
    lead="Nine mistakes show how differently the losses charge for them.",
    look_for="Read down each column. MSE follows the size of the numbers more than the size of the "
    "mistake, and MSLE hardly sees mistakes below 1. Every cell is computed, and those that differ "
    "from the paper's table are starred.",
    finding=_finding,
    formula=rf"\mathrm{{MSE}} = (v-t)^2 \qquad \mathrm{{MAE}} = |v-t| \qquad {MSLE_FORMULA}",
    assumed="MAE (BPE) is the difference of the leading triads that are not 0, with triads aligned "
    "to the decimal point. This rule gives all nine printed cells.",
)
