"""What a person can say about a file, and how large it may be."""

from dataclasses import dataclass, field

from numviz.errors import InputError, quoted
from numviz.reading.text import MAX_BYTES

DECIMAL_MARKS = {"point": ".", "comma": ","}
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}


@dataclass(frozen=True)
class Limits:
    """Sizes past which a table is refused."""

    file_bytes: int = MAX_BYTES
    json_bytes: int = 250 * 10**6
    unpacked_bytes: int = 250 * 10**6
    rows: int = 20_000_000
    columns: int = 2_000
    cells: int = 100_000_000

    def check(self, rows: int, columns: int) -> None:
        """Refuse a table of this shape if it is too large."""
        for count, limit, what in (
            (rows, self.rows, "rows"),
            (columns, self.columns, "columns"),
            (rows * columns, self.cells, "cells"),
        ):
            if count > limit:
                raise InputError(f"The table has more than the limit of {limit:,} {what}.")


UPLOAD_LIMITS = Limits(
    file_bytes=50 * 10**6,
    json_bytes=25 * 10**6,
    unpacked_bytes=50 * 10**6,
    rows=1_000_000,
    cells=10_000_000,
)
"""For a server that many people share."""


@dataclass(frozen=True)
class ReadOptions:
    """Settles what a file leaves open. `None` lets the file decide.

    `decimal` and `separator` take the character or its name, and `header` a line from 1, or 0 for
    none. `sheet` is the name or position of a workbook's sheet, or of a table in a JSON file.
    """

    decimal: str | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    limits: Limits = field(default_factory=Limits)
    header: int | None = None

    def __post_init__(self) -> None:
        decimal = DECIMAL_MARKS.get(self.decimal or "", self.decimal)
        if decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is point or comma, not {quoted(decimal)}.")
        separator = {**SEPARATORS, "\\t": "\t"}.get(self.separator or "", self.separator)
        if separator not in (None, *"\t !#$%&*,/:;=?@^_|~"):
            raise InputError(
                f"The separator is {', '.join(SEPARATORS)} or one punctuation mark, "
                f"not {quoted(separator)}."
            )
        if not 0 <= (self.header or 0) <= 10_000:
            raise InputError("The header is a line from 1 to 10,000, or 0 for none.")
        object.__setattr__(self, "decimal", decimal)
        object.__setattr__(self, "separator", separator)
