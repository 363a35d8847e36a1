"""A report card for any loss. Each verdict is computed, and a failure shows its counterexample.

The checks search positive values between `low` and `high`; only two look at 0 and at signs.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from numviz.analysis.gradients import loss_or_slope, precision_failures
from numviz.analysis.search import maximise
from numviz.errors import InputError
from numviz.losses import AnyLoss, BoundLoss, bind_loss
from numviz.losses.declaration import slope_by_autograd
from numviz.writing.numbers import exact_text, percent_text, short_text

Floats = NDArray[np.float64]
Finding = tuple[bool, str]
FORMAT_VERSION = 1
MISS = 20
"""Slopes are compared for predictions this many times too high and too low."""
STEADY = 1e4
"""A slope that varies by less than this factor counts as steady, as in the claims ledger."""
_TOLERANCE = 1e-6
_FURTHER = 1.25


@dataclass(frozen=True)
class Check:
    id: str
    question: str
    holds: bool
    evidence: str

    @property
    def verdict(self) -> str:
        return "holds" if self.holds else "fails"


def report_card(
    loss: AnyLoss, *, low: float = 1e-15, high: float = 1e18, **constants: float
) -> list[Check]:
    """Judge a loss over values from `low` to `high`.

    >>> [check.id for check in report_card("mse") if check.holds][:4]
    ['zero-at-target', 'finite', 'monotone', 'symmetric']
    """
    if not (1e-100 <= low < high <= 1e100 and high >= 2 * low):
        raise InputError(
            f"The range must lie in 1e-100 to 1e100 and at least double, but goes from "
            f"{exact_text(low)} to {exact_text(high)}.",
            setting="low",
        )
    subject = Subject(bind_loss(loss, **constants), low, high)
    with np.errstate(all="ignore"):
        return [Check(name, words, *check(subject)) for name, (words, check) in CHECKS.items()]


class Subject:
    """A loss on NumPy arrays, and the range in which it is judged."""

    def __init__(self, loss: BoundLoss, low: float, high: float) -> None:
        self.loss, self.low, self.high = loss, low, high
        self.sizes = _round_sizes(low, high)
        # Counterexamples are first sought among round numbers near 1, which read best.
        self.plainest = self.sizes[np.abs(np.log(self.sizes)).argsort(kind="stable")]
        self.table = self(self.sizes, self.sizes[:, None])
        # Rounding in a formula such as log(1 + x) − log(1 + y) must not pass for a property.
        self.noise = 1e-13 * min(np.abs(self.table[np.isfinite(self.table)]).max(initial=0), 1)

    def __call__(self, v: ArrayLike, t: ArrayLike, quantity: str = "loss") -> Floats:
        said, target = (torch.from_numpy(np.array(x, dtype=np.float64)) for x in (v, t))
        return loss_or_slope(self.loss, said, target, quantity).detach().numpy()

    def says(self, v: float, t: float, unlike: tuple[float, ...] = ()) -> str:
        """With enough digits to differ from the loss of the pair `unlike`."""
        value = float(self(v, t))
        result = "has no value" if math.isnan(value) else "is infinite" if math.isinf(value) else ""
        other = float(self(unlike[0], unlike[1])) if unlike else math.nan
        digits = next((n for n in range(4, 10) if f"{value:.{n}g}" != f"{other:.{n}g}"), 4)
        return f"L({exact_text(v)}, {exact_text(t)}) {result or f'= {short_text(value, digits)}'}"

    def contrast(self, first: tuple[float, ...], second: tuple[float, ...], joint: str = "") -> str:
        one, other = self.says(first[0], first[1], second), self.says(second[0], second[1], first)
        return f"{one}, but {joint}{other}."

    def excess(self, first: Floats, second: Floats) -> Floats:
        """By what share the first is larger, beyond rounding. To have no value is worst."""
        share = (first - second - self.noise) / np.maximum(abs(first), abs(second))
        return np.where(np.isnan(first + second), 2, np.nan_to_num(share, posinf=0, neginf=0))

    def counterexample(self, fault: Callable[[Floats, Floats], Floats]) -> tuple[float, ...] | None:
        """A (v, t) in the range whose `fault` is beyond the tolerance, if one can be found."""
        v, t = (axis.ravel() for axis in np.meshgrid(self.plainest[:5], self.plainest[:5]))
        for place in np.flatnonzero(fault(v, t) > _TOLERANCE)[:1]:
            return v[place], t[place]
        width = math.log10(self.high / self.low)
        for side in (1, -1):

            def pair(log_apart: Floats, place: Floats, side: int = side) -> tuple[Floats, ...]:
                apart = 10**log_apart
                lower = self.low * 10 ** (place * (width - apart))
                return (lower * 10**apart, lower)[::side]

            bounds = [(-2, math.log10(width)), (0, 1)]
            worst, point = maximise(lambda *axes: fault(*pair(*axes)), bounds)
            if worst > _TOLERANCE:
                found = np.array(pair(*point))[:, None]
                shorter = np.array([[_rounded(x)] for x in found[:, 0]])
                return tuple((shorter if fault(*shorter) > _TOLERANCE else found)[:, 0])
        return None


def _zero_at_target(loss: Subject) -> Finding:
    t = loss.plainest
    beside = np.nan_to_num(abs(loss(2 * t, t)), posinf=0)
    for wrong in t[~(abs(loss(t, t)) <= 1e-9 * beside + loss.noise)][:1]:
        return False, f"{loss.says(wrong, wrong)}."
    return True, f"L(t, t) is 0 at all {len(t)} targets tried."


def _slope_at_target(loss: Subject) -> Finding:
    """By autograd, as a training step would take it."""
    t = torch.tensor(loss.plainest)
    for wrong in t[~slope_by_autograd(loss.loss.values, t, t).isfinite()][:1].tolist():
        return (
            False,
            f"At v = t = {exact_text(wrong)} it is not finite, which spoils a training step.",
        )
    return True, f"It is finite at all {len(t)} targets tried."


def _finite(loss: Subject) -> Finding:
    if found := loss.counterexample(lambda v, t: 1.0 - np.isfinite(loss(v, t))):
        return False, f"{loss.says(found[0], found[1])}, in float64."
    return True, f"The largest value found is {short_text(loss.table.max())}."


def _monotone(loss: Subject) -> Finding:
    def nearer(v: Floats, t: Floats) -> Floats:
        return t * (v / t) ** (1 / _FURTHER)

    def fall(v: Floats, t: Floats) -> Floats:
        return np.maximum(*(loss.excess(loss(x, t), loss(v, t)) for x in (nearer(v, t), t)))

    if not (found := loss.counterexample(fall)):
        return True, "A search finds no place where it falls away from the target."
    v, t = found
    between = float(nearer(np.array(v), np.array(t)))
    near = next(x for x in (_rounded(between), between, t) if x == t or loss(x, t) > loss(v, t))
    return False, loss.contrast((near, t), (v, t), "further off ")


def _symmetric(loss: Subject) -> Finding:
    if found := loss.counterexample(lambda v, t: _apart(loss, loss(v, t), loss(t, v))):
        return False, loss.contrast(found, found[::-1])
    return True, "A search finds no pair with L(v, t) ≠ L(t, v)."


def _scale_invariant(loss: Subject) -> Finding:
    def scaled(v: Floats, t: Floats) -> tuple[Floats, Floats]:
        """The pair up to three powers of ten away, on the side where the range has more room."""
        above, below = np.log10([loss.high / np.maximum(v, t), np.minimum(v, t) / loss.low])
        room = np.minimum(np.maximum(above, below), 3)
        factor = 10 ** (np.where(room >= 1, room // 1, room) * np.where(above > below, 1, -1))
        return v * factor, t * factor

    if found := loss.counterexample(lambda v, t: _apart(loss, loss(v, t), loss(*scaled(v, t)))):
        other = tuple(float(f"{x:.12g}") for x in scaled(*np.array(found)))
        return False, loss.contrast(found, other)
    return True, "A search finds no pair whose loss changes when both are scaled."


def _finite_at_zero(loss: Subject) -> Finding:
    x, zero = np.append(loss.plainest, 0), np.zeros(len(loss.plainest) + 1)
    v, t = np.append(x, zero), np.append(zero, x)
    for place in np.flatnonzero(~np.isfinite(loss(v, t)))[:1]:
        return False, f"{loss.says(v[place], t[place])}."
    return True, f"{loss.says(x[0], 0)}, {loss.says(0, x[0])} and {loss.says(0, 0)}."


def _sees_sign(loss: Subject) -> Finding:
    t = np.append(loss.plainest, -loss.plainest)
    right = loss(t, t)
    # Where an error of the same size is lost in rounding, a wrong sign may be too.
    is_lost = (abs(loss(3 * t, t) - right) <= loss.noise) & (abs(t) < 1e-6) & (loss.noise > 0)
    wrong_sign = loss(-t, t)
    for blind in t[~(wrong_sign > right) & ~(is_lost & np.isfinite(wrong_sign))][:1]:
        also = "" if np.isnan(loss(-blind, blind)) else f", and {loss.says(blind, blind)}"
        return False, f"{loss.says(-blind, blind)}{also}."
    return True, f"{loss.says(-t[0], t[0])}, and {loss.says(t[0], t[0])}."


def slopes_at_a_miss(loss: Subject, quantity: str) -> Floats:
    """The slope's size at each target: a row for `MISS` times too high, and one for too low."""
    return abs(loss(loss.sizes * [[MISS], [1 / MISS]], loss.sizes, quantity))


def _steady(quantity: str, name: str, loss: Subject) -> Finding:
    slopes, targets = slopes_at_a_miss(loss, quantity).ravel(), np.tile(loss.sizes, 2)
    for place in np.flatnonzero(~np.isfinite(slopes))[:1]:
        return False, f"At a {MISS}× error it has no slope for t = {exact_text(targets[place])}."
    least, most = (
        f"{short_text(slopes[place], 2)} at t = {exact_text(targets[place])}"
        for place in (slopes.argmin(), slopes.argmax())
    )
    holds = bool(0 < slopes.max() <= STEADY * slopes.min())
    if holds:
        least, most = short_text(slopes.min(), 2), short_text(slopes.max(), 2)
    span = f"is always {least}" if least == most else f"runs from {least} to {most}"
    return holds, f"At a {MISS}× error, {name} {span}."


def _narrow(name: str, loss: Subject) -> Finding:
    sizes, dtype = torch.tensor(loss.sizes), getattr(torch, name)
    formula = functools.partial(loss.loss.loss.formula, **loss.loss.constants)
    vanishes, overflows = precision_failures(formula, sizes, sizes[:, None], "loss", dtype)
    failed = (vanishes | overflows).numpy() | ~np.isfinite(loss.table)
    if not failed.any():
        return True, f"It neither vanishes nor overflows for any of {failed.size:,} pairs."
    order = np.abs(np.log(loss.sizes))
    t, v = np.unravel_index(np.where(failed, order + order[:, None], np.inf).argmin(), failed.shape)
    evidence = (
        f"It fails for {percent_text(failed.mean())} of the pairs tried: L("
        f"{exact_text(loss.sizes[v])}, {exact_text(loss.sizes[t])}) "
        f"{'vanishes' if vanishes[t, v] else 'overflows' if overflows[t, v] else 'has no value'}."
    )
    first, last = _widest_block(failed)
    if last > first:
        ends = exact_text(loss.sizes[first]), exact_text(loss.sizes[last])
        evidence += " None fails from {} to {}.".format(*ends)
    return False, evidence


def _widest_block(failed: NDArray[np.bool_]) -> tuple[int, int]:
    """The longest run of sizes among which no pair fails."""
    failed, best, first = failed | failed.T, (0, 0), 0
    for last in range(len(failed)):
        first += 1 + int(np.flatnonzero(failed[last, first : last + 1]).max(initial=-1))
        best = max(best, (first, last), key=lambda ends: ends[1] - ends[0])
    return best


def _apart(loss: Subject, first: Floats, second: Floats) -> Floats:
    return np.maximum(loss.excess(first, second), loss.excess(second, first))


@functools.lru_cache(maxsize=64)
def _round_sizes(low: float, high: float) -> Floats:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    leads = (1,) if len(powers) > 40 else (1, 3) if len(powers) > 4 else (1, 1.5, 2, 3, 5, 7)
    sizes = [float(f"{lead}e{power}") for power in powers for lead in leads]
    return np.unique(np.clip([*sizes, low, high], low, high))


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


CHECKS: dict[str, tuple[str, Callable[[Subject], Finding]]] = {
    "zero-at-target": ("Is it 0 at the target?", _zero_at_target),
    "finite": ("Has it a value everywhere?", _finite),
    "monotone": ("Is further off never cheaper?", _monotone),
    "symmetric": ("Can v and t swap places?", _symmetric),
    "scale-invariant": ("Does only the ratio matter?", _scale_invariant),
    "finite-at-zero": ("Is it finite at 0?", _finite_at_zero),
    "sees-sign": ("Does a wrong sign cost something?", _sees_sign),
    "slope-at-target": ("Has it a slope at the target?", _slope_at_target),
    "steady-slope": ("Is its slope steady?", functools.partial(_steady, "dv", "|dL/dv|")),
    "steady-log-slope": (
        "Is its slope by log v steady?",
        functools.partial(_steady, "dlog", "|dL/dlog10 v|"),
    ),
    "float16": ("Does it work in float16?", functools.partial(_narrow, "float16")),
    "bfloat16": ("Does it work in bfloat16?", functools.partial(_narrow, "bfloat16")),
}
