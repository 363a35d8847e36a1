"""Excel workbooks."""

import io
import itertools
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from numviz.errors import InputError, quoted
from numviz.reading.tables.header import HEADER_SEARCH_ROWS, Expected, find_header
from numviz.reading.tables.options import Limits, ReadOptions
from numviz.reading.tables.table import Row, Table, Typed, table_below_header
from numviz.reading.text import check_size


def read_workbook(data: bytes, expected: Expected, options: ReadOptions) -> Table:
    """Read the sheet that has the expected columns. A formula counts as its saved result."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # zipfile stops at the size that a member declares, so a lie gains nothing.
            unpacked = sum(member.file_size for member in archive.infolist())
            check_size(unpacked, options.limits.unpacked_bytes, "The unpacked workbook")
            if not any(name.startswith("xl/") for name in archive.namelist()):
                raise InputError("The file is a zip archive but no .xlsx. Save it as CSV or .xlsx.")
            if b"purl.oclc.org/ooxml" in archive.read("_rels/.rels"):
                raise InputError("The workbook is Strict Open XML. Save it as an ordinary .xlsx.")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # About styles and extensions.
            book = openpyxl.load_workbook(
                io.BytesIO(data), read_only=True, data_only=True, keep_links=False
            )
            sheet = _choose_sheet(book.worksheets, expected, options)
            table = table_below_header(_rows(sheet, options.limits), expected, options, "row")
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever zip, XML or its own code raises.
        raise InputError("The workbook is damaged and cannot be read. Save it again.") from error
    table.format, table.sheet = "xlsx", sheet.title
    if len(book.worksheets) > 1 and options.sheet is None:
        table.notes.insert(0, f"Read the sheet {quoted(sheet.title)}; --sheet names another.")
    return table


def _choose_sheet(sheets: list[Any], expected: Expected, options: ReadOptions) -> Any:
    if options.sheet is not None:
        by_name = {str(place): sheet for place, sheet in enumerate(sheets, start=1)}
        by_name |= {sheet.title.casefold(): sheet for sheet in sheets}
        if options.sheet.casefold() not in by_name:
            raise InputError(f"There is no sheet {quoted(options.sheet)}, only {_titles(sheets)}.")
        return by_name[options.sheet.casefold()]

    def merit(sheet: Any) -> tuple[int, bool, bool, bool]:
        head = itertools.islice(_rows(sheet, options.limits), HEADER_SEARCH_ROWS)
        rows = [cells for _, cells in head]
        header = find_header(rows, expected)
        return header.matches, any(rows), sheet.sheet_state == "visible", header.names_numbers

    merits = [merit(sheet) for sheet in sheets]
    top = max(merits)
    best = [sheet for sheet, value in zip(sheets, merits, strict=True) if value == top]
    if len(best) > 1 and top[1]:
        raise InputError(f"Several sheets could be meant: {_titles(best)}. Name one with --sheet.")
    return best[0]


def _titles(sheets: list[Any]) -> str:
    return ", ".join(quoted(sheet.title) for sheet in sheets[:12])


def _rows(sheet: Any, limits: Limits) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs declare a wrong size, which would cut rows off.
    scanned = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        scanned += len(values)
        if scanned > limits.cells:
            raise InputError(f"The sheet spans more than the limit of {limits.cells:,} cells.")
        cells = [_cell(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        yield number, cells


def _cell(value: object) -> str:
    if type(value) in (int, float):
        return Typed(repr(value))
    return "" if value is None else str(value)
