"""Finding the row that names the columns."""

import itertools
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from numviz.reading.numbers import is_number
from numviz.reading.questions import Choice, Question
from numviz.reading.tables.options import ReadOptions

HEAD_ROWS = 100

Expected = Sequence[Sequence[str]]
"""For each wanted column, the names that it may go by."""
Row = tuple[int, Sequence[str]]
"""A line number and the cells that start on it."""

NAME_HEADER = Choice("say which line names the columns", header=None)

_UNIT = re.compile(r"(?<=\S)\s*[(\[][^()\[\]]*[)\]]\s*$")
_COLUMNS_SEEN = 50


class Start(NamedTuple):
    """Where a table starts among its first rows."""

    names: list[str]
    line: int | None
    """That of the header, if there is one."""
    above: list[Row]
    below: list[Row]
    names_numbers: bool
    """It has a name over each column of numbers."""


def name_key(name: str) -> str:
    """A column's name without case, punctuation or a unit: "Y-True (kg)" gives "ytrue"."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", name[:200]).casefold())


def count_expected(names: Iterable[str], expected: Expected) -> int:
    """How many of the expected columns are among these names."""
    keys = set(map(name_key, names)) - {""}
    return sum(not keys.isdisjoint(map(name_key, aliases)) for aliases in expected)


def choose_header(rows: Iterable[Row], expected: Expected, options: ReadOptions) -> Start:
    """The header that `options` name, or else the one that the first rows show."""
    head = list(itertools.islice(rows, (options.header or 0) + HEAD_ROWS))
    filled = {line: at for at, (line, cells) in enumerate(head) if "".join(cells).strip()}
    if options.header and options.header not in filled:
        raise Question(f"No row of cells starts in line {options.header}.", NAME_HEADER)
    if not filled:
        raise Question(f"There is no table in the first {HEAD_ROWS} lines.", NAME_HEADER)
    at, is_data, named = _find_header([cells for _, cells in head], expected)
    if options.header is not None:
        at, is_data = filled[options.header or min(filled)], not options.header
    names, line = column_names(head[at][1], is_data), None if is_data else head[at][0]
    return Start(names, line, head[:at], head[at + 1 - is_data :], named)


def _find_header(rows: Sequence[Sequence[str]], expected: Expected) -> tuple[int, bool, bool]:
    """The row that names the numeric columns below it; whether it is data; whether it names all."""
    filled = [{at for at, cell in enumerate(row[:_COLUMNS_SEEN]) if cell.strip()} for row in rows]
    numbers = [{at for at in filled[r] if is_number(rows[r][at])} for r in range(len(rows))]
    if filled[:2] == [{1}, {0, 1}] and not numbers[0] and 1 in numbers[1]:
        filled[0].add(0)  # One column of pandas, beside its index.
    usual = max(statistics.multimode(len(places) for places in filled if places), default=0)
    votes = Counter(at for places in numbers for at in places)
    votes.subtract(at for r, own in enumerate(numbers) if own for at in filled[r] - own)
    numeric = {at for at, lead in votes.items() if lead >= 0}
    needed = numeric - {0} if len(numeric) > 2 else numeric  # An index may have no name.
    is_data = [len(own & numeric) >= max(min(len(numeric), 2), 1) for own in numbers]
    first_data = [*is_data, True].index(True)

    merits = []
    for r, row in enumerate(rows):
        # A title such as "Predictions" has an expected name too, but stands alone.
        if len(filled[r]) < max(min(usual, 2), 1) or (is_data[r] and r > first_data):
            continue
        matches = count_expected(row, expected)
        words = filled[r] if matches else filled[r] - numbers[r]  # A model may be called 2024.
        named = bool(needed) and needed <= words and any(is_data[r + 1 :])
        # Below data it may be a row of "n/a", unless what seemed data was "seed,42".
        above = r <= first_data or (named and len(numeric) == 1 and sum(is_data[:r]) < 3)
        if matches > 1 or ((named or matches) and above):
            hints = count_expected(re.split(r"[\W_]+", " ".join(row)[:2000]), expected)
            distinct = len({row[at] for at in filled[r]}) == len(filled[r])
            merit = (named or matches > 1, matches, r <= first_data, named, distinct, hints)
            merits.append(((*merit, -r if matches else r), (r, False, named)))
    if merits:
        return max(merits)[1]
    wide = (r for r, places in enumerate(filled) if len(places) >= max(usual - 1, min(usual, 2), 1))
    first = next(wide, 0)
    return first, 2 * len(numbers[first]) >= max(len(filled[first]), 3), False


def column_names(cells: Sequence[str], is_data: bool = False) -> list[str]:
    """Give every column a name of its own. One without a name is called by its position."""
    names: dict[str, None] = {}
    for position, cell in enumerate(cells, start=1):
        name = "" if is_data else " ".join(cell.split()).removeprefix("# " * (position == 1))
        name = name or f"column {position}"
        while name in names:
            name = f"{name} ({position})"
        names[name] = None
    return list(names)
