"""Per-row results as CSV that is safe to open in a spreadsheet."""

import codecs
import io

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from numviz.analysis.scoring.scores import Scores
from numviz.reading.tables.header import column_names

_FORMULA = r"^([\t\r]|\s*[=+\-@＝＋－＠])"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def per_row_csv(scores: Scores) -> bytes:
    """Every row of the file with its line, its cells, the numbers read and each metric."""
    table = scores.table
    columns = [(table.unit, pa.array(table.lines))]
    columns += [(name, _as_text(cells)) for name, cells in table.columns.items()]
    columns.append(("target_read", _with_gaps(scores.target.floats)))
    for model in scores.models:
        prefix = f"{model.name}:" if len(scores.models) > 1 else ""
        at_boundary = np.zeros(len(table), dtype=np.int8)
        at_boundary[model.at_boundary] = 1
        columns.append((f"{prefix}prediction_read", _with_gaps(model.scorer.pred.floats)))
        columns += [(prefix + key, _with_gaps(values)) for key, values in model.per_row().items()]
        columns.append((f"{prefix}at_boundary", pa.array(at_boundary)))
    columns.append(("problem", _as_text(pa.array(_problems(scores), pa.string()))))

    names = _as_text(pa.array(column_names([name for name, _ in columns]))).to_pylist()
    file = io.BytesIO()
    arrow_csv.write_csv(pa.Table.from_arrays([cells for _, cells in columns], names), file)
    data = file.getvalue()
    # Without the mark, Excel reads UTF-8 in the local code page.
    return data if data.isascii() else codecs.BOM_UTF8 + data


def _problems(scores: Scores) -> list[str | None]:
    texts: list[str | None] = [None] * len(scores.table)
    for row, column, reason, _ in scores.problems():
        text = f"{column}: {reason}" if column else reason
        texts[row] = f"{texts[row]}; {text}" if texts[row] else text
    return texts


def _with_gaps(values: np.ndarray) -> pa.Array:
    return pa.array(values, mask=np.isnan(values))


def _as_text(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Put an apostrophe before whatever a spreadsheet would run as a formula."""
    risky = pc.and_not(*(pc.match_substring_regex(cells, rule) for rule in (_FORMULA, _NUMBER)))
    return pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)
