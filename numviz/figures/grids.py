"""Where curves are sampled. Every grid holds its target exactly, and is denser near it.

The arrays are cached and shared: do not change them. Where an argument differs between the stops of
a slider, a grid has a row for each stop, and a point may then occur twice.
"""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numviz.errors import InputError
from numviz.figures.stops import cached, column, each, padded
from numviz.writing.numbers import exact_text

Points = NDArray[Any]
POINTS = 240
# Distances from the target, as shares of the axis.
_CLOSE = np.geomspace(1e-5, 0.02, 20)
_OFFSETS = np.concatenate([-_CLOSE, [0], _CLOSE])
_EVEN = np.union1d(np.arange(-POINTS // 2, POINTS // 2 + 1) / (POINTS // 2), _OFFSETS)
_INNER = np.linspace(0, 1, 5)


@cached(256)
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
    steps = padded(each(log_steps)(low, high))
    return _merged(steps, _near(target, low, high))


@functools.lru_cache(maxsize=2048)
def log_steps(low: float, high: float, points: int = POINTS) -> Points:
    """Equal logarithmic steps, about `points` of them, with both ends and every power of ten."""
    require_range(low, high)
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    per_decade = math.ceil(points / max(math.log10(high / low), 1e-9))
    if per_decade > 2 * points:
        return np.geomspace(low, high, points)
    steps = _lattice(per_decade, first, last)
    inside = steps[steps.searchsorted(low, "right") : steps.searchsorted(high)]
    return np.concatenate([[low], inside, [high]])


@cached(256)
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
    steps = padded(each(log_steps)(low, high, POINTS // 2))
    # Dense near −target too, where a loss that is blind to signs has a second minimum.
    sizes = joined(steps, column(low) * _INNER, abs(_near(target, low, high)))
    sizes = np.minimum(sizes, column(high))
    return _rising(joined(sizes, -sizes)) + 0.0


def axis_shares(points: Points, symlog: float = 0) -> Points:
    """The share of a log or symmetric-log axis that each point stands for. They sum to 1."""
    places = np.arcsinh(points / column(symlog)) if symlog else np.log(points)
    start, end = places[..., :1], places[..., -1:]
    edges = np.concatenate([start, (places[..., 1:] + places[..., :-1]) / 2, end], -1)
    return np.diff(edges) / (end - start)


@cached(256)
def linear_grid(target: float, reach: float) -> Points:
    """Equal steps from `target − reach` to `target + reach`."""
    return _rising(column(target) + column(reach) * _EVEN)


@cached(256)
def integer_grid(high: float, target: float) -> Points:
    """Whole numbers from 1 to `high`, with 10^k − 1 beside each 10^k."""
    return _merged(padded(each(_whole_steps)(high)), np.round(_near(target, 1, high)))


def require_range(low: float, high: float) -> None:
    if not low < high:
        raise InputError(
            f"The range must run upward, but goes from {exact_text(low)} to {exact_text(high)}.",
            setting="low",
        )


def _lattice(per_decade: int, first: int, last: int) -> Points:
    powers = np.array([*map(_power_of_ten, range(first, last))])
    return (powers[:, None] * _mantissas(per_decade)).ravel()


@functools.cache
def _power_of_ten(power: int) -> float:
    """Read from text, because 10.0**k can miss the float that "1ek" stands for."""
    return float(f"1e{power}")


@functools.lru_cache(maxsize=256)
def _mantissas(count: int) -> Points:
    return 10 ** (np.arange(count) / count)


@functools.lru_cache(maxsize=64)
def _whole_steps(high: float) -> Points:
    points = np.union1d(np.round(log_steps(1, high, 3 * POINTS)), 10.0 ** np.arange(1, 16) - 1)
    return points[points <= high]


def _near(target: float, low: float, high: float) -> Points:
    return column(target) * (column(high) / column(low)) ** _OFFSETS


def _merged(steps: Points, more: Points) -> Points:
    """The steps, with those further points that lie between their ends."""
    return _rising(joined(steps, np.minimum(np.maximum(more, steps[..., :1]), steps[..., -1:])))


def joined(*parts: Points) -> Points:
    """One after the other. A part that all rows share is repeated for each."""
    rows = max(part.shape[:-1] for part in parts)
    if rows:
        parts = tuple(np.broadcast_to(part, (*rows, part.shape[-1])) for part in parts)
    return np.concatenate(parts, -1)


def _rising(points: Points) -> Points:
    """Rows keep the points that occur twice, so that they stay equally long."""
    return np.sort(points) if points.ndim > 1 else np.unique(points)
