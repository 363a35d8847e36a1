"""Homework for the worksheet. Every answer is computed."""

from collections.abc import Callable
from typing import NamedTuple

from numviz.analysis.aggregation import compare
from numviz.analysis.boundary import softmax_boundary
from numviz.figures import get_figure
from numviz.lesson.drawing import cost, slope
from numviz.losses import mall_terms
from numviz.writing.numbers import exact_text, percent_text, short_text

FORMULA = (
    "MALL = T1 + T2, with the precision term T1 = log₁₀(1 + |*v* − *t*|^1.2 / (min(*v*, *t*) + "
    "0.001 · max(*v*, *t*))) and the magnitude term T2 = 0.01 · |log₁₀ *v* − log₁₀ *t*|³."
)


class Problem(NamedTuple):
    question: str
    solve: Callable[[], str]


def _one_step() -> str:
    found = []
    for v, t in ((3, 5), (3000, 5000)):
        moved = (short_text(v - 0.1 * slope(loss, v, t), 6) for loss in ("ntl", "mse"))
        found.append(
            "From {}, the absolute error gives {} and the squared error {}.".format(v, *moved)
        )
    return " ".join(found) + " The absolute error's step does not grow with the numbers."


def _doubled() -> str:
    targets = (1e-4, 1, 1e4)
    return " ".join(
        f"{name}: {', '.join(short_text(cost(loss, 2 * t, t), 3) for t in targets)}."
        for name, loss in (("Absolute error", "ntl"), ("MSLE", "msle"), ("MALL", "mall"))
    )


def _terms() -> str:
    pairs = {v: [float(term) for term in mall_terms(v, 1.0)] for v in (10.0, 1e9)}
    return " ".join(
        f"For {exact_text(v)}, T1 = {short_text(t1, 3)} and T2 = {short_text(t2, 3)}, so "
        f"{'T1' if t1 > t2 else 'T2'} leads."
        for v, (t1, t2) in pairs.items()
    )


def _carry() -> str:
    def scored(v: int) -> str:
        found = compare(v, 5000)
        pairs = " + ".join(short_text(pair.loss, 3) for pair in found.pairs)
        tokens = " ".join(f"[{pair.pred.text}]" for pair in found.pairs if pair.pred)
        return (
            f"{v} is {tokens}: per token {pairs} = {short_text(found.aggregated, 3)}, decoded "
            f"{short_text(found.decoded, 3)}."
        )

    return f"{scored(4998)} {scored(8000)} The two losses rank them in opposite orders."


def _phantoms() -> str:
    found = softmax_boundary([2999, 3000], 3000, weights=[0.2, 0.8])
    outcomes = ", ".join(
        f"{o.value}{' (a phantom)' * o.phantom} {percent_text(o.probability)}"
        for o in found.outcomes
    )
    return f"{outcomes}. Phantoms make up {percent_text(found.phantom_probability)}."


def _playground() -> str:
    chart = get_figure("playground").chart(losses="mall,ntl,log-ratio")
    ends = "; ".join(f"{label}: {text}" for label, text in chart.readouts)
    return (
        f"{ends}. NTL listens to the largest values alone. What helps is to look at the ratio, "
        "which the plain log ratio does too."
    )


HOMEWORK = (
    Problem(
        "A training step replaces *v* by *v* − 0.1 · slope. Take one step from 3 toward the target "
        "5, and one from 3000 toward 5000, under the absolute error and under the squared error.",
        _one_step,
    ),
    Problem(
        "A prediction is twice its target. Compute the absolute error, MSLE (with log₁₀) and MALL "
        "for the targets 0.0001, 1 and 10,000.",
        _doubled,
    ),
    Problem(
        "The target is 1. Compute T1 and T2 for the predictions 10 and 1e9. Which term leads in "
        "each case?",
        _terms,
    ),
    Problem(
        "The target is 5000. Write 4998 and 8000 as NST tokens, and compute their per-token and "
        "their decoded MALL. T2 counts as 0 when a token is worth 0.",
        _carry,
    ),
    Problem(
        "A model believes in 2999 with probability 20% and in 3000 with 80%, and draws its two "
        "tokens independently. List what it writes, and how often. What share are phantoms?",
        _phantoms,
    ),
    Problem(
        "Open the app's playground, and choose MALL, NTL and the log ratio. How many decades off "
        "does each end? Explain the result with the panel *Where each listens*.",
        _playground,
    ),
)
