"""Targets from a second file, joined to the predictions on an id."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from numviz.analysis.scoring.columns import TARGET_NAMES, listed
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
        pairs = {table.named(name): truth.named(name) for name in id_columns}
    else:
        pairs = _find_ids(table, truth, target)
    source = truth.named(target) if target else _target_column(truth, [*pairs.values()], table)
    if source is None:
        doubt = f"No column of the truth is plainly the target. {truth.list_columns()}"
        raise Question(doubt, Choice("name it", target=None))
    ours, theirs = _ids(table, [*pairs]), _ids(truth, [*pairs.values()])
    rows = pc.index_in(ours, theirs).fill_null(-1).to_numpy().astype(np.intp)
    if (rows < 0).all():
        raise Question(
            f"No {listed(pairs)} of the predictions is in the truth, whose first is "
            f"{quoted(theirs[0].as_py())}. The ids must be written alike in both files.",
            _NAME_ID,
        )
    twice_here, twice_there = _repeated(ours), _repeated(theirs)
    repeated = np.asarray(pc.is_in(ours, pa.concat_arrays([twice_here, twice_there])), dtype=bool)
    firsts = pc.index_in(pc.unique(theirs).drop_null(), theirs).to_numpy()
    missing = np.setdiff1d(firsts, rows)
    ids = {
        "missing": theirs.take(missing).to_pylist(),
        "unknown": pc.unique(ours.filter(rows < 0)).drop_null().to_pylist(),
        "repeated": list(dict.fromkeys([*twice_here.to_pylist(), *twice_there.to_pylist()])),
    }
    broken = dict.fromkeys(np.flatnonzero(rows < 0).tolist(), "its id is not in the truth")
    broken |= dict.fromkeys(np.flatnonzero(repeated).tolist(), "its id is repeated")
    for row, name in enumerate(ids["missing"], start=len(table)):
        broken[row] = f"id {quoted(name)}, on this {truth.unit} of the truth, has no prediction"
    is_first = pc.index_in(ours, ours).fill_null(-1).to_numpy() == np.arange(len(table))
    rows = np.append(np.where(is_first, rows, -1), missing)

    joined = table.take(np.append(np.arange(len(table)), np.full(len(missing), -1)))
    joined.lines[len(table) :] = truth.lines[missing]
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


def _find_ids(table: Table, truth: Table, target: str | None) -> dict[str, str]:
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
    ids = {p.name: (_ids(table, [p.name]), _ids(truth, [shared[p.name]])) for p in keys}
    unique = [p for p in keys if not len(_repeated(ids[p.name][1]))]
    if not unique:
        named = [p for p in keys if p.says_id]
        together = not len(_repeated(_ids(truth, [shared[p.name] for p in keys])))
        return {p.name: shared[p.name] for p in (keys if together else named or keys)}

    best = max(unique, key=lambda column: (column.says_id, not column.is_numeric)).name
    rows = pc.index_in(*ids[best])
    for other in keys:
        ours, theirs = (pc.utf8_lower(cells) for cells in ids[other.name])
        if (row := pc.index(pc.not_equal(ours, theirs.take(rows)), True).as_py()) >= 0:
            cells = (
                table.columns[other.name][row],
                truth.columns[shared[other.name]][rows[row].as_py()],
            )
            raise Question(
                f"Joined on {quoted(best)}, the files disagree about {quoted(other.name)}: "
                f"{table.place(row)} has {quoted(cells[0])}, and the truth {quoted(cells[1])}.",
                *(Choice(f"join on {quoted(p.name)}", id=[p.name]) for p in unique[:6]),
            )
    return {best: shared[best]}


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


def _ids(table: Table, names: Sequence[str]) -> pa.Array:
    """As text, but 7.0 is 7, as is 007 unless the file tells them apart."""
    return pc.binary_join_element_wise(*(_one_id(table, name) for name in names), " · ")


def _one_id(table: Table, name: str) -> pa.Array:
    cells = pc.utf8_trim_whitespace(table.columns[name]).combine_chunks()
    cells = pc.replace_substring_regex(cells, r"^(\d+)\.0$", r"\1")
    bare = pc.replace_substring_regex(cells, r"^0+(\d+)$", r"\1")
    cells = bare if pc.count_distinct(bare) == pc.count_distinct(cells) else cells
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _repeated(ids: pa.Array) -> pa.Array:
    counts = pc.value_counts(ids.drop_null())
    return counts.field("values").filter(pc.greater(counts.field("counts"), 1))
