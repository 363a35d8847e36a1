"""Targets from a second file, joined to the predictions on an id."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from numviz.analysis.scoring.columns import TARGET_NAMES, listed
from numviz.analysis.scoring.ids import Match
from numviz.analysis.scoring.profiles import Profile
from numviz.errors import quoted
from numviz.reading.questions import Choice, Question
from numviz.reading.tables import Table

_NAME_ID = Choice("name the column of ids", id=None)
_KINDS = {
    "missing": "Ids that the truth has and the predictions lack",
    "unknown": "Ids that the truth lacks",
    "repeated": "Ids that are repeated, and so not scored",
}


class Join(NamedTuple):
    table: Table
    """The predictions' rows, then one for each id that they lack, with the targets beside them."""
    keys: list[str]
    """The columns of the predictions that together are a row's id."""
    target: str
    """Its name in `table`."""
    source: str
    """Its name in the truth, which may also be that of the prediction."""
    rows: NDArray[np.intp]
    """For each row, that of the truth, or −1."""
    ids: dict[str, list[str]]
    """Those that are "missing" from the predictions, "unknown" to the truth, or "repeated"."""


def join_truth(table: Table, truth: Table, id_columns: Sequence[str], target: str | None) -> Join:
    """An id that either file repeats is not scored, but counts once among the rows to answer."""
    if id_columns:
        match = Match(table, truth, {table.named(name): truth.named(name) for name in id_columns})
    else:
        match = _find_ids(table, truth, target)
    pairs, ours, theirs, rows = match.pairs, match.ours, match.theirs, match.rows
    source = truth.named(target) if target else _target_column(truth, [*pairs.values()], table)
    if source is None:
        doubt = f"No column of the truth is plainly the target. {truth.list_columns()}"
        raise Question(doubt, Choice("name it", target=None))
    if (rows < 0).all():
        raise Question(
            f"No {listed(pairs)} of the predictions is in the truth, whose first is "
            f"{quoted(theirs.texts[0].as_py())}. The ids must be written alike in both files.",
            _NAME_ID,
        )
    repeated = np.isin(ours.codes, np.append(*(x.codes[x.repeated] for x in (ours, theirs))))
    is_missing = theirs.is_first & theirs.is_given
    is_missing[rows[rows >= 0]] = False
    missing = np.flatnonzero(is_missing)
    ids = {
        "missing": theirs.names(missing),
        "unknown": ours.names(np.flatnonzero((rows < 0) & ours.is_first & ours.is_given)),
        "repeated": [*dict.fromkeys(ours.names(ours.repeated) + theirs.names(theirs.repeated))],
    }
    broken = dict.fromkeys(np.flatnonzero(rows < 0).tolist(), "its id is not in the truth")
    broken |= dict.fromkeys(np.flatnonzero(repeated).tolist(), "its id is repeated")
    for row, name in enumerate(ids["missing"], start=len(table)):
        broken[row] = f"id {quoted(name)}, on this {truth.unit} of the truth, has no prediction"
    rows = np.append(np.where(ours.is_first, rows, -1), missing)

    joined = _with_empty_rows(table, truth.lines[missing])
    joined.broken = broken | table.broken
    for key, twin in pairs.items():
        lacking = truth.columns[twin].take(missing)
        joined.columns[key] = pa.chunked_array([*table.columns[key].chunks, *lacking.chunks])
    name = f"{source} of the truth" if source in table.columns else source
    joined.add_column(name, truth, source, rows)
    joined.notes += [f"The truth: {note}" for note in truth.notes]
    for kind, some in ids.items():
        if some:
            shown = ", ".join(map(quoted, some[:5])) + ", …" * (len(some) > 5)
            joined.notes.append(f"{_KINDS[kind]}: {len(some):,} ({shown}).")
    return Join(joined, [*pairs], name, source, rows, ids)


def _with_empty_rows(table: Table, lines: np.ndarray) -> Table:
    """A copy that shares the cells, which `Table.take` would copy."""
    blanks = pa.repeat("", len(lines))
    return replace(
        table,
        columns={name: pa.chunked_array([*c.chunks, blanks]) for name, c in table.columns.items()},
        lines=np.append(table.lines, lines),
        typed={name: np.pad(mask, (0, len(lines)), "edge") for name, mask in table.typed.items()},
        notes=list(table.notes),
        durations=set(table.durations),
    )


def _find_ids(table: Table, truth: Table, target: str | None) -> Match:
    """The shared columns that tell the truth's rows apart, if no other shared one disagrees."""
    shared = {name: found[0] for name in table.columns if (found := truth.find([name]))}
    profiles = [Profile(table, name) for name in shared]
    if len(shared) > 1:  # A submission predicts in a column of the truth's name.
        plain = [shared[p.name] for p in profiles if p.says_id or p.is_unnamed]
        source = truth.named(target) if target else _target_column(truth, plain, table)
        profiles = [p for p in profiles if shared[p.name] != source]
    keys = [p for p in profiles if p.sample and (p.says_id or p.is_whole or not p.is_numeric)]
    # pandas numbers the rows of each file anew.
    keys = [p for p in keys if not p.is_unnamed] or keys or profiles[: len(profiles) == 1]
    if not keys:
        raise Question(f"The two files share {listed(shared) or 'no column'}.", _NAME_ID)

    def joined_on(columns: list[Profile]) -> Match:
        return Match(table, truth, {p.name: shared[p.name] for p in columns})

    matches = {p.name: joined_on([p]) for p in keys}
    unique = [p for p in keys if not len(matches[p.name].theirs.repeated)]
    if not unique:
        together = joined_on(keys) if len(keys) > 1 else matches[keys[0].name]
        named = [p for p in keys if p.says_id]
        is_too_wide = len(together.theirs.repeated) and 0 < len(named) < len(keys)
        return joined_on(named) if is_too_wide else together

    best = max(unique, key=lambda column: (column.says_id, not column.is_numeric)).name
    match = matches.pop(best)
    for name, other in matches.items():
        ours, theirs = (pc.utf8_lower(side.texts) for side in (other.ours, other.theirs))
        theirs = theirs.take(pa.array(match.rows, mask=match.rows < 0))
        if (row := pc.index(pc.not_equal(ours, theirs), True).as_py()) >= 0:
            cells = table.columns[name][row], truth.columns[shared[name]][int(match.rows[row])]
            raise Question(
                f"Joined on {quoted(best)}, the files disagree about {quoted(name)}: "
                f"{table.place(row)} has {quoted(cells[0])}, and the truth {quoted(cells[1])}.",
                *(Choice(f"join on {quoted(p.name)}", id=[p.name]) for p in unique[:6]),
            )
    return match


def _target_column(truth: Table, keys: list[str], table: Table) -> str | None:
    has_models = any(Profile(table, name).says_prediction for name in table.columns)
    others = [Profile(truth, name) for name in truth.columns if name not in keys]
    numeric = [column for column in others if column.is_numeric]
    for candidates in (
        [column for column in others if column.name in truth.find(TARGET_NAMES)],
        [column for column in numeric if column.says_target],
        numeric,
        [c for c in numeric if bool(table.find([c.name])) != has_models and not c.is_unnamed],
        others,
    ):
        if len(candidates) == 1:
            return candidates[0].name
    return None
