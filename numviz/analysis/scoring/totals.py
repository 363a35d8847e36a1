"""Rows that sum up the rows above them, whatever they are called."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from numviz.reading.numbers import nearest_float
from numviz.reading.tables import NumberColumn

REASON = "it sums up the rows above"
_CALLED = re.compile(r"\W*((grand |sub-?)?totals?|sum|summe|mean|average|avg|overall)\W*", re.I)
_SHORT_TABLE, _LAST_ROWS = 1000, 10  # Of a longer table, only the last rows are looked at.


class Totals(NamedTuple):
    rows: list[int]
    doubtful: dict[int, str]
    """Rows that are scored though they may be totals, and why they may."""


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def find_totals(columns: Sequence[NumberColumn], label: str | None) -> Totals:
    """`columns` are the target and the models. Subtotals count if the table ends in a total."""
    table = columns[0].table
    start = len(table) - _LAST_ROWS if len(table) > _SHORT_TABLE else 0
    tail = np.column_stack([column.floats[start:] for column in columns])
    complete = ~np.isnan(tail[:, 0]) & ~np.isnan(tail[:, 1:]).all(axis=1)
    last = start + np.flatnonzero(complete).max(initial=0)
    # Each row is held against all the rows above, and against those since the last total.
    everything = _Sums.of([column.floats[:start] for column in columns])
    found: list[int] = []
    section, doubtful = everything, _first_row_doubts(columns)
    scored = {column.name for column in columns}
    # "Mean" may stand in a column of years.
    others = [cells for name, cells in table.columns.items() if name not in scored][:5]
    for row, values in enumerate(tail, start=start):
        if np.isnan(values[0]):
            section, everything = section.plus(values), everything.plus(values)
            continue
        texts = [cells[row].as_py()[:100] for cells in others]
        called = any(map(_CALLED.fullmatch, texts))
        sums = [s for s in (section, everything) if s.are_in(values, columns, row, called)]
        is_mean = row == last and _are_means(columns, row, found) and any(map(_is_word, texts))
        if is_mean and _stands_out(columns, label, row, everything, values):
            found.append(row)
        elif sums and (called or _stands_out(columns, label, row, sums[0], values)):
            found.append(row)
            section = _Sums.of([np.empty(0)] * len(columns))
        else:
            if called:
                doubtful.setdefault(row, "it is called a total or a mean")
            elif sums and row >= last:
                doubtful[row] = "it is the sum of the rows above"
            section, everything = section.plus(values), everything.plus(values)
    if found and found[-1] >= last:
        return Totals(found, doubtful)
    # A sum by chance may have kept its row out of the grand total.
    above = _Sums.of([column.floats[:last] for column in columns]) if found else None
    values = tail[last - start]
    if above and above.are_in(values, columns, last, False):
        return Totals([int(last)], {})
    return Totals([], doubtful)


def _first_row_doubts(columns: Sequence[NumberColumn]) -> dict[int, str]:
    if len(columns[0].floats) < 4 or not columns[0].floats[0]:
        return {}
    is_sum = all(np.isclose(c.floats[0], _sum(c.floats[1:]), 1e-9, 0) for c in columns)
    return {0: "it is the sum of the rows below"} if is_sum else {}


def _are_means(columns: Sequence[NumberColumn], row: int, totals: list[int]) -> bool:
    """Whether each number is the mean of three or more above it, to its last written place."""
    if len(columns[0].floats) > _SHORT_TABLE:
        return False
    for column in columns:
        above = np.delete(column.floats[:row], totals)
        above = above[~np.isnan(above)]
        if np.isnan(column.floats[row]) or above.size < 3 or np.isin(column.floats[row], above):
            return False
        last_place = 10.0 ** min(int(column.exact(row).as_tuple().exponent), 0)
        slack = min(0.51 * last_place, 1e-3 * abs(column.floats[row]))
        if not np.isclose(column.floats[row], above.mean(), 1e-12, slack):
            return False
    return True


def _is_word(text: str) -> bool:
    return any(map(str.isalpha, text))


def _sum(values: np.ndarray) -> float:
    return total if np.isfinite(total := values.sum()) else np.nansum(values)


class _Sums(NamedTuple):
    totals: np.ndarray
    rows: int
    largest: float
    """The largest target, without its sign."""

    @classmethod
    def of(cls, columns: list[np.ndarray]) -> "_Sums":
        targets = columns[0]
        totals = [_sum(column) for column in columns]
        largest = max(np.fmax.reduce(targets, initial=0), -np.fmin.reduce(targets, initial=0))
        gaps = int(np.count_nonzero(np.isnan(targets)))
        return cls(np.array(totals), len(targets) - gaps, largest)

    def plus(self, values: np.ndarray) -> "_Sums":
        totals = self.totals + np.where(np.isnan(values), 0, values)
        rows = self.rows + (not np.isnan(values[0]))
        return _Sums(totals, rows, max(self.largest, abs(values[0])))

    def are_in(
        self, values: np.ndarray, columns: Sequence[NumberColumn], row: int, called: bool
    ) -> bool:
        """Whether the row holds these sums. If it is called a total or a mean, one will do."""
        gaps, slack = np.abs(values - self.totals), 1e-3 * np.abs(self.totals)
        if self.rows < 2:
            return False
        if called:
            return bool(min(gaps[0], abs(values[0] * self.rows - self.totals[0])) <= slack[0])
        # A large row that comes again after some small ones is no sum.
        if (gaps > slack).any() or not abs(abs(values[0]) - self.largest) > 10 * gaps[0]:
            return False
        for at in np.flatnonzero(gaps > 1e-9 * slack).tolist():
            # The rows may have been rounded after the sum was taken.
            last_place = 10.0 ** min(int(columns[at].exact(row).as_tuple().exponent), 0)
            if gaps[at] > (self.rows + 1) * last_place / 2:
                return False
        return True


def _stands_out(
    columns: Sequence[NumberColumn], label: str | None, row: int, sums: _Sums, values: np.ndarray
) -> bool:
    """Whether a sum is more than chance, as it is not in the rows 10, 20, 30."""
    table = columns[0].table
    if label:
        own, before = (re.sub(r"\d+", "", table.columns[label][r].as_py()) for r in (row, row - 1))
        if own == before or (len(own) == 1 and own.isascii()):  # item 2, item 3; or b, c
            return False
    scored = {column.name for column in columns}
    for name in table.columns.keys() - scored:
        first, second, third = (
            nearest_float(table.columns[name][row - k].as_py()) for k in (2, 1, 0)
        )
        if third - second == second - first != 0:  # The ids or the years go on.
            return False
    earlier = np.array([column.floats[row - 1] for column in columns])
    in_proportion = np.allclose(values / values[0], earlier / earlier[0], 1e-9, 0, equal_nan=True)
    return sums.rows > 2 or bool(label and not in_proportion)
