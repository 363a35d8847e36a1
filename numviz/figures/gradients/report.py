"""A loss of one's own: its curve, its slopes and its report card."""

from dataclasses import dataclass

import numpy as np

from numviz.analysis.report_card import MISS, Subject, report_card, slopes_at_a_miss
from numviz.figures.chart import Axis, Chart, Panel, Series, Table
from numviz.figures.common import (
    LARGEST,
    SMALLEST,
    array,
    magnitude,
    on_device,
    preset,
    signed_magnitude,
    target_rule,
)
from numviz.figures.figure import Figure
from numviz.figures.grids import Points, log_grid, signed_grid
from numviz.figures.loss_settings import LossSettings, loss_choice
from numviz.losses.own import STARTERS
from numviz.losses.registry import FORMULA
from numviz.writing.numbers import exact_text, percent_text

FIRST_FORMULA = "abs(log(v/t))^p + k*abs(v-t)/(v+t)"
REACH = 100


@dataclass(frozen=True)
class ReportSettings(LossSettings):
    loss: str = loss_choice(FORMULA + FIRST_FORMULA, wide=True)
    target: float = signed_magnitude(1.0, "Target t of the curve")
    low: float = magnitude(SMALLEST, "Your smallest value")
    high: float = magnitude(LARGEST, "Your largest value")

    @property
    def grid(self) -> tuple[float, float, float]:
        size = abs(self.target) or 1.0
        return size / REACH, size * REACH, self.target

    @property
    def predictions(self) -> Points:
        return (log_grid if self.target > 0 else signed_grid)(*self.grid)


def report(s: ReportSettings) -> Chart:
    loss, v = s.bound(s.loss), s.predictions
    checks = report_card(loss, low=s.low, high=s.high)
    values = array(loss.values(on_device(v), s.target))
    lacking = ~np.isfinite(values)
    values = np.where(lacking, np.nan, values)
    curve = Panel(
        Axis("Prediction v", s.target > 0, (v[0], v[-1]), symlog=0 if s.target > 0 else s.grid[0]),
        Axis("Loss"),
        [Series(loss.label, v, values, loss.colour, legend=False)],
        "Around one target",
        [target_rule(s.target)],
    )
    notes = []
    if lacking.any():
        where = "anywhere" if lacking.all() else f"at {percent_text(lacking.mean())} of the points"
        example = exact_text(float(f"{v[lacking][lacking.sum() // 2]:.3g}"))
        notes.append(
            f"For the target {exact_text(s.target)} it has no value {where} on this curve, as at "
            f"v = {example}."
        )
    rows = [(c.question, "✓ yes" if c.holds else "✕ no", c.evidence) for c in checks]
    return Chart(
        [curve, _slope_panel(Subject(loss, s.low, s.high))],
        table=Table(
            ("Report card", "Verdict", "Evidence, as L(prediction, target)"),
            rows,
            [(row, 1) for row, check in enumerate(checks) if not check.holds],
        ),
        notes=notes,
    )


def _slope_panel(subject: Subject) -> Panel:
    series = []
    for quantity, name, colour in (("dv", "|dL/dv|", "blue"), ("dlog", "|dL/dlog10 v|", "green")):
        too_high, too_low = slopes_at_a_miss(subject, quantity)
        series += [
            Series(f"{name}, too high", subject.sizes, too_high, colour),
            Series(f"{name}, too low", subject.sizes, too_low, colour, dash="dashed"),
        ]
    x = Axis("Target t", True, (subject.low, subject.high))
    return Panel(x, Axis("Slope", True), series, f"Its slope at a {MISS}× error: level is steady")


def script(s: ReportSettings) -> str:
    loss = s.bound(s.loss)
    if not s.loss.startswith(FORMULA):
        constants = "".join(f", {name}={value!r}" for name, value in loss.settings)
        return (
            "from numviz.losses import get_loss\n\n"
            "# One loss for each pair of prediction and target. Train on its mean.\n"
            f"own_loss = get_loss({loss.name!r}{constants})\n"
        )
    return (
        "import torch\n\n\n# One loss for each pair of prediction and target. Train on its mean.\n"
        + loss.loss.formula.python("own_loss", loss.constants)  # type: ignore[attr-defined]
    )


REPORT = Figure(
    id="report",
    title="Type a loss, and get its report card",
    page="own_loss",
    settings=ReportSettings,
    build=report,
    script=script,
    look_for="`v` is the prediction and `t` the target, `^` is a power, and any other letter "
    "becomes a slider. A *no* is not always a fault: the pinball loss is lopsided on purpose.",
    assumed=lambda s: (
        f"the card searches positive values from {exact_text(s.low)} to "
        f"{exact_text(s.high)}, so a yes is no proof. A steady slope varies at most 10,000-fold. A "
        "narrow float computes each step of the formula."
    ),
    presets={
        label: preset(loss=FORMULA + formula, **constants)
        for label, (formula, constants) in STARTERS.items()
    },
)
