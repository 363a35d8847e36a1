"""Two questions about a loss that have more than a yes or a no for an answer."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from numviz.analysis.guess import best_guess
from numviz.analysis.report_card.checks import lack_of_values, run_check
from numviz.analysis.report_card.loss_in_range import (
    TOLERANCE,
    LossInRange,
    first_of,
    rounded,
)
from numviz.errors import InputError
from numviz.numerics.search import Floats
from numviz.writing.numbers import exact_text, short_text

NO_ANSWER = "cannot tell"
QUESTIONS = {
    "dearer-side": "Does it punish too low more than too high?",
    "learns": "Which quantile will a model learn?",
}
_ERRORS = np.array([0.5, 0.1, 0.9, 0.25, 0.75, 0.01, 0.99])
_SPREAD = 0.5
"""Of the example's targets, in powers of ten."""
_BELL = ndtri((np.arange(401) + 0.5) / 401)


class _Care(NamedTuple):
    """The smallest value and the smallest relative difference that count."""

    least: float
    tolerance: float


_EXACT, _ROUGH = _Care(0, TOLERANCE), _Care(0.01, 1e-3)
"""A guard such as Keras' 1e-7 bends a loss at tiny values, and leaves a trace at all others."""
_ROUGHLY = " This holds to 0.1%, for values from 0.01 up."
_DEPENDS = "it depends"


@dataclass(frozen=True)
class Answer:
    id: str
    question: str
    answer: str
    evidence: str
    quantile: float | None = None
    """From 0 to 1, if a model learns this quantile whatever the targets are."""


@np.errstate(all="ignore")
def answers_for(loss: LossInRange) -> list[Answer]:
    if lack := lack_of_values(loss):
        return [Answer(name, question, NO_ANSWER, lack) for name, question in QUESTIONS.items()]
    side, evidence = _dearer_side(loss, _EXACT)
    learnt = _learns(loss, _EXACT)
    if loss.high >= 1:
        rough_side, rough_evidence = _dearer_side(loss, _ROUGH)
        if side.startswith(_DEPENDS) and rough_side.endswith("costs more"):
            side, evidence = rough_side, rough_evidence + _ROUGHLY
        if not learnt and (rough := _learns(loss, _ROUGH)):
            learnt = rough[0], rough[1] + _ROUGHLY, rough[2]
    learnt = learnt or (f"{_DEPENDS} on the targets", _example(loss), None)
    return [
        Answer("dearer-side", QUESTIONS["dearer-side"], side, evidence),
        Answer("learns", QUESTIONS["learns"], *learnt),
    ]


def _dearer_side(loss: LossInRange, care: _Care) -> tuple[str, str]:
    """Compares two predictions that are off by the same amount."""
    # Among larger floats, rounding alone would make a periodic loss lopsided.
    targets = loss.plainest[loss.plainest <= max(1e9, 10 * loss.low)]
    targets = targets[targets >= care.least]
    t, error = targets.repeat(len(_ERRORS)), np.outer(targets, _ERRORS).ravel()
    cases = np.array([t - error, t + error, t])
    # A hair further off, so that rounding cannot put the two on different sides of a jump.
    further = (t + error * (1 + 1e-12)) - t
    low, high = loss(t - further, t), loss(t + further, t)
    exists = np.isfinite(low) & np.isfinite(high)
    if not exists.any():
        return NO_ANSWER, _both_sides(loss, *cases[:, 0])
    dearer = {
        "too low costs more": first_of(cases, exists & (loss.excess(low, high) > care.tolerance)),
        "too high costs more": first_of(cases, exists & (loss.excess(high, low) > care.tolerance)),
    }
    found = {answer: case for answer, case in dearer.items() if case}
    found = found or {"both cost the same": tuple(cases[:, exists.argmax()])}
    evidence = " Yet ".join(_both_sides(loss, *case) for case in found.values())
    if len(found) > 1:
        return f"{_DEPENDS} on the values", f"Off by the same amount, {evidence}"
    [(answer, (_, _, target))] = found.items()
    by_factor = _both_sides(loss, target / 2, target * 2, target)
    return answer, f"Off by the same amount, {evidence} By the same factor, {by_factor}"


def _both_sides(loss: LossInRange, *case: float) -> str:
    low, high, t = (float(f"{x:.12g}") for x in case)
    is_same = math.isclose(loss(low, t), loss(high, t), rel_tol=TOLERANCE)
    if is_same:
        return f"{loss.says(low, t)} and {loss.says(high, t)}."
    return f"{loss.says(low, t, (high, t))} and {loss.says(high, t, (low, t))}."


def _learns(loss: LossInRange, care: _Care) -> tuple[str, str, float | None] | None:
    """A model stops where the slopes over all targets cancel, so their pattern gives the answer."""
    # Slopes say nothing of what a jump costs.
    if run_check("continuous", loss).holds and not loss.gap:
        v = loss.sizes[loss.sizes >= care.least][1:-1, None]
        nearest = min(100 * care.tolerance, 0.01)
        steps = 10 ** np.geomspace(nearest, math.log10(loss.high / loss.low), 40)
        t = np.clip([v * steps, v / steps], max(loss.low, care.least), loss.high)
        slopes = loss(v, t, "dv")
        if share := _steady_share(slopes, care.tolerance):
            name = "the median" if math.isclose(share, 0.5) else f"the {_percent(share)} quantile"
            odds = exact_text(rounded(share / (1 - share)))
            evidence = f"A target above the prediction pulls {odds}× as hard as one below it"
            return name, f"{evidence}, however far away either is.", share
        if share := _steady_share(slopes / abs(v - t), care.tolerance):
            name = "the mean" if math.isclose(share, 0.5) else f"the {_percent(share)} expectile"
            evidence = f"Each target pulls in proportion to its distance. {_example(loss)}"
            return f"none: it learns {name}", evidence, None
    return None


def _steady_share(pulls: Floats, tolerance: float) -> float | None:
    """The share of the pull that is upward, if it is the same for all predictions and targets.

    `pulls` is indexed by the side of the target (above, below), the prediction and the target.
    """
    up, down = -pulls[0], pulls[1]
    if not (up.size and (up > 0).all() and (down > 0).all()):
        return None
    shares = up[:, :1] / (up[:, :1] + down[:, :1])
    pairs = (up, up[:, :1]), (down, down[:, :1]), (shares, shares[0])
    is_steady = all(np.allclose(*pair, rtol=tolerance, atol=0) for pair in pairs)
    digits = 9 if tolerance == TOLERANCE else 3
    return float(f"{np.median(shares):.{digits}g}") if is_steady else None


def _example(loss: LossInRange) -> str:
    middle = float(f"{math.sqrt(loss.low * loss.high):.0e}")
    targets = middle * 10 ** (_SPREAD * _BELL)
    case = f"Of log-normal targets with median {exact_text(middle)} and σ = {_SPREAD} decades"
    try:
        guess = best_guess(targets, loss.loss, tolerance=1e-4)
    except InputError as error:
        return f"{case}, no guess was found. {error}"
    share = float(ndtr(math.log10(guess / middle) / _SPREAD)) if guess > 0 else 0
    return f"{case}, it learns {short_text(guess, 3)}, the {_percent(round(share, 2))} quantile."


def _percent(share: float) -> str:
    return f"{exact_text(rounded(100 * share, 6))}%"
