"""Three losses over all scales, and one target to move."""

from dataclasses import dataclass

from numviz.figures.chart import Axis, Chart, Panel, Series
from numviz.figures.common import LARGEST, SMALLEST, array, magnitude, on_device, target_rule
from numviz.figures.figure import Figure
from numviz.figures.grids import log_grid
from numviz.figures.loss_settings import LossSettings
from numviz.writing.numbers import short_text


@dataclass(frozen=True)
class HomeSettings(LossSettings):
    always = ("mall", "ntl", "msle")
    target: float = magnitude(1.0, "Drag the true value t")


def three_losses(s: HomeSettings) -> Chart:
    v, losses = log_grid(SMALLEST, LARGEST, s.target), [s.bound(name) for name in s.always]
    panel = Panel(
        Axis("Prediction v", True, (SMALLEST, LARGEST)),
        Axis("Loss", True, (1e-18, 1e20)),
        [Series(b.label, v, array(b.values(on_device(v), s.target)), b.colour) for b in losses],
        rules=[target_rule(s.target)],
    )
    readouts = [
        (f"{loss.label} for 10× too high", short_text(loss(10 * s.target, s.target).item(), 3))
        for loss in losses
    ]
    return Chart([panel], readouts=readouts)


HOME = Figure(
    id="home",
    title="What does a wrong number cost?",
    settings=HomeSettings,
    build=three_losses,
    look_for="Drag the true value, and watch the cost of being ten times too high. Under NTL, the "
    "absolute error, it grows with the true value. Under MSLE it vanishes for small ones.",
)
