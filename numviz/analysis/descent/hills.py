"""A loss as a hill over the predictions, and a descent as a ball on it."""

import itertools
import math
from dataclasses import dataclass
from operator import attrgetter
from typing import cast

import numpy as np

from numviz.analysis.descent.outcomes import place_of, places
from numviz.analysis.descent.runs import LN10
from numviz.errors import InputError
from numviz.figures.chart import Axis
from numviz.figures.common import SMALLEST, array, on_device
from numviz.figures.grids import Points, joined
from numviz.figures.stops import PerStop, column, each, picked, span, stacked
from numviz.losses import BoundLoss
from numviz.writing.numbers import exact_text

LOWEST_TOP = 2.0
"""The loss axis reaches at least this far, so that a flat loss looks flat."""
_FIELDS = attrgetter("low", "high", "symlog")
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

    @property
    def middle(self) -> float:
        return self.value((self.low + self.high) / 2)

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
    bottom: Points
    top: Points
    """High enough for the lower of its two sides: the other may be a wall."""

    def axis(self, label: str, ball: Points) -> Axis:
        """The loss axis, with room for a ball at this height."""
        top = np.maximum(self.top, np.where(np.isfinite(ball), 1.2 * ball, self.top))
        return Axis(label, range=span(self.bottom - 0.07 * (top - self.bottom), top))

    def at_stops(self) -> "Hill":
        """A hill of its own for each stop, if they differ."""
        if self.losses.ndim == 1:
            return self
        rows = self.v if self.v.ndim > 1 else itertools.repeat(self.v)
        return cast(Hill, PerStop([*map(Hill, rows, self.losses, self.bottom, self.top)]))


class Course:
    """A track with its target, and the predictions at which its hills are drawn."""

    def __init__(self, track: Track, target: float, points: int) -> None:
        targets = column(target)
        low, high, symlog = np.moveaxis(stacked(each(_FIELDS)(track))[..., None], -2, 0)
        # Even steps along the track, with the target itself and its close neighbours.
        near = places(targets, symlog) + (high - low) * _NEAR
        at = joined(low + (high - low) * (np.arange(points) / (points - 1)), near)
        v = np.where(symlog, np.sinh(at * LN10) * symlog, 10**at)
        self._v = np.sort(joined(v, targets))
        self._operands = on_device(self._v), on_device(targets)

    def hill(self, loss: BoundLoss) -> Hill:
        losses = array(loss.values(*self._operands))
        losses = np.where(is_known := np.isfinite(losses), losses, np.nan)
        bottom = np.fmin.reduce(losses, -1, initial=0)
        first, last = is_known.argmax(-1), -1 - is_known[..., ::-1].argmax(-1)
        side = np.fmin(picked(losses, first), picked(losses, last)) - bottom
        rise = 1.15 * (np.fmax.reduce(losses, -1) - bottom)
        top = bottom + np.fmax(np.where(side > 0, np.fmin(rise, 2.5 * side), rise), LOWEST_TOP)
        return Hill(self._v, losses, bottom, top)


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
