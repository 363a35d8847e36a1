"""The rows of a table that can be learnt from, with an account of the others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from numviz.analysis.scoring import in_one_unit, settle_totals
from numviz.errors import InputError, quoted
from numviz.reading.numbers import is_number
from numviz.reading.questions import Choice, Question
from numviz.reading.tables import NumberColumn, Table, is_numeric, read_numbers
from numviz.writing.numbers import exact_text

Indices = NDArray[np.intp]
SIZES = (1e-30, 1e30)
_DIFFERENT_CELLS = 200


class Rows(NamedTuple):
    columns: dict[str, NumberColumn]
    usable: Indices
    notes: list[str]


def holds_numbers(table: Table, name: str) -> bool:
    """Whether most cells are numbers, or most of the different ones: the rest may all say NA."""
    if is_numeric(table, name):
        return True
    cells = pc.unique(table.columns[name])[:_DIFFERENT_CELLS].to_pylist()
    return 2 * sum(is_number(text.strip()) for text in cells) > len(cells)


def read_rows(
    table: Table,
    needed: Sequence[str],
    optional: Sequence[str] = (),
    *,
    leave_out: Sequence[str | int] = (),
    keep_totals: bool = False,
    same_unit: bool = False,
) -> Rows:
    """Read columns as numbers. A row is usable if it has the `needed` ones, and is no total."""
    read = read_numbers(table, [*needed, *optional])
    notes = [*table.notes, *(note for column in read.values() for note in column.notes)]
    usable = np.logical_and.reduce([~np.isnan(read[name].floats) for name in needed])
    if not usable.all():
        row = int(usable.argmin())
        name = next(name for name in needed if np.isnan(read[name].floats[row]))
        notes.append(
            f"Left out {(~usable).sum():,} of {len(usable):,} rows. The first is "
            f"{table.place(row)}, column {quoted(name)}: {read[name].problem(row)}."
        )
    if totals := sorted(settle_totals([*read.values()], [*map(str, leave_out)], keep_totals)):
        usable[totals] = False
        more = f" and {len(totals) - 10:,} more" * (len(totals) > 10)
        notes.append(f"Left out as no data: {', '.join(map(table.place, totals[:10]))}{more}.")
    for name in needed:
        _check_sizes(read[name], usable)
    for column in read.values():
        try:
            in_one_unit([column], {}, same_unit)
        except Question as question:
            as_written = Choice("take the numbers as they stand", same_unit=True)
            raise Question(question.doubt, as_written) from None
    return Rows(read, np.flatnonzero(usable), notes)


def _check_sizes(column: NumberColumn, usable: NDArray[np.bool_]) -> None:
    sizes = abs(column.floats)
    outside = usable & (sizes > 0) & ((sizes < SIZES[0]) | (sizes > SIZES[1]))
    if outside.any():
        row = int(outside.argmax())
        raise InputError(
            f"{quoted(column.cells[row].as_py())} in {column.table.place(row)}, column "
            f"{quoted(column.name)}, is outside the sizes from {exact_text(SIZES[0])} to "
            f"{exact_text(SIZES[1])}."
        )
