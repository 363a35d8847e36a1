"""Per-row results as CSV that is safe to open in a spreadsheet."""

import codecs
import io
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from numviz.analysis.scoring.scores import Scores
from numviz.reading.tables import NumberColumn
from numviz.reading.tables.header import column_names
from numviz.writing.tables import SPREADSHEET_NUMBER, SPREADSHEET_RUNS

_PIECE_CELLS = 400_000


def per_row_pieces(scores: Scores) -> Iterator[bytes]:
    """Every row of the file with its line, its cells, the numbers read and each metric.

    It comes in pieces of a few megabytes, because the whole is many times the file's size.
    """
    table = scores.table
    texts = [pa.array([*table.columns, *scores.models[0].scorer.losses]), *table.columns.values()]
    if not all(pc.all(pc.string_is_ascii(cells)).as_py() for cells in texts):
        yield codecs.BOM_UTF8  # Without it, Excel reads UTF-8 in the local code page.
    size = _PIECE_CELLS // (len(table.columns) + 12 * len(scores.models)) + 1
    broken = np.array(sorted(table.broken), dtype=np.intp)
    for start in range(0, len(table), size):
        rows = slice(start, min(start + size, len(table)))
        names, columns = zip(*_columns(scores, rows, broken), strict=True)
        header = _as_text(pa.array(column_names(names))).to_pylist()
        file, options = io.BytesIO(), arrow_csv.WriteOptions(include_header=not start)
        arrow_csv.write_csv(pa.Table.from_arrays(list(columns), header), file, options)
        yield file.getvalue()


def _columns(scores: Scores, rows: slice, broken: np.ndarray) -> Iterator[tuple[str, pa.Array]]:
    table, places = scores.table, np.arange(rows.start, rows.stop)
    yield table.unit, pa.array(table.lines[rows])
    yield from ((name, _as_text(cells[rows])) for name, cells in table.columns.items())
    yield "target_read", _with_gaps(scores.target.floats[rows])
    for model in scores.models:
        prefix = f"{model.name}:" if len(scores.models) > 1 else ""
        yield f"{prefix}prediction_read", _with_gaps(model.scorer.pred.floats[rows])
        yield from ((prefix + key, _with_gaps(x)) for key, x in model.scorer(rows).metrics.items())
        yield f"{prefix}at_boundary", pa.array(np.isin(places, model.at_boundary).astype(np.int8))
    problems = np.full(len(places), "", dtype=object)
    for column in (scores.target, *(model.scorer.pred for model in scores.models)):
        troubled = np.flatnonzero(~(column.floats[rows] > 0) & ~np.isin(places, broken))
        problems[troubled] += _reasons(column, places[troubled])
    for row in broken[(broken >= rows.start) & (broken < rows.stop)].tolist():
        problems[row - rows.start] = f"; {table.broken[row]}"
    texts = pa.array(problems, pa.string(), mask=problems == "")
    yield "problem", _as_text(pc.utf8_slice_codeunits(texts, 2))


def _reasons(column: NumberColumn, rows: np.ndarray) -> np.ndarray:
    """Cells of one text have one reason, so each text is looked at once."""
    values = column.floats[rows]
    reasons = np.array([f"; {column.name}: {x}" for x in ("zero", "negative")], dtype=object)
    reasons = reasons[(values < 0).astype(np.intp)]
    if (unread := rows[np.isnan(values)]).size:
        cells = column.table.columns[column.name][unread[0] : unread[-1] + 1]
        kinds = cells.take(unread - unread[0]).combine_chunks().dictionary_encode().indices
        _, firsts, kinds = np.unique(kinds.to_numpy(), return_index=True, return_inverse=True)
        causes = [f"; {column.name}: {column.problem(row)}" for row in unread[firsts].tolist()]
        reasons[np.isnan(values)] = np.array(causes, dtype=object)[kinds]
    return reasons


def _with_gaps(values: np.ndarray) -> pa.Array:
    return pa.array(values, mask=np.isnan(values))


def _as_text(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """`numviz.writing.tables.spreadsheet_text` for a whole column."""
    runs = pc.match_substring_regex(cells, SPREADSHEET_RUNS)
    if not pc.any(runs).as_py():
        return cells
    risky = pc.and_not(runs, pc.match_substring_regex(cells, SPREADSHEET_NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)
