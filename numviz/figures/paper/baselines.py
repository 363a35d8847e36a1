"""Figures 6 to 9: MALL against NTL and MSLE."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numviz.figures.chart import Axis, Chart, Label, Panel, Series
from numviz.figures.common import (
    LARGEST,
    LOSS_LABELS,
    SMALLEST,
    MallConstants,
    array,
    magnitude,
    on_device,
    target_rule,
)
from numviz.figures.figure import Figure
from numviz.figures.grids import Points, linear_grid, log_grid
from numviz.figures.settings import choice, slider, toggle
from numviz.losses import LOSSES, msle
from numviz.writing.numbers import exact_text, short_text

MSLE_BASES = {"10": "10", "e": "e"}
MSLE_FORMULA = r"\mathrm{MSLE} = \big(\log(1+v) - \log(1+t)\big)^2"
# A log axis shows this much around 1, and more only where a curve goes higher.
LOG_FLOOR = 1e-4


@dataclass(frozen=True)
class MsleSettings(MallConstants):
    base: str = choice(
        "10", MSLE_BASES, "MSLE's base", help="The paper uses 10; scikit-learn and Keras use e."
    )

    @property
    def msle_base(self) -> float:
        return math.e if self.base == "e" else 10


@dataclass(frozen=True)
class Range:
    target: float = magnitude(1.0, "Target t")
    low: float = magnitude(SMALLEST, "From")
    high: float = magnitude(LARGEST, "To")
    log_y: bool = toggle(True, "Log loss axis")


@dataclass(frozen=True)
class NtlSettings(Range, MallConstants):
    pass


@dataclass(frozen=True)
class WideSettings(MsleSettings, Range):
    pass


@dataclass(frozen=True)
class MicroSettings(WideSettings):
    target: float = magnitude(1e-6, "Target t")
    low: float = magnitude(1e-12, "From")
    high: float = magnitude(1.0, "To")
    log_y: bool = toggle(False, "Log loss axis")


@dataclass(frozen=True)
class Window:
    target: float = magnitude(1e6, "Target t")
    window: float = slider(
        0.002, 1e-4, 1, "Window", log=True, help="How far v goes on each side, as a share of t."
    )
    log_y: bool = toggle(False, "Log loss axis")


@dataclass(frozen=True)
class CloseUpSettings(MsleSettings, Window):
    pass


def loss_curves(names: Sequence[str], v: Points, target: float, s: MallConstants) -> list[Series]:
    """One curve for each named loss, in its own colour."""
    pred, curves = on_device(v), []
    for name in names:
        if name == "msle" and isinstance(s, MsleSettings):
            losses = msle(pred, target, base=s.msle_base)
        else:
            losses = s.loss_function(name)(pred, target)
        curves.append(Series(LOSS_LABELS[name], v, array(losses), LOSSES[name].colour))
    return curves


def loss_axis(curves: Sequence[Series], log: bool) -> Axis:
    """A log axis cuts the plunge to 0 at the target, but shows both ends of each curve."""
    if not log:
        return Axis("Loss")
    values = np.array([curve.y for curve in curves])
    ends = values[:, [0, -1]]
    return Axis("Loss", True, (min([LOG_FLOOR, *ends[ends > 0] / 10]), max(values.max() * 10, 1)))


def against(baseline: str, s: NtlSettings | WideSettings, probe: float | None = None) -> Chart:
    v = log_grid(s.low, s.high, s.target)
    return _chart(loss_curves(("mall", baseline), v, s.target, s), v, s, True, probe)


def close_up(s: CloseUpSettings) -> Chart:
    v = linear_grid(s.target, s.window * s.target)
    curves = loss_curves(("mall", "msle"), v, s.target, s)
    return _chart(curves, v, s, False, s.target * (1 + s.window / 2))


def _chart(
    curves: list[Series], v: Points, s: Range | Window, log_x: bool, probe: float | None
) -> Chart:
    panel = Panel(
        Axis("Prediction v", log_x, (v[0], v[-1])),
        loss_axis(curves, s.log_y),
        curves,
        rules=[target_rule(s.target)],
    )
    if probe is None:
        return Chart([panel])
    index = int(np.abs(v - probe).argmin())
    probed = [(curve, float(np.asarray(curve.y)[index])) for curve in curves]
    dots = [Series(c.name, [v[index]], [y], c.colour, "points", legend=False) for c, y in probed]
    # MALL's label stands beside its slope, and the flat baseline's above it.
    sides: list[Any] = ["right", "above"]
    panel.labels = [
        Label(v[index], y, short_text(y, 3), c.colour, side)
        for (c, y), side in zip(probed, sides, strict=True)
    ]
    # At the target itself both losses are 0, which a log axis cannot show.
    if s.log_y and v[index] == s.target:
        panel.labels = []
    else:
        panel.series = curves + dots
    where = exact_text(float(f"{v[index]:.12g}"))
    return Chart([panel], readouts=[(f"{c.name} at {where}", short_text(y, 3)) for c, y in probed])


FIGURE_6 = Figure(
    id="fig6",
    number="Figure 6",
    title="MALL and NTL over 33 decades",
    page="baselines",
    settings=NtlSettings,
    build=lambda s: against("ntl", s),
    look_for="Below the target NTL is flat: a tenth of t costs about as much as a trillionth. "
    "Above it NTL climbs to 1e18. MALL keeps rising on both sides and stays within a few hundred.",
    formula=r"\mathrm{NTL} = |v - t|",
    assumed="the target is 1 and both axes are logarithmic.",
)

FIGURE_7 = Figure(
    id="fig7",
    number="Figure 7",
    title="MALL and MSLE over 33 decades",
    page="baselines",
    settings=WideSettings,
    build=lambda s: against("msle", s),
    look_for="Above 1 the two losses grow at a similar pace. Below 1 MSLE is flat, because "
    "log(1 + v) hardly moves there, while MALL still tells the decades apart.",
    formula=MSLE_FORMULA,
    assumed="the target is 1 and both axes are logarithmic.",
)

FIGURE_8 = Figure(
    id="fig8",
    number="Figure 8",
    title="MALL and MSLE on small numbers",
    page="baselines",
    settings=MicroSettings,
    build=lambda s: against("msle", s, probe=s.low),
    look_for="MSLE lies on the floor: a prediction a million times too small costs next to "
    "nothing. MALL has a clear minimum at the target. A log loss axis shows how small MSLE is.",
    formula=MSLE_FORMULA,
    assumed="the target is 1e-6 and v runs from 1e-12 to 1.",
)

FIGURE_9 = Figure(
    id="fig9",
    number="Figure 9",
    title="MALL and MSLE close to a large target",
    page="baselines",
    settings=CloseUpSettings,
    build=close_up,
    look_for="Being 1,000 off a million is almost invisible to MSLE, which is quadratic near its "
    "minimum. MALL keeps a V-like notch and charges about 9,000 times as much.",
    formula=MSLE_FORMULA,
    assumed="v lies within ±2,000 of the target, on linear axes.",
)
