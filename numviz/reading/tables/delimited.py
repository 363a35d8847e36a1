"""CSV and its relatives: pyarrow for a regular body, the csv module for any other."""

import csv
import io
import itertools
import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from numviz.errors import InputError
from numviz.reading.tables.header import (
    HEADER_SEARCH_ROWS,
    Expected,
    column_names,
    find_header,
    is_number,
)
from numviz.reading.tables.options import SEPARATORS, ReadOptions
from numviz.reading.tables.table import Row, Table, table_below_header
from numviz.reading.tables.threads import map_in_threads

_HEAD_BYTES = 1 << 18
_LINE_END = re.compile(rb"\r\n?|\n")
_EXCEL_HINT = re.compile(rb'"?sep=([,;\t|])"?[,;\t]*[\r\n]', re.IGNORECASE)


def read_delimited(data: bytes, expected: Expected, options: ReadOptions) -> Table:
    """Read UTF-8 text whose cells stand between separators."""
    lines = _count_lines(data)
    options.limits.check(lines - HEADER_SEARCH_ROWS, 0)
    separator = options.separator or _find_separator(data, expected)
    table = _read_regular(data, lines, separator, expected, options)
    if table is None:
        table = _read_irregular(data, separator, expected, options)
    table.point_is_usual = separator in ", "
    return table


def _count_lines(data: bytes) -> int:
    # Several times as fast as `bytes.count`.
    view = np.frombuffer(data, np.uint8)
    parts = [view[at : at + _HEAD_BYTES] for at in range(0, len(data), _HEAD_BYTES)]
    ends = [end for end in b"\r\n" if end in data]
    counts = (sum(np.count_nonzero(part == end) for part in parts) for end in ends)
    return int(max(counts, default=0))


def _find_separator(data: bytes, expected: Expected) -> str:
    if hint := _EXCEL_HINT.match(data):
        return hint[1].decode()

    def merit(separator: str) -> tuple[bool, int, float, int]:
        rows = [cells for _, cells in _head(data, separator)]
        header = find_header(rows, expected)
        width = len(rows[header.row]) if rows else 0
        body = [cells for cells in rows[header.row + 1 :] if cells][:20]
        fitting = sum(len(cells) == width for cells in body) / max(len(body), 1)
        # Spaces also stand inside names and sentences, so they must fit to count at all.
        plausible = width > 1 and (separator != " " or fitting > 0.9)
        numbers = sum(is_number(cell) for cells in body[:3] for cell in cells[:20])
        return plausible, header.matches, fitting, numbers > 0 and separator not in ", "

    present = [mark for mark in SEPARATORS.values() if mark.encode() in data[:_HEAD_BYTES]]
    return max(present, key=merit, default=",")


def _head(data: bytes, separator: str) -> list[Row]:
    rows: list[Row] = []
    try:
        head = _rows(data[:_HEAD_BYTES], separator, strict=False)
        rows.extend(itertools.islice(head, HEADER_SEARCH_ROWS))
    except InputError:
        pass  # The rows before the fault are enough for a guess; reading them all reports it.
    return rows


def _rows(data: bytes, separator: str, *, strict: bool, quotes: bool = True) -> Iterator[Row]:
    text: Iterator[str] = io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace", newline="")
    if separator == " ":
        text = (line.strip() + "\n" for line in text)
    reader = csv.reader(
        text,
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise _QuotingError(
            f"Line {line} has a quotation mark that is not closed where its cell ends, "
            f"or a cell of more than {csv.field_size_limit():,} characters."
        ) from None


class _QuotingError(InputError):
    """The csv module gave up."""


def _read_irregular(data: bytes, separator: str, expected: Expected, options: ReadOptions) -> Table:
    # The csv module takes spaces before an opening quote, but none after a closing one.
    padded = rb'"  *(?=[\r\n]|\Z|' + re.escape(separator.encode()) + b")"
    attempts = ((False, True), (True, True), (False, False))
    faults = []
    for trim, quotes in attempts:
        rows = _rows(
            re.sub(padded, b'"', data) if trim else data, separator, strict=True, quotes=quotes
        )
        try:
            table = table_below_header(rows, expected, options)
        except InputError as fault:
            if quotes and not isinstance(fault, _QuotingError):
                raise
            faults.append(fault)
            continue
        if quotes:
            return table
        if not table.broken:
            table.notes.append("Quotation marks do not pair up and were read as plain text.")
            return table
    raise faults[0]


def _read_regular(
    data: bytes, line_count: int, separator: str, expected: Expected, options: ReadOptions
) -> Table | None:
    """Read a body with one row a line and the header's width in each, or return None."""
    head = _head(data, separator)
    header = find_header([cells for _, cells in head], expected)
    first = header.row + (not header.is_data)
    if separator == " " or first >= len(head) - 1 or not any(head[header.row][1]):
        return None
    options.limits.check(0, len(head[header.row][1]))
    names = column_names(head[header.row][1], header.is_data)
    first_line = head[first][0]
    ends = list(itertools.islice(_LINE_END.finditer(data), first_line - 1))
    start = ends[-1].end() if ends else 0
    body = pa.py_buffer(data)[start:]
    if data.find(b'"', start) >= 0 and not _quotes_are_plain(body, separator):
        return None
    options.limits.check(line_count - first_line, len(names))  # Empty lines grow to full rows.
    try:
        parsed = arrow_csv.read_csv(
            body,
            arrow_csv.ReadOptions(column_names=names),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    lines = np.arange(first_line, first_line + len(parsed))
    empty = _empty_rows(parsed)
    if empty is not None:
        parsed, lines = parsed.filter(pa.array(~empty)), lines[~empty]
    options.limits.check(len(lines), len(names))
    table = Table(dict(zip(names, parsed.columns, strict=True)), lines, options)
    table.note_passed_over(header.row, 0 if empty is None else int(empty.sum()))
    return table


def _quotes_are_plain(body: pa.Buffer, separator: str) -> bool:
    """Whether every quote wraps a whole cell on one line. pyarrow lets any other pass unseen."""
    between = f"\\x{ord(separator):02x}\\r\\n"
    cell = f'(?:"(?:[^"\\r\\n]|"")*"|[^"{between}]*)'
    offsets = pa.py_buffer(np.array([0, body.size], dtype=np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, body])
    return pc.match_substring_regex(whole, f"^{cell}(?:[{between}]{cell})*$")[0].as_py()


def _empty_rows(parsed: pa.Table) -> np.ndarray | None:
    def blank(cells: pa.Array) -> np.ndarray:
        return np.asarray(pc.utf8_is_space(cells)) | (pc.binary_length(cells).to_numpy() == 0)

    empty = np.ones(len(parsed), dtype=bool)
    for column in reversed(parsed.columns):
        empty &= np.concatenate([empty[:0], *map_in_threads(blank, column.chunks)])
        if not empty.any():
            return None
    return empty
