"""Written answers to numbers, for `--extract last|first|boxed|REGEX`."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from numviz.analysis.scoring.patterns import pattern_matches
from numviz.errors import InputError, quoted
from numviz.reading import read_number
from numviz.reading.numbers import is_number
from numviz.reading.tables import NumberColumn, Table, is_numeric, read_numbers
from numviz.reading.tables.cells import Cells, matches
from numviz.reading.written import (
    Answer,
    boxed_answer,
    first_answer,
    last_answer,
    plain_last_numbers,
)

KINDS = {
    "last": "its last number",
    "first": "its first number",
    "boxed": "the number in its last box",
}
"""What a text counts as. Any other value of `--extract` is a regular expression."""

# Float noise is a gap below both bounds, in a number that is printed to a float's full length.
_NOISE_SHARE, _NOISE_SIZE, _FLOAT_DIGITS = 1e-12, 1e-3, 15


@dataclass(frozen=True)
class Answers(NumberColumn):
    """A column whose numbers were taken out of its text."""

    found: pa.ChunkedArray = field(default_factory=lambda: pa.chunked_array([], pa.string()))
    """Each number, written plainly, or "" where there is none. A second reading follows a "|"."""

    @property
    def cells(self) -> pa.ChunkedArray:
        return self.found

    def problem(self, row: int) -> str | None:
        if row in self.table.broken or self.found[row].as_py():
            return self.table.broken.get(row)
        text = self.table.columns[self.name][row].as_py().strip()
        return f"no answer was found in {quoted(text)}" if text else "empty"

    def _read(self, row: int, text: str) -> Decimal:
        return read_number(text.partition("|")[0], decimal=".").value


def read_answers(
    table: Table, names: Sequence[str], extract: str, target: str | None = None
) -> dict[str, NumberColumn]:
    """A cell that is a number counts as it is. In any other, `extract` says which number counts."""
    # Where a point is not the format's rule, the columns of plain numbers show the mark.
    plain = [n for n in names if not table.point_is_usual and is_numeric(table, n)]
    numbers = read_numbers(table, plain)
    marks = {column.mark for column in numbers.values()} - {None}
    decimal = table.options.decimal or ("," if marks == {","} else None)
    shown = next(c.evidence for c in numbers.values() if c.mark) if marks == {","} else None
    source = "--decimal" if table.options.decimal else shown or "the rule for prose"
    columns: dict[str, NumberColumn] = {}
    for name in names:
        cells = table.columns[name]
        if decimal != "," and name not in numbers and Cells(cells).plain[0] == ".":
            columns |= read_numbers(table, [name])
            continue
        known = numbers.get(name)
        if known and not np.isnan(known.floats).any() and not matches(cells, "%|percent").any():
            columns[name] = known
            continue
        _refuse_lists(name, cells)
        mark = (known and known.mark) or decimal
        found = _find_answers(table, name, extract, mark, is_target=name == target)
        evidence = known.evidence if known else source
        columns[name] = Answers(table, name, _floats(found), mark or ".", [], evidence, found)
    return columns


@np.errstate(all="ignore")
def read_against(answers: NumberColumn, target: NumberColumn) -> NumberColumn:
    """Settle what only the target can: whether 5% is 5 or 0.05, and what is float noise."""
    v, t = answers.floats, target.floats
    v_other, t_other = _other_readings(answers), _other_readings(target)
    # Where both sides have two readings, they are taken alike: 500% is not 5%.
    is_nearer = np.abs(np.log(np.abs(v_other / t))) < np.abs(np.log(np.abs(v / t)))
    switched = is_nearer & np.isnan(t_other)
    v, t_other = np.where(switched, v_other, v), np.where(np.isnan(v_other), t_other, np.nan)

    def reading(column: NumberColumn, row: int, is_other: bool) -> Decimal:
        return Decimal(column.cells[row].as_py().split("|")[1]) if is_other else column.exact(row)

    settled = {row: reading(answers, row, True) for row in np.flatnonzero(switched).tolist()}
    for is_other, goal in ((False, t), (True, t_other)):
        close = np.abs(v - goal) <= _NOISE_SHARE * np.where(goal == 0, 1, np.abs(goal))
        if not is_other:  # Short texts with one float are equal as they stand.
            close &= (v != goal) | _is_long(answers) | _is_long(target)
            close &= np.asarray(pc.not_equal(answers.cells, target.cells))
        for row in np.flatnonzero(close).tolist():
            if _is_same(reading(answers, row, switched[row]), reading(target, row, is_other)):
                settled[row] = target.exact(row)
    return _with_values(answers, settled) if settled else answers


def _is_same(answer: Decimal, target: Decimal) -> bool:
    """For two numbers that agree to about 12 digits."""
    digits = max(len(number.as_tuple().digits) for number in (answer, target))
    return answer == target or (digits >= _FLOAT_DIGITS and abs(answer - target) < _NOISE_SIZE)


def _is_long(column: NumberColumn) -> np.ndarray:
    return np.asarray(pc.binary_length(column.cells)) >= _FLOAT_DIGITS


def _with_values(column: NumberColumn, values: dict[int, Decimal]) -> Answers:
    if isinstance(column, Answers) and column.factor == 1:
        texts = column.found.to_pylist()
    else:
        texts = ["" if value is None else str(value) for value in column.decimals()]
    floats = column.floats.copy()
    for row, value in values.items():
        texts[row], floats[row] = str(value), float(value)
    found = pa.chunked_array([texts], pa.string())
    return Answers(
        column.table, column.name, floats, column.mark, column.notes, column.evidence, found
    )


def _other_readings(column: NumberColumn) -> np.ndarray:
    others = np.full(len(column.floats), math.nan)
    if isinstance(column, Answers) and column.factor == 1:  # A given factor settles the scale.
        rows = np.flatnonzero(np.asarray(pc.match_substring(column.found, "|")))
        others[rows] = [float(text.split("|")[1]) for text in column.found.take(rows).to_pylist()]
    return others


def _floats(found: pa.ChunkedArray) -> np.ndarray:
    texts = pc.list_element(pc.split_pattern(found, "|"), 0)
    return np.asarray(pc.cast(pc.if_else(pc.equal(texts, ""), "nan", texts), pa.float64())) + 0.0


def _refuse_lists(name: str, cells: pa.ChunkedArray) -> None:
    if matches(cells, r'(?s)^\[+".*", ?".*"\]+$').all():
        raise InputError(
            f"{quoted(name)} has a list of texts in every row, and a model gives one answer. Save "
            "each answer in a column of its own, or name another column with --prediction."
        )


def _find_answers(
    table: Table, name: str, extract: str, decimal: str | None, *, is_target: bool
) -> pa.ChunkedArray:
    """`Answers.found` for one column."""
    cells = table.columns[name]
    is_quick = extract == "last" and decimal != ","
    found = plain_last_numbers(cells) if is_quick else pa.nulls(len(cells), pa.string())
    is_open = np.asarray(found.is_null())
    texts = cells.filter(is_open).to_pylist()
    searched = texts if extract in KINDS else pattern_matches(cells, extract)
    typed = table.typed.get(name, np.zeros(len(table), dtype=bool))[is_open]
    read = {"last": last_answer, "boxed": boxed_answer}.get(extract, first_answer)
    rest = []
    for text, part, is_typed in zip(texts, searched, typed, strict=True):
        mark = "." if is_typed else decimal
        # A reference solution is seldom boxed, even where the models were told to box.
        is_unboxed = is_target and extract == "boxed" and "\\boxed" not in text
        try:
            answer = _whole_cell(text, mark) or (last_answer if is_unboxed else read)(part, mark)
        except InputError:  # A number, but not with this decimal mark.
            answer = None
        rest.append("|".join(str(x) for x in answer or () if x is not None))
    merged = pc.replace_with_mask(found, pa.array(is_open), pa.array(rest, pa.string()))
    return pa.chunked_array(merged.chunks if is_quick else [merged], pa.string())


def _whole_cell(text: str, decimal: str | None) -> Answer | None:
    """The value of a cell that is one number, or a percentage."""
    bare, percents = re.subn(r"(?i)%|percent", "", text) if len(text) < 200 else ("", 0)
    if not is_number(bare):
        return None
    value = read_number(bare, decimal=decimal).value
    return Answer(value, value / 100 if percents else None)
