"""The report card's checks. The claims ledger judges MALL by the same ones."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from numviz.analysis.report_card.loss_in_range import (
    TOLERANCE,
    Floats,
    LossInRange,
    Pair,
    first_of,
    rounded,
)
from numviz.losses.declaration import slope_by_autograd
from numviz.numerics.gradients import precision_failures
from numviz.writing.numbers import exact_text, percent_text, short_text

Finding = tuple[bool, str]
MISS = 20
"""Slopes are compared for predictions this many times too high and too low."""
STEADY = 1e4
"""A slope that varies by less than this factor counts as steady."""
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


def run_check(name: str, loss: LossInRange) -> Check:
    question, check = CHECKS[name]
    if lack := lack_of_values(loss):
        return Check(name, question, False, lack)
    with np.errstate(all="ignore"):
        return Check(name, question, *check(loss))


def lack_of_values(loss: LossInRange) -> str:
    """Why the loss cannot be judged at all, if that is so."""
    if np.isfinite(loss.table[~np.eye(len(loss.sizes), dtype=bool)]).any():
        return ""
    return f"No wrong prediction has a finite loss: {loss.says(*loss.plainest[1::-1])}."


@np.errstate(all="ignore")
def fall_away(loss: LossInRange, *, below_only: bool = False) -> tuple[Pair, Pair] | None:
    """A pair, and one further from the same target that costs less or has no value."""

    def fall(near: Floats, v: Floats, t: Floats) -> Floats:
        return np.where(below_only & (v > t), 0, loss.excess(loss(near, t), loss(v, t)))

    def nearer(v: Floats, t: Floats) -> Floats:
        return t * (v / t) ** (1 / _FURTHER)

    for start, end in (_jumps(loss), loss.stretches):
        t = start[1]
        near, v = np.where(start[0] >= t, [start[0], end[0]], [end[0], start[0]])
        falls = (t == end[1]) & (fall(near, v, t) > TOLERANCE)
        if found := first_of(np.array([near, v, t]), falls):
            return _readable(loss, found[::2], found[1:])
    found = loss.counterexample(lambda v, t: np.maximum(fall(nearer(v, t), v, t), fall(t, v, t)))
    if not found:
        return None
    v, t = np.array(found)
    near = nearer(v, t) if fall(nearer(v, t), v, t) > TOLERANCE else t
    return _readable(loss, (float(near), found[1]), found)


def _jumps(loss: LossInRange) -> tuple[Floats, Floats]:
    """The pairs just before and just after each jump, from the plainest line on."""
    seams = loss.seams
    jumps = np.flatnonzero(seams.is_jump(loss.noise))
    jumps = jumps[seams.line[jumps].argsort(kind="stable")]
    before, after = (loss.lines.pairs(seams.line[jumps], end[jumps]) for end in seams.ends)
    return before, after


def _readable(loss: LossInRange, first: Pair, second: Pair) -> tuple[Pair, Pair]:
    """The two pairs with as few digits as leave their losses much as they are."""
    pairs = np.array([first, second])
    losses = loss(*pairs.T)
    for digits in (4, 7, 10, 13):
        shorter = np.vectorize(rounded)(pairs, digits)
        # A step apart in the last digit puts them back on the two sides of a jump.
        apart = np.sign(pairs - pairs[::-1]) * 10.0 ** (np.floor(np.log10(pairs)) + 1 - digits)
        fits = [
            [
                x
                for x in (own, np.vectorize(rounded)(own + step, digits))
                if _is_near(loss, x, *ends)
            ]
            for own, step, ends in zip(shorter, apart, (losses, losses[::-1]), strict=True)
        ]
        if all(fits):
            return tuple(fits[0][0]), tuple(fits[1][0])
    return first, second


def _is_near(loss: LossInRange, pair: Floats, own: float, other: float) -> bool:
    margin = np.nan_to_num(abs(own - other) / 10, nan=np.inf, posinf=np.inf)
    return bool(np.isclose(loss(*pair), own, rtol=0, atol=min(margin, 1e300), equal_nan=True))


def _searched(loss: LossInRange, sought: str) -> Finding:
    return True, f"{'Where it has a value, a' if loss.gap else 'A'} search finds no {sought}."


def _targets(loss: LossInRange) -> Floats:
    return np.append(loss.plainest, (loss.gap or ())[1:])


def _zero_at_target(loss: LossInRange) -> Finding:
    t = _targets(loss)
    beside = np.nan_to_num(abs(loss(2 * t, t)), posinf=0)
    wrong = t[~(abs(loss(t, t)) <= 1e-9 * beside + loss.noise)]
    if len(wrong):
        return False, f"{loss.says(wrong[0], wrong[0])}."
    return True, f"L(t, t) is 0 at all {len(set(t))} targets tried."


def _slope_at_target(loss: LossInRange) -> Finding:
    """By autograd, as a training step would take it."""
    t = torch.tensor(_targets(loss))
    exists = (
        slope_by_autograd(loss.loss.values, t, t).isfinite() & loss.loss.values(t, t).isfinite()
    )
    if not exists.all():
        wrong = exact_text(t[~exists][0].item())
        return False, f"At v = t = {wrong} it is not finite, which spoils a training step."
    return True, f"It is finite at all {len(t.unique())} targets tried."


def _finite(loss: LossInRange) -> Finding:
    if loss.gap:
        return False, _at_gap(loss, loss.gap)
    return True, f"The largest value found is {short_text(loss.table.max())}."


def _undefined(loss: LossInRange) -> Pair | None:
    """A pair whose loss is NaN. One that only overflows still has a shape that can be judged."""
    return loss.gap and loss.counterexample(lambda v, t: 1.0 * np.isnan(loss(v, t)))


def _at_gap(loss: LossInRange, gap: Pair) -> str:
    if np.isfinite(loss(gap[0], gap[1])):
        v, t = (short_text(x, 6) for x in gap)
        return f"It grows without bound toward v = {v} and t = {t}."
    return f"{loss.says(gap[0], gap[1])}, in float64."


def _continuous(loss: LossInRange) -> Finding:
    if gap := loss.pole or _undefined(loss):
        return False, _at_gap(loss, gap)
    before, after = _jumps(loss)
    if not before.size:
        return _searched(loss, "jump and no pole")
    v, t = before[:, 0]
    contrast = loss.contrast(*_readable(loss, (v, t), tuple(after[:, 0])))
    error = exact_text(rounded(abs(v - t), 4))
    place = "the target" if math.isclose(v, t) else f"an error of {error}"
    return False, f"It jumps at {place}: {contrast}"


def _monotone(loss: LossInRange) -> Finding:
    if not (found := fall_away(loss)):
        return _searched(loss, "place where it falls away from the target")
    if gap := _undefined(loss):
        return False, _at_gap(loss, gap)
    return False, loss.contrast(*found, "further off ")


def _symmetric(loss: LossInRange) -> Finding:
    if found := loss.counterexample(lambda v, t: _apart(loss, loss(v, t), loss(t, v))):
        return False, loss.contrast(found, found[::-1])
    return _searched(loss, "pair with L(v, t) ≠ L(t, v)")


def _scale_invariant(loss: LossInRange) -> Finding:
    def scaled(v: Floats, t: Floats) -> tuple[Floats, Floats]:
        """The pair up to three powers of ten away, on the side where the range has more room."""
        above, below = np.log10([loss.high / np.maximum(v, t), np.minimum(v, t) / loss.low])
        room = np.minimum(np.maximum(above, below), 3)
        factor = 10 ** (np.where(room >= 1, room // 1, room) * np.where(above > below, 1, -1))
        return v * factor, t * factor

    if found := loss.counterexample(lambda v, t: _apart(loss, loss(v, t), loss(*scaled(v, t)))):
        other = tuple(float(f"{x:.12g}") for x in scaled(*np.array(found)))
        return False, loss.contrast(found, other)
    return _searched(loss, "pair whose loss changes when both are scaled")


def _finite_at_zero(loss: LossInRange) -> Finding:
    x = np.array([*loss.plainest, 0, *(loss.gap or ())])
    pairs = np.hstack([[x, 0 * x], [0 * x, x]])
    if found := first_of(pairs, ~np.isfinite(loss(*pairs))):
        return False, f"{loss.says(found[0], found[1])}."
    return True, f"{loss.says(x[0], 0)}, {loss.says(0, x[0])} and {loss.says(0, 0)}."


def _sees_sign(loss: LossInRange) -> Finding:
    t = np.append(loss.plainest, -loss.plainest)
    right = loss(t, t)
    # Where an error of the same size is lost in rounding, a wrong sign may be too.
    is_lost = (abs(loss(3 * t, t) - right) <= loss.noise) & (abs(t) < 1e-6) & (loss.noise > 0)
    wrong_sign = loss(-t, t)
    is_seen = np.isfinite(wrong_sign) & ((wrong_sign > right) | is_lost)
    # Where an error of the same size overflows too, the sign is not the cause.
    overflows = np.isposinf(wrong_sign) & np.isposinf(loss(3 * t, t))
    is_blind = ~is_seen & ~(overflows & is_seen.any())
    if is_blind.any():
        blind = t[is_blind][0]
        also = "" if np.isnan(loss(-blind, blind)) else f", and {loss.says(blind, blind)}"
        return False, f"{loss.says(-blind, blind)}{also}."
    t = t[is_seen]
    return True, f"{loss.says(-t[0], t[0])}, and {loss.says(t[0], t[0])}."


def slopes_at_a_miss(loss: LossInRange, quantity: str) -> Floats:
    """The slope's size at each target: a row for `MISS` times too high, and one for too low."""
    v = loss.sizes * [[MISS], [1 / MISS]]
    return np.where(np.isfinite(loss(v, loss.sizes)), abs(loss(v, loss.sizes, quantity)), np.nan)


def _steady(quantity: str, name: str, loss: LossInRange) -> Finding:
    slopes, targets = slopes_at_a_miss(loss, quantity).ravel(), np.tile(loss.sizes, 2)
    if len(lacking := targets[~np.isfinite(slopes)]):
        return False, f"At a {MISS}× error it has no slope for t = {exact_text(lacking[0])}."
    least, most = (
        f"{short_text(slopes[place], 2)} at t = {exact_text(targets[place])}"
        for place in (slopes.argmin(), slopes.argmax())
    )
    holds = bool(0 < slopes.max() <= STEADY * slopes.min())
    if holds:
        least, most = short_text(slopes.min(), 2), short_text(slopes.max(), 2)
    span = f"is always {least}" if least == most else f"runs from {least} to {most}"
    return holds, f"At a {MISS}× error, {name} {span}."


def _narrow(name: str, loss: LossInRange) -> Finding:
    sizes, dtype = torch.tensor(loss.sizes), getattr(torch, name)
    formula = functools.partial(loss.loss.loss.formula, **loss.loss.constants)
    vanishes, overflows = precision_failures(formula, sizes, sizes[:, None], "loss", dtype)
    failed = (vanishes | overflows).numpy() | ~np.isfinite(loss.table)
    if not failed.any():
        if loss.gap:
            return False, _at_gap(loss, loss.gap)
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


def _apart(loss: LossInRange, first: Floats, second: Floats) -> Floats:
    return np.maximum(loss.excess(first, second), loss.excess(second, first))


CHECKS: dict[str, tuple[str, Callable[[LossInRange], Finding]]] = {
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
    "continuous": ("Is it free of jumps?", _continuous),
}
