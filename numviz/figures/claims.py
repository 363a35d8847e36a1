"""Where verdicts turn as one of MALL's constants moves, and the deferred loss's step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from numviz.analysis.claims import VERDICTS, check_claims
from numviz.analysis.claims.training import deferred_step
from numviz.analysis.mall_shape import Mall
from numviz.figures.chart import Axis, Chart, Panel, Rule, Series, Table
from numviz.figures.common import categories
from numviz.figures.figure import Figure
from numviz.figures.settings import choice, slider
from numviz.figures.text import short_text

COLOURS = dict(zip(VERDICTS, ("green", "orange", "violet"), strict=True))
MARKERS = dict(zip(VERDICTS, ("dot", "ring", "cross"), strict=True))
STOPS = {
    "exponent": [tenths / 10 for tenths in range(5, 21)],
    "floor": [float(f"1e{power}") for power in range(-9, 1)],
    "gain": [0, 0.0025, 0.005, *(hundredths / 100 for hundredths in range(1, 11))],
    "power": [quarters / 4 for quarters in range(4, 21)],
}


@dataclass(frozen=True)
class TurnSettings:
    constant: str = choice("exponent", {name: name.title() for name in STOPS}, "Constant")


def turns(s: TurnSettings) -> Chart:
    stops = STOPS[s.constant]
    along = zip(*(check_claims(None, **{s.constant: stop}) for stop in stops), strict=True)
    turning = [results for results in along if len({r.verdict for r in results}) > 1]
    verdicts = np.array([[r.verdict for r in results] for results in turning])
    series = []
    for verdict in VERDICTS:
        rows, places = np.nonzero(verdicts == verdict)
        hover = [turning[row][place].evidence for row, place in zip(rows, places, strict=True)]
        style = {"marker": MARKERS[verdict], "size": 11, "hover": hover}
        x = np.take(stops, places)
        series.append(Series(verdict, x, rows, COLOURS[verdict], "points", **style))  # type: ignore[arg-type]
    names = [results[0].claim.id for results in turning]
    paper = getattr(Mall, s.constant)
    panel = Panel(
        Axis(s.constant.title(), log=s.constant == "floor"),
        Axis(range=(len(names) - 0.5, -1.3), ticks=categories(names)),
        series,
        rules=[Rule("x", paper, f"paper: {short_text(paper)}")],
    )
    data = [
        (result.claim.id, stop, result.verdict, result.evidence)
        for results in turning
        for stop, result in zip(stops, results, strict=True)
    ]
    return Chart([panel], data=Table(("claim", s.constant, "verdict", "evidence"), data))


def _check_in_steps(every: Sequence[TurnSettings]) -> Iterator[None]:
    for s in every:
        for stop in STOPS[s.constant]:
            check_claims(None, **{s.constant: stop})
            yield


@dataclass(frozen=True)
class DeferredSettings:
    target: int = slider(5, 0, 9, "True digit", whole=True)


def deferred_steps(s: DeferredSettings) -> Chart:
    before, after = np.array([deferred_step(digit, s.target, "printed") for digit in range(10)]).T
    change = 100 * (after - before)
    series = [
        Series(name, np.flatnonzero(these), change[these], colour, "bars", size=0.7)
        for name, these, colour in (
            ("The wrong digit loses", change < 0, "blue"),
            ("The wrong digit gains", change > 0, "red"),
        )
    ]
    x = Axis("Chosen digit", range=(-0.6, 9.6), ticks=categories("0123456789"))
    y = Axis("Change of its probability, points")
    return Chart([Panel(x, y, series, rules=[Rule("x", s.target, "true digit")])])


# Not in the registry, whose figures are all built before the server starts: this takes a second.
TURNS = Figure(
    id="turns",
    title="Where the verdicts turn",
    page="claims",
    settings=TurnSettings,
    build=turns,
    look_for="One constant moves and the other three keep the paper's values. Only the claims "
    "whose verdict changes are shown. No exponent makes all of them hold: scale invariance needs "
    "exactly 1, and the extra weight of large values needs more.",
    prepare=_check_in_steps,
)

DEFERRED = Figure(
    id="deferred",
    title="One step of the deferred loss, as printed",
    page="claims",
    settings=DeferredSettings,
    build=deferred_steps,
    look_for="A descent step should make a wrong choice less likely. With the printed sign, it "
    "does so above the true digit and does the opposite below it. `DeferredNumberLoss` therefore "
    "puts the same slope on the expected digit by default.",
    formula=r"\partial L / \partial p = \operatorname{sign}(V - V_\text{true})\,"
    r"\mathrm{MALL}(V, V_\text{true}) / N",
    assumed="a number of one digit, a lead of 2 for the chosen logit, and a step size of 1.",
)
