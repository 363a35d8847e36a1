"""Building the charts at all stops of a slider in one call.

A figure with a `batch` is given settings in which the moving slider holds a `PerStop`. An array
that depends on it gains a first dimension, with a row for each stop. Whatever does not depend on
it is computed once, and sent once. The functions here pass plain values straight through, so the
same code builds a single chart.
"""

import functools
import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from numviz.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")


class Swept:
    """The mark of whatever differs between stops."""


# These three are no dataclasses, because the packer must meet them, and orjson would pack those.
class PerStop(Swept):
    """One value for each stop. It can stand for a chart, or for any part but a panel."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.values = values

    def __bool__(self) -> bool:
        return same(each(bool)(self))

    def __iter__(self) -> Iterator["Spliced"]:
        """So that `[*notes, other]` works when each stop has its own list of notes."""
        yield Spliced(self)


class Beginning:
    """The first few of some items, with a count for each stop."""

    def __init__(self, items: Any, counts: Sequence[int]) -> None:
        self.items, self.counts = items, counts

    def __iter__(self) -> Iterator["Spliced"]:
        yield Spliced(self)


class Spliced:
    """In a list, it stands for all the items that a stop has."""

    def __init__(self, items: PerStop | Beginning) -> None:
        self.items = items


class StopsDiffer(Exception):
    """The stops take different branches. Those with equal keys are built again, together."""

    def __init__(self, keys: Sequence[Hashable]) -> None:
        self.keys = keys


def each(function: Callable[P, T]) -> Callable[P, T]:
    """Let a function of plain values take a `PerStop`, by calling it once for each stop."""

    def at_each_stop(*arguments: Any) -> Any:
        call: Any = function
        if PerStop not in map(type, arguments):
            return call(*arguments)
        columns = (x.values if type(x) is PerStop else itertools.repeat(x) for x in arguments)
        rows = list(zip(*columns, strict=False))
        try:
            return PerStop([*itertools.starmap(call, rows)])
        except InputError:
            if all(refusals := [_refuses(call, row) for row in rows]):
                raise
            raise StopsDiffer(refusals) from None

    return cast("Callable[P, T]", at_each_stop)


def same(value: T) -> T:
    """The value that all stops share. If they differ, they are built in groups that agree."""
    if not isinstance(value, PerStop):
        return value
    if value.values.count(value.values[0]) < len(value.values):
        raise StopsDiffer(value.values)
    return cast(T, value.values[0])


def all_of(value: T) -> Sequence[T]:
    """The value at every stop, or the one that they share."""
    return value.values if isinstance(value, PerStop) else [value]


def stacked(value: Any) -> NDArray[np.float64]:
    """A number or an array of one shape, with a first dimension if it differs between stops."""
    return np.asarray(value.values if isinstance(value, PerStop) else value, np.float64)


def column(value: float) -> NDArray[np.float64]:
    """A number, shaped to combine with a curve's points."""
    return stacked(value)[..., None]


def padded(points: NDArray[Any]) -> NDArray[Any]:
    """Arrays of unequal length as rows. A short one repeats its last point, which draws nothing."""
    if not isinstance(points, PerStop):
        return points
    rows = np.empty((len(points.values), max(map(len, points.values))))
    for row, own in zip(rows, points.values, strict=True):
        row[: len(own)], row[len(own) :] = own, own[-1]
    return rows


def listed(array: Any, dimensions: int = 0) -> Any:
    """Plain Python values. An array with more than its usual `dimensions` gives a `PerStop`."""
    return PerStop(array.tolist()) if array.ndim > dimensions else array.tolist()


def span(low: Any, high: Any) -> tuple[float, float]:
    """An axis's range, from two arrays."""
    return each(lambda low, high: (low, high))(listed(low), listed(high))


def picked(points: NDArray[Any], index: Any) -> NDArray[Any]:
    """One point of a curve. Each stop can have its own curve, its own index, or both."""
    found: NDArray[Any] = (
        points[np.arange(len(points)), index] if points.ndim > 1 else points[index]
    )
    return found


def first(points: NDArray[Any], count: int) -> NDArray[Any]:
    """The beginning of a curve, for a series."""
    if isinstance(count, PerStop):
        return cast("NDArray[Any]", Beginning(points, count.values))
    return points[..., :count]


def only_if(condition: bool, part: T) -> Sequence[T]:
    """A list of the part, or an empty one."""
    conditions = all_of(condition)
    if all(conditions) or not any(conditions):
        return [part] if conditions[0] else []
    return cast("Sequence[T]", Beginning([part], conditions))


def cached(size: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Keep so many results. A sweep's are large and serve only it, so of those the last."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        kept, last = (functools.lru_cache(count)(function) for count in (size, 1))

        @functools.wraps(function)
        def call(*arguments: Any, **named: Any) -> Any:
            is_swept = any(isinstance(x, Swept) for x in (*arguments, *named.values()))
            return cast(Any, last if is_swept else kept)(*arguments, **named)

        return cast("Callable[P, T]", call)

    return decorate


def _refuses(function: Callable[..., Any], arguments: Sequence[Any]) -> bool:
    try:
        function(*arguments)
    except InputError:
        return True
    return False
