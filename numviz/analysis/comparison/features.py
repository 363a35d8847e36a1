"""A column as a network's inputs. Every scale and category comes from the training rows alone."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from numviz.analysis.comparison.rows import Indices
from numviz.analysis.comparison.scale import Scale
from numviz.errors import quoted
from numviz.numerics.search import Floats
from numviz.reading.tables import NumberColumn

MOST_CATEGORIES = 200
WIDE = 100
"""A column whose largest size is this many times that of its smallest tenth counts in decades."""
_DATE = r"^\d{4}-\d\d-\d\d"


class Features(NamedTuple):
    kind: str
    width: int
    """How many of the network's inputs the column takes. 0 if it has nothing to learn from."""
    values: Callable[[], NDArray[np.generic]]
    """(rows, width). It waits until the whole table is known to fit."""
    note: str = ""


def from_numbers(column: NumberColumn, rows: Indices, training: Indices) -> Features:
    numbers, note = column.floats[rows], ""
    if (gaps := rows[np.isnan(numbers)]).size:
        note = (
            f"Column {quoted(column.name)} has no number in {len(gaps):,} rows, which are kept. "
            f"The first is {column.table.place(gaps[0])}: {column.problem(int(gaps[0]))}."
        )
    known = numbers[training][~np.isnan(numbers[training])]
    sizes = abs(known[known != 0])
    if not sizes.size or sizes.max() / WIDE < np.quantile(sizes, 0.1):
        return _standardised("numbers", numbers, training, note)
    decades = Scale.of(known).decades(numbers.clip(known.min(), known.max()))
    return _standardised("numbers, in decades", decades, training, note)


def from_texts(name: str, cells: pa.ChunkedArray, training: Indices) -> Features:
    """Dates such as 2026-03-31 count as days, and other texts as categories."""
    cells = pc.utf8_trim_whitespace(cells)
    filled = pc.not_equal(cells, "")
    seen = cells.take(training).filter(filled.take(training))
    if (pc.mean(pc.match_substring_regex(seen, _DATE)).as_py() or 0) <= 0.5:
        return from_categories(name, cells, training)
    dates = pd.to_datetime(cells.to_pandas(), format="ISO8601", errors="coerce", utc=True)
    days = (dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    unread, note = cells.filter(days.isna().to_numpy() & filled.to_numpy()), ""
    if len(unread):
        note = (
            f"Column {quoted(name)} has no date in {len(unread):,} rows, which are kept. The first "
            f"has {quoted(unread[0].as_py())}."
        )
    return _standardised("dates", days.to_numpy(float), training, note)


def from_categories(name: str, cells: pa.ChunkedArray, training: Indices) -> Features:
    """One input for each text that training rows share. An empty cell is such a text too."""
    cells = pc.utf8_trim_whitespace(cells)
    texts, counts = pc.value_counts(cells.take(training)).flatten()
    order = np.argsort(-counts.to_numpy(), kind="stable")
    is_telling = (counts.to_numpy() > 1) & (len(texts) > 1)
    common = texts.take(order[is_telling[order]][:MOST_CATEGORIES])
    codes = pc.index_in(cells, common).fill_null(-1).to_numpy()
    note = ""
    if len(common) and (rare := len(texts) - len(common)):
        note = f"Column {quoted(name)}: rare categories, {rare:,} of {len(texts):,}, count as one."
    return Features(
        "categories", len(common), lambda: codes[:, None] == np.arange(len(common)), note
    )


def _standardised(kind: str, numbers: Floats, training: Indices, note: str = "") -> Features:
    """A gap counts as the mean, and a second input marks it."""
    gaps, inputs = np.isnan(numbers), []
    known = numbers[training][~gaps[training]]
    if known.size and known.min() < known.max():
        # Beyond what it was trained on, a network with a logarithmic output can be decades off.
        inside = (numbers.clip(known.min(), known.max()) - known.min()) / np.ptp(known)
        seen = inside[training][~gaps[training]]
        inputs.append(np.where(gaps, 0, (inside - seen.mean()) / seen.std()))
    if 0 < known.size < len(training):
        inputs.append(gaps.astype(float))
    return Features(kind, len(inputs), lambda: np.column_stack(inputs), note)
