"""CSV and its relatives. pyarrow parses, and is handed the rows of another width again."""

import heapq
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from numviz.errors import InputError
from numviz.reading.numbers import is_number
from numviz.reading.questions import Question
from numviz.reading.tables.header import HEAD_ROWS, Expected, Row, choose_header, count_expected
from numviz.reading.tables.options import ReadOptions
from numviz.reading.tables.table import NAME_SEPARATOR, Table, collect

_LINE_END = re.compile(rb"\r\n?|\n")
_EXCEL_HINT = re.compile(rb'"?sep=([,;\t|])"?[,;\t]*[\r\n]', re.IGNORECASE)
_BOLD_CELL = re.compile(rb"(?<=\|) *\*\*([^*|\r\n]+)\*\* *(?=\|)")
_Text = bytes | memoryview
_Groups = list[tuple[np.ndarray, pa.Table]]


def read_delimited(data: bytes, expected: Expected, options: ReadOptions) -> Table:
    """Read UTF-8 text whose cells stand between separators."""
    options.limits.check((ends := _count_lines(data)) - HEAD_ROWS, 0)
    data, fixed = (data, False) if options.separator else _cut_at_gaps(data)
    reach = min(_line_start(data, (options.header or 0) + HEAD_ROWS), 1 << 17)
    start = data[:reach].decode(errors="ignore").encode()
    separator = "\t" if fixed else options.separator or _find_separator(start, expected, options)
    head = choose_header(_head(start, separator), expected, options)
    names, line = head.names, head.below[0][0] if head.below else ends + 2
    options.limits.check(ends - line, len(names))  # Empty lines grow to full rows.
    if separator == "|" and b"*" in data:  # Markdown
        data = _BOLD_CELL.sub(rb"\1", data)
    body, stray = _tidy(data, _line_start(data, line), separator)
    groups = _by_width(body, separator, len(names), quotes=stray is None and b'"' in data)
    rows, parsed = groups[0]
    if len(groups) == 1 and len(rows) > ends - line:  # Each line is a row that fits.
        table = Table(dict(zip(names, parsed.columns, strict=True)), line + rows, options)
    else:
        table = collect(names, _rows(groups, line), options, "line", spaced=separator == " ")
    if stray is not None:
        if table.broken:
            raise InputError(f"Line {line + stray} has a quotation mark that wraps no whole cell.")
        table.notes.append("Quotation marks do not pair up and were read as plain text.")
    table.separator, table.point_is_usual = " " if fixed else separator, fixed or separator in ", "
    return table.finished(head)


def _count_lines(data: bytes) -> int:
    # Several times as fast as `bytes.count`.
    parts = np.array_split(np.frombuffer(data, np.uint8), len(data) // 2**18 + 1)
    ends = [end for end in b"\r\n" if end in data]
    return max((sum(int(np.count_nonzero(p == end)) for p in parts) for end in ends), default=0)


def _line_start(data: bytes, line: int) -> int:
    starts = [0, *(end.end() for end in itertools.islice(_LINE_END.finditer(data), line - 1))]
    return starts[-1] if len(starts) == line else len(data)


def _cut_at_gaps(data: bytes) -> tuple[bytes, bool]:
    """pandas prints lines of one length, and spaces in cells. Put tabs where all have a gap."""
    if not re.match(rb'\s*[^\n\t,;|"]* [^\n\t,;|"]*\n', data[:10_000]):
        return data, False
    lines = data.decode().rstrip("\r\n").splitlines()
    if len(lines) < 3 or len(set(map(len, lines))) > 1 or lines[0][0] == "#":
        return data, False
    grid = np.array(lines).view(np.uint32).reshape(len(lines), -1)
    gaps, ink = (grid == ord(" ")).all(axis=0), (grid[1:] != ord(" ")).any(axis=0)
    grid[:, 1:][:, cuts := gaps[1:] & ink[:-1]] = ord("\t")
    return "\n".join(grid.view(f"U{grid.shape[1]}")[:, 0]).encode(), bool(cuts.any())


def _find_separator(start: bytes, expected: Expected, options: ReadOptions) -> str:
    if hint := _EXCEL_HINT.match(start):
        return hint[1].decode()

    def merit(separator: str) -> tuple[bool, bool, bool, int, float, bool]:
        header = choose_header(_head(start, separator), expected, options)
        width, body = len(header.names), [cells for _, cells in header.below if any(cells)][:20]
        fitting = sum(len(cells) == width for cells in body) / max(len(body), 1)
        # Spaces and commas also stand inside names, sentences and numbers.
        plausible = width > 1 and (separator != " " or fitting > 0.7)
        rare = separator not in ", " and any(is_number(c) for row in body for c in row[:20])
        named = (matches := count_expected(header.names, expected)) > 1 or header.names_numbers
        return plausible, named, rare and fitting > 0.7, matches, fitting, rare

    merits = {mark: merit(mark) for mark in ",;\t|" if mark.encode() in start}
    if b" " in start and not any(plausible and named for plausible, named, *_ in merits.values()):
        merits[" "] = merit(" ")
    return max(merits, key=merits.__getitem__, default=",")


def _head(start: bytes, separator: str) -> list[Row]:
    """The first rows, with a header of one cell too many or too few put over its columns."""
    rows = list(_rows(_by_width(_tidy(start, 0, separator)[0], separator, 1, quotes=True), 1))
    data = {line: cells for line, cells in rows if any(map(is_number, cells[-3:]))}
    width, lines = int(np.median([*map(len, data.values())] or [0])), _LINE_END.split(start)
    for at, (line, cells) in enumerate(rows[:-1]):
        if cells[0] == "#" and len(cells) == width + 1:  # numpy.savetxt
            rows[at] = line, cells[1:]
        elif len(cells) == width - 1 > 1 and line not in data:
            # R and pandas leave the row names unnamed, and quote, align or count them.
            names = [row[0] for below, row in data.items() if below > line and len(row) == width]
            counted = names in ([str(k + n) for n in range(len(names))] for k in (0, 1))
            aligned = lines[line - 1][:1] == b" " or counted or not any(map(is_number, names))
            if lines[line - 1][:1] == lines[line][:1] == b'"' or (aligned and separator in " \t"):
                rows[at] = line, ["", *cells]
    return rows


def _tidy(data: bytes, start: int, separator: str) -> tuple[_Text, int | None]:
    """The text from `start` without padding, and the lines before a stray quotation mark."""
    if separator != " " and data.find(b'"', start) < 0:
        return memoryview(data)[start:], None
    text = data[start:]
    if separator == " ":
        text = re.sub(rb'("[^"\r\n]*")|(?<![^ \r\n]) ++|(?<! ) ++(?![^\r\n])', rb"\1", text)
    ends, indent = f"\\x{ord(separator):02x}\\r\\n", "" if separator == " " else " *"
    if indent and (b' "' in text or b'" ' in text):
        padded = f'(?<![^{ends}]) *+("(?:[^"]++|"")*+") *+(?![^{ends}])'
        text = re.sub(padded.encode(), rb"\1", text)
    # pyarrow would let a stray quote swallow the lines that follow.
    cell = f'(?:"(?:[^"]|"")*"|{indent}(?:[^" {ends}][^{ends}]*)?)'
    sound = f"^(?:{cell}[{ends}])*(?:{cell}$)?"
    rest = pc.replace_substring_regex(pa.scalar(text), sound, "", max_replacements=1).as_py()
    return text, _count_lines(text[: -len(rest)]) if rest else None


def _by_width(text: _Text, separator: str, width: int, *, quotes: bool) -> _Groups:
    """The rows of each width, that of `width` first, with their numbers from 0."""
    aside: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        aside[row.actual_columns][row.number - 1] = row.text
        return "skip"

    def parse(text: _Text, width: int, *, regular: bool = False) -> pa.Table:
        types = {str(place): pa.string() for place in range(width)}
        # Only a single thread knows a row's number, and only a single block takes any row.
        block, handler = (None, None) if regular else (len(text) + 2, set_aside)
        return arrow_csv.read_csv(
            pa.py_buffer(text or b"\n"),
            arrow_csv.ReadOptions(use_threads=regular, block_size=block, column_names=[*types]),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char=quotes and '"',
                newlines_in_values=quotes,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=types),
        )

    try:
        table = parse(text, width, regular=True)
    except pa.ArrowInvalid:
        table = parse(text, width)
    if sum(aside) > 200_000:
        raise Question("The rows are too wide and uneven for a table.", NAME_SEPARATOR)
    numbers = [number for rows in aside.values() for number in rows]
    own = np.arange(len(table) + len(numbers))
    groups = [(np.delete(own, numbers) if numbers else own, table)]
    for size, rows in [*aside.items()]:
        groups.append((np.array([*rows]), parse("\n".join(rows.values()).encode(), size)))
    return groups


def _rows(groups: _Groups, line: int) -> Iterator[Row]:
    def cells(table: pa.Table) -> Iterator[tuple[str, ...]]:
        for batch in table.to_batches(10_000):
            yield from zip(*batch.to_pydict().values(), strict=True)

    for _, row in heapq.merge(*(zip(rows, cells(table), strict=False) for rows, table in groups)):
        yield line, row
        line += 1 + len(_LINE_END.findall("".join(row).encode()))
