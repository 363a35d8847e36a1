"""The ids of two files as small whole numbers, so that a join reads their text only once."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from numviz.reading.tables import Table

Rows = NDArray[np.intp]

_INT64_DIGITS = 18


class Ids:
    """One file's ids. Equal ids have one code in both files, and so have the empty ones."""

    def __init__(self, texts: pa.Array, codes: Rows, code_count: int) -> None:
        self.texts, self.codes = texts, codes
        self.is_given = np.asarray(texts.is_valid())
        self._code_count = code_count

    @cached_property
    def first_rows(self) -> Rows:
        """For each code, the first row that has it, or −1."""
        first = np.full(self._code_count, -1, dtype=np.intp)
        # Of several values for one place, NumPy keeps the last.
        first[self.codes[::-1]] = np.arange(len(self.codes))[::-1]
        return first

    @cached_property
    def is_first(self) -> NDArray[np.bool_]:
        """For each row, whether no earlier row has its id."""
        marks = np.zeros(len(self.codes) + 1, dtype=bool)
        marks[self.first_rows] = True
        return marks[:-1]

    @cached_property
    def repeated(self) -> Rows:
        """The first row of each id that comes again."""
        return np.unique(self.first_rows[self.codes[~self.is_first & self.is_given]])

    def names(self, rows: Rows) -> list[str]:
        return list(self.texts.take(rows).to_pylist())


class Match:
    """The ids of the predictions and of the truth, in the columns that `pairs` maps."""

    def __init__(self, table: Table, truth: Table, pairs: Mapping[str, str]) -> None:
        self.pairs = pairs
        ours, theirs = _texts(table, pairs), _texts(truth, pairs.values())
        codes = _codes(pa.concat_arrays([ours, theirs]))
        count = int(codes.max(initial=0)) + 1
        self.ours = Ids(ours, codes[: len(ours)], count)
        self.theirs = Ids(theirs, codes[len(ours) :], count)

    @cached_property
    def rows(self) -> Rows:
        """For each row of the predictions, the first of the truth that has its id, or −1."""
        return np.where(self.ours.is_given, self.theirs.first_rows[self.ours.codes], -1)


def _codes(ids: pa.Array) -> Rows:
    is_whole = pc.all(pc.ascii_is_decimal(ids), skip_nulls=False).as_py()
    if is_whole and _longest(ids) <= _INT64_DIGITS and not _has_leading_zero(ids):
        ids = pc.cast(ids, pa.int64())
        numbers = ids.to_numpy()
        if np.ptp(numbers) < 2 * len(numbers):  # Ids that count the rows need no hashing.
            return np.asarray(numbers - numbers.min(), dtype=np.intp)
    return np.asarray(pc.dictionary_encode(ids, "encode").indices, dtype=np.intp)


def _texts(table: Table, names: Iterable[str]) -> pa.Array:
    """As text, but 7.0 is 7, as is 007 unless the file tells them apart. An empty id is null."""
    parts = [_one_id(table.columns[name]) for name in names]
    return parts[0] if len(parts) == 1 else pc.binary_join_element_wise(*parts, " · ")


def _one_id(column: pa.ChunkedArray) -> pa.Array:
    cells = column.combine_chunks()
    if not pc.all(pc.ascii_is_decimal(cells)).as_py():
        cells = pc.utf8_trim_whitespace(cells)
        if pc.any(is_float := pc.ends_with(cells, ".0")).as_py():
            whole = pc.utf8_slice_codeunits(cells, 0, -2)
            cells = pc.if_else(pc.and_(is_float, pc.ascii_is_decimal(whole)), whole, cells)
        cells = pc.if_else(pc.equal(cells, ""), None, cells)
    if _has_leading_zero(cells):
        unpadded = pc.ascii_lpad(pc.ascii_ltrim(cells, "0"), 1, "0")
        bare = pc.if_else(pc.ascii_is_decimal(cells), unpadded, cells)
        is_one_length = pc.min(pc.binary_length(cells)).as_py() == _longest(cells)
        if is_one_length or pc.count_distinct(bare) == pc.count_distinct(cells):
            return bare
    return cells


def _has_leading_zero(cells: pa.Array) -> bool:
    return bool(_longest(cells.filter(pc.starts_with(cells, "0"))) > 1)


def _longest(cells: pa.Array) -> int:
    return int(pc.max(pc.binary_length(cells)).as_py() or 0)
