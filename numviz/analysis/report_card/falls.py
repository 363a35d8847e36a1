"""Finding where a loss jumps, or falls as the prediction moves away from the target."""

import numpy as np

from numviz.analysis.report_card.loss_in_range import (
    TOLERANCE,
    LossInRange,
    Pair,
    first_of,
    rounded,
)
from numviz.numerics.search import Floats

_FURTHER = 1.25


@np.errstate(all="ignore")
def fall_away(loss: LossInRange, *, below_only: bool = False) -> tuple[Pair, Pair] | None:
    """A pair, and one further from the same target that costs less or has no value."""

    def fall(near: Floats, v: Floats, t: Floats) -> Floats:
        return np.where(below_only & (v > t), 0, loss.excess(loss(near, t), loss(v, t)))

    def nearer(v: Floats, t: Floats) -> Floats:
        return t * (v / t) ** (1 / _FURTHER)

    for start, end in (jumps_of(loss), loss.stretches):
        t = start[1]
        near, v = np.where(start[0] >= t, [start[0], end[0]], [end[0], start[0]])
        falls = (t == end[1]) & (fall(near, v, t) > TOLERANCE)
        if found := first_of(np.array([near, v, t]), falls):
            return shortened(loss, found[::2], found[1:])
    found = loss.counterexample(lambda v, t: fall(np.array([nearer(v, t), t]), v, t).max(0))
    if not found:
        return None
    v, t = np.array(found)
    near = nearer(v, t) if fall(nearer(v, t), v, t) > TOLERANCE else t
    return shortened(loss, (float(near), found[1]), found)


def jumps_of(loss: LossInRange) -> tuple[Floats, Floats]:
    """The pairs just before and just after each jump, with those nearest to 1 first."""
    seams = loss.seams
    jumps = np.flatnonzero(seams.is_jump(loss.noise))
    jumps = jumps[seams.line[jumps].argsort(kind="stable")]
    before, after = (loss.lines.pairs(seams.line[jumps], end[jumps]) for end in seams.ends)
    return before, after


def shortened(loss: LossInRange, first: Pair, second: Pair) -> tuple[Pair, Pair]:
    """The two pairs with as few digits as possible, while their losses hardly change."""
    pairs = np.array([first, second])
    losses = loss(*pairs.T)
    for digits in (4, 7, 10, 13):
        shorter = np.vectorize(rounded)(pairs, digits)
        # Rounding may carry a pair across a jump. One step in the last digit brings it back.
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
