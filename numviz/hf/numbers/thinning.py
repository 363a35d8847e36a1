"""Keeping few of many weighted items, so that every sum over them stays right on average."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Kept(NamedTuple):
    places: NDArray[np.intp]
    weights: NDArray[np.float64]
    """An item that was sampled is heavier than before, since it stands for its neighbours too."""


def thin(
    weights: NDArray[np.float64],
    most: int,
    rng: np.random.Generator,
    least_step: float = 0,
    favourites: Sequence[int] = (),
) -> Kept:
    """Keep at most `most` of these positive weights: the heavy ones, and a sample of the rest.

    The light items are laid end to end and cut at equal steps from a random start. So a running sum
    is never off by more than one step, which is why callers put the items in order of value.
    The `favourites`, fewer than `most`, are kept as they are however light.
    """
    if len(weights) <= most:
        return Kept(np.arange(len(weights)), weights)
    step = max(_step_that_keeps(np.delete(weights, favourites), most - len(favourites)), least_step)
    is_heavy = weights >= step
    is_heavy[list(favourites)] = True
    cuts = np.floor(np.where(is_heavy, 0, weights).cumsum() / step + rng.random())
    places = np.flatnonzero(is_heavy | (np.diff(cuts, prepend=0) > 0))
    return Kept(places, np.where(is_heavy[places], weights[places], step))


def _step_that_keeps(weights: NDArray[np.float64], count: int) -> float:
    """With the k heaviest kept whole, the others share count − k steps. The least step fits."""
    parted = np.partition(weights, -count)
    others = parted[:-count].sum() + np.sort(parted[-count:]).cumsum()
    return float((others / np.arange(1, count + 1)).min())
