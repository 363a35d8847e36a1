"""A loss as a hill over the predictions, and a descent as a ball on it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache

from numviz.analysis.descent.outcomes import place_of
from numviz.analysis.descent.runs import LN10
from numviz.errors import InputError
from numviz.figures.chart import Axis
from numviz.figures.common import SMALLEST, array, on_device
from numviz.figures.grids import Points
from numviz.losses import BoundLoss
from numviz.writing.numbers import exact_text

LOWEST_TOP = 2.0
"""The loss axis reaches at least this far, so that a flat loss looks flat."""
_NEAR = np.array([1e-3, -1e-3, 4e-3, -4e-3])


@dataclass(frozen=True)
class Track:
    """A stretch of predictions, with ends in decades along a log or a symmetric-log axis."""

    low: float
    high: float
    symlog: float

    @classmethod
    def around(cls, ends: tuple[float, float], margin: float, symlog: float) -> "Track":
        low, high = sorted(place_of(end, symlog) for end in ends)
        return cls(low - margin, high + margin, symlog)

    def value(self, place: float) -> float:
        return math.sinh(place * LN10) * self.symlog if self.symlog else math.pow(10, place)

    def axis(self, label: str, margin: float = 0) -> Axis:
        ends = self.value(self.low - margin), self.value(self.high + margin)
        return Axis(label, not self.symlog, ends, symlog=self.symlog)

    def kept(self, values: Points) -> Points:
        """What leaves the track stays at its end, and NaN at the upper one."""
        return np.maximum(np.fmin(values, self.value(self.high)), self.value(self.low))


@dataclass(frozen=True)
class Hill:
    v: Points
    losses: Points
    """NaN where there is none."""
    bottom: float
    top: float
    """High enough for the lower of its two sides: the other may be a wall."""

    def axis(self, label: str, ball: float) -> Axis:
        """The loss axis, with room for a ball at this height."""
        top = max(self.top, 1.2 * ball) if math.isfinite(ball) else self.top
        return Axis(label, range=(self.bottom - 0.07 * (top - self.bottom), top))


class Hills:
    """Hills at one resolution. A sweep's are computed together, in one call for each loss."""

    def __init__(self, points: int) -> None:
        self._shares = np.linspace(0, 1, points)
        self._known: LRUCache[tuple[BoundLoss, float, Track], Hill] = LRUCache(2048)

    def of(self, loss: BoundLoss, target: float, track: Track) -> Hill:
        key = loss, target, track
        return self._known.get(key) or self.compute([key])[key]

    def compute(
        self, wanted: Iterable[tuple[BoundLoss, float, Track]]
    ) -> dict[tuple[BoundLoss, float, Track], Hill]:
        by_loss: dict[BoundLoss, dict[tuple[float, Track], None]] = {}
        for key in wanted:
            if key not in self._known:
                by_loss.setdefault(key[0], {})[key[1:]] = None
        found = {
            (loss, *course): hill
            for loss, courses in by_loss.items()
            for course, hill in zip(courses, self._hills(loss, list(courses)), strict=True)
        }
        self._known.update(found)
        return found

    def _hills(self, loss: BoundLoss, courses: list[tuple[float, Track]]) -> Iterable[Hill]:
        """Even steps along each track, with the target itself and its close neighbours."""
        rows = [(t, place_of(t, on.symlog), on.low, on.high, on.symlog) for t, on in courses]
        target, middle, low, high, symlog = np.array(rows).T[..., None]
        at = np.hstack([low + (high - low) * self._shares, middle + (high - low) * _NEAR])
        v = np.where(symlog, np.sinh(at * LN10) * symlog, 10**at)
        v = np.sort(np.hstack([v, target]))
        losses = array(loss.values(on_device(v), on_device(target)))
        losses = np.where(is_known := np.isfinite(losses), losses, np.nan)
        bottom = np.fmin.reduce(losses, 1, initial=0)
        first, last = is_known.argmax(1), -1 - is_known[:, ::-1].argmax(1)
        side = np.fmin(*losses[np.arange(len(v)), [first, last]]) - bottom
        rise = 1.15 * (np.fmax.reduce(losses, 1) - bottom)
        top = bottom + np.fmax(np.where(side > 0, np.fmin(rise, 2.5 * side), rise), LOWEST_TOP)
        return map(Hill, v, losses, bottom.tolist(), top.tolist())


def require_sizes(**settings: float) -> None:
    """A slider through 0 takes any tiny number, and a descent from one would count as diverged."""
    for name, value in settings.items():
        if 0 < abs(value) < SMALLEST:
            least = exact_text(SMALLEST)
            raise InputError(f"Choose 0, or a number of size {least} or more.", setting=name)


def symlog_for(*values: float) -> float:
    """A scale for an axis through 0: a tenth of the least size, rounded down to a power of ten."""
    least = min((abs(value) for value in values if value), default=1)
    return float(f"1e{math.floor(math.log10(least)) - 1}")
