"""What is said of the shape of MALL's landscape."""

import math
from dataclasses import replace

import numpy as np

from numviz.analysis.claims.claim import Finding, Link, as_setting, claim
from numviz.analysis.mall_shape import HIGHEST, LOWEST, Floats, Mall
from numviz.analysis.search import minimise
from numviz.writing.numbers import fixed_text, short_text

SLOPES = (0.01, 100)
"""A slope in this band counts as neither vanishing nor exploding."""


@claim(
    "monotone",
    "§3, Figure 1",
    "MALL keeps rising as the prediction moves away from the target.",
    title="Keeps rising",
    criterion="A search over the range finds no place where the loss falls away from the target. "
    "Failing that, it finds none below the target.",
)
def monotone(mall: Mall) -> Finding:
    below, above = (_least_rise(mall, side, 0.01) for side in (-1, 1))
    rise, v, t = min(below, above)
    return Finding(
        rise > -1e-9,
        f"From 2% off outward, the least rise is {short_text(rise, 3)} a decade, near v = {v} and "
        f"t = {t}.",
        {"least_rise": rise},
        Link("baselines", "fig7", {"target": t, "log_y": "off"}),
        "for predictions below the target" if below[0] > -1e-9 else None,
    )


@claim(
    "far-signal",
    "§3, after the lemma",
    "Far from the target, where T1 flattens, T2 keeps the gradient from vanishing.",
    title="Has a slope far away",
    criterion="From one decade off outward, a search finds no dL/dlog10 v below 0.01.",
)
def far_signal(mall: Mall) -> Finding:
    rise, v, t = min(_least_rise(mall, side, 1) for side in (-1, 1))
    return Finding(
        rise >= SLOPES[0],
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
def takeover(mall: Mall) -> Finding:
    distances = [mall.takeover(t, side) for t in (1e-6, 1, 1e6) for side in (-1, 1)]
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
    criterion="The cost of a 20× error varies by at most 1% over targets from 1e-12 to 1e12. "
    "Failing that, it does so with exponent 1.",
)
def scale_invariant(mall: Mall) -> Finding:
    targets = 10.0 ** np.arange(-12, 13)
    costs, linear = (loss(20 * targets, targets) for loss in (mall, replace(mall, exponent=1)))
    small, unit, large = costs[::12]
    return Finding(
        costs.max() <= 1.01 * costs.min(),
        f"A 20× error costs {fixed_text(small)} at 1e-12, {fixed_text(unit)} at 1 and "
        f"{fixed_text(large)} at 1e12.",
        {"at_1e-12": small, "at_1": unit, "at_1e12": large},
        Link("landscape", "fig1", {"spread": 12, "decades": 4}),
        "with exponent 1" if linear.max() <= 1.01 * linear.min() else None,
    )


@claim(
    "larger-weigh-more",
    "§3, Figure 2",
    "MALL responds in every triad, and gives larger values more weight.",
    title="Large values weigh more",
    criterion="T1(999·s, s) is at least 0.01 in each of the 11 triads, and grows by more than "
    "1% from the smallest to the largest.",
)
def larger_weigh_more(mall: Mall) -> Finding:
    triads = 10.0 ** np.arange(LOWEST, HIGHEST, 3)
    costs = mall.terms(999 * triads, triads)[0]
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
def v_shaped(mall: Mall) -> Finding:
    (far, near), linear = (
        loss.slope([1.1, 1 + 1e-12], 1) for loss in (mall, replace(mall, exponent=1))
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
    criterion="At a 20× error, dL/dv stays within 0.01 to 100 for a target in every decade. "
    "Failing that, dL/dlog10 v does.",
)
def stable_gradient(mall: Mall) -> Finding:
    targets = 10.0 ** np.arange(LOWEST, HIGHEST + 1)
    plain, log = mall.slope(20 * targets, targets), mall.log_slope(20 * targets, targets)

    def in_band(slopes: Floats) -> bool:
        return bool(SLOPES[0] <= slopes.min() and slopes.max() <= SLOPES[1])

    return Finding(
        in_band(plain),
        f"At a 20× error dL/dv spans {short_text(plain.min(), 1)} to {short_text(plain.max(), 1)}, "
        f"and dL/dlog10 v spans {short_text(log.min(), 2)} to {short_text(log.max(), 3)}.",
        {"least": plain.min(), "most": plain.max(), "least_log": log.min(), "most_log": log.max()},
        Link("explorer", "explorer", {"quantity": "dv", "losses": "mall", "span": 18}),
        "for the gradient with respect to log10 v" if in_band(log) else None,
    )


def _least_rise(mall: Mall, side: int, nearest: float) -> tuple[float, str, str]:
    """The least outward dL/dlog10 v from `nearest` decades off on one side, with its v and t."""

    def pair(log_decades: Floats, place: Floats) -> tuple[Floats, Floats]:
        decades = 10**log_decades
        low = LOWEST + place * (HIGHEST - LOWEST - decades)
        return (10 ** (low + decades), 10**low)[::side]  # type: ignore[return-value]

    bounds = [(math.log10(nearest), math.log10(HIGHEST - LOWEST)), (0, 1)]
    rise, point = minimise(lambda *axes: side * mall.log_slope(*pair(*axes)), bounds)
    v, t = pair(*point)
    return rise, as_setting(v), as_setting(t)
