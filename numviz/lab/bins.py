"""Vocabularies that cut the number line into bins."""

import bisect
import math
from collections.abc import Sequence
from decimal import Decimal

DECADES = range(-15, 18)
"""The lab's range, which is NST's: 1e-15 ≤ value < 1e18."""

ARITHMETIC_MANTISSA = Decimal(5)
GEOMETRIC_MANTISSA = Decimal(repr(math.sqrt(10)))

PAPER_EDGES = tuple(
    Decimal(edge)
    for group in (
        (1, 2, 3, 4, 6, 10, 14, 21, 30, 31, 70, 415, 2011, 2017, 2018),
        (5131, 30207, 252178, 1700000, 30000000, 1152337024),
    )
    for edge in group
)
"""The 21 bins of "Estimating Numbers without Regression", read as inclusive upper edges."""


def in_range(value: Decimal) -> bool:
    return value > 0 and value.adjusted() in DECADES


def decade_index(value: Decimal) -> int:
    """The position of the value's decade in `DECADES`."""
    return value.adjusted() - DECADES.start


def equal_frequency_edges(values: Sequence[Decimal], count: int = 21) -> list[Decimal]:
    """Inclusive upper edges of `count` bins, or of one bin for each value if there are fewer.

    A value as common as 2019 overfills its bin, so the remaining bins share what is left.

    >>> [int(edge) for edge in equal_frequency_edges([*map(Decimal, (1, 1, 1, 1, 2, 3, 4, 5))], 3)]
    [1, 3, 5]
    """
    ordered, distinct = sorted(values), sorted(set(values))
    if len(distinct) <= count:
        return distinct
    edges, used = [], 0
    for left in range(count, 0, -1):
        fair = ordered[used + math.ceil((len(ordered) - used) / left) - 1]
        edges.append(min(fair, distinct[-left]))  # Leave a value for each later bin.
        used = bisect.bisect_right(ordered, edges[-1])
    return edges


def bin_index(edges: Sequence[Decimal], value: Decimal) -> int:
    """The first bin whose edge is at least `value`. The last bin also takes all that is larger."""
    return min(bisect.bisect_left(edges, value), len(edges) - 1)


def bin_values(edges: Sequence[Decimal], values: Sequence[Decimal] = ()) -> list[Decimal]:
    """The number each bin decodes to: the median of its `values`, else its geometric middle."""
    members: list[list[Decimal]] = [[] for _ in edges]
    for value in sorted(values):
        members[bin_index(edges, value)].append(value)
    return [
        inside[(len(inside) - 1) // 2] if inside else (low * high).sqrt()
        for inside, low, high in zip(members, (edges[0], *edges), edges, strict=False)
    ]
