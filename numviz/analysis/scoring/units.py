"""Whether the target and the models are in one unit. Nothing is converted unless a person asks."""

import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from numviz.analysis.scoring.profiles import UNIT, Profile
from numviz.errors import InputError, quoted
from numviz.reading import read_number
from numviz.reading.numbers import CURRENCY
from numviz.reading.questions import Choice, Question
from numviz.reading.tables import NumberColumn

_SIGNS = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "jpy": "¥", "inr": "₹", "sec": "s"}


def in_one_unit(
    columns: Sequence[NumberColumn], multiply: Mapping[str, str | float], same_unit: bool
) -> list[NumberColumn]:
    """The target and the models, each times its factor. Raises a `Question` if units differ."""
    factors = {columns[0].table.named(name): factor for name, factor in multiply.items()}
    if unscored := factors.keys() - {column.name for column in columns}:
        raise InputError(f"--multiply names {quoted(unscored.pop())}, which is not scored.")
    # Whoever gives a column a factor has seen to its unit.
    unchanged = [column for column in columns if column.name not in factors]
    if not same_unit and unchanged and (doubt := _doubt(unchanged, unchanged[0] is columns[0])):
        raise Question(
            doubt,
            Choice("convert a column, as COLUMN=FACTOR", multiply=None),
            Choice("score the numbers as they stand", same_unit=True),
        )
    return [_times(c, factors[c.name]) if c.name in factors else c for c in columns]


def read_factors(texts: Sequence[str]) -> dict[str, str]:
    """COLUMN=FACTOR, as a person types it."""
    pairs = [text.rpartition("=") for text in texts]
    for name, _, factor in pairs:
        if not name:
            raise InputError(f"--multiply takes COLUMN=FACTOR, not {quoted(factor)}.")
    return {name.strip(): factor for name, _, factor in pairs}


def _times(column: NumberColumn, factor: str | float) -> NumberColumn:
    column = replace(column, factor=read_number(str(factor)).value)
    floats = np.array([np.nan if value is None else float(value) for value in column.decimals()])
    if not column.factor or np.isinf(floats).any():
        raise InputError(f"{quoted(column.name)} cannot be multiplied by {quoted(factor)}.")
    note = f"Multiplied {quoted(column.name)} by {factor}."
    return replace(column, floats=floats, notes=[*column.notes, note])


def _doubt(columns: Sequence[NumberColumn], has_target: bool) -> str | None:
    first, table = columns[0], columns[0].table
    named = [_named_unit(column) for column in columns]
    # Brackets may also tell models apart, so they count only beside the target's own unit.
    if not (has_target and named[0]):
        named = [unit if re.fullmatch(CURRENCY, unit) else "" for unit in named]
    written = [_currencies(column) for column in columns]
    in_cells = dict(ChainMap(*written))
    in_columns: dict[str, str] = {}
    for column, unit, found in zip(columns, named, written, strict=True):
        title = quoted(column.name) + f" (in {unit})" * (unit not in column.name)
        for key, place in ({_plain(unit): title} if unit else found).items():
            in_columns.setdefault(key, place)
    for places in (in_columns, in_cells):
        if len(places) > 1:
            return "{} and {} seem to be in different units.".format(*places.values())
    for column in columns[1:]:
        if (first.name in table.durations) != (column.name in table.durations):
            return (
                f"One of {quoted(first.name)} and {quoted(column.name)} holds durations, which "
                "are read in seconds. The other has no unit."
            )
        if doubt := _lone_percent(first, column) or _lone_percent(column, first):
            return doubt
    return None


def _named_unit(column: NumberColumn) -> str:
    """The unit at the end of the column's name, or in a row of units below it."""
    below = column.cells[0].as_py()[:40].strip(" ()[]") if np.isnan(column.floats[0]) else ""
    return Profile(column.table, column.name).unit or (below if UNIT.fullmatch(below) else "")


def _plain(unit: str) -> str:
    """One spelling for each unit. Case tells mW from MW."""
    return _SIGNS.get(unit.casefold(), unit if unit[0] in "mM" else unit.casefold())


def _currencies(column: NumberColumn) -> dict[str, str]:
    """Each currency in the column's cells, and the first cell that has it."""
    if not column.unusual.size:
        return {}
    found = pc.extract_regex(column.cells.take(column.unusual), f"(?P<sign>{CURRENCY})")
    signs = pc.struct_field(found, "sign")
    return {
        _plain(sign): _cell(column, column.unusual[pc.index(signs, sign).as_py()])
        for sign in pc.unique(signs).drop_null().to_pylist()
    }


def _lone_percent(marked: NumberColumn, bare: NumberColumn) -> str | None:
    """5% is 0.05. Beside a bare 5, one of the two columns has probably lost its signs."""
    rows = marked.unusual[:200].tolist()
    rows = [row for row in rows if "%" in marked.cells[row].as_py() and marked.floats[row]]
    rows = [row for row in rows if "%" not in bare.cells[row].as_py()]
    ratios = np.abs(bare.floats[rows] / marked.floats[rows])
    if 2 * np.count_nonzero(ratios > 10) <= len(rows):
        return None
    row = rows[int(np.argmax(ratios > 10))]
    return (
        f"{_cell(marked, row)} is a percentage, and {_cell(bare, row)} may be one without its sign."
    )


def _cell(column: NumberColumn, row: int) -> str:
    return f"{quoted(column.cells[row].as_py().strip())} in {column.table.place(row)}"
