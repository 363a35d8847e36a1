"""A loss as a hill over the predictions, and a descent as a ball on it. Home and the race draw it."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from numviz.analysis.descent import LN10
from numviz.analysis.outcomes import places
from numviz.figures.chart import Axis
from numviz.figures.common import array, on_device
from numviz.figures.grids import Points
from numviz.losses import BoundLoss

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
        low, high = sorted(places(ends, symlog).tolist())
        return cls(low - margin, high + margin, symlog)

    def values(self, at: ArrayLike) -> Points:
        found: Points = (
            np.sinh(np.multiply(at, LN10)) * self.symlog if self.symlog else np.power(10.0, at)
        )
        return found

    @functools.cached_property
    def ends(self) -> tuple[float, float]:
        low, high = self.values([self.low, self.high]).tolist()
        return low, high

    def axis(self, label: str, margin: float = 0) -> Axis:
        ends = (
            Track(self.low - margin, self.high + margin, self.symlog).ends if margin else self.ends
        )
        return Axis(label, not self.symlog, ends, symlog=self.symlog)

    def kept(self, values: Points) -> Points:
        """What leaves the track stays at its end, and NaN at the upper one."""
        low, high = self.ends
        return np.maximum(np.fmin(values, high), low)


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


@functools.lru_cache(maxsize=512)
def hill_of(loss: BoundLoss, target: float, track: Track, points: int) -> Hill:
    v, on_the_device = _predictions(target, track, points)
    losses = array(loss.values(on_the_device, target))
    is_known = np.isfinite(losses)
    known = losses[is_known]
    if not len(known):
        return Hill(v, np.full_like(v, np.nan), 0, LOWEST_TOP)
    bottom = min(float(known.min()), 0)
    rise = min(1.15 * (known.max() - bottom), 2.5 * (min(known[0], known[-1]) - bottom) or math.inf)
    top = bottom + max(float(rise), LOWEST_TOP)
    return Hill(v, np.where(is_known, losses, np.nan), bottom, top)


@functools.lru_cache(maxsize=128)
def _predictions(target: float, track: Track, points: int) -> tuple[Points, Tensor]:
    """Even steps along the track, with the target itself and its close neighbours."""
    near = places(target, track.symlog) + _NEAR * (track.high - track.low)
    at = np.concatenate([np.linspace(track.low, track.high, points), near])
    v = np.unique(np.append(track.values(at), target))
    return v, on_device(v)


def symlog_for(*values: float) -> float:
    """A scale for an axis through 0: a tenth of the least size, rounded down to a power of ten."""
    least = min((abs(value) for value in values if value), default=1)
    return float(f"1e{max(math.floor(math.log10(least)) - 1, -30)}")
