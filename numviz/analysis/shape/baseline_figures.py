"""Figures 6 to 9: MALL against NTL and MSLE, and against any other loss."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import mul

import numpy as np

from numviz.figures.chart import Axis, Chart, Label, Panel, Series
from numviz.figures.common import (
    LARGEST,
    SMALLEST,
    array,
    batch_of,
    magnitude,
    on_device,
    target_rule,
)
from numviz.figures.figure import Figure
from numviz.figures.grids import POINTS, Points, linear_grid, log_grid
from numviz.figures.loss_settings import LossSettings
from numviz.figures.more_losses import every_loss, gap_notes, more_losses
from numviz.figures.settings import slider, toggle
from numviz.figures.stops import column, each, listed, only_if, picked, span
from numviz.losses import BoundLoss
from numviz.writing.numbers import exact_text, grouped, short_text

MSLE_FORMULA = r"\mathrm{MSLE} = \big(\log(1+v) - \log(1+t)\big)^2"
# A log axis shows this much around 1, and more only where a curve goes higher.
LOG_FLOOR = 1e-4


@dataclass(frozen=True)
class NtlSettings(LossSettings):
    always = ("mall", "ntl")

    target: float = magnitude(1.0, "Target t")
    low: float = magnitude(SMALLEST, "From")
    high: float = magnitude(LARGEST, "To")
    log_y: bool = toggle(True, "Log loss axis")
    losses: tuple[str, ...] = more_losses(*always)

    @property
    def grid(self) -> Points:
        return log_grid(self.low, self.high, self.target)


@dataclass(frozen=True)
class WideSettings(NtlSettings):
    always = ("mall", "msle")

    losses: tuple[str, ...] = more_losses(*always)


@dataclass(frozen=True)
class MicroSettings(WideSettings):
    target: float = magnitude(1e-6, "Target t")
    low: float = magnitude(1e-12, "From")
    high: float = magnitude(1.0, "To")
    log_y: bool = toggle(False, "Log loss axis")


@dataclass(frozen=True)
class HomeSettings(LossSettings):
    """Figure 6 with MSLE added, as the id `home` names it. Only the target moves."""

    always = ("mall", "ntl", "msle")
    losses, log_y = (), True

    target: float = magnitude(1.0, "Target t")

    @property
    def grid(self) -> Points:
        return log_grid(SMALLEST, LARGEST, self.target)


@dataclass(frozen=True)
class CloseUpSettings(LossSettings):
    always = ("mall", "msle")

    target: float = magnitude(1e6, "Target t")
    window: float = slider(
        0.002, 1e-4, 1, "Window", log=True, help="How far v goes on each side, as a share of t."
    )
    log_y: bool = toggle(False, "Log loss axis")
    losses: tuple[str, ...] = more_losses(*always)

    @property
    def grid(self) -> Points:
        return linear_grid(self.target, each(mul)(self.window, self.target))

    @property
    def probe(self) -> float:
        return each(lambda target, window: target * (1 + window / 2))(self.target, self.window)


Settings = NtlSettings | HomeSettings | CloseUpSettings


def against(s: Settings, probe: float | None = None) -> Chart:
    """The losses' curves. At `probe` each has a dot with its value."""
    v, is_log = s.grid, not isinstance(s, CloseUpSettings)
    curves = [Series(loss.label, v, y, loss.colour) for loss, y in _values(s, v).items()]
    start, end = v[..., 0], v[..., -1]
    if is_log and probe is not None:  # A dot at the very start stands clear of the axis.
        start = start / (end / start) ** 0.08
    panel = Panel(
        Axis("Prediction v", is_log, span(start, end)),
        _loss_axis(curves, s.log_y),
        curves,
        rules=[target_rule(s.target)],
    )
    chart = Chart([panel], notes=gap_notes([panel]))
    if probe is None:
        return chart
    x, costs = _probed(v, [np.asarray(curve.y) for curve in curves], probe)
    where = each(_place)(x)
    readouts: list[tuple[str, str]] = []
    dots: list[Series] = []
    labels: list[Label] = []
    earlier = np.zeros((), int)
    for curve, cost in zip(curves, costs, strict=True):
        y = listed(cost)
        text = each(short_text)(y, 3)
        readouts.append((each("{} at {}".format)(curve.name, where), text))
        # A log axis cannot show the 0 that a loss has at the target.
        is_shown = np.isfinite(cost) & ((cost > 0) | (not s.log_y))
        dot = Series(curve.name, [x], [y], curve.colour, "points", legend=False)
        dots += only_if(listed(is_shown), dot)
        # On a rising slope, MALL's label stands beside its dot.
        label = Label(x, y, text, curve.colour, "above" if is_log or readouts[1:] else "right")
        labels += only_if(listed(is_shown & (earlier < 2)), label)
        earlier = earlier + is_shown
    chart.readouts, panel.series, panel.labels = readouts, curves + dots, labels
    return chart


def _batch(s: Settings) -> int:
    return batch_of(POINTS * len(every_loss(s)))


def _values(s: Settings, v: Points) -> dict[BoundLoss, Points]:
    pred, target = on_device(v), on_device(column(s.target))
    return {loss: array(loss.values(pred, target)) for loss in every_loss(s)}


def _probed(v: Points, curves: Iterable[Points], probe: float) -> tuple[float, list[Points]]:
    """The prediction nearest to `probe`, and each curve's value there."""
    index = np.abs(v - column(probe)).argmin(-1)
    return listed(picked(v, index)), [picked(y, index) for y in curves]


def _place(v: float) -> str:
    """A point of a grid, without the noise of the arithmetic that made it."""
    return grouped(exact_text(float(f"{v:.14g}")))


def _loss_axis(curves: Sequence[Series], log: bool) -> Axis:
    """A log axis cuts the plunge to 0 at the target, but shows both ends of each curve."""
    if not log:
        return Axis("Loss")
    lowest, highest = np.array(LOG_FLOOR), np.array(0.1)
    for y in (np.asarray(curve.y) for curve in curves):
        for end in (y[..., 0], y[..., -1]):
            lowest = np.minimum(lowest, np.where(end > 1e-306, end / 10, LOG_FLOOR))
        highest = np.fmax(highest, np.fmax.reduce(y, -1))
    return Axis("Loss", True, span(lowest, np.minimum(highest, 1e306) * 10))


def _at_both_ends(s: NtlSettings) -> str:
    curves = _values(s, np.array([s.low, s.high]))

    def costs(end: int) -> str:
        return ", ".join(f"{loss.label} {short_text(y[end], 3)}" for loss, y in curves.items())

    return f"At v = {exact_text(s.low)}: {costs(0)}. At v = {exact_text(s.high)}: {costs(-1)}."


def _at_the_probe(s: Settings, probe: float) -> str:
    x, (mall, msle, *_) = _probed(s.grid, _values(s, s.grid).values(), probe)
    if not (msle > 0 and mall > 0):
        return ""
    return (
        f"For {_place(x)} in place of {_place(s.target)}, MALL charges "
        f"{grouped(short_text(mall / msle, 2))} times as much as MSLE."
    )


def _assumed_range(s: NtlSettings) -> str:
    axes = "both axes are logarithmic" if s.log_y else "the loss axis is linear"
    return (
        f"the target is {exact_text(s.target)}, v runs from {exact_text(s.low)} to "
        f"{exact_text(s.high)}, and {axes}."
    )


FIGURE_6 = Figure(
    id="fig6",
    number="Figure 6",
    title="MALL and NTL across scales",
    page="baselines",
    settings=NtlSettings,
    build=against,
    batch=_batch,
    lead="The absolute error hardly notices a guess that is far too small, but MALL does.",
    look_for="Below the target NTL is flat: a tenth of t costs about as much as a trillionth. "
    "Above it NTL grows in step with v. MALL rises slowly on both sides.",
    finding=_at_both_ends,
    formula=r"\mathrm{NTL} = |v - t|",
    assumed=_assumed_range,
)

FIGURE_7 = Figure(
    id="fig7",
    number="Figure 7",
    title="MALL and MSLE across scales",
    page="baselines",
    settings=WideSettings,
    build=against,
    batch=_batch,
    lead="The squared log error cannot tell small predictions apart, but MALL can.",
    look_for="For predictions below 1 MSLE is flat, because log(1 + v) hardly moves there. Compare "
    "MALL in the same place: its T2 tells the decades apart however small they are.",
    finding=_at_both_ends,
    formula=MSLE_FORMULA,
    assumed=_assumed_range,
)

FIGURE_8 = Figure(
    id="fig8",
    number="Figure 8",
    title="MALL and MSLE on small numbers",
    page="baselines",
    settings=MicroSettings,
    build=lambda s: against(s, s.low),
    batch=_batch,
    lead="Far below 1, the squared log error charges next to nothing for any mistake.",
    look_for="Where prediction and target are both far below 1, MSLE lies on the floor: any error "
    "costs next to nothing. MALL has a clear minimum at the target. A log loss axis shows how "
    "small MSLE is.",
    finding=lambda s: _at_the_probe(s, s.low),
    formula=MSLE_FORMULA,
    assumed=_assumed_range,
)

FIGURE_9 = Figure(
    id="fig9",
    number="Figure 9",
    title="MALL and MSLE close to the target",
    page="baselines",
    settings=CloseUpSettings,
    build=lambda s: against(s, s.probe),
    batch=_batch,
    lead="Near a large target, one loss has a sharp notch where the other is almost flat.",
    look_for="MSLE is quadratic near its minimum, so a small relative error is almost invisible to "
    "it. Compare the shape of MALL's notch.",
    finding=lambda s: _at_the_probe(s, s.probe),
    formula=MSLE_FORMULA,
    assumed=lambda s: (
        f"v lies within ±{_place(s.window * s.target)} of the target "
        f"{_place(s.target)}, and the loss axis is {'logarithmic' if s.log_y else 'linear'}."
    ),
)

HOME = Figure(
    id="home",
    title="MALL, NTL and MSLE across scales",
    settings=HomeSettings,
    build=against,
    batch=_batch,
    lead="Two common losses go flat for small predictions, and MALL does not.",
    look_for=f"{FIGURE_6.look_for} MSLE is flat for predictions below 1.",
)
