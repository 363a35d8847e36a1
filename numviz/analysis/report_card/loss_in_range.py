"""A loss on NumPy arrays, and the search for a counterexample within a range of values."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numviz.argument_values import HIGH, LOW
from numviz.errors import InputError
from numviz.losses import BoundLoss
from numviz.numerics.gradients import on_arrays
from numviz.numerics.seams import Lines, Seams, find_seams
from numviz.numerics.search import Floats, maximise
from numviz.writing.numbers import exact_text, short_text

Pair = tuple[float, ...]
TOLERANCE = 1e-6
# Beside a larger fixed value floats lie so far apart that a steep stretch looks like a jump.
_LARGEST_FIXED = 1e6


Finding = tuple[bool, str]
"""Whether a check holds, and the evidence."""


class Stretches(NamedTuple):
    """Short stretches of the lines, with no seam inside. Each end has a row of v and one of t."""

    start: Floats
    end: Floats


class LossInRange:
    """A loss between `low` and `high`, with the grids and searches that the checks share."""

    def __init__(self, loss: BoundLoss, low: float = LOW, high: float = HIGH) -> None:
        if not (1e-100 <= low < high <= 1e100 and high >= 2 * low):
            raise InputError(
                f"The range must lie in 1e-100 to 1e100 and at least double, but goes from "
                f"{exact_text(low)} to {exact_text(high)}.",
                setting="low",
            )
        self.loss, self.low, self.high = loss, low, high
        decades = math.log10(high / low)
        self.sizes = self._round_sizes(
            (1,) if decades > 40 else (1, 3) if decades > 4 else (1, 1.5, 2, 3, 5, 7)
        )
        # Counterexamples are first sought among round numbers near 1, which read best.
        self.plainest = self.sizes[np.abs(np.log(self.sizes)).argsort(kind="stable")]
        self.table = self(self.sizes, self.sizes[:, None])
        # Rounding in a formula such as log(1 + x) − log(1 + y) must not pass for a property.
        self.noise = 1e-13 * min(np.abs(self.table[np.isfinite(self.table)]).max(initial=0), 1)
        small = self.sizes[self.sizes <= max(_LARGEST_FIXED, 10 * low)]
        fixed = [*dict.fromkeys([*self.plainest[:3], *small[:: -max(len(small) // 5, 1)]])]
        self.lines = Lines(np.repeat(fixed, 2), np.tile([True, False], len(fixed)))

    def __call__(self, v: ArrayLike, t: ArrayLike, quantity: str = "loss") -> Floats:
        return on_arrays(self.loss, v, t, quantity)

    @functools.cached_property
    def seams(self) -> Seams:
        return find_seams(self.loss, self.lines, self._grid)

    @functools.cached_property
    def stretches(self) -> Stretches:
        """Those nearest to 1 come first. Those next to the target show only rounding, and go."""
        every = np.arange(len(self.lines.fixed))
        line = np.concatenate([every.repeat(len(self._grid)), self.seams.line, self.seams.line])
        x = np.concatenate([np.tile(self._grid, len(every)), *self.seams.ends])
        order = np.lexsort([x, line])
        line, x = line[order], x[order]
        start, end = self.lines.pairs(line[:-1], x[:-1]), self.lines.pairs(line[1:], x[1:])
        apart = abs(np.log(np.divide(*start + end)))
        kept = np.flatnonzero((x[1:] > x[:-1] * (1 + TOLERANCE)) & (apart > 0.005))
        kept = kept[abs(np.log(start[:, kept])).sum(0).argsort(kind="stable")]
        return Stretches(start[:, kept], end[:, kept])

    @functools.cached_property
    def gap(self) -> Pair | None:
        """A pair at which the loss has no finite value, or next to which it has a pole."""
        if found := self.counterexample(lambda v, t: 1.0 - np.isfinite(self(v, t))):
            return found
        ends = self.lines.pairs(self.seams.line, self.seams.ends)
        tried = np.hstack([self.stretches.start, ends.reshape(2, -1)])
        return first_of(tried, ~np.isfinite(self(*tried))) or self.pole

    @functools.cached_property
    def pole(self) -> Pair | None:
        side = np.nan_to_num(abs(self.seams.losses[:, 0]), nan=np.inf).argmax(0)
        pairs = self.lines.pairs(self.seams.line, np.choose(side, self.seams.ends))
        return first_of(pairs, self.seams.is_pole)

    def says(self, v: float, t: float, unlike: Pair = ()) -> str:
        """The text "L(v, t) = …", with enough digits to differ from the loss of `unlike`."""
        value = float(self(v, t))
        result = "has no value" if math.isnan(value) else "is infinite" if math.isinf(value) else ""
        other = float(self(unlike[0], unlike[1])) if unlike else math.nan
        digits = next((n for n in range(4, 10) if f"{value:.{n}g}" != f"{other:.{n}g}"), 4)
        return f"L({exact_text(v)}, {exact_text(t)}) {result or f'= {short_text(value, digits)}'}"

    def contrast(self, first: Pair, second: Pair, joint: str = "") -> str:
        one, other = self.says(first[0], first[1], second), self.says(second[0], second[1], first)
        return f"{one}, but {joint}{other}."

    def says_of_gap(self, gap: Pair) -> str:
        if np.isfinite(self(gap[0], gap[1])):
            v, t = (short_text(x, 6) for x in gap)
            return f"It grows without bound toward v = {v} and t = {t}."
        return f"{self.says(gap[0], gap[1])}, in float64."

    def excess(self, first: Floats, second: Floats) -> Floats:
        """By what share the first is larger, beyond rounding. A NaN counts as the most."""
        share = (first - second - self.noise) / np.maximum(abs(first), abs(second))
        share = np.where(np.isfinite(share), share, first > second + self.noise)
        return np.where(np.isnan(first) | np.isnan(second), 2, share)

    def counterexample(self, fault: Callable[[Floats, Floats], Floats]) -> Pair | None:
        """A (v, t) in the range whose `fault` is beyond the tolerance, if one can be found."""
        plain = np.reshape(np.meshgrid(self.plainest[:5], self.plainest[:5]), (2, -1))
        tried = np.hstack([plain, (self.stretches.start + self.stretches.end) / 2])
        found = first_of(tried, fault(*tried) > TOLERANCE) or self._climb(fault)
        if not found:
            return None
        shorter = tuple(map(rounded, found))
        return shorter if fault(*np.array(shorter)[:, None]) > TOLERANCE else found

    def _climb(self, fault: Callable[[Floats, Floats], Floats]) -> Pair | None:
        width = math.log10(self.high / self.low)
        for side in (1, -1):

            def pair(log_apart: Floats, place: Floats, side: int = side) -> tuple[Floats, ...]:
                apart = 10**log_apart
                lower = self.low * 10 ** (place * (width - apart))
                return (lower * 10**apart, lower)[::side]

            bounds = [(-2, math.log10(width)), (0, 1)]
            worst, point = maximise(lambda *axes: fault(*pair(*axes)), bounds)
            if worst > TOLERANCE:
                return tuple(map(float, pair(*point)))
        return None

    @functools.cached_property
    def _grid(self) -> Floats:
        return self._round_sizes((1, 1.5, *range(2, 10)))

    def _round_sizes(self, leads: tuple[float, ...]) -> Floats:
        powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)))
        sizes = [float(f"{lead}e{power}") for power in powers for lead in leads]
        return np.unique(np.clip([*sizes, self.low, self.high], self.low, self.high))


def first_of(pairs: Floats, chosen: NDArray[np.bool_]) -> Pair | None:
    """The first chosen column."""
    return tuple(pairs[:, chosen.argmax()].tolist()) if chosen.any() else None


def rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")
