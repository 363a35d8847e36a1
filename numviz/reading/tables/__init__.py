"""CSV, TSV, JSON, JSON Lines, .xlsx and Parquet as people save them, read into one table.

>>> table = read_table(b"Prices\\n\\nText;Value\\ntea;1.234\\nmilk;0,5\\n", [["text"], ["value"]])
>>> table.texts(table.find(["text", "sentence"])[0]), table.lines.tolist()
(['tea', 'milk'], [4, 5])
>>> read_numbers(table, ["Value"])["Value"].decimals()
[Decimal('1234'), Decimal('0.5')]
"""

import re

from numviz.errors import InputError
from numviz.reading.tables.delimited import read_delimited
from numviz.reading.tables.header import Expected, name_key
from numviz.reading.tables.json_rows import JSON_START, read_json
from numviz.reading.tables.numeric import NumberColumn, is_numeric, read_numbers
from numviz.reading.tables.options import UPLOAD_LIMITS, Limits, ReadOptions
from numviz.reading.tables.parquet import read_parquet
from numviz.reading.tables.table import Table
from numviz.reading.tables.workbook import read_workbook
from numviz.reading.text import Source, read_bytes, to_utf8

__all__ = [
    "UPLOAD_LIMITS",
    "Limits",
    "NumberColumn",
    "ReadOptions",
    "Table",
    "is_numeric",
    "name_key",
    "read_numbers",
    "read_table",
]


def read_table(
    source: Source, expected: Expected = (), options: ReadOptions | None = None
) -> Table:
    """Read a table from a path, bytes or an open file. The contents decide the format.

    `expected` holds the usual names of each column that the caller will look for. They help to
    find the header, the separator and the sheet; a table without them is still returned.
    """
    options = options or ReadOptions()
    data = read_bytes(source, options.limits.file_bytes)
    if data.startswith(b"PK\x03\x04") and b"xl/" in data:
        return read_workbook(data, expected, options)
    if data.startswith(b"PAR1"):
        return read_parquet(data, options)
    data, note = to_utf8(data, options.encoding)
    if fence := re.match(rb"(\s*)```\w*", data):  # Copied from Markdown. Lines keep their numbers.
        data = fence[1] + data[fence.end() :].rstrip().removesuffix(b"```")
    if not data or data.isspace():
        raise InputError("The file is empty.")
    table = (read_json if JSON_START.match(data) else read_delimited)(data, expected, options)
    table.notes[:0] = [note] if note else []
    return table
