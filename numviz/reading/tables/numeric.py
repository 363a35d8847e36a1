"""Columns of text to numbers, with one decision on what 1,234 means."""

import functools
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from numviz.errors import quoted
from numviz.reading.numbers import NumberError, is_number, nearest_float, read_number
from numviz.reading.questions import Choice, Question
from numviz.reading.tables.cells import Cells, matches
from numviz.reading.tables.table import Table
from numviz.writing.numbers import decimal_text

_SAMPLE_ROWS = 200
_DATE_OR_CODE = r"^\s*(0\d+|[1-9]\d*)(\.\d{1,4})*\.?\s*$"  # 01.2026, 31.3., 2.10, 10.123.456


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
    evidence: str = ""
    """What showed the decimal mark."""
    unusual: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp), kw_only=True)
    """The rows whose number is more than digits, such as $5 or 5%."""
    factor: Decimal = field(default=Decimal(1), kw_only=True)
    """What every cell is multiplied by."""

    @property
    def cells(self) -> pa.ChunkedArray:
        """The column's text."""
        return self.table.columns[self.name]

    def exact(self, row: int) -> Decimal:
        """The value of a cell to the last digit. Raises `InputError` if it has none."""
        return self._converted(self._read(row, self.cells[row].as_py()))

    def decimals(self) -> list[Decimal | None]:
        """Every exact value, and None where there is none."""
        cells = enumerate(zip(self.cells.to_pylist(), self.floats.tolist(), strict=True))
        return [
            None if math.isnan(near) else self._converted(self._read(row, text))
            for row, (text, near) in cells
        ]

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

    def _converted(self, value: Decimal) -> Decimal:
        return value if self.factor == 1 else value * self.factor

    def _read(self, row: int, text: str) -> Decimal:
        typed = self.table.typed.get(self.name)
        if typed is not None and typed[row]:
            return read_number(text, decimal=".").value
        forced = self.table.options.decimal or not math.isnan(nearest_float(text, self.mark))
        return read_number(text, decimal=self.mark if forced else None).value


def sample_cells(table: Table, name: str) -> list[str]:
    """Some filled cells from all over a column."""
    cells = table.columns[name]
    rows = np.arange(0, len(cells), len(cells) // _SAMPLE_ROWS + 1 | 1).tolist()
    sample = [text for row in rows if (text := cells[row].as_py().strip())]
    return sample or cells.filter(matches(cells, r"\S"))[:_SAMPLE_ROWS].to_pylist()


def is_numeric(table: Table, name: str) -> bool:
    """Whether at least half of a sample of a column's filled cells are numbers."""
    sample = sample_cells(table, name)
    return bool(sample) and 2 * sum(map(is_number, sample)) >= len(sample)


def read_numbers(table: Table, names: Sequence[str]) -> dict[str, NumberColumn]:
    """Read columns as numbers.

    A cell such as 1,234 follows the other cells of its column, or else of the file. If they do
    not settle it, a `Question` asks for the decimal option.
    """

    @functools.cache
    def cells(name: str) -> Cells:
        return Cells(table.columns[name], table.typed.get(name))

    def shown_by(among: Iterable[str]) -> dict[str, str]:
        return {
            mark: f"{quoted(table.columns[name][row].as_py().strip())} in {table.place(row)}"
            for name in reversed(list(among))
            for mark, row in cells(name).witnesses.items()
        }

    def is_quantity(name: str) -> bool:
        numbers = list(filter(is_number, sample_cells(table, name)))
        return is_numeric(table, name) and not all(re.match(_DATE_OR_CODE, n) for n in numbers)

    def decimal_mark(name: str) -> tuple[str | None, str]:
        if table.options.decimal:
            return table.options.decimal, "--decimal"
        if len(shown := shown_by([name])) == 1:
            return shown.popitem()
        if not (rows := cells(name).ambiguous()).size:
            return None, "no cell leaves it open"
        others = (other for other in table.columns if other not in names and is_quantity(other))
        return _settle(table, name, rows, shown or shown_by(names) or shown_by(others))

    columns = {}
    for name in names:
        mark, evidence = decimal_mark(name)
        floats = cells(name).read(mark or ".", strict=table.options.decimal is not None)
        columns[name] = NumberColumn(table, name, floats, mark, [], evidence)
        if cells(name).plain[0] != (mark or "."):
            columns[name] = _with_spellings(columns[name], len(cells(name).witnesses) > 1)
    return columns


def _settle(table: Table, name: str, rows: np.ndarray, shown: dict[str, str]) -> tuple[str, str]:
    if len(shown) == 1:
        return shown.popitem()
    cells, is_usual = table.columns[name].take(rows), table.point_is_usual and not shown
    first = pc.index(pc.match_substring(cells, ","), True).as_py() if is_usual else 0
    if first < 0:
        return ".", "the rule of this format"
    text = cells[first].as_py().strip()
    point, comma = (f"{read_number(text, decimal=mark).value:f}" for mark in ".,")
    raise Question(
        f"{quoted(text)} in {table.place(rows[first])}, column {quoted(name)}, may be {point} or "
        f"{comma}, and {'the file uses both marks' if shown else 'no other cell shows which'}.",
        Choice(f"read {point}", decimal="point"),
        Choice(f"read {comma}", decimal="comma"),
    )


def _with_spellings(column: NumberColumn, mixed: bool) -> NumberColumn:
    plain = matches(column.cells, rf"^\s*[+-]?\d*[{column.mark or '.'}]?\d*([eE][+-]?\d+)?\s*$")
    if (unusual := np.flatnonzero(~plain & ~np.isnan(column.floats))).size:
        row = int(unusual[0])
        others = f", and {unusual.size - 1:,} more of unusual spelling" if unusual.size > 1 else ""
        column.notes.append(
            f"Column {quoted(column.name)}: read {quoted(column.cells[row].as_py().strip())} in "
            f"{column.table.place(row)} as {decimal_text(column.exact(row))}{others}."
        )
    if mixed and column.table.options.decimal is None:
        column.notes.append(f"Column {quoted(column.name)} mixes decimal points and commas.")
    return replace(column, unusual=unusual)
