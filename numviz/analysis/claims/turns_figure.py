"""Where verdicts turn as one of MALL's constants moves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from numviz.analysis.claims.claim import VERDICTS
from numviz.analysis.claims.ledger import check_claims
from numviz.figures.chart import Axis, Chart, Panel, Rule, Series, Table
from numviz.figures.common import categories
from numviz.figures.figure import Figure
from numviz.figures.loss_settings import MallSettings
from numviz.figures.settings import Control, Slider, choice, controls_of
from numviz.numerics.mall_terms import PAPER
from numviz.writing.numbers import exact_text

COLOURS = dict(zip(VERDICTS, ("green", "orange", "violet"), strict=True))
MARKERS = dict(zip(VERDICTS, ("dot", "ring", "cross"), strict=True))


@dataclass(frozen=True)
class LedgerSettings(MallSettings):
    @staticmethod
    def adjust(name: str, control: Control) -> Control:
        """The constants are the ledger's only controls, so they are not folded away."""
        return replace(control, group="")


STOPS = {
    name: sorted({*slider.stops[:: 3 if slider.log else 2], slider.default, slider.stops[-1]})
    for name, slider in controls_of(LedgerSettings).items()
    if isinstance(slider, Slider)
}


@dataclass(frozen=True)
class TurnSettings:
    constant: str = choice("exponent", {name: name.title() for name in STOPS}, "Constant")


def turns(s: TurnSettings) -> Chart:
    stops = STOPS[s.constant]
    along = zip(*(check_claims(None, **{s.constant: stop}) for stop in stops), strict=True)
    turning = [results for results in along if len({r.verdict for r in results}) > 1][::-1]
    verdicts = np.array([[r.verdict for r in results] for results in turning])
    series = []
    for verdict in VERDICTS:
        rows, places = np.nonzero(verdicts == verdict)
        hover = [turning[row][place].evidence for row, place in zip(rows, places, strict=True)]
        style = {"marker": MARKERS[verdict], "size": 11, "hover": hover}
        x = np.take(stops, places)
        series.append(Series(verdict, x, rows, COLOURS[verdict], "points", **style))  # type: ignore[arg-type]
    names = [results[0].claim.title for results in turning]
    paper = PAPER.constants[s.constant]
    panel = Panel(
        Axis(s.constant.title(), log=s.constant == "floor"),
        Axis(range=(-0.5, len(names) + 0.3), ticks=categories(names)),
        series,
        rules=[Rule("x", paper, f"paper: {exact_text(paper)}")],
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


# Not in the registry, whose figures are all built before the server starts: this takes a second.
TURNS = Figure(
    id="turns",
    title="Where the verdicts turn",
    page="claims",
    settings=TurnSettings,
    build=turns,
    lead="Each claim holds only for some values of MALL's constants.",
    look_for="One constant moves and the other three keep the paper's values. Only the claims "
    "whose verdict changes are shown. No exponent makes all of them hold: scale invariance needs "
    "exactly 1, and the extra weight of large values needs more.",
    prepare=_check_in_steps,
)
