"""Two columns of one's own, as the playground's data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from numviz.analysis.playground.data import Data
from numviz.analysis.scoring import settle_totals
from numviz.errors import InputError, quoted
from numviz.reading.tables import Limits, ReadOptions, Table, is_numeric, read_numbers, read_table
from numviz.writing.numbers import exact_text

MOST_BYTES = 2 * 10**6
FEWEST_POINTS, MOST_POINTS = 4, 10_000
SIZES = (1e-30, 1e30)
_LIMITS = Limits(
    MOST_BYTES, MOST_BYTES, 10 * MOST_BYTES, rows=MOST_POINTS, columns=100, cells=10**6
)
_USUAL_NAMES = (("x", "input"), ("y", "value", "target"))


@dataclass(frozen=True)
class OwnData:
    data: Data
    notes: list[str]


def numeric_columns(
    source: bytes, options: ReadOptions | None = None
) -> tuple[dict[str, list[str]], str, str]:
    """Each column of numbers with its first cells, then the likely input and value.

    Those are x and y, or else the last two columns.
    """
    table = _table(source, options)
    columns = [name for name in table.columns if is_numeric(table, name)]
    if len(columns) < 2:
        raise InputError(
            f"The playground needs two columns of numbers, and this table has {len(columns)}. "
            + table.list_columns()
        )
    usual_x, usual_y = ([n for n in table.find(names) if n in columns] for names in _USUAL_NAMES)
    y = next(name for name in (*usual_y, *columns[::-1]) if name not in usual_x[:1])
    starts = {name: [cell[:20] for cell in table.columns[name][:4].to_pylist()] for name in columns}
    return starts, next(name for name in (*usual_x, *columns[::-1]) if name != y), y


def read_own_data(
    source: bytes,
    x: str,
    y: str,
    options: ReadOptions | None = None,
    leave_out: Sequence[str] = (),
    keep_totals: bool = False,
) -> OwnData:
    """Read two columns. A row that lacks a number is left out, and a note says so.

    A row that may be a total raises a `Question`, which `leave_out` or `keep_totals` settles.
    """
    if x == y:
        raise InputError(f"Column {quoted(x)} is both the input and the value. Choose another.")
    table = _table(source, options)
    inputs, values, notes = _pairs(table, table.named(x), table.named(y), leave_out, keep_totals)
    order = np.argsort(inputs, kind="stable")
    for name, numbers in ((x, inputs[order]), (y, values[order])):
        if not np.ptp(numbers):
            raise InputError(f"The numbers of column {quoted(name)} are all the same.")
    targets = values[order]
    return OwnData(Data(inputs[order], targets, targets, (x, y)), notes)


def _table(source: bytes, options: ReadOptions | None) -> Table:
    return read_table(source, _USUAL_NAMES, replace(options or ReadOptions(), limits=_LIMITS))


def _pairs(
    table: Table, x: str, y: str, leave_out: Sequence[str], keep_totals: bool
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    read = read_numbers(table, [x, y])
    notes = [*table.notes, *(note for column in read.values() for note in column.notes)]
    usable = ~np.isnan(read[x].floats) & ~np.isnan(read[y].floats)
    if not usable.all():
        row, count = int(usable.argmin()), int((~usable).sum())
        notes.append(
            f"Left out {count:,} of {len(usable):,} rows. The first is {table.place(row)}: "
            f"{read[x].problem(row) or read[y].problem(row)}."
        )
    if totals := sorted(settle_totals([read[y], read[x]], leave_out, keep_totals)):
        usable[totals] = False
        more = f" and {len(totals) - 10:,} more" * (len(totals) > 10)
        notes.append(f"Left out as no data: {', '.join(map(table.place, totals[:10]))}{more}.")
    if usable.sum() < FEWEST_POINTS:
        raise InputError(
            f"The playground needs {FEWEST_POINTS} rows with two numbers, and this table has "
            f"{usable.sum()}."
        )
    for name, column in read.items():
        sizes = abs(column.floats)
        outside = usable & (sizes > 0) & ((sizes < SIZES[0]) | (sizes > SIZES[1]))
        for row in np.flatnonzero(outside).tolist():
            raise InputError(
                f"{quoted(column.cells[row].as_py())} in {table.place(row)}, column {quoted(name)}"
                f", is outside the sizes from {exact_text(SIZES[0])} to {exact_text(SIZES[1])}."
            )
    return read[x].floats[usable], read[y].floats[usable], notes
