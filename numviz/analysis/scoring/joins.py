"""Rows that belong together: a second file of targets, and the filters of an evaluation log."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from numviz.analysis.scoring.columns import HARNESS_ANSWERS, MAX_MODELS, TARGET_NAMES
from numviz.analysis.scoring.profiles import Profile
from numviz.errors import InputError, quoted
from numviz.reading.tables import Table

_ID = re.compile(r"\b(id|idx|index|key|uid|uuid)\b")
_KINDS = {
    "missing": "Ids that the truth has and the predictions lack",
    "unknown": "Ids that the truth lacks",
    "repeated": "Ids that are repeated, and so not scored",
}


class Join(NamedTuple):
    table: Table
    """The predictions' rows, then one for each id that they lack, with the targets beside them."""
    id: str
    target: str
    """Its name in `table`."""
    source: str
    """Its name in the truth, which may also be that of the prediction."""
    rows: NDArray[np.intp]
    """For each row, that of the truth, or −1."""
    ids: dict[str, list[str]]
    """Those that are "missing" from the predictions, "unknown" to the truth, or "repeated"."""


def with_filters_apart(table: Table) -> Table:
    """lm-evaluation-harness logs a document once for each filter. Each filter becomes a model."""
    if not {"doc_id", "filter", HARNESS_ANSWERS} <= table.columns.keys():
        return table
    filters = [name for name in pc.unique(table.columns["filter"]).to_pylist() if name]
    if not 1 < len(filters) <= MAX_MODELS:
        return table
    ids = table.columns["doc_id"]
    firsts = pc.index_in(pc.unique(ids), ids).to_numpy()
    joined = take_rows(table, firsts)
    del joined.columns["filter"], joined.columns[HARNESS_ANSWERS]
    for name in filters:
        own = pc.equal(table.columns["filter"], name)
        rows = pc.index_in(joined.columns["doc_id"], ids.filter(own))
        answers = table.columns[HARNESS_ANSWERS].filter(own).take(rows).fill_null("")
        joined.columns[f"{HARNESS_ANSWERS} ({name})"] = answers
    joined.notes.append(f"Each of the log's {len(filters)} filters is scored as a model.")
    return joined


def join_truth(table: Table, truth: Table, id_column: str | None, target: str | None) -> Join:
    """An id that either file repeats is not scored, but counts once among the rows to answer."""
    key, truth_key = _id_columns(table, truth, id_column)
    source = truth.named(target) if target else _target_column(truth, truth_key, table)
    ours, theirs = _ids(table, key), _ids(truth, truth_key)
    rows = pc.index_in(ours, theirs).fill_null(-1).to_numpy().astype(np.intp)
    if (rows < 0).all():
        raise InputError(
            f"No {quoted(key)} of the predictions is in the truth, whose first is "
            f"{quoted(theirs[0].as_py())}. Its ids must be written alike, or --id must name "
            "another column."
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

    joined = take_rows(table, np.append(np.arange(len(table)), np.full(len(missing), -1)))
    joined.lines[len(table) :] = truth.lines[missing]
    joined.broken = broken | table.broken
    joined.columns[key] = pa.chunked_array([*table.columns[key].chunks, theirs.take(missing)])
    name = f"{source} of the truth" if source in table.columns else source
    targets = take_rows(truth, rows)
    joined.columns[name] = targets.columns[source]
    if source in targets.typed:
        joined.typed[name] = targets.typed[source]
    joined.notes += [f"The truth: {note}" for note in truth.notes]
    for kind, some in ids.items():
        if some:
            listed = ", ".join(map(quoted, some[:5])) + ", …" * (len(some) > 5)
            joined.notes.append(f"{_KINDS[kind]}: {len(some):,} ({listed}).")
    return Join(joined, key, name, source, rows, ids)


def _id_columns(table: Table, truth: Table, wanted: str | None) -> tuple[str, str]:
    if wanted:
        return table.named(wanted), truth.named(wanted)
    shared = [(name, found[0]) for name in table.columns if (found := truth.find([name]))]
    columns = [(pair, Profile(table, pair[0])) for pair in shared]
    for candidates in (
        [pair for pair, column in columns if _ID.search(column.words)],
        [pair for pair, column in columns if not column.is_numeric],
        [pair for pair, column in columns[:1] if len(shared) == 1 or column.counts],
    ):
        if len(candidates) == 1:
            return candidates[0]
        if candidates:
            break
    names = ", ".join(quoted(name) for name, _ in shared[:12]) or "no column"
    raise InputError(f"The two files share {names}. Name the column of ids with --id.")


def _target_column(truth: Table, key: str, table: Table) -> str:
    others = [Profile(truth, name) for name in truth.columns if name != key]
    numeric = [column for column in others if column.is_numeric]
    for candidates in (
        [column for column in others if column.name in truth.find(TARGET_NAMES)],
        [column for column in numeric if column.says_target],
        numeric,
        [column for column in numeric if table.find([column.name]) and not column.is_unnamed],
        others,
    ):
        if len(candidates) == 1:
            return candidates[0].name
    raise InputError(f"Name the truth's column of targets with --target. {truth.list_columns()}")


def _ids(table: Table, name: str) -> pa.Array:
    """As text, but 7.0 is 7, as is 007 unless the file tells them apart."""
    cells = pc.utf8_trim_whitespace(table.columns[name]).combine_chunks()
    cells = pc.replace_substring_regex(cells, r"^(\d+)\.0$", r"\1")
    bare = pc.replace_substring_regex(cells, r"^0+(\d+)$", r"\1")
    cells = bare if pc.count_distinct(bare) == pc.count_distinct(cells) else cells
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _repeated(ids: pa.Array) -> pa.Array:
    counts = pc.value_counts(ids.drop_null())
    return counts.field("values").filter(pc.greater(counts.field("counts"), 1))


def take_rows(table: Table, rows: np.ndarray) -> Table:
    """Some rows of a table. −1 gives an empty row."""
    places = pa.array(rows, mask=rows < 0)
    broken = np.flatnonzero(np.isin(rows, list(table.broken))).tolist()
    return replace(
        table,
        columns={name: cells.take(places).fill_null("") for name, cells in table.columns.items()},
        lines=table.lines[rows],
        broken={at: table.broken[rows[at]] for at in broken},
        typed={name: mask[rows] for name, mask in table.typed.items()},
        notes=list(table.notes),
    )
