"""Finding the row that names the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from numviz.errors import InputError
from numviz.reading.numbers import read_number

HEADER_SEARCH_ROWS = 100

Expected = Sequence[Sequence[str]]
"""For each wanted column, the names that it may go by."""

_UNIT = re.compile(r"(?<=\S)\s*[(\[][^()\[\]]*[)\]]\s*$")


class Header(NamedTuple):
    """Where a table starts among its first rows."""

    row: int
    matches: int
    """How many of the expected columns it names."""
    is_data: bool
    """The table has no header, and this is its first row."""


def name_key(name: str) -> str:
    """A column's name without case, punctuation or a unit: "Y-True (kg)" gives "ytrue"."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", name[:200]).casefold())


def find_header(rows: Sequence[Sequence[str]], expected: Expected) -> Header:
    """Choose the row with the most expected names, or else the first that is as wide as most."""
    wanted = [{name_key(name) for name in names} for names in expected]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = max(Counter(filter(None, filled)).items(), key=lambda item: item[::-1], default=(0,))[0]
    matches = []
    for row, width in zip(rows, filled, strict=True):
        keys = {name_key(cell) for cell in row}
        # A title such as "Predictions" has an expected name too, but stands alone.
        matches.append(sum(bool(keys & names) for names in wanted) if width >= min(usual, 2) else 0)
    if any(matches):
        # "target,revenue" may be a line of metadata, so the wider of two such rows wins.
        best = max(range(len(rows)), key=lambda row: (matches[row], filled[row] >= usual))
        if matches[best] > 1 or not any(map(_is_data, rows[:best])):
            return Header(best, matches[best], False)
    first = next((row for row, width in enumerate(filled) if width and width >= usual - 1 > 0), 0)
    return Header(first, 0, bool(rows) and _is_data(rows[first]))


def column_names(cells: Sequence[str], is_data: bool = False) -> list[str]:
    """Give every column a name of its own. One without a name is called by its position."""
    names: dict[str, None] = {}
    for position, cell in enumerate(cells, start=1):
        name = ("" if is_data else " ".join(cell.split())) or f"column {position}"
        while name in names:
            name = f"{name} ({position})"
        names[name] = None
    return list(names)


def is_number(text: str) -> bool:
    """Whether the number reader takes this text."""
    try:
        read_number(text)
    except InputError:
        return False
    return True


def _is_data(row: Sequence[str]) -> bool:
    numbers = sum(map(is_number, row))
    return numbers >= 2 and 2 * numbers >= sum(bool(cell.strip()) for cell in row)
