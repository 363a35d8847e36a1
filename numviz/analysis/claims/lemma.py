"""The lemma on MALL, and what is said of it at zero and as a distance."""

import numpy as np

from numviz.analysis.claims.claim import Finding, Link, as_setting, claim
from numviz.losses import BoundLoss
from numviz.numerics.gradients import on_arrays
from numviz.numerics.mall_terms import HIGHEST, LOWEST, terms_of
from numviz.numerics.search import Floats, maximise
from numviz.writing.numbers import short_text

RANGE = (LOWEST, HIGHEST)


@claim(
    "lemma-limit",
    "§3, lemma",
    "MALL tends to 0 as the prediction approaches the target.",
    title="Tends to 0 at the target",
    criterion="At a target in every decade and from both sides, each tenfold step from 10% off "
    "to 1e-15 off lowers the loss, and at the target it is 0.",
)
def limit(mall: BoundLoss) -> Finding:
    targets = 10.0 ** np.arange(LOWEST, HIGHEST + 1)[:, None, None]
    offsets = np.outer([-1, 1], [*10.0 ** -np.arange(1, 16), 0])
    losses = on_arrays(mall, targets * (1 + offsets), targets)
    far, near, at = (losses[..., step].max() for step in (0, -2, -1))
    return Finding(
        bool((np.diff(losses) < 0).all() and at == 0),
        f"The largest loss is {short_text(far, 3)} at 10% off, {short_text(near, 3)} at 1e-15 off, "
        f"and {short_text(at, 3)} at the target.",
        {"ten_percent_off": far, "nearest": near, "at_target": at},
        Link("landscape", "fig1", {"decades": 1}),
    )


@claim(
    "lemma-bound",
    "§3, lemma",
    "MALL is at most 367 for any two values from 1e-15 to 1e18.",
    title="At most 367",
    criterion="The largest value that a search over the range finds is at most 367.",
)
def bound(mall: BoundLoss) -> Finding:
    largest, point = maximise(lambda v, t: on_arrays(mall, 10**v, 10**t), [RANGE, RANGE])
    t, v = sorted(map(as_setting, 10**point), key=float)
    return Finding(
        largest <= 367,
        f"The largest value is MALL({v}, {t}) = {short_text(largest, 5)}.",
        {"largest": largest},
        Link("baselines", "fig7", {"target": t, "log_y": "off"}),
    )


@claim(
    "lemma-t1-bound",
    "§3, proof of the lemma",
    "The precision term T1 stays below 7 on that range.",
    title="T1 stays below 7",
    criterion="The largest T1 that a search over the range finds is below 7.",
)
def t1_bound(mall: BoundLoss) -> Finding:
    largest, point = maximise(lambda v, t: terms_of(mall, 10**v, 10**t)[0], [RANGE, RANGE])
    high = as_setting(10 ** point.max())
    return Finding(
        largest < 7,
        f"The largest T1 is {short_text(largest)}, found with {high} as the larger value.",
        {"largest": largest},
        Link("landscape", "fig1", {"target": high, "spread": 0, "decades": 33}),
    )


@claim(
    "zero-target",
    "§3, design requirement 3",
    "The exponent makes the loss against a target of 0 fade as the prediction goes to 0.",
    title="Fades for a target of 0",
    criterion="MALL(1e-300, 0) is less than a thousandth of MALL(1, 0).",
)
def zero_target(mall: BoundLoss) -> Finding:
    one, small, tiny = on_arrays(mall, [1, 1e-15, 1e-300], 0)
    return Finding(
        tiny < one / 1000,
        f"MALL(v, 0) is {short_text(one, 3)} at v = 1, {short_text(small, 3)} at 1e-15 and "
        f"{short_text(tiny, 3)} at 1e-300.",
        {"at_one": one, "at_1e-15": small, "at_1e-300": tiny},
        Link("table", "table1", {"rows": "0:1; 0:1e-15; 0:1e-300"}),
    )


@claim(
    "continuous-at-zero",
    "§3, design requirements 2 and 3",
    "The loss is continuous as the prediction goes to 0.",
    title="Continuous at 0",
    criterion="MALL(1e-15, 1) is within 1% of MALL(0, 1). Failing that, T1 alone is.",
)
def continuous_at_zero(mall: BoundLoss) -> Finding:
    t1, t2 = terms_of(mall, [1e-15, 0], 1)
    near, at = t1 + t2
    return Finding(
        abs(near / at - 1) <= 0.01,
        f"MALL(1e-15, 1) = {short_text(near)} and MALL(0, 1) = {short_text(at)}. T2 gives "
        f"{short_text(t2[0])} of the first, and is left out at 0.",
        {"near_zero": near, "at_zero": at},
        Link("table", "table1", {"rows": "1:1e-15; 1:0"}),
        "for T1 alone" if abs(t1[0] / t1[1] - 1) <= 0.01 else None,
    )


@claim(
    "metric",
    "§3, choice of hyperparameters",
    "MALL is a distance metric.",
    title="Is a distance metric",
    criterion="In the strict sense: a search finds no a, b, c in the range, in any order of size, "
    "with MALL(a, c) > MALL(a, b) + MALL(b, c).",
)
def metric(mall: BoundLoss) -> Finding:
    def routes(a: Floats, b: Floats, c: Floats) -> tuple[Floats, Floats]:
        direct, first, second = on_arrays(mall, [a, a, b], [c, b, c])
        return direct, first + second

    def corners(order: list[int], start: Floats, *log_steps: Floats) -> Floats:
        # Steps from a thousandth of a decade up, since a violation may be close to the target.
        powers = np.cumsum([start, *10 ** np.array(log_steps)], axis=0)
        return 10 ** powers.clip(max=HIGHEST)[order]

    def search(order: list[int]) -> tuple[float, Floats]:
        excess, point = maximise(
            lambda *axes: np.subtract(*routes(*corners(order, *axes))),
            [RANGE, (-3, 1.5), (-3, 1.5)],
        )
        return excess, corners(order, *point)

    # MALL is symmetric, so what counts is whether b is the middle, the least or the largest.
    excess, place = max(map(search, ([0, 1, 2], [1, 0, 2], [0, 2, 1])), key=lambda found: found[0])
    holds = excess <= 1e-9
    simple = np.array([1.0, 2.0, 3.0])
    worst = simple if holds or np.divide(*routes(*simple)) > 1.01 else place
    a, b, c = (as_setting(value, 5) for value in worst)
    direct, detour = map(float, routes(*np.array([a, b, c], dtype=float)))
    found = "no violation" if holds else f"a violation of up to {short_text(excess, 3)}"
    return Finding(
        holds,
        f"MALL({a}, {c}) = {short_text(direct, 3)}, and MALL({a}, {b}) + MALL({b}, {c}) = "
        f"{short_text(detour, 3)}. The search found {found}. The loose sense, a measure of error, "
        "does not need this.",
        {"direct": direct, "detour": detour, "largest_excess": excess},
        Link("table", "table1", {"rows": f"{a}:{c}; {a}:{b}; {b}:{c}"}),
    )
