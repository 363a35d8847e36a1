"""What is said of the shape of MALL's landscape."""

import functools
import math

import numpy as np

from numviz.analysis.claims.claim import Finding, Link, as_setting, claim
from numviz.analysis.report_card import (
    MISS,
    Check,
    LossInRange,
    fall_away,
    run_check,
    slopes_at_a_miss,
)
from numviz.losses import BoundLoss, bind_loss
from numviz.numerics.gradients import on_arrays
from numviz.numerics.mall_terms import HIGHEST, LOWEST, takeover_distance, terms_of
from numviz.numerics.search import Floats, minimise
from numviz.writing.numbers import fixed_text, short_text

LEAST_SLOPE = 0.01
"""A slope below this counts as vanishing."""
_judged = functools.lru_cache(maxsize=4)(LossInRange)


@functools.lru_cache(maxsize=64)
def _check(name: str, mall: BoundLoss) -> Check:
    return run_check(name, _judged(mall))


@claim(
    "monotone",
    "§3, Figure 1",
    "MALL keeps rising as the prediction moves away from the target.",
    title="Keeps rising",
    criterion="The report card's check monotone holds: a search over the range finds no place "
    "where the loss falls away from the target. Failing that, it finds none below the target.",
)
def monotone(mall: BoundLoss) -> Finding:
    check = _check("monotone", mall)
    rise, v, t = min(_least_rise(mall, side, 0.01) for side in (-1, 1))
    rises_below = check.holds or not fall_away(_judged(mall), below_only=True)
    return Finding(
        check.holds,
        f"{check.evidence} From 2% off outward, the least rise is {short_text(rise, 3)} a decade, "
        f"near v = {v} and t = {t}.",
        {"least_rise": rise},
        Link("baselines", "fig7", {"target": t, "log_y": "off"}),
        "for predictions below the target" if rises_below else None,
    )


@claim(
    "far-signal",
    "§3, after the lemma",
    "Far from the target, where T1 flattens, T2 keeps the gradient from vanishing.",
    title="Has a slope far away",
    criterion="From one decade off outward, a search finds no dL/dlog10 v below 0.01.",
)
def far_signal(mall: BoundLoss) -> Finding:
    rise, v, t = min(_least_rise(mall, side, 1) for side in (-1, 1))
    return Finding(
        rise >= LEAST_SLOPE,
        f"The least slope is {short_text(rise, 3)} a decade, near v = {v} and t = {t}.",
        {"least_rise": rise},
        Link("explorer", "explorer", {"quantity": "dlog", "losses": "mall", "target": t}),
    )


@claim(
    "t2-takes-over",
    "§3, after the lemma",
    "Beyond one decade from the target, T2 takes over from T1.",
    title="T2 takes over early",
    criterion="On both sides of Figure 1's three targets, T2 passes T1 within two decades. "
    "Failing that, it does so within the range's 33.",
)
def takeover(mall: BoundLoss) -> Finding:
    distances = [takeover_distance(mall, t, side) for t in (1e-6, 1, 1e6) for side in (-1, 1)]
    first, last = min(distances), max(distances)
    link = Link("landscape", "fig1")
    if math.isinf(last):
        never = distances.count(math.inf)
        evidence = f"T1 is still the larger after 33 decades on {never} of the 6 sides."
        return Finding(False, evidence, {"sides_without": never}, link)
    return Finding(
        last <= 2,
        f"T2 passes T1 after {fixed_text(first, 1)} to {fixed_text(last, 1)} decades.",
        {"earliest": first, "latest": last},
        link,
        f"from {fixed_text(last, 1)} decades off",
    )


@claim(
    "scale-invariant",
    "§3.3",
    "MALL is scale-invariant: a 20× error costs the same at 1e-12 as at 1e12.",
    title="Scale-invariant",
    criterion="The report card's check scale-invariant holds: a search finds no pair whose loss "
    "changes by over one part in a million when both are scaled. Failing that, it holds with "
    "exponent 1.",
)
def scale_invariant(mall: BoundLoss) -> Finding:
    check, linear = (
        _check("scale-invariant", loss) for loss in (mall, bind_loss(mall, exponent=1))
    )
    targets = np.array([1e-12, 1, 1e12])
    small, unit, large = on_arrays(mall, MISS * targets, targets)
    return Finding(
        check.holds,
        f"A 20× error costs {fixed_text(small)} at 1e-12, {fixed_text(unit)} at 1 and "
        f"{fixed_text(large)} at 1e12. {check.evidence}",
        {"at_1e-12": small, "at_1": unit, "at_1e12": large},
        Link("landscape", "fig1", {"spread": 12, "decades": 4}),
        "with exponent 1" if linear.holds else None,
    )


@claim(
    "larger-weigh-more",
    "§3, Figure 2",
    "MALL responds in every triad, and gives larger values more weight.",
    title="Large values weigh more",
    criterion="T1(999·s, s) is at least 0.01 in each of the 11 triads, and grows by more than "
    "1% from the smallest to the largest.",
)
def larger_weigh_more(mall: BoundLoss) -> Finding:
    triads = 10.0 ** np.arange(LOWEST, HIGHEST, 3)
    costs = terms_of(mall, 999 * triads, triads)[0]
    return Finding(
        costs.min() >= 0.01 and costs[-1] > 1.01 * costs[0],
        f"T1(999·s, s) is {short_text(costs[0])} at s = 1e-15 and {short_text(costs[-1])} at s = "
        "1e15.",
        {"smallest_triad": costs[0], "largest_triad": costs[-1]},
        Link("landscape", "fig2"),
    )


@claim(
    "v-shaped",
    "§3.3",
    "The minimum is a sharp V, pointed at the target.",
    title="A sharp minimum",
    criterion="At t = 1, the slope at 1e-12 off is at least half the slope at 10% off. "
    "Failing that, it is with exponent 1.",
)
def v_shaped(mall: BoundLoss) -> Finding:
    (far, near), linear = (
        on_arrays(loss, [1.1, 1 + 1e-12], 1, "dv") for loss in (mall, bind_loss(mall, exponent=1))
    )
    return Finding(
        near >= far / 2,
        f"At t = 1 the slope dL/dv is {short_text(far, 3)} at 10% off and {short_text(near, 2)} at "
        "1e-12 off.",
        {"ten_percent_off": far, "nearest": near},
        Link("baselines", "fig9", {"target": 1, "window": 0.1}),
        "with exponent 1" if linear[1] >= linear[0] / 2 else None,
    )


@claim(
    "stable-gradient",
    "abstract and §3.3",
    "Across 33 decades the gradient neither vanishes nor explodes.",
    title="A stable gradient",
    criterion="The report card's check steady-slope holds: at a 20× error, dL/dv varies at most "
    "10,000-fold over the range. Failing that, steady-log-slope says so of dL/dlog10 v.",
)
def stable_gradient(mall: BoundLoss) -> Finding:
    by_v, by_log = (_check(name, mall) for name in ("steady-slope", "steady-log-slope"))
    plain, log = (slopes_at_a_miss(_judged(mall), quantity)[0] for quantity in ("dv", "dlog"))
    return Finding(
        by_v.holds,
        f"{by_v.evidence} {by_log.evidence} For a prediction that is too high, |dL/dv| spans "
        f"{short_text(plain.min(), 1)} to {short_text(plain.max(), 1)}, and |dL/dlog10 v| spans "
        f"{short_text(log.min(), 2)} to {short_text(log.max(), 3)}.",
        {"least": plain.min(), "most": plain.max(), "least_log": log.min(), "most_log": log.max()},
        Link("explorer", "explorer", {"quantity": "dv", "losses": "mall", "span": 18}),
        "for the gradient with respect to log10 v" if by_log.holds else None,
    )


def _least_rise(mall: BoundLoss, side: int, nearest: float) -> tuple[float, str, str]:
    """The least outward dL/dlog10 v from `nearest` decades off on one side, with its v and t."""

    def pair(log_decades: Floats, place: Floats) -> tuple[Floats, Floats]:
        decades = 10**log_decades
        low = LOWEST + place * (HIGHEST - LOWEST - decades)
        return (10 ** (low + decades), 10**low)[::side]  # type: ignore[return-value]

    bounds = [(math.log10(nearest), math.log10(HIGHEST - LOWEST)), (0, 1)]
    rise, point = minimise(lambda *axes: side * on_arrays(mall, *pair(*axes), "dlog"), bounds)
    v, t = pair(*point)
    return rise, as_setting(v), as_setting(t)
