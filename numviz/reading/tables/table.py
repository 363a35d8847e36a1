"""The table that every format is read into."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from numviz.errors import InputError, quoted
from numviz.reading.tables.header import (
    HEADER_SEARCH_ROWS,
    Expected,
    column_names,
    find_header,
    name_key,
)
from numviz.reading.tables.options import ReadOptions

_BATCH_CELLS = 200_000

Row = tuple[int, Sequence[str]]
"""A line number and the cells that start on it."""


class Typed(str):
    """A cell that JSON or a workbook stores as a number, so its decimal mark is the point."""

    __slots__ = ()


@dataclass
class Table:
    """Named columns of text. Only empty rows are left out, and a note counts them."""

    columns: dict[str, pa.ChunkedArray]
    lines: NDArray[np.int64]
    """Where each row starts in the file, from 1."""
    options: ReadOptions
    unit: str = "line"
    """What `lines` counts: "line", a sheet's "row", or a "record" of a JSON document."""
    broken: dict[int, str] = field(default_factory=dict)
    """Why a row could not be split into cells, by row index. Its cells are empty."""
    typed: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    """For the columns that have `Typed` cells, which ones they are."""
    point_is_usual: bool = False
    """The format shows that 1.234 has a decimal point, unless the cells show otherwise."""
    notes: list[str] = field(default_factory=list)
    """Sentences on anything unusual in how the file was read."""

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, aliases: Iterable[str]) -> list[str]:
        """The columns that go by one of these names, in any case, in the order of the aliases."""
        keys = dict.fromkeys(map(name_key, aliases))
        return [name for key in keys for name in self.columns if name_key(name) == key]

    def named(self, wanted: str) -> str:
        """The column that a person means by a name, or by a position from 1."""
        if wanted in self.columns:
            return wanted
        positions = {str(place): name for place, name in enumerate(self.columns, start=1)}
        found = self.find([wanted])
        if len(found) == 1:
            return found[0]
        if wanted in positions:
            return positions[wanted]
        count = "more than one" if found else "no"
        raise InputError(f"There is {count} column {quoted(wanted)}. {self.list_columns()}")

    def list_columns(self) -> str:
        """A sentence that names the columns, for a message."""
        shown = ", ".join(quoted(name) for name in itertools.islice(self.columns, 12))
        return f"The columns are {shown}{', …' if len(self.columns) > 12 else '.'}"

    def texts(self, name: str) -> list[str]:
        """A column's cells as they stand in the file."""
        return self.columns[name].to_pylist()

    def place(self, row: int) -> str:
        """Where a row stands, as in "line 7"."""
        return f"{self.unit} {self.lines[row]}"

    def note_passed_over(self, above_header: int, empty: int) -> None:
        """Account for what is not a row, and refuse a table that has none."""
        if not len(self):
            raise InputError(f"The table has no rows below its header. {self.list_columns()}")
        for count, what in ((above_header, "{} above the header"), (empty, "empty {}")):
            if count:
                units = self.unit + "s" * (count > 1)
                self.notes.append(f"Passed over {count:,} {what.format(units)}.")


def table_below_header(
    rows: Iterable[Row], expected: Expected, options: ReadOptions, unit: str = "line"
) -> Table:
    """Find the header among the first rows, and collect the rest under its names."""
    rows = iter(rows)
    head = list(itertools.islice(rows, HEADER_SEARCH_ROWS))
    if not any(cell.strip() for _, cells in head for cell in cells):
        raise InputError(f"There is no table in the first {HEADER_SEARCH_ROWS} {unit}s.")
    header = find_header([cells for _, cells in head], expected)
    options.limits.check(0, len(head[header.row][1]))
    names = column_names(head[header.row][1], header.is_data)
    body = itertools.chain(head[header.row + (not header.is_data) :], rows)
    return collect(names, body, options, unit, above_header=header.row)


def collect(
    names: list[str],
    rows: Iterable[tuple[int, Sequence[str] | InputError]],
    options: ReadOptions,
    unit: str,
    above_header: int = 0,
) -> Table:
    """Build a table from rows of cells. An `InputError` stands for a row that is broken."""
    width = len(names)
    lines: list[int] = []
    broken: dict[int, str] = {}
    batch: list[Sequence[str]] = []
    chunks: list[list[tuple[pa.Array, NDArray[np.bool_]]]] = []
    seen = 0
    for seen, (line, cells) in enumerate(rows, start=1):
        if not isinstance(cells, InputError) and len(cells) > width:
            cells = _without_surplus(cells, width)
        if isinstance(cells, InputError):
            broken[len(lines)], cells = str(cells), ()
        elif not "".join(cells).strip():
            if seen > options.limits.rows:
                options.limits.check(seen, 0)
            continue
        lines.append(line)
        batch.append(cells if len(cells) == width else [*cells, *[""] * (width - len(cells))])
        if len(batch) * width >= _BATCH_CELLS:
            options.limits.check(len(lines), width)
            chunks.append([_to_arrow(column) for column in zip(*batch, strict=True)])
            batch = []
    options.limits.check(len(lines), width)
    chunks.append([_to_arrow([row[place] for row in batch]) for place in range(width)])

    table = Table({}, np.array(lines, dtype=np.int64), options, unit, broken)
    for name, parts in zip(names, zip(*chunks, strict=True), strict=True):
        table.columns[name] = pa.chunked_array([cells for cells, _ in parts], pa.string())
        if (typed := np.concatenate([mask for _, mask in parts])).any():
            table.typed[name] = typed
    table.note_passed_over(above_header, seen - len(lines))
    if 2 * len(broken) > len(lines):
        row, cause = next(iter(broken.items()))
        raise InputError(f"Most rows cannot be read. The first is {table.place(row)}: {cause}.")
    return table


def _without_surplus(cells: Sequence[str], width: int) -> Sequence[str] | InputError:
    if not "".join(cells[width:]).strip():
        return cells[:width]
    return InputError(
        f"it has {len(cells)} cells and the header has {width} "
        "(a cell that holds the separator needs quotes; --separator names another)"
    )


def _to_arrow(cells: Sequence[str]) -> tuple[pa.Array, NDArray[np.bool_]]:
    typed = np.array([type(cell) is Typed for cell in cells], dtype=bool)
    return pa.array(cells, pa.string()), typed
