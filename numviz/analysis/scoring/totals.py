"""Rows that sum up the rows above them, whatever they are called."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from numviz.reading.numbers import nearest_float
from numviz.reading.tables import NumberColumn

REASON = "it sums up the rows above"
_CALLED = re.compile(r"\W*((grand |sub-?)?totals?|sum|summe|mean|average|avg|overall)\W*", re.I)
_STATISTIC = re.compile(r"\W*(median|min(imum)?|max(imum)?|std(ev)?|sd|count)\W*", re.I)
_SHORT_TABLE, _LAST_ROWS = 1000, 12  # Of a longer table, only the last rows are looked at.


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
    named: list[int] = []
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
        is_near_end = last - _LAST_ROWS < row <= last
        if is_near_end and complete[row - start] and any(map(_is_word, texts)):
            rest = (row + np.flatnonzero(complete[row - start :])).tolist()
            is_footer = _are_statistics(columns, rest, found, everything)
            if is_footer and _stands_out(columns, label, row, everything, values):
                return Totals([*found, *rest], doubtful)
        sums = [s for s in (section, everything) if s.are_in(values, columns, row, called)]
        if sums and (called or _stands_out(columns, label, row, sums[0], values)):
            found.append(row)
            named += [row] * called
            section = _Sums.of([np.empty(0)] * len(columns))
        else:
            if called:
                doubtful.setdefault(row, "it is called a total or a mean")
            elif is_near_end and any(map(_STATISTIC.fullmatch, texts)):
                doubtful[row] = "it is called a statistic"
            elif row >= last and (sums or everything.are_in(values, columns, row, False, 0.1)):
                doubtful[row] = f"it is {'about ' * (not sums)}the sum of the rows above"
            section, everything = section.plus(values), everything.plus(values)
    if found and found[-1] >= last:
        return Totals(found, doubtful)
    # A sum by chance may have kept its row out of the grand total.
    above = _Sums.of([column.floats[:last] for column in columns]) if found else None
    values = tail[last - start]
    if above and above.are_in(values, columns, last, False):
        return Totals([int(last)], {})
    doubtful |= {row: "it is the sum of the rows above" for row in found if row not in named}
    if named and named[-1] > last - _LAST_ROWS:
        below = (row for row in range(named[-1] + 1, last + 1) if complete[row - start])
        doubtful = dict.fromkeys(below, "it stands below the total") | doubtful
    return Totals(named, doubtful)


def _first_row_doubts(columns: Sequence[NumberColumn]) -> dict[int, str]:
    targets, first = columns[0].floats, [column.floats[0] for column in columns]
    if len(targets) < 4:
        return {}
    are_years = np.isin([*first, *targets[1:4]], np.arange(1900, 2101))
    if are_years[: len(first)].all() and not are_years[len(first) :].any():
        return {0: "it may be a second header, of years"}
    is_sum = all(np.isclose(c.floats[0], _sum(c.floats[1:]), 1e-9, 0) for c in columns)
    return {0: "it is the sum of the rows below"} if is_sum and first[0] else {}


def _are_statistics(
    columns: Sequence[NumberColumn], rows: list[int], totals: list[int], sums: "_Sums"
) -> bool:
    """Whether each row is another statistic of those above, to its last written place.

    A maximum or a median may be a row that comes again, so one must be a new sum or mean.
    """
    share, targets = 1e-3 if len(rows) == 1 else 1e-2, columns[0].floats[rows]
    anchors = sums.totals[0] / np.array([1, sums.rows])
    anchored = targets[np.isclose(targets[:, None], anchors, share, 0).any(axis=1)]
    if sums.rows < 3 or not anchored.size or np.isin(anchored, columns[0].floats[: rows[0]]).all():
        return False
    # Among several small whole numbers, one is often such a sum or mean by chance.
    if len(rows) > 1 and np.isin(np.abs(anchored), np.arange(100)).all():
        return False
    fits = np.array(True)
    for column in columns:
        above = np.delete(column.floats[: rows[0]], totals)
        above, values = above[~np.isnan(above)], column.floats[rows]
        if above.size < 3 or np.isnan(values).any():
            return False
        spreads = [spread(above, ddof=ddof) for spread in (np.std, np.var) for ddof in (0, 1)]
        quartiles = np.quantile(above, [0, 0.25, 0.5, 0.75, 1])
        known = np.array([above.sum(), above.mean(), above.size, *spreads, *quartiles])
        # The rows may have been rounded after their sum was taken.
        roundings = np.array([(above.size + 1) / 2, *[1] * (len(known) - 1)])
        places = np.array([_last_place(column, row) for row in rows])
        slack = np.clip(places[:, None] * roundings, 1e-12 * abs(known), share * abs(known))
        fits = fits & (np.abs(values[:, None] - known) <= slack)
    return bool(fits.any(axis=1).all() and fits[:, :2].any() and fits.any(0).sum() >= len(rows))


def _last_place(column: NumberColumn, row: int) -> float:
    return 10.0 ** min(int(column.exact(row).as_tuple().exponent), 0)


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
        self,
        values: np.ndarray,
        columns: Sequence[NumberColumn],
        row: int,
        called: bool,
        share: float = 1e-2,
    ) -> bool:
        """Whether the row holds these sums. If it is called a total or a mean, one will do."""
        gaps, slack = np.abs(values - self.totals), share * np.abs(self.totals)
        if self.rows < 2:
            return False
        if called:
            return bool(min(gaps[0], abs(values[0] * self.rows - self.totals[0])) <= slack[0])
        # A large row that comes again after some small ones is no sum.
        if (gaps > slack).any() or not abs(abs(values[0]) - self.largest) > 10 * gaps[0]:
            return False
        for at in np.flatnonzero(gaps > 1e-12 * np.abs(self.totals)).tolist():
            # The rows may have been rounded after the sum was taken.
            if gaps[at] > (self.rows + 1) * _last_place(columns[at], row) / 2:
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
