"""Joint distributions with given marginals, from independent positions to coherent ones."""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from numviz.figures.stops import all_of, column, each, stacked


def joint_distribution(
    marginals: list[list[float]],
    paths: list[tuple[int, ...]],
    shares: list[float],
    coherence: float,
) -> NDArray[np.float64]:
    """Blend the product of the marginals with a coupling that has the same marginals.

    It has one entry for each choice of tokens, and the last position's changes fastest.
    """
    joint, blend = stacked(each(_product)(marginals)), column(coherence)
    if any(all_of(coherence)):
        joint = (1 - blend) * joint + blend * stacked(each(_coupling)(marginals, paths, shares))
    return joint


def _coupling(
    marginals: list[list[float]], paths: list[tuple[int, ...]], shares: list[float]
) -> list[float]:
    """The candidates get as much as the marginals allow, and whatever remains is independent.

    They get it in proportion to their shares, where that is possible.
    """
    left = [list(p) for p in marginals]
    coupled = dict.fromkeys(paths, 0.0)

    def room(path: tuple[int, ...]) -> float:
        return max(0.0, min(p[i] for p, i in zip(left, path, strict=True)))

    def take(path: tuple[int, ...], amount: float) -> None:
        coupled[path] += amount
        for p, i in zip(left, path, strict=True):
            p[i] -= amount

    weighted = list(zip(paths, shares, strict=True))
    scale = min(
        p[i] / demand
        for place, p in enumerate(left)
        for i in range(len(p))
        if (demand := sum(share for path, share in weighted if path[place] == i))
    )
    amounts = [scale * share for _, share in weighted]
    # With two candidates, filling each in turn is already the best.
    if scale < 1 - 1e-12 and len(coupled) > 2:
        amounts = _largest_amounts(left, paths)
    for path, amount in zip(paths, amounts, strict=True):
        take(path, min(amount, room(path)))
    for path in paths:
        take(path, room(path))

    rest = 1 - sum(coupled.values())
    # Below this, what is left is rounding error.
    loose = [[max(x, 0) / rest if rest > 1e-12 else 0.0 for x in p] for p in left]
    every_path = itertools.product(*(range(len(p)) for p in marginals))
    remainders = zip(every_path, _product(loose), strict=True)
    return [coupled.get(path, 0) + rest * remainder for path, remainder in remainders]


def _largest_amounts(marginals: list[list[float]], paths: list[tuple[int, ...]]) -> list[float]:
    """The probability of each candidate that leaves the least to phantoms."""
    from scipy.optimize import linprog

    uses = [
        [path[place] == i for path in paths]
        for place, p in enumerate(marginals)
        for i in range(len(p))
    ]
    best = linprog([-1] * len(paths), uses, [share for p in marginals for share in p])
    return [max(0.0, amount) for amount in best.x.tolist()]


def _product(marginals: list[list[float]]) -> list[float]:
    return [*map(math.prod, itertools.product(*marginals))]
