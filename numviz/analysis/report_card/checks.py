"""The report card's checks. The claims ledger judges MALL by the same ones."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from numviz.analysis.report_card.falls import fall_away, jumps_of, shortened
from numviz.analysis.report_card.loss_in_range import (
    Finding,
    LossInRange,
    Pair,
    first_of,
    rounded,
)
from numviz.analysis.report_card.narrow_floats import in_narrow_float
from numviz.losses.declaration import slope_by_autograd
from numviz.numerics.search import Floats
from numviz.writing.numbers import exact_text, short_text

MISS = 20
"""Slopes are compared for predictions this many times too high and too low."""
STEADY = 1e4
"""A slope that varies by less than this factor counts as steady."""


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
        return False, loss.says_of_gap(loss.gap)
    return True, f"The largest value found is {short_text(loss.table.max())}."


def _undefined(loss: LossInRange) -> Pair | None:
    """A pair whose loss is NaN. One that only overflows still has a shape that can be judged."""
    return loss.gap and loss.counterexample(lambda v, t: 1.0 * np.isnan(loss(v, t)))


def _continuous(loss: LossInRange) -> Finding:
    if gap := loss.pole or _undefined(loss):
        return False, loss.says_of_gap(gap)
    before, after = jumps_of(loss)
    if not before.size:
        return _searched(loss, "jump and no pole")
    v, t = before[:, 0]
    contrast = loss.contrast(*shortened(loss, (v, t), tuple(after[:, 0])))
    error = exact_text(rounded(abs(v - t), 4))
    place = "the target" if math.isclose(v, t) else f"an error of {error}"
    return False, f"It jumps at {place}: {contrast}"


def _monotone(loss: LossInRange) -> Finding:
    if not (found := fall_away(loss)):
        return _searched(loss, "place where it falls away from the target")
    if gap := _undefined(loss):
        return False, loss.says_of_gap(gap)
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
    if holds or slopes.min() == slopes.max():
        least, most = short_text(slopes.min(), 2), short_text(slopes.max(), 2)
    span = f"is always {least}" if least == most else f"runs from {least} to {most}"
    return holds, f"At a {MISS}× error, {name} {span}."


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
    "float16": ("Does it work in float16?", functools.partial(in_narrow_float, "float16")),
    "bfloat16": ("Does it work in bfloat16?", functools.partial(in_narrow_float, "bfloat16")),
    "continuous": ("Is it free of jumps?", _continuous),
}
