"""Whether the target and the models are in one unit. Nothing is converted unless a person asks."""

import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from numviz.analysis.scoring.answers import Answers
from numviz.analysis.scoring.columns import TARGET_NAMES
from numviz.analysis.scoring.profiles import UNIT, Profile
from numviz.errors import InputError, quoted
from numviz.reading import read_number
from numviz.reading.numbers import CURRENCY, is_number
from numviz.reading.questions import Choice, Question
from numviz.reading.tables import NumberColumn, Table
from numviz.writing.numbers import exact_text

_SIGNS = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "jpy": "¥", "inr": "₹", "sec": "s"}
_KNOWN_UNIT = re.compile(rf"{UNIT.pattern}|(?!n/a)\w+/[\w²³^]+|°\s?\w", re.I)
_NUMBER_AND_UNIT = re.compile(r"[-−+]?\d[\d.,]* ?([^\d\s.,][^\s.,]{0,11})")
_LOGARITHMS = {"log", "ln"}
_NEEDS_MORE = re.compile(r"°\s?[CF]|℃|℉|celsius|fahrenheit|(?<![a-z])(log|ln)(?![a-z])", re.I)
_FIRST_ROWS = 1000
_AS_THEY_STAND = "score the numbers as they stand"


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
        as_they_stand = Choice(_AS_THEY_STAND, same_unit=True)
        if _NEEDS_MORE.search(doubt):
            advice = "A unit that needs more than a factor must be converted in the file."
            raise Question(f"{doubt} {advice}", as_they_stand)
        convert = Choice("convert a column, as COLUMN=FACTOR", multiply=None)
        raise Question(doubt, convert, as_they_stand)
    if not same_unit and (doubt := _mixed_unit_column(columns[0].table)):
        advice = "Convert the rows to one unit in the file."
        raise Question(f"{doubt} {advice}", Choice(_AS_THEY_STAND, same_unit=True))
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
        if has_target and (doubt := _written_units(first, column) or _other_scale(first, column)):
            return doubt
    return None


def _mixed_unit_column(table: Table) -> str | None:
    """A mean of errors in kg and in g means nothing, even if each row agrees with itself."""
    for name in table.find(["unit", "units", "currency"]):
        cells = table.columns[name]
        found: dict[str, str] = {}
        for text in pc.unique(cells).to_pylist()[:_FIRST_ROWS]:
            if _KNOWN_UNIT.fullmatch(unit := text.strip()) or re.fullmatch(CURRENCY, unit):
                place = table.place(pc.index(cells, text).as_py())
                found.setdefault(_plain(unit), f"{quoted(unit)} in {place}")
        if len(found) > 1:
            return "The column {} mixes units: {} and {}.".format(quoted(name), *found.values())
    return None


def _named_unit(column: NumberColumn) -> str:
    """The unit at the end of the column's name, or in a row of units below it."""
    below = _text_below_name(column)
    return Profile(column.table, column.name).unit or below * bool(_KNOWN_UNIT.fullmatch(below))


def _text_below_name(column: NumberColumn) -> str:
    return column.cells[0].as_py()[:40].strip(" ()[]") if np.isnan(column.floats[0]) else ""


@np.errstate(all="ignore")
def _other_scale(target: NumberColumn, model: NumberColumn) -> str | None:
    """A model that is off by one large factor is just bad, unless a word may name that factor."""
    decades = np.log10(np.abs(model.floats[:_FIRST_ROWS] / target.floats[:_FIRST_ROWS]))
    decades = decades[np.isfinite(decades)]
    if decades.size < 2 or not (words := _extra_words(target, model) | _extra_words(model, target)):
        return None
    usual = np.median(decades)
    # A factor of 100 comes out somewhat less if the model errs. A logarithm has no fixed factor.
    least, spread = (2, np.inf) if words & _LOGARITHMS else (50, 1)
    if abs(usual) < np.log10(least) or np.quantile(abs(decades - usual), 0.9) > spread:
        return None
    factor = exact_text(float(f"{10 ** min(abs(usual), 300):.2g}"))
    return (
        f"{quoted(model.name)} is about {factor} times "
        f"{'larger' if usual > 0 else 'smaller'} than {quoted(target.name)} throughout, so they "
        "may be in different units."
    )


def _extra_words(column: NumberColumn, other: NumberColumn) -> set[str]:
    """What only this column has beside its plain name: a word, a bracket or a text below it."""
    own, beside = (Profile(c.table, c.name) for c in (column, other))
    is_plain = " " not in own.words or own.is_unnamed or column.name.casefold() in TARGET_NAMES
    words = set() if is_plain else {*own.quantity}
    words |= {own.unit, _text_below_name(column)}
    return words - {*beside.quantity, beside.unit, _text_below_name(other), ""}


def _written_units(target: NumberColumn, model: NumberColumn) -> str | None:
    """Taking the number out of "1.2 kg" drops its unit, which "1100 g" beside it does not share."""
    if not (isinstance(target, Answers) or isinstance(model, Answers)):
        return None
    units = [*zip(_unit_of_each_row(target), _unit_of_each_row(model), strict=True)]
    differing = [row for row, pair in enumerate(units) if all(pair) and pair[0] != pair[1]]
    for row in differing:
        # One answer may count "apples" and another "fruits".
        are_units = 2 * len(differing) > len(units) or all(map(_KNOWN_UNIT.fullmatch, units[row]))
        if are_units and target.floats[row] != model.floats[row]:
            texts = (quoted(c.table.columns[c.name][row].as_py().strip()) for c in (target, model))
            return (
                f"{' and '.join(texts)} in {model.table.place(row)} seem to be in different units."
            )
    return None


def _unit_of_each_row(column: NumberColumn) -> list[str]:
    named, units = _named_unit(column), []
    for text in column.table.columns[column.name][:_FIRST_ROWS].to_pylist():
        found = _NUMBER_AND_UNIT.fullmatch(text.strip())
        unit = found[1] if found and not is_number(text) else named
        units.append(unit and _plain(unit))
    return units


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
