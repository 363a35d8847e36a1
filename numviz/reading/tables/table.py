"""The table that every format is read into."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from numviz.errors import InputError, quoted
from numviz.reading.questions import Choice, Question
from numviz.reading.tables.header import NAME_HEADER, Expected, Row, Start, choose_header, name_key
from numviz.reading.tables.options import ReadOptions
from numviz.reading.text import NAME_ENCODING

_BATCH_CELLS = 200_000
_MISFIT = "it has {} cells and the header has {} (a cell that holds the separator needs quotes)"
NAME_SEPARATOR = Choice("name the mark between cells", separator=None)
Record = tuple[int, Sequence[str] | InputError]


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
    format: str = "text"
    separator: str | None = None
    sheet: str | None = None
    header: int | None = None
    """The line or row of the header. None if there is none, or the format names its columns."""
    above: list[Row] = field(default_factory=list)
    """What stands above the header."""
    durations: set[str] = field(default_factory=set)
    """The columns that the format stores as lengths of time. Their cells are in seconds."""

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
        found = self.find([wanted]) or [key for key in self.columns if key.endswith(f".{wanted}")]
        if len(found) == 1:
            return found[0]
        if wanted in positions:
            return positions[wanted]
        count = "more than one" if found else "no"
        fault = f"There is {count} column {quoted(wanted)}. {self.list_columns()}"
        raise InputError(fault) if wanted.isascii() else Question(fault, NAME_ENCODING)

    def list_columns(self) -> str:
        """A sentence that names the columns, for a message."""
        shown = ", ".join(quoted(name) for name in itertools.islice(self.columns, 12))
        listed = f"The columns are {shown}{', …' if len(self.columns) > 12 else '.'}"
        return " ".join([listed, *(note for note in self.notes if "--encoding" in note)])

    def texts(self, name: str) -> list[str]:
        """A column's cells as they stand in the file."""
        return self.columns[name].to_pylist()

    def place(self, row: int) -> str:
        """Where a row stands, as in "line 7"."""
        return f"{self.unit} {self.lines[row]}"

    def take(self, rows: np.ndarray) -> "Table":
        """Some rows, as a table of their own. −1 gives an empty row."""
        places = pa.array(rows, mask=rows < 0)
        broken = np.flatnonzero(np.isin(rows, list(self.broken))).tolist()
        return replace(
            self,
            columns={name: c.take(places).fill_null("") for name, c in self.columns.items()},
            lines=self.lines[rows],
            broken={at: self.broken[rows[at]] for at in broken},
            typed={name: mask[rows] for name, mask in self.typed.items()},
            notes=list(self.notes),
            durations=set(self.durations),
        )

    def add_column(self, name: str, source: "Table", column: str, rows: np.ndarray) -> None:
        """Add some rows of another table's column. −1 gives an empty cell."""
        self.columns[name] = (
            source.columns[column].take(pa.array(rows, mask=rows < 0)).fill_null("")
        )
        if column in source.typed:
            self.typed[name] = source.typed[column][rows]
        if column in source.durations:
            self.durations.add(name)

    def finished(self, start: Start | None = None) -> "Table":
        """Drop empty rows, and refuse a table of which most is broken."""
        self.header, self.above = (start.line, start.above) if start else (None, [])
        empty = np.ones(len(self), dtype=bool)
        for cells in reversed(self.columns.values()):
            if not empty.any():
                break
            empty &= np.asarray(pc.utf8_is_space(cells)) | (pc.binary_length(cells).to_numpy() == 0)
        empty[list(self.broken)] = False
        if empty.any():
            kept, places = pa.array(~empty), np.cumsum(~empty) - 1
            self.columns = {name: cells.filter(kept) for name, cells in self.columns.items()}
            self.typed = {name: mask[~empty] for name, mask in self.typed.items()}
            self.broken = {int(places[row]): cause for row, cause in self.broken.items()}
            self.lines = self.lines[~empty]
        self.options.limits.check(len(self), len(self.columns))
        if 2 * len(self.broken) > len(self):
            row, cause = next(iter(self.broken.items()))
            fault = f"Most rows cannot be read. The first is {self.place(row)}: {cause}."
            raise Question(fault, NAME_SEPARATOR, NAME_HEADER) if start else InputError(fault)
        self.note_passed_over(len(self.above), int(empty.sum()))
        return self

    def note_passed_over(self, above_header: int, empty: int) -> None:
        """Account for what is not a row, and refuse a table that has none."""
        if not len(self):
            raise InputError(f"The table has no rows below its header. {self.list_columns()}")
        for count, what in ((above_header, "{} above the header"), (empty, "empty {}")):
            if count:
                units = self.unit + "s" * (count > 1)
                self.notes.append(f"Passed over {count:,} {what.format(units)}.")


def from_rows(rows: Iterator[Row], expected: Expected, options: ReadOptions, unit: str) -> Table:
    """Find the header among the first rows, and collect the rest under its names."""
    start = choose_header(rows, expected, options)
    return collect(start.names, itertools.chain(start.below, rows), options, unit).finished(start)


def collect(
    names: list[str], rows: Iterable[Record], options: ReadOptions, unit: str, spaced: bool = False
) -> Table:
    """Gather rows of cells. An `InputError` is a broken row, as is a short one if `spaced`."""
    width, rows = len(names), iter(rows)
    table = Table({}, np.array([], dtype=np.int64), options, unit)
    texts, typed = [], []
    while batch := list(itertools.islice(rows, _BATCH_CELLS // width + 1)):
        options.limits.check(len(table) + len(batch), width)
        cells: list[str] = []
        for row, (_, own) in enumerate(batch, start=len(table)):
            if isinstance(own, InputError):
                table.broken[row], own = str(own), ()
            elif "".join(own[width:]).strip() or (spaced and any(own) and len(own) < width):
                table.broken[row], own = _MISFIT.format(len(own), width), ()
            cells += [*own[:width], *[""] * (width - len(own))]
        table.lines = np.append(table.lines, [line for line, _ in batch])
        texts.append([pa.array(cells[at::width], pa.string()) for at in range(width)])
        typed.append(np.array([type(cell) is Typed for cell in cells]).reshape(-1, width))
    for at, name in enumerate(names):
        table.columns[name] = pa.chunked_array([part[at] for part in texts], pa.string())
        if any(part[:, at].any() for part in typed):
            table.typed[name] = np.concatenate([part[:, at] for part in typed])
    return table
