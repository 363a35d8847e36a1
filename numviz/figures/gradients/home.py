"""The home page's chart: three losses, one target to move."""

from dataclasses import dataclass

from numviz.figures.chart import Axis, Chart, Panel
from numviz.figures.common import LARGEST, SMALLEST, MallConstants, magnitude, target_rule
from numviz.figures.figure import Figure
from numviz.figures.grids import log_grid
from numviz.figures.paper.baselines import loss_curves
from numviz.losses import LOSSES
from numviz.writing.numbers import short_text

NAMES = ("mall", "ntl", "msle")
PAPER = MallConstants()


@dataclass(frozen=True)
class HomeSettings:
    target: float = magnitude(1.0, "Drag the true value t")


def three_losses(s: HomeSettings) -> Chart:
    panel = Panel(
        Axis("Prediction v", True, (SMALLEST, LARGEST)),
        Axis("Loss", True, (1e-18, 1e20)),
        loss_curves(NAMES, log_grid(SMALLEST, LARGEST, s.target), s.target, PAPER),
        rules=[target_rule(s.target)],
    )
    costs = {LOSSES[name].label: LOSSES[name].function(10 * s.target, s.target) for name in NAMES}
    readouts = [(f"{name} for 10× too high", short_text(float(c), 3)) for name, c in costs.items()]
    return Chart([panel], readouts=readouts)


HOME = Figure(
    id="home",
    title="What does a wrong number cost?",
    settings=HomeSettings,
    build=three_losses,
    look_for="Drag the target across 33 decades and watch the cost of being ten times too high. "
    "Under NTL, the absolute error, it moves by 33 decades too. Under MSLE it vanishes for small "
    "targets. Under MALL it stays between 0.016 and 4.8.",
)
