"""Excel workbooks."""

import io
import itertools
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from numviz.errors import InputError, quoted
from numviz.reading.tables.header import HEAD_ROWS, Expected, Row, choose_header, count_expected
from numviz.reading.tables.options import Limits, ReadOptions
from numviz.reading.tables.sheets import choose_sheet
from numviz.reading.tables.table import Table, Typed, from_rows
from numviz.reading.text import check_size


def read_workbook(data: bytes, expected: Expected, options: ReadOptions) -> Table:
    """Read the sheet that has the expected columns. A formula counts as its saved result."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # zipfile stops at the size that a member declares, so a lie gains nothing.
            unpacked = sum(member.file_size for member in archive.infolist())
            check_size(unpacked, options.limits.unpacked_bytes, "The unpacked workbook")
            if b"purl.oclc.org/ooxml" in archive.read("_rels/.rels"):
                raise InputError("The workbook is Strict Open XML. Save it as an ordinary .xlsx.")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # About styles and extensions.
            book = openpyxl.load_workbook(
                io.BytesIO(data), read_only=True, data_only=True, keep_links=False
            )
            titles = [sheet.title for sheet in book.worksheets]
            title = choose_sheet(
                titles, options.sheet, lambda name: _merit(book[name], expected, options.limits)
            )
            table = from_rows(_rows(book[title], options.limits), expected, options, "row")
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever zip, XML or its own code raises.
        raise InputError("The workbook is damaged and cannot be read. Save it again.") from error
    table.format, table.sheet = "xlsx", title
    if len(titles) > 1 and options.sheet is None:
        table.notes.insert(0, f"Read the sheet {quoted(title)}; --sheet names another.")
    return table


def _merit(sheet: Any, expected: Expected, limits: Limits) -> tuple[int, bool, bool, bool]:
    head = list(itertools.islice(_rows(sheet, limits), HEAD_ROWS))
    if not any("".join(cells).strip() for _, cells in head):
        return 0, False, False, False
    start, shown = choose_header(head, expected, ReadOptions()), sheet.sheet_state == "visible"
    return count_expected(start.names, expected), True, shown, start.names_numbers


def _rows(sheet: Any, limits: Limits) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs declare a wrong size, which would cut rows off.
    scanned = 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), start=1):
        scanned += len(row)
        if scanned > limits.cells:
            raise InputError(f"The sheet spans more than the limit of {limits.cells:,} cells.")
        cells = [Typed(v) if type(v) in (int, float) else f"{'' if v is None else v}" for v in row]
        while cells and not cells[-1]:
            cells.pop()
        yield number, cells
