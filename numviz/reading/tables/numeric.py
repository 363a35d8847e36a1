"""Columns of text to numbers, with one decision on what 1,234 means."""

import contextlib
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from numviz.errors import InputError, quoted
from numviz.reading.numbers import NumberError, read_number
from numviz.reading.tables.cells import BothWays, plain_floats, points_could_group, read_both_ways
from numviz.reading.tables.header import is_number
from numviz.reading.tables.table import Table

_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class NumberColumn:
    """One column as floats for speed, with the exact value of any cell on request."""

    table: Table
    name: str
    floats: NDArray[np.float64]
    """The nearest float64 of each cell, and NaN where `problem` says why there is none."""
    mark: str | None
    """The decimal mark of the cells that could have either."""
    notes: list[str] = field(default_factory=list)
    """Sentences on how unusual cells were read."""

    @property
    def cells(self) -> pa.ChunkedArray:
        """The column's text."""
        return self.table.columns[self.name]

    def exact(self, row: int) -> Decimal:
        """The value of a cell to the last digit. Raises `InputError` if it has none."""
        return self._read(row, self.cells[row].as_py())

    def decimals(self) -> list[Decimal | None]:
        """Every exact value, and None where there is none."""
        cells = enumerate(zip(self.table.texts(self.name), self.floats.tolist(), strict=True))
        return [None if math.isnan(near) else self._read(row, text) for row, (text, near) in cells]

    def problem(self, row: int) -> str | None:
        """Why a cell has no value, as in "'n/a' is not a number" or "empty"."""
        if row in self.table.broken:
            return self.table.broken[row]
        text = self.cells[row].as_py().strip()
        try:
            self._read(row, text)
        except NumberError as error:
            return f"{quoted(text)} {error.cause}" if text else "empty"
        return None

    def _read(self, row: int, text: str) -> Decimal:
        typed = self.table.typed.get(self.name)
        if typed is not None and typed[row]:
            return read_number(text, decimal=".").value
        if self.table.options.decimal:
            return read_number(text, decimal=self.table.options.decimal).value
        with contextlib.suppress(NumberError):
            return read_number(text, decimal=self.mark).value
        return read_number(text).value


def is_numeric(table: Table, name: str) -> bool:
    """Whether at least half of a column's first filled cells are numbers."""
    cells = table.columns[name]
    sample = [text for text in cells[:_SAMPLE_ROWS].to_pylist() if text.strip()]
    if not sample:
        sample = cells.filter(pc.not_equal(cells, ""))[:_SAMPLE_ROWS].to_pylist()
    return bool(sample) and 2 * sum(map(is_number, sample)) >= len(sample)


def read_numbers(table: Table, names: Sequence[str]) -> dict[str, NumberColumn]:
    """Read columns as numbers.

    A cell such as 1,234 follows the other cells of its column, or else of the file. If they do
    not settle it, an `InputError` asks for the decimal option.
    """

    @functools.cache
    def both_ways(name: str) -> BothWays:
        return read_both_ways(table.columns[name], table.typed.get(name))

    @functools.cache
    def plain(name: str) -> NDArray[np.float64] | None:
        return None if table.options.decimal == "," else plain_floats(table.columns[name])

    def nothing_against_points() -> bool:
        numeric = (name for name in table.columns if name in names or is_numeric(table, name))
        return table.point_is_usual and all(plain(name) is not None for name in numeric)

    def marks_in_file() -> set[str]:
        if shown := {mark for name in names for mark in both_ways(name).marks_shown()}:
            return shown
        others = [name for name in table.columns if name not in names and is_numeric(table, name)]
        return {mark for name in others for mark in both_ways(name).marks_shown()}

    columns = {}
    for name in names:
        floats = plain(name)
        if floats is not None and (
            not points_could_group(table.columns[name]) or nothing_against_points()
        ):
            columns[name] = NumberColumn(table, name, floats, ".")
            continue
        readings, mark = both_ways(name), table.options.decimal
        if mark is None and (ambiguous := readings.ambiguous()).any():
            shown = readings.marks_shown() or marks_in_file()
            mark = _settle(table, name, np.flatnonzero(ambiguous), shown)
        floats = readings.choose(mark or ".", strict=table.options.decimal is not None)
        columns[name] = NumberColumn(table, name, floats, mark)
        _note_spellings(columns[name], readings)
    return columns


def _settle(table: Table, name: str, rows: NDArray[np.intp], shown: set[str]) -> str:
    if len(shown) == 1:
        return next(iter(shown))
    cells = table.columns[name].take(rows)
    first = 0
    if not shown and table.point_is_usual:
        first = pc.index(pc.match_substring(cells, ","), True).as_py()
        if first < 0:
            return "."
    text = cells[first].as_py().strip()
    point, comma = (f"{read_number(text, decimal=mark).value:f}" for mark in ".,")
    raise InputError(
        f"{quoted(text)} in {table.place(rows[first])}, column {quoted(name)}, may be {point} or "
        f"{comma}, and {'the file uses both marks' if shown else 'no other cell shows which'}. "
        f"Set the decimal mark: --decimal point reads {point}, --decimal comma reads {comma}."
    )


def _note_spellings(column: NumberColumn, readings: BothWays) -> None:
    table = column.table
    unusual = np.flatnonzero(readings.unusual(column.floats))
    if unusual.size:
        row = int(unusual[0])
        text = column.cells[row].as_py().strip()
        others = f", and {unusual.size - 1:,} more of unusual spelling" if unusual.size > 1 else ""
        column.notes.append(
            f"Column {quoted(column.name)}: read {quoted(text)} in {table.place(row)} as "
            f"{column.floats[row]:.15g}{others}."
        )
    if len(readings.marks_shown()) > 1 and table.options.decimal is None:
        column.notes.append(f"Column {quoted(column.name)} mixes decimal points and commas.")
