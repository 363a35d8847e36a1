"""A loss of one's own: its curve, its slopes and its report card."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from numviz.analysis.report_card.answers import answers_for
from numviz.analysis.report_card.checks import CHECKS, MISS, run_check, slopes_at_a_miss
from numviz.analysis.report_card.loss_in_range import LossInRange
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
from numviz.losses import BoundLoss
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
    slopes, card = _judged(loss, s.low, s.high)
    return Chart([curve, replace(slopes)], table=card, notes=notes)


@functools.lru_cache(maxsize=256)
def _judged(loss: BoundLoss, low: float, high: float) -> tuple[Panel, Table]:
    judged = LossInRange(loss, low, high)
    answers, checks = answers_for(judged), [run_check(name, judged) for name in CHECKS]
    rows = [(a.question, a.answer, a.evidence) for a in answers]
    rows += [(c.question, "✓ yes" if c.holds else "✕ no", c.evidence) for c in checks]
    failing = [(row, 1) for row, check in enumerate(checks, len(answers)) if not check.holds]
    columns = "Report card", "Verdict", "Evidence, as L(prediction, target)"
    return _slope_panel(judged), Table(columns, rows, failing)


def _slope_panel(judged: LossInRange) -> Panel:
    series = []
    for quantity, name, colour in (("dv", "|dL/dv|", "blue"), ("dlog", "|dL/dlog10 v|", "green")):
        too_high, too_low = slopes_at_a_miss(judged, quantity)
        series += [
            Series(f"{name}, too high", judged.sizes, too_high, colour),
            Series(f"{name}, too low", judged.sizes, too_low, colour, dash="dashed"),
        ]
    x = Axis("Target t", True, (judged.low, judged.high))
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
    lead="Write a formula in the prediction `v` and the target `t`, and see how it behaves before "
    "you train with it.",
    look_for="`v` is the prediction and `t` the target, `^` is a power, and any other letter "
    "becomes a slider. Code from Keras, NumPy or torch can be pasted as it is. "
    "A *no* is not always a fault: the pinball loss is lopsided on purpose.",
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
