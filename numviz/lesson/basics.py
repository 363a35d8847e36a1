"""A loss, and its slope."""

from dataclasses import dataclass

import numpy as np

from numviz.figures.chart import Axis, Chart, Panel, Rule, Series
from numviz.figures.common import preset
from numviz.figures.settings import slider
from numviz.lesson.drawing import NAMES, cost, curve, dot, slope
from numviz.lesson.step import Spot, Step
from numviz.writing.numbers import short_text

TARGET = 10
BOTH = ("ntl", "mse")
_RACE = preset(losses="ntl,mse", parameter="v", target=TARGET, step=0)
_V = np.linspace(4, 17, 53)


@dataclass(frozen=True)
class Guess:
    start: float = slider(14, 5, 15, "Prediction v", step=0.5)


def _panel(v: float, *more: Series) -> Panel:
    series = [curve(loss, _V, cost(loss, _V, TARGET)) for loss in BOTH]
    return Panel(
        Axis("Prediction v", range=(4, 17.5)),
        Axis("Loss", range=(-4, 27)),
        [*series, *more, *(dot(loss, v, cost(loss, v, TARGET)) for loss in BOTH)],
        rules=[Rule("x", TARGET, f"target t = {TARGET}")],
        picks=["start"],
    )


def _scores(s: Guess, _: bool) -> Chart:
    readouts = [(NAMES[loss], short_text(cost(loss, s.start, TARGET))) for loss in BOTH]
    return Chart([_panel(s.start)], readouts=readouts)


def _slopes(s: Guess, _: bool) -> Chart:
    v, reach = s.start, np.array([-1.5, 1.5])
    slopes = {loss: slope(loss, v, TARGET) for loss in BOTH}
    tangents = [
        Series("Slope at v", v + reach, cost(loss, v, TARGET) + rise * reach, dash="dashed")
        for loss, rise in slopes.items()
    ]
    readouts = [
        (f"Slope of the {NAMES[n][0].lower()}{NAMES[n][1:]}", short_text(slopes[n])) for n in BOTH
    ]
    return Chart([_panel(v, *tangents)], readouts=readouts)


def _slope_at(loss: str, v: float, side: str) -> Spot:
    return Spot(v, float(cost(loss, v, TARGET)), side, abs(float(slope(loss, v, TARGET))))


LOSS = Step(
    id="loss",
    title="A loss is a score for a guess",
    text="A model makes a **prediction** *v*, and the true value is the **target** *t*. A **loss** "
    "says how bad the prediction is: 0 if it is right, and more the further off. The **absolute "
    "error** is the distance |*v* − *t*|; for language models it is called the Number Token Loss, "
    "NTL. The **squared error** is (*v* − *t*)²; its mean over many predictions is the mean "
    "squared error, MSE.",
    invitation="Drag the prediction.",
    question=f"The target is {TARGET}. Which prediction has the largest squared error?",
    measure="Squared error",
    spots=lambda _: {
        f"v = {v}": Spot(v, float(cost("mse", v, TARGET)), side)
        for v, side in ((6, "right"), (9, "below"), (13, "left"))
    },
    pick=max,
    moral="Only the distance counts, not the side. Squaring makes a far miss cost much more than "
    "a near one.",
    settings=Guess,
    draw=_scores,
    full_figure="race",
    full_settings=_RACE,
)

SLOPE = Step(
    id="slope",
    title="Training follows the slope",
    text="Training moves the prediction downhill on the loss curve, one small step at a time. All "
    "that it knows is the **slope** where it stands, also called the **gradient**: the steeper "
    "the curve, the larger the step.",
    invitation="Drag the prediction, and watch the dashed lines.",
    question=f"The target is {TARGET}. Where is the step largest?",
    measure="Steepness: the slope without its sign",
    says="\nsteepness {}",
    spots=lambda _: {
        "NTL at 15": _slope_at("ntl", 15, "above"),
        "MSE at 8": _slope_at("mse", 8, "above"),
        "MSE at 11": _slope_at("mse", 11, "below"),
    },
    pick=max,
    moral="NTL at 15 has the highest loss of the three, and the smallest step. Training feels how "
    "steep a loss is, never how high.",
    settings=Guess,
    draw=_slopes,
    full_figure="race",
    full_settings=_RACE,
)
