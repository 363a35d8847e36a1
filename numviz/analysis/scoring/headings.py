"""Subtotals that stand above their rows under any name, as in a pivot table."""

import numpy as np

from numviz.analysis.scoring.total_evidence import SHORT, UNLIKELY, Evidence


def find_headings(evidence: Evidence) -> list[int]:
    """The rows that are the sum of the next rows in every column, if they order the whole table."""
    if evidence.last >= SHORT:
        return []
    rows = np.flatnonzero(~evidence.is_called).tolist()
    headings: list[int] = []
    chances: list[float] = []
    # Going upward, a heading takes the place of its rows, so that a higher one can sum it up.
    below: list[int] = []
    for at in reversed(rows):
        if size := _rows_headed(evidence, at, below):
            headings.append(at)
            group = [values[below[:size]] for values in evidence.values]
            if np.count_nonzero(group[0]) > 1:  # A row that only comes again shows nothing.
                chances.append(evidence.chance(at, group, [True] * len(group)))
        below = [at, *below[size:]]
    loose = {*below} - {*headings}
    orders_table = 4 * len(loose) <= len(rows) and loose.isdisjoint(rows[:1])
    is_rare = len(chances) > 1 or np.prod(chances) < UNLIKELY
    return headings if orders_table and is_rare and 2 * len(chances) >= len(headings) else []


def _rows_headed(evidence: Evidence, at: int, below: list[int]) -> int:
    """How many of the rows `below` add up to this one, or 0."""
    value, targets = evidence.values[0][at], evidence.values[0][below]
    is_near = abs(targets.cumsum() - value) < 0.01 * abs(value)
    sizes = np.flatnonzero(is_near) + 1
    for size in sorted(sizes.tolist(), key=lambda size: abs(targets[:size].sum() - value))[:3]:
        groups = enumerate(values[below[:size]] for values in evidence.values)
        if all(evidence.fits(at, column, group, mean=False) for column, group in groups):
            return int(size)
    return 0
