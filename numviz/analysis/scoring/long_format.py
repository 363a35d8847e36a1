"""Tables with one row for each model and example, turned into one column for each model."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from numviz.analysis.scoring.columns import HARNESS_ANSWERS, MAX_MODELS, listed
from numviz.analysis.scoring.profiles import Profile
from numviz.analysis.scoring.total_evidence import TOTAL_WORDS
from numviz.errors import quoted
from numviz.reading.questions import Choice, Question
from numviz.reading.tables import Table
from numviz.reading.tables.header import column_names
from numviz.reading.tables.numeric import sample_cells

NO_COLUMN = "none"
_NAMES_MODELS = re.compile(
    r"(model[lo]?|modèle|method|system|algorithm|checkpoint|llm|estimator)s?( name| id)?"
)
_MOST_KEYS, _LONG = 10, 20_000
Codes = NDArray[np.int64]


class Layout(NamedTuple):
    """Which model and which example each row belongs to, both counted from 0."""

    names: list[str]
    models: Codes
    """−1 for a row that names none."""
    examples: Codes
    is_proven: bool
    """The models plainly answer the same examples."""


def with_models_apart(
    table: Table, anchors: Sequence[str], predictions: Sequence[str], wanted: str | None
) -> tuple[Table, list[str]] | None:
    """The table with a column for each model, and those columns. None if it has them already.

    `anchors` are the columns that an example's rows must share: its target, or its id.
    """
    if wanted == NO_COLUMN and wanted not in table.columns:
        return None
    others = [name for name in table.columns if name not in (*anchors, *predictions)]
    column = table.named(wanted) if wanted else _find_model_column(table, anchors, others)
    if column is None:
        return None
    layout = _layout(table, column, anchors, others)
    if column not in others or not 0 < len(layout.names) * len(predictions) <= MAX_MODELS:
        raise Question(
            f"{quoted(column)} must be a column that is not scored and names 1 to {MAX_MODELS} "
            f"models. It has {len(layout.names):,} values.",
            Choice("name another", model_column=None),
            Choice("score all rows together", model_column=NO_COLUMN),
        )
    wide, names = _spread(table, column, layout, predictions)
    wide.notes.append(f"Each value of {quoted(column)} is scored as a model.")
    return wide, names


def with_filters_apart(table: Table) -> Table:
    """lm-evaluation-harness logs a document once for each filter. Each filter becomes a model."""
    if not {"doc_id", "filter", HARNESS_ANSWERS} <= table.columns.keys():
        return table
    layout = _layout(table, "filter", ["doc_id"], [])
    if not 1 < len(layout.names) <= MAX_MODELS:
        return table
    names = [f"{HARNESS_ANSWERS} ({name})" for name in layout.names]
    wide, _ = _spread(table, "filter", layout._replace(names=names), [HARNESS_ANSWERS])
    wide.notes.append(f"Each of the log's {len(names)} filters is scored as a model.")
    return wide


def _find_model_column(table: Table, anchors: Sequence[str], others: list[str]) -> str | None:
    """A name such as "model" and shared examples prove it. Either alone raises a question."""
    profiles = [Profile(table, name) for name in others]
    grouping = [p for p in profiles if 1 < len(set(p.sample)) <= 2 * MAX_MODELS]
    named = [p.name for p in grouping if _NAMES_MODELS.fullmatch(p.words)]
    unnamed = [p.name for p in grouping if p.name not in named and _may_hold_models(p)]
    if len(table) > _LONG and unnamed:  # A few examples show cheaply which columns to look at.
        part = _some_examples(table, anchors[0])
        unnamed = [n for n in unnamed[:_MOST_KEYS] if _layout(part, n, anchors, others).is_proven]
    layouts = {name: _layout(table, name, anchors, others) for name in named + unnamed[:_MOST_KEYS]}
    proven = [name for name, layout in layouts.items() if layout.is_proven]
    if len(sure := [name for name in named if name in proven]) == 1:
        return sure[0]
    repeating = [
        n for n in named if len(layouts[n].names) < np.count_nonzero(layouts[n].models >= 0)
    ]
    if not (doubtful := sure or proven or repeating):
        return None
    raise Question(
        f"The rows of {listed(layouts[doubtful[0]].names)} in {quoted(doubtful[0])} may belong to "
        "different models.",
        *(Choice(f"compare the values of {quoted(n)}", model_column=n) for n in doubtful[:3]),
        Choice("score all rows together", model_column=NO_COLUMN),
    )


def _may_hold_models(column: Profile) -> bool:
    return 2 * len(set(column.sample)) <= len(column.sample) + 1


def _some_examples(table: Table, anchor: str) -> Table:
    """All the rows that have one of a few targets."""
    cells = table.columns[anchor]
    some = pa.array(list(dict.fromkeys(sample_cells(table, anchor)))[:3], pa.string())
    chosen = pc.is_in(cells, some)
    columns = {name: column.filter(chosen) for name, column in table.columns.items()}
    return Table(columns, np.arange(len(columns[anchor])), table.options)


def _layout(table: Table, column: str, anchors: Sequence[str], others: list[str]) -> Layout:
    cells = pc.utf8_trim_whitespace(table.columns[column]).combine_chunks()
    is_footnote = pc.equal(table.columns[anchors[0]], "").combine_chunks()
    names_none = pc.match_substring_regex(cells, f"^({TOTAL_WORDS})?$", ignore_case=True)
    cells = pc.if_else(pc.or_(names_none, is_footnote), None, cells)
    if pc.count_distinct(cells) == pc.count(cells):  # Merged cells name each model only once.
        cells = pc.fill_null_forward(cells)
    encoded = cells.dictionary_encode()
    models = encoded.indices.fill_null(-1).to_numpy().astype(np.int64)
    models[list(table.broken)] = -1
    count = len(encoded.dictionary)

    def shared(examples: Codes) -> int:
        """How many rows have an example that another model has too."""
        return int(np.count_nonzero(np.bincount(examples)[examples] > 1))

    key = ids = np.zeros(len(table), dtype=np.int64)
    for name in anchors:
        key = _refined(key, table.columns[name])
    examples, is_unique = _examples(key, models)
    # Examples may share a target, so add other columns, such as an id, to the key. A column that
    # differs in every row, such as a row number, is passed over: it would pair no models.
    for name in [name for name in others if name != column][:_MOST_KEYS]:
        if is_unique:
            break
        finer = _refined(key, table.columns[name])
        trial = _examples(finer, models)
        if shared(trial[0]) >= 0.9 * shared(examples):
            key, (examples, is_unique) = finer, trial
            ids = _refined(ids, table.columns[name])
    rows = models >= 0
    filled = rows.sum() / max(count * len(np.unique(examples[rows])), 1)
    # An id must determine the target. Otherwise shops that share dates would pass for models.
    ids_settle_it = not ids.any() or len(np.unique(ids[rows])) >= 0.98 * len(np.unique(key[rows]))
    is_proven = (
        count > 1 and key.any() and (filled == 1 or (is_unique and ids_settle_it and filled > 0.6))
    )
    return _with_one_spelling(
        Layout(encoded.dictionary.to_pylist(), models, examples, bool(is_proven))
    )


def _with_one_spelling(layout: Layout) -> Layout:
    """Small and small are one model, unless both answer some example."""
    keys = [unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in layout.names]
    kinds = {key: at for at, key in enumerate(dict.fromkeys(keys))}
    if len(kinds) == len(keys):
        return layout
    models = np.array([*map(kinds.get, keys), -1])[layout.models]
    if len(np.unique(layout.examples * len(keys) + models)) < len(models):
        return layout
    names = dict(zip(keys[::-1], layout.names[::-1], strict=True))
    return layout._replace(names=[names[key] for key in kinds], models=models)


def _refined(key: Codes, cells: pa.ChunkedArray) -> Codes:
    """Codes that are equal where both the key and the cell are. 7.0 is 7."""
    texts = pc.replace_substring_regex(cells, r"^\s+|(\.0+)?\s*$", "").combine_chunks()
    return _codes(key * len(key) + texts.dictionary_encode().indices.to_numpy())


def _codes(values: np.ndarray) -> Codes:
    """Equal values get one code, in the order in which they first appear."""
    return pa.array(values).dictionary_encode().indices.to_numpy().astype(np.int64)


def _examples(key: Codes, models: Codes) -> tuple[Codes, bool]:
    """Number the examples, and say whether each model has each key at most once.

    If a model has a key twice, its second row is another example.
    """
    pairs = key * (models.max() + 2) + models + 1
    order = np.argsort(pairs, kind="stable")
    turn = np.empty_like(key)
    turn[order] = np.arange(len(key)) - np.searchsorted(pairs[order], pairs[order])
    alone = -1 - np.arange(len(key))
    return _codes(np.where(models < 0, alone, key * len(key) + turn)), not turn[models >= 0].any()


def _spread(
    table: Table, column: str, layout: Layout, predictions: Sequence[str]
) -> tuple[Table, list[str]]:
    firsts = np.unique(layout.examples, return_index=True)[1]
    wide = table.take(np.where(layout.models[firsts] < 0, -1, firsts))
    wide.lines = table.lines[firsts]
    for row in np.flatnonzero(layout.models[firsts] < 0).tolist():
        cause = f"it has no target, or no model in {quoted(column)}"
        wide.broken[row] = table.broken.get(firsts[row], cause)
    for name in (column, *predictions):
        del wide.columns[name]
    pairs = [(at, name) for at in range(len(layout.names)) for name in predictions]
    # A model's title keeps the column's name where that tells it from another, or has its unit.
    needs_name = len(predictions) > 1 or bool(Profile(table, predictions[0]).unit)
    titles = [layout.names[at] + f" {name}" * needs_name for at, name in pairs]
    titles = column_names([*wide.columns, *titles])[len(wide.columns) :]
    for title, (at, name) in zip(titles, pairs, strict=True):
        rows, own = np.full(len(firsts), -1), np.flatnonzero(layout.models == at)
        rows[layout.examples[own]] = own
        wide.add_column(title, table, name, rows)
    return wide, titles
