"""Where curves are sampled. Every grid holds its target exactly, and is denser near it.

The arrays are cached and shared: do not change them.
"""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numviz.errors import InputError
from numviz.writing.numbers import exact_text

Points = NDArray[Any]
POINTS = 240
# Distances from the target, as shares of the axis.
_CLOSE = np.geomspace(1e-5, 0.02, 20)
_OFFSETS = np.concatenate([-_CLOSE, [0], _CLOSE])


@functools.lru_cache(maxsize=256)
def log_grid(low: float, high: float, target: float) -> Points:
    """Return predictions for a log axis: every power of ten, and more points near the target.

    Args:
        low: The first point, above 0.
        high: The last point.
        target: The true value. It is one of the points if it lies in the range.

    Returns:
        About 280 rising float64 values. The array is cached and shared, so do not change it.

    Raises:
        InputError: If `low` is not below `high`.

    Examples:
        >>> {0.1, 1, 7, 10, 100} <= set(log_grid(0.1, 100, 7).tolist())
        True
    """
    steps = log_steps(low, high)
    near = target * (high / low) ** _OFFSETS
    return np.unique(np.concatenate([steps, near[(near > low) & (near < high)]]))


@functools.lru_cache(maxsize=256)
def log_steps(low: float, high: float, points: int = POINTS) -> Points:
    """Equal logarithmic steps, about `points` of them, with both ends and every power of ten."""
    require_range(low, high)
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    per_decade = math.ceil(points / max(math.log10(high / low), 1e-9))
    if per_decade > 2 * points:
        return np.geomspace(low, high, points)
    # Read from text, because 10.0**k can miss the float that "1ek" stands for.
    powers = np.array([float(f"1e{k}") for k in range(first, last)])
    steps = np.outer(powers, 10 ** (np.arange(per_decade) / per_decade)).ravel()
    return np.concatenate([[low], steps[(steps > low) & (steps < high)], [high]])


@functools.lru_cache(maxsize=256)
def signed_grid(low: float, high: float, target: float) -> Points:
    """Return predictions of both signs, for a symmetric-log axis.

    Args:
        low: The axis is linear between −`low` and `low`, which is above 0.
        high: The points run from −`high` through 0 to `high`.
        target: The true value. There are more points near it, and near −`target`.

    Returns:
        Rising float64 values. The array is cached and shared, so do not change it.

    Raises:
        InputError: If `low` is not below `high`.

    Examples:
        >>> {-100, -7, 0, 7, 100} <= set(signed_grid(0.1, 100, 7).tolist())
        True
    """
    steps = log_steps(low, high, POINTS // 2)
    inner = low * np.linspace(0, 1, 5)
    near = target * (high / low) ** _OFFSETS
    # Dense near −target too, where a loss that is blind to signs has a second minimum.
    points = np.concatenate([steps, inner, near[abs(near) <= high]])
    return np.unique([points, -points]) + 0.0


def axis_shares(points: Points, symlog: float = 0) -> Points:
    """The share of a log or symmetric-log axis that each point stands for. They sum to 1."""
    places = np.arcsinh(points / symlog) if symlog else np.log(points)
    edges = np.concatenate([places[:1], (places[1:] + places[:-1]) / 2, places[-1:]])
    return np.diff(edges) / (places[-1] - places[0])


@functools.lru_cache(maxsize=256)
def linear_grid(target: float, reach: float) -> Points:
    """Equal steps from `target − reach` to `target + reach`."""
    even = np.arange(-POINTS // 2, POINTS // 2 + 1) / (POINTS // 2)
    return np.unique(target + reach * np.concatenate([even, _OFFSETS]))


@functools.lru_cache(maxsize=256)
def integer_grid(high: float, target: float) -> Points:
    """Whole numbers from 1 to `high`, with 10^k − 1 beside each 10^k."""
    nines = 10.0 ** np.arange(1, 16) - 1
    near = np.round(target * high**_OFFSETS)
    points = np.concatenate([np.round(log_steps(1, high, 3 * POINTS)), nines, near, [target]])
    return np.unique(points[(points >= 1) & (points <= high)])


def require_range(low: float, high: float) -> None:
    if not low < high:
        raise InputError(
            f"The range must run upward, but goes from {exact_text(low)} to {exact_text(high)}.",
            setting="low",
        )
