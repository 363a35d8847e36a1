"""JSON Lines, and JSON in the shapes that scripts and pandas write."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from numviz.errors import InputError, quoted
from numviz.reading.tables.header import Expected, column_names, count_expected
from numviz.reading.tables.options import ReadOptions
from numviz.reading.tables.sheets import choose_sheet
from numviz.reading.tables.table import Table, Typed, collect, from_rows
from numviz.reading.text import check_size

# Numbers stay text, so that no digit is lost to a float.
_DECODER = json.JSONDecoder(parse_float=Typed, parse_int=Typed, parse_constant=str, strict=False)
_COMMENTS = re.compile(rb"(?:\s*+(?://|#)[^\r\n]*+)*+")
_LIST = rb'\[\s*(?:[\[{"]|\]\s*$|-?\d[^\]\n,]*,[^\]\n]*\]\s*\[)'
JSON_START = re.compile(_COMMENTS.pattern + rb'\s*+(?:\{\s*["}\']|' + _LIST + b")")
"""How JSON opens, and a title such as "[draft] results" does not."""
_GAP = re.compile(r"[\s,]*")
_NESTING, _MOST_ITEMS = 8, 20
_Records = Iterable[tuple[int, Any]]


def read_json(data: bytes, expected: Expected, options: ReadOptions) -> Table:
    """Read one JSON document, or one record a line."""
    check_size(len(data), options.limits.json_bytes, "The JSON")
    data = _COMMENTS.sub(lambda found: re.sub(rb"[^\r\n]", b"", found[0]), data, count=1)
    text = data.decode().replace("\r\n", "\n").replace("\r", "\n")
    try:
        records, unit, sheet = _records(text, expected, options.sheet)
        table = _tabulate(records, unit, expected, options)
    except json.JSONDecodeError as error:
        stray = re.search(r",\s*[\]}]$", text[max(error.pos - 200, 0) : error.pos + 1])
        cause = "a comma stands after the last item" if stray else error.msg
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"The JSON is not valid at {place}: {cause}.") from None
    except RecursionError:
        raise InputError("The JSON is nested too deeply to be a table.") from None
    table.format, table.point_is_usual, table.sheet = "JSON", True, sheet
    return table


def _records(text: str, expected: Expected, wanted: str | None) -> tuple[_Records, str, str | None]:
    """Return the numbered records, what the numbers count, and the table chosen among several."""
    start = len(text) - len(text.lstrip())
    by_line = enumerate(
        map(_parse_line, (line[0] for line in re.finditer(r".*\n|.+", text))), start=1
    )
    try:
        document, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError:
        # JSON Lines may have a bad first line, but then the second is a record of its own.
        second = [*text[start:].split("\n", 2), ""][1]
        if second[:1] == "{" == text[start] and isinstance(_parse_line(second), dict):
            return by_line, "line", None
        raise
    if text[end:].strip():
        return _stream(text, start) if "\n" in text[start:end] else by_line, "line", None
    if isinstance(document, list) and text.count("\n", start, end) >= max(len(document) - 1, 1):
        lines = (line for line, _ in _stream(text, start + 1))
        return zip(lines, document, strict=False), "line", None
    sheet = None
    if len(tables := _tables_in(document)) > 1:
        sheet = choose_sheet([*tables], wanted, lambda key: _merit(tables[key], expected))
        document = tables[sheet]
    return enumerate(_unwrap(document, expected), start=1), "record", sheet


def _tables_in(document: Any) -> dict[str, Any]:
    """The members of an object that are lists of objects, or objects with columns or such lists."""

    def is_table(value: Any) -> bool:
        if isinstance(value, dict):
            lists = [each for each in value.values() if isinstance(each, list) and len(each) > 1]
            return len(lists) > 1 or any(map(is_table, lists))
        return isinstance(value, list) and bool(value) and isinstance(value[0], dict)

    members = document.items() if isinstance(document, dict) else ()
    return {_cell(key): value for key, value in members if is_table(value)}


def _merit(table: Any, expected: Expected) -> int:
    """How many of the expected columns the first record has."""
    try:
        first: Any = next(iter(_unwrap(table, expected)), {})
    except InputError:
        return 0
    return count_expected(first, expected) if isinstance(first, dict) else 0


def _parse_line(line: str) -> Any:
    try:
        return _DECODER.decode(line.strip().removesuffix(",")) if line.strip() else {}
    except json.JSONDecodeError as error:
        return InputError(f"it is not valid JSON ({error.msg})")


def _stream(text: str, position: int) -> Iterator[tuple[int, Any]]:
    """The values that follow one another from `position`, each with the line it starts on."""
    line, counted = 1, 0
    while (gap := _GAP.match(text, position)) and gap.end() < len(text):
        line, counted = line + text.count("\n", counted, gap.end()), gap.end()
        if text[counted] == "]" and not text[counted + 1 :].strip():
            return
        value, position = _DECODER.raw_decode(text, counted)
        yield line, value


def _unwrap(document: Any, expected: Expected = ()) -> list[Any]:
    """The records of a document: a list, an object around one or of columns, or one record."""
    if isinstance(document, list):
        return document
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if "columns" in lists and "data" in lists and all(isinstance(r, list) for r in lists["data"]):
        names = column_names([_cell(name) for name in lists["columns"]])
        return [dict(zip(names, row, strict=False)) for row in lists["data"]]
    filled = [key for key, v in document.items() if isinstance(v, str) and re.search(r"\d", v)]
    named = count_expected(filled, expected) >= max(count_expected(lists, expected), 1)
    short = len(document) > len(lists) > 0 and all(len(value) < 2 for value in lists.values())
    if (named or short) and not any(isinstance(v[0], dict) for v in lists.values() if v):
        return [document]
    tables = [key for key, value in lists.items() if value and isinstance(value[0], dict | list)]
    if len(tables) == 1:
        return lists[tables[0]]
    if lists:
        if len({len(value) for value in lists.values()}) > 1:
            sizes = [f"{quoted(key)} has {len(value):,}" for key, value in lists.items()]
            raise InputError(f"The JSON's lists differ in length: {', '.join(sizes[:5])}.")
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if document and all(isinstance(value, dict) for value in document.values()):
        return _unwrap_objects(document)
    return [document]


def _unwrap_objects(document: dict[str, dict[str, Any]]) -> list[Any]:
    """pandas writes {column: {index: cell}} by default, and {index: {column: cell}} on request."""
    first = next(iter(document.values()))
    if len(document) == 1 and any(isinstance(value, list) for value in first.values()):
        return _unwrap(first)
    if not any(first.keys() & other.keys() for other in [*document.values()][1:] or [first]):
        return [document]
    if not all(key.isdecimal() for key in first):
        return [{"key": key, **record} for key, record in document.items()]
    rows: dict[str, dict[str, Any]] = {}
    for name, cells in document.items():
        for index, cell in cells.items():
            rows.setdefault(index, {})[name] = cell
    return list(rows.values())


def _tabulate(records: _Records, unit: str, expected: Expected, options: ReadOptions) -> Table:
    places: dict[str, int] = {}
    spelled: dict[str, str] = {}
    rows, arrays = [], []
    for line, record in records:
        if isinstance(record, dict):
            flat, own = dict(_flatten(record)), {}
            for key, cell in flat.items():
                # Records may spell a key in other cases, but Y and y in one record are two keys.
                twin = key if key in places else spelled.setdefault(key.lower(), key)
                own[places.setdefault(key if twin in flat else twin, len(places))] = cell
            record = [own.get(place, "") for place in range(len(places))]
        elif not isinstance(record, InputError):
            if isinstance(record, list):
                arrays.append((line, [_cell(value) for value in record]))
            record = InputError("it is not a JSON object")
        rows.append((line, record))
        options.limits.check(len(rows), len(places))
    if places:
        return collect(column_names([*map(_cell, places)]), rows, options, unit).finished()
    if arrays and len(arrays) == sum(bool(cells) for _, cells in rows):
        return from_rows(iter(arrays), expected, options, unit)
    raise InputError("The JSON holds no table: give a list of objects, or an object of lists.")


def _flatten(record: dict[Any, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, list) and 0 < len(value) <= _MOST_ITEMS:
            is_several = isinstance(value[0], dict) or (len(value) > 1 and type(value[0]) is str)
            value = dict(enumerate(value)) if is_several else value  # choices.0.text, samples.1
        if isinstance(value, dict) and depth < _NESTING:
            yield from _flatten(value, f"{prefix}{key}.", depth + 1)
        else:
            yield f"{prefix}{key}", _cell(value)


def _cell(value: Any) -> str:
    if isinstance(value, list) and len(value) == 1:  # As `array.tolist()` writes shape (n, 1).
        return _cell(value[0])
    if isinstance(value, str):  # JSON can spell half a surrogate pair, which UTF-8 cannot.
        return value if value.isascii() else value.encode(errors="replace").decode()
    return "" if value is None else json.dumps(value)
