"""A table of one's own: its columns, and two of them as the playground's data."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from numviz.analysis.comparison import holds_numbers, read_rows
from numviz.analysis.playground.data import Data
from numviz.errors import InputError, quoted
from numviz.reading.tables import Limits, ReadOptions, Table, read_table

MOST_BYTES = 20 * 10**6
FEWEST_POINTS, MOST_POINTS = 4, 20_000
LIMITS = Limits(MOST_BYTES, MOST_BYTES, 50 * 10**6, MOST_POINTS, columns=300, cells=4 * 10**6)
_USUAL_NAMES = (("x", "input"), ("y", "value", "target"))


class Columns(NamedTuple):
    names: list[str]
    numeric: dict[str, list[str]]
    """The columns of numbers, each with its first cells."""
    x: str
    """The likely input, or "" if only the value holds numbers."""
    y: str
    """The likely value."""
    rows: int


@dataclass(frozen=True)
class OwnData:
    data: Data
    notes: list[str]


def list_columns(source: bytes, options: ReadOptions | None = None) -> Columns:
    """The likely input and value are x and y, or else the last two columns of numbers.

    Among more than three, the likely value is the one that is spread over the most decades.
    """
    table = _table(source, options)
    columns = [name for name in table.columns if holds_numbers(table, name)]
    if not columns or len(table.columns) < 2:
        raise InputError(
            f"The playground needs two columns or more, and one of numbers. {table.list_columns()}"
        )
    usual_x, usual_y = ([n for n in table.find(names) if n in columns] for names in _USUAL_NAMES)
    widest = [max(columns[::-1], key=lambda name: _spread(table, name))] * (len(columns) > 3)
    y = next((n for n in (*usual_y, *widest, *columns[::-1]) if n not in usual_x[:1]), columns[0])
    x = next((name for name in (*usual_x, *columns[::-1]) if name != y), "")
    starts = {name: [cell[:20] for cell in table.columns[name][:4].to_pylist()] for name in columns}
    return Columns(list(table.columns), starts, x, y, len(table))


def read_own_data(
    source: bytes, x: str, y: str, options: ReadOptions | None = None, **choices: Any
) -> OwnData:
    """Read two columns. A row that lacks a number is left out, and a note says so.

    `choices` answer the questions that the rows raise, such as whether one is a total.
    """
    if x == y:
        raise InputError(f"Column {quoted(x)} is both the input and the value. Choose another.")
    table = _table(source, options)
    x, y = table.named(x), table.named(y)
    numbers, rows, notes = read_rows(table, [y, x], **choices)
    if len(rows) < FEWEST_POINTS:
        raise InputError(
            f"The playground needs {FEWEST_POINTS} rows with two numbers, and this table has "
            f"{len(rows)}."
        )
    rows = rows[np.argsort(numbers[x].floats[rows], kind="stable")]
    for name in (x, y):
        if not np.ptp(numbers[name].floats[rows]):
            raise InputError(f"The numbers of column {quoted(name)} are all the same.")
    targets = numbers[y].floats[rows]
    return OwnData(Data(numbers[x].floats[rows], targets, targets, (x, y)), notes)


def _spread(table: Table, name: str) -> float:
    """In decades, of a column's plain numbers. One that only counts the rows has none."""
    numbers = pd.to_numeric(table.columns[name].to_pandas(), errors="coerce").to_numpy(float)
    sizes = abs(numbers[np.isfinite(numbers) & (numbers != 0)])
    return 0 if (np.diff(sizes) == 1).all() else float(np.log10(sizes).std())


def _table(source: bytes, options: ReadOptions | None) -> Table:
    return read_table(source, _USUAL_NAMES, replace(options or ReadOptions(), limits=LIMITS))
