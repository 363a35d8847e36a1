"""The optional second part: the No-Go theorem, narrow floats, logits and embeddings."""

from dataclasses import dataclass

import numpy as np
import torch

from numviz.analysis import nogo
from numviz.figures.chart import Axis, Chart, Label, Panel, Rule, Series
from numviz.figures.common import LARGEST, SMALLEST, array, categories, on_device, preset
from numviz.figures.grids import Points, log_steps
from numviz.figures.settings import choice, slider
from numviz.lesson.drawing import cost
from numviz.lesson.step import Spot, Step
from numviz.losses import find_loss, triangle
from numviz.numerics.gradients import (
    cross_entropy_gradient,
    logit_gradient,
    precision_failures,
    two_peaks,
)
from numviz.writing.numbers import exact_text, percent_text, short_text

FUNCTIONS = {"log": "Logarithm", "mall": "MALL", "linear": "Linear"}
NINES = np.array([900, 990, 999, 999.9, 999.99, 999.999])
RIGHT_DIGIT, NEAR_DIGIT = 4, 5
_PREDICTIONS = log_steps(SMALLEST, LARGEST)


@dataclass(frozen=True)
class Function:
    function: str = choice("log", FUNCTIONS, "Loss of one token")


@dataclass(frozen=True)
class Target:
    target: float = slider(2.0, 1e-6, 1e6, "Target t", log=True)


@dataclass(frozen=True)
class Peak:
    peak: float = slider(6, 0, 9, "The model's favourite digit", step=0.5)


@dataclass(frozen=True)
class Noise:
    noise: float = slider(0.08, 0, 0.3, "Noise", step=0.01)


def _shares_of_1000(name: str) -> Points:
    sums = array(nogo.additive_loss(on_device([*NINES, 1000]), nogo.token_function(name), 3))
    return 100 * sums[:-1] / sums[-1]


def _approaches(s: Function, is_answered: bool) -> Chart:
    places = np.arange(len(NINES))
    series = [
        Series(label, places, _shares_of_1000(name), colour, size=3 if name == s.function else 1.5)
        for (name, label), colour in zip(FUNCTIONS.items(), ("green", "ink", "orange"), strict=True)
        if is_answered or name == s.function
    ]
    x = Axis("Prediction", range=(-0.3, 6), ticks=categories(map(exact_text, NINES)))
    y = Axis("Its sum, in % of the sum for 1000", range=(50, 200))
    return Chart([Panel(x, y, series, rules=[Rule("y", 100)])])


def _gaps(_: Function) -> dict[str, Spot]:
    ends = {label: _shares_of_1000(name)[-1] for name, label in FUNCTIONS.items()}
    return {
        label: Spot(len(NINES) - 1, end, "below" if end < 100 else "above", abs(end / 100 - 1))
        for label, end in ends.items()
    }


def _failures(name: str, target: float) -> Points:
    v, t, formula = on_device(_PREDICTIONS), on_device(target), find_loss("mall").formula
    vanishes, overflows = precision_failures(formula, v, t, "loss", nogo.FLOAT_TYPES[name])
    return array(vanishes | overflows)


def _float_ranges(s: Target, is_answered: bool) -> Chart:
    series = []
    for row, (name, dtype) in enumerate(nogo.FLOAT_TYPES.items()):
        info = torch.finfo(dtype)
        ends = [max(info.tiny * info.eps, SMALLEST), min(info.max, LARGEST)]
        series.append(Series("It can hold v", ends, [row, row], "sky", size=12))
        if is_answered:
            rows = np.where(_failures(name, s.target), row - 0.16, np.nan)
            series.append(Series("MALL vanishes or overflows", _PREDICTIONS, rows, "red", size=6))
    panel = Panel(
        Axis("Prediction v", True, (SMALLEST, LARGEST)),
        Axis(range=(-0.6, 2.7), ticks=categories(nogo.FLOAT_TYPES)),
        series,
        rules=[Rule("x", s.target, f"target t = {exact_text(s.target)}")],
        picks=["target"],
    )
    return Chart([panel])


def _pushes(peak: float) -> tuple[Points, dict[str, Points]]:
    """The belief, and how far a step of descent raises each logit."""
    p = two_peaks(10, peak, 0, 0, 2).softmax(0)
    costs = torch.from_numpy(cost("mall", np.arange(10), RIGHT_DIGIT))
    gradients = cross_entropy_gradient(p, RIGHT_DIGIT), logit_gradient(p, costs)
    shares = (array(-gradient / gradient.abs().max()) for gradient in gradients)
    return array(p), dict(zip(("Cross-entropy", "MALL"), shares, strict=True))


def _logits(s: Peak, is_answered: bool) -> Chart:
    (belief, pushes), digits = _pushes(s.peak), np.arange(10)
    series = [Series("The model's probability", digits, belief, "green")]
    for (name, push), colour, shift in zip(
        pushes.items(), ("orange", "ink"), (-0.18, 0.18), strict=True
    ):
        shown = is_answered | (digits != NEAR_DIGIT)
        series.append(Series(name, digits[shown] + shift, push[shown], colour, "bars", size=0.34))
    panel = Panel(
        Axis("Digit", ticks=categories(map(str, digits))),
        Axis("Push on its logit; the largest is 1", range=(-1.15, 1.25)),
        series,
        labels=[] if is_answered else [Label(NEAR_DIGIT, 0, "?", side="below")],
    )
    return Chart([panel])


def _layouts(noise: float) -> dict[str, Points]:
    angles = np.linspace(np.pi, 0, 12)
    arc = np.stack([np.cos(angles), np.sin(angles)], 1)
    noisy = arc + np.random.default_rng(0).normal(0, noise, arc.shape)
    return {"Smooth": arc, "Noisy": noisy, "One point": 0 * arc + [0, 0.5]}


def _embeddings(s: Noise, _: bool) -> Chart:
    series = []
    for place, (name, points) in enumerate(_layouts(s.noise).items()):
        x, y = (points + np.array([2.8 * place, 0])).T
        series += [
            Series(name, x, y, "grey", size=1.2, legend=False),
            *(
                Series(name, x[[at]], y[[at]], f"ramp:{at / 11:.2f}", "points", legend=False)
                for at in range(len(x))
            ),
        ]
    names = [(2.8 * place, name) for place, name in enumerate(_layouts(0))]
    x_axis = Axis("The numbers 1 to 12, laid out in three ways", range=(-1.5, 7), ticks=names)
    return Chart([Panel(x_axis, Axis(range=(-0.6, 2.1), ticks=[(0, "")]), series)])


JUMP = Step(
    id="jump",
    title="Can another loss remove the jump?",
    text="999.999… and 1000 are the same number, so a fair loss is **continuous**: it gives both "
    "the same score. Decimals get NST tokens too: 999.999 has one worth 999 and one worth 0.999. "
    "Take 0 as the target, charge each token by some function of its value, and add up. A "
    "**linear** function charges the value itself. The chart follows that sum as the nines go on.",
    question="Under which function does the sum for 999.999 come closest to the sum for 1000?",
    measure="The gap that is left",
    says="is {} off",
    spots=_gaps,
    pick=min,
    write=percent_text,
    moral="Only a linear charge keeps the sum continuous, however a number is cut. But that is "
    "the absolute error, which scale breaks. This dilemma is called the No-Go theorem.",
    settings=Function,
    draw=_approaches,
    full_figure="nogo",
    full_settings=preset(nst="nst3"),
)

FLOATS = Step(
    id="floats",
    title="Sixteen bits",
    text="Training saves memory with narrow **floats**. float32 keeps about 7 digits. float16 "
    "keeps 3, in a small range, and bfloat16 keeps 2, in float32's range. A number that is too "
    "large for its type **overflows** to infinity, and one that is too small **vanishes** to 0.",
    question=f"The target is {exact_text(Target().target)}. Over these 33 decades of predictions, "
    "in which type does MALL fail most often?",
    measure=f"Share on which it fails, for t = {exact_text(Target().target)}",
    says="fails on {}",
    spots=lambda s: {
        name: Spot(1e11, row + 0.2, "above", float(_failures(name, s.target).mean()))
        for row, name in enumerate(nogo.FLOAT_TYPES)
    },
    pick=max,
    write=percent_text,
    moral="MALL's value is small, but v, t and every step of the formula must fit the type too. "
    "Range matters more than digits.",
    settings=Target,
    draw=_float_ranges,
    full_figure="explorer",
    full_settings=preset(losses="mall", quantity="loss", precision="float16"),
)

LOGITS = Step(
    id="logits",
    title="Credit for a near miss",
    text="A language model has no number to move. It has a score for each token, the **logit**, "
    "and a higher logit means a higher probability. The usual loss, **cross-entropy**, asks only "
    "how likely the right token is. A number loss such as MALL charges every token by its "
    "distance from the target. A bar above 0 raises that digit's logit.",
    question=f"The right digit is {RIGHT_DIGIT}, and the model favours 6. Which loss raises the "
    f"logit of the wrong digit {NEAR_DIGIT}?",
    measure=f"Push on the logit of {NEAR_DIGIT}",
    says="by {}",
    spots=lambda s: {
        name: Spot(NEAR_DIGIT + shift, push[NEAR_DIGIT], side)
        for (name, push), shift, side in zip(
            _pushes(s.peak)[1].items(), (-0.18, 0.18), ("below", "right"), strict=True
        )
    },
    pick=max,
    write=lambda push: short_text(push, 2),
    moral="To cross-entropy every wrong token is equally wrong. A number loss raises whatever is "
    "better than the model's present average.",
    settings=Peak,
    draw=_logits,
    full_figure="logits",
    full_settings=preset(losses="mall"),
)

EMBEDDINGS = Step(
    id="embeddings",
    title="An easy way out",
    text="Inside a model each token is a point in space, its **embedding**. One would like the "
    "embedding of 5 to lie between those of 4 and 6. **Triangle Loss** measures how far each "
    "point is from the straight line between its two neighbours, and adds up the squares.",
    question=f"The noise is {exact_text(Noise().noise)}. Which layout has the lowest Triangle "
    "Loss?",
    measure=f"Triangle Loss, with noise {exact_text(Noise().noise)}",
    says="\ncosts {}",
    spots=lambda s: {
        name: Spot(2.8 * place, 1.4, "above", float(triangle.triangle_loss(on_device(points))))
        for place, (name, points) in enumerate(_layouts(s.noise).items())
    },
    pick=min,
    write=lambda loss: short_text(loss, 2),
    moral="Points that all coincide are perfect for this loss, and useless. It needs another loss "
    "beside it that keeps the numbers apart.",
    settings=Noise,
    draw=_embeddings,
    full_figure="fig10",
)
