"""Why scale breaks a loss and its slope, and what MALL does about both."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from numviz.figures.chart import Axis, Chart, Label, Panel, Rule, Series
from numviz.figures.common import preset
from numviz.figures.grids import log_grid
from numviz.figures.settings import slider
from numviz.lesson.drawing import cost, curve, dot, slope_per_decade
from numviz.lesson.step import Spot, Step
from numviz.losses.magnitude_aware import EXPONENT
from numviz.writing.numbers import exact_text, short_text

# Each animal's mass in kg, and how many times too high it is guessed.
ANIMALS = {"The ant": (3e-6, 1000), "The cat": (4, 10), "The whale": (1.5e5, 1.01)}
MASSES = (1e-8, 1e8)
FAR_TARGET, FAR_START = 100, 1e-6
MISS = 1e-6
SCALES, TIMES = (1e-6, 1, 1e6), 20


@dataclass(frozen=True)
class Mass:
    target: float = slider(4, 1e-6, 1e6, "True mass t, in kg", log=True)


@dataclass(frozen=True)
class Start:
    start: float = slider(1.0, 1e-7, 1e5, "Prediction v", log=True)


@dataclass(frozen=True)
class Small:
    target: float = slider(1e-6, 1e-6, 1e6, "Target t", log=True)


@dataclass(frozen=True)
class Exponent:
    exponent: float = slider(EXPONENT, 0.8, 1.4, "Exponent", step=0.05)


def _guesses(loss: str, y: Axis, s: Mass, is_answered: bool) -> Chart:
    def around(t: float, **style: object) -> Series:
        v = log_grid(*MASSES, t)
        return curve(loss, v, np.maximum(cost(loss, v, t), y.log * 1e-12), **style)

    assert y.range
    tenfold = cost(loss, 10 * s.target, s.target)
    faint = [around(t, opacity=0.25, legend=False) for t, _ in ANIMALS.values() if is_answered]
    panel = Panel(
        Axis("Predicted mass v, in kg", True, MASSES),
        y,
        [*faint, around(s.target), dot(loss, 10 * s.target, tenfold)],
        rules=[Rule("x", t, name.removeprefix("The ")) for name, (t, _) in ANIMALS.items()],
        picks=["target"],
    )
    return Chart([panel], readouts=[("The dot: ten times too high costs", short_text(tenfold, 3))])


def _animals(loss: str, _: Mass) -> dict[str, Spot]:
    return {
        name: Spot(t * times, float(cost(loss, t * times, t)), "above" if times < 2 else "right")
        for name, (t, times) in ANIMALS.items()
    }


def _pulls(losses: Sequence[str], s: Start, _: bool) -> Chart:
    v = log_grid(1e-7, 1e5, FAR_TARGET)
    v = v[v != FAR_TARGET]
    here = {loss: slope_per_decade(loss, s.start, FAR_TARGET) for loss in losses}
    panel = Panel(
        Axis("Prediction v", True, (1e-8, 3e5)),
        Axis("Slope per decade", True, (1e-7, 1e11)),
        [
            *(curve(loss, v, slope_per_decade(loss, v, FAR_TARGET)) for loss in losses),
            *(dot(loss, s.start, pull or np.nan) for loss, pull in here.items()),
        ],
        rules=[Rule("x", FAR_TARGET, f"target t = {FAR_TARGET}")],
        picks=["start"],
    )
    readouts = [(f"{n.upper()}'s slope per decade", short_text(x, 3)) for n, x in here.items()]
    return Chart([panel], readouts=readouts)


def _misses(s: Small, _: bool) -> Chart:
    v = log_grid(s.target * MISS / 10, s.target * 1000, s.target)
    panel = Panel(
        Axis("Prediction v", True),
        Axis("Loss", True, (1e-15, 1e9)),
        [curve(n, v, np.maximum(cost(n, v, s.target), 1e-18)) for n in ("ntl", "msle", "mall")],
        rules=[Rule("x", s.target, f"target t = {exact_text(s.target)}")],
    )
    return Chart([panel])


def _same_mistake(s: Exponent, _: bool) -> Chart:
    series, labels = [], []
    for t in SCALES:
        v = log_grid(t / 300, t * 300, t)
        series.append(curve("mall", v, cost("mall", v, t, exponent=s.exponent)))
        labels.append(Label(t, 0, f"t = {exact_text(t)}", side="below"))
    return Chart(
        [Panel(Axis("Prediction v", True), Axis("Loss", range=(-0.7, 6)), series, labels=labels)]
    )


SCALE = Step(
    id="scale",
    title="Scale breaks the loss",
    text="Real numbers come in all sizes: an ant weighs 0.000003 kg, which is written 3e-6, a cat "
    "4 kg and a whale 150,000 kg. A factor of ten is called a **decade**, and a **logarithmic "
    "axis** gives every decade the same room. The curve is the absolute error for one true mass, "
    "and the dot is a guess ten times too high.",
    invitation="Drag the true mass.",
    question="A model guesses the ant 1,000 times too heavy, the cat 10 times too heavy, and the "
    "whale 1% too heavy. Which guess has the largest absolute error?",
    measure="Absolute error, in kg",
    spots=functools.partial(_animals, "ntl"),
    pick=max,
    moral="The best guess costs most, and the absurd one almost nothing. A model trained on this "
    "loss learns whales and ignores ants.",
    settings=Mass,
    draw=functools.partial(_guesses, "ntl", Axis("Loss", True, (1e-8, 1e9))),
    full_figure="fig6",
)

STALL = Step(
    id="stall",
    title="Scale breaks the slope",
    text="To reach ants and whales alike, a model moves its prediction in decades: a step "
    "multiplies *v* instead of adding to it. Training then follows the **slope per decade**, "
    "which is how fast the loss changes along a logarithmic axis. The chart shows that slope. "
    "Where it is tiny, training **stalls**, and where it is huge, training **explodes**.",
    invitation="Drag the prediction.",
    question=f"The target is {FAR_TARGET}. From which prediction does the squared error take the "
    "smallest step?",
    measure="Slope per decade",
    says="has slope {}",
    spots=lambda _: {
        f"v = {exact_text(v)}": Spot(v, float(slope_per_decade("mse", v, FAR_TARGET)), side)
        for v, side in ((FAR_START, "right"), (50, "left"), (1e4, "left"))
    },
    pick=min,
    moral="The guess that is most decades off gets the least help, while one that is too high "
    "gets a huge push. No single step size suits both.",
    settings=Start,
    draw=functools.partial(_pulls, ("ntl", "mse")),
    full_figure="race",
    full_settings=preset(losses="ntl,mse", target=FAR_TARGET, step=0),
)

MALL = Step(
    id="mall",
    title="MALL looks at the ratio",
    text="The **Magnitude-Aware Log Loss**, MALL, divides the error by the smaller of *v* and *t*, "
    "so it asks how many *times* too high or too low a guess is. Then it takes the logarithm, "
    "which keeps the result small, and adds a term that grows with the number of decades between "
    "the two.",
    invitation="Drag the true mass again.",
    question="The same three guesses: the ant 1,000 times too heavy, the cat 10 times, and the "
    "whale 1%. Which does MALL charge most?",
    measure="MALL",
    spots=functools.partial(_animals, "mall"),
    pick=max,
    moral="The order is the one that a person would give, and all three costs are modest numbers.",
    settings=Mass,
    draw=functools.partial(_guesses, "mall", Axis("Loss", range=(-0.9, 7))),
    full_figure="fig1",
)

PULL = Step(
    id="pull",
    title="A slope to follow",
    text="Here is the slope per decade again, with MALL beside the two losses that stalled and "
    "exploded. A good slope is neither tiny nor huge, wherever the prediction starts.",
    question=f"The target is {FAR_TARGET} and the prediction {exact_text(FAR_START)}. Which loss "
    "takes the largest step?",
    measure="Slope per decade",
    says="has slope {}",
    spots=lambda _: {
        loss.upper(): Spot(FAR_START, float(slope_per_decade(loss, FAR_START, FAR_TARGET)), side)
        for loss, side in (("mse", "right"), ("ntl", "right"), ("mall", "above"))
    },
    pick=max,
    moral="MSE has by far the highest loss here, but training feels only the slope. MALL's stays "
    "moderate far from the target, on both sides.",
    settings=Start,
    draw=functools.partial(_pulls, ("ntl", "mse", "mall")),
    full_figure="race",
    full_settings=preset(losses="mall,ntl,mse", target=FAR_TARGET, step=0),
)

BLIND = Step(
    id="blind",
    title="The usual logarithmic loss has a blind spot",
    text="MALL is not the first loss with a logarithm. The **mean squared logarithmic error**, "
    "MSLE, is the squared distance between log(1 + *v*) and log(1 + *t*). The 1 lets it score a "
    "zero. Think of what it does to a number far below 1.",
    invitation="Drag the target above 1 and back.",
    question="The target is 1e-6, and a model says a million times less. Which loss charges most?",
    measure="Loss",
    spots=lambda s: {
        loss.upper(): Spot(s.target * MISS, float(cost(loss, s.target * MISS, s.target)), "below")
        for loss in ("ntl", "msle", "mall")
    },
    pick=max,
    moral="1 plus a tiny number is still about 1, so MSLE sees no mistake. It works only for "
    "targets above 1.",
    settings=Small,
    draw=_misses,
    full_figure="fig7",
)

WEIGHT = Step(
    id="exponent",
    title="Is MALL the same at every scale?",
    text="Before MALL divides the error by the smaller number, it raises the error to a power, "
    f"the **exponent**, which is {EXPONENT}. A loss that depends on the ratio *v*/*t* alone is "
    "called **scale-invariant**: it would draw the same valley around each of these targets.",
    invitation="Drag the exponent.",
    question=f"The exponent is {EXPONENT}, and a prediction is {TIMES} times too high. At which "
    "target does MALL charge most?",
    measure=f"MALL, with the exponent {EXPONENT}",
    spots=lambda s: {
        f"t = {exact_text(t)}": Spot(
            TIMES * t, float(cost("mall", TIMES * t, t, exponent=s.exponent)), "above"
        )
        for t in SCALES
    },
    pick=max,
    moral="MALL is not quite scale-invariant: large numbers weigh more, and their valley is "
    "steeper. With an exponent of 1 the three valleys agree.",
    settings=Exponent,
    draw=_same_mistake,
    full_figure="fig1",
)
