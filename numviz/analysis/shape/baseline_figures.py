"""Figures 6 to 9: MALL against NTL and MSLE, and against any other loss."""

import contextlib
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numviz.errors import InputError
from numviz.figures.chart import Axis, Chart, Label, Panel, Series
from numviz.figures.common import LARGEST, SMALLEST, array, magnitude, on_device, target_rule
from numviz.figures.figure import Figure
from numviz.figures.grids import Points, linear_grid, log_grid
from numviz.figures.loss_settings import LossSettings
from numviz.figures.more_losses import every_loss, gap_notes, more_losses
from numviz.figures.settings import slider, toggle
from numviz.losses import BoundLoss
from numviz.writing.numbers import exact_text, grouped, short_text

MSLE_FORMULA = r"\mathrm{MSLE} = \big(\log(1+v) - \log(1+t)\big)^2"
# A log axis shows this much around 1, and more only where a curve goes higher.
LOG_FLOOR = 1e-4
# Each loss's values on a grid for a target. One loss's constants do not move the other curves.
_Key = tuple[BoundLoss, tuple[Any, ...], float]
_known: dict[_Key, Points] = {}
_MOST_KNOWN = 2000


@dataclass(frozen=True)
class NtlSettings(LossSettings):
    always = ("mall", "ntl")

    target: float = magnitude(1.0, "Target t")
    low: float = magnitude(SMALLEST, "From")
    high: float = magnitude(LARGEST, "To")
    log_y: bool = toggle(True, "Log loss axis")
    losses: tuple[str, ...] = more_losses(*always)

    @property
    def grid(self) -> tuple[Any, ...]:
        """A function that gives the predictions, and its arguments."""
        return log_grid, self.low, self.high, self.target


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
    def grid(self) -> tuple[Any, ...]:
        return log_grid, SMALLEST, LARGEST, self.target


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
    def grid(self) -> tuple[Any, ...]:
        return linear_grid, self.target, self.window * self.target

    @property
    def probe(self) -> float:
        return self.target * (1 + self.window / 2)


Settings = NtlSettings | HomeSettings | CloseUpSettings


def against(s: Settings, probe: float | None = None) -> Chart:
    """The losses' curves. At `probe` each has a dot with its value."""
    grid, *arguments = s.grid
    v = grid(*arguments)
    curves = [
        Series(loss.label, v, _values(loss, s.grid, s.target), loss.colour)
        for loss in every_loss(s)
    ]
    is_log = grid is log_grid
    # A dot at the very start stands clear of the axis.
    start = v[0] / (v[-1] / v[0]) ** 0.08 if is_log and probe else v[0]
    panel = Panel(
        Axis("Prediction v", is_log, (start, v[-1])),
        _loss_axis(curves, s.log_y),
        curves,
        rules=[target_rule(s.target)],
    )
    chart = Chart([panel], notes=gap_notes([panel]))
    if probe is None:
        return chart
    x, costs = _probed(v, [curve.y for curve in curves], probe)
    probed, where = list(zip(curves, costs, strict=True)), _place(x)
    chart.readouts = [(f"{c.name} at {where}", short_text(y, 3)) for c, y in probed]
    # A log axis cannot show the 0 that a loss has at the target.
    shown = [(c, y) for c, y in probed if math.isfinite(y) and (y > 0 or not s.log_y)]
    dots = [Series(c.name, [x], [y], c.colour, "points", legend=False) for c, y in shown]
    panel.series = curves + dots
    # On a rising slope, MALL's label stands beside its dot.
    beside = None if is_log else curves[0]
    panel.labels = [
        Label(x, y, short_text(y, 3), c.colour, "right" if c is beside else "above")
        for c, y in shown[:2]
    ]
    return chart


def prepare(every: Sequence[Settings]) -> Iterator[None]:
    """Evaluate each loss once, on the grids of all the settings that it is not yet known for."""
    wanted: dict[BoundLoss, dict[_Key, Points]] = defaultdict(dict)
    for s in every:
        for loss in every_loss(s):
            if (key := (loss, s.grid, s.target)) not in _known:
                with contextlib.suppress(InputError):  # That frame will say so itself.
                    wanted[loss][key] = s.grid[0](*s.grid[1:])
    for loss, grids in wanted.items():
        if len(grids) > 1:
            counts = [len(v) for v in grids.values()]
            v, t = np.concatenate(list(grids.values())), np.repeat([k[2] for k in grids], counts)
            values = array(loss.values(on_device(v), on_device(t)))
            for key, count, end in zip(grids, counts, itertools.accumulate(counts), strict=True):
                _keep(key, values[end - count : end])
            yield


def _values(loss: BoundLoss, grid: tuple[Any, ...], target: float) -> Points:
    values = _known.get(key := (loss, grid, target))
    if values is None:
        _keep(key, values := array(loss.values(on_device(grid[0](*grid[1:])), target)))
    return values


def _keep(key: _Key, values: Points) -> None:
    if len(_known) >= _MOST_KNOWN:
        _known.clear()
    _known[key] = values


def _probed(v: Points, curves: Sequence[Any], probe: float) -> tuple[float, list[float]]:
    """The prediction nearest to `probe`, and each curve's value there."""
    index = int(np.abs(v - probe).argmin())
    return float(v[index]), [float(y[index]) for y in curves]


def _place(v: float) -> str:
    """A point of a grid, without the noise of the arithmetic that made it."""
    return grouped(exact_text(float(f"{v:.14g}")))


def _loss_axis(curves: Sequence[Series], log: bool) -> Axis:
    """A log axis cuts the plunge to 0 at the target, but shows both ends of each curve."""
    if not log:
        return Axis("Loss")
    values = [np.asarray(curve.y) for curve in curves]
    ends = (end / 10 for y in values for end in (float(y[0]), float(y[-1])) if end > 1e-306)
    highest = max(float(np.fmax.reduce(y, initial=0.1)) for y in values)
    return Axis("Loss", True, (min([LOG_FLOOR, *ends]), min(highest, 1e306) * 10))


def _at_both_ends(s: NtlSettings) -> str:
    def costs(index: int) -> str:
        values = ((loss.label, _values(loss, s.grid, s.target)[index]) for loss in every_loss(s))
        return ", ".join(f"{label} {short_text(value, 3)}" for label, value in values)

    return f"At v = {exact_text(s.low)}: {costs(0)}. At v = {exact_text(s.high)}: {costs(-1)}."


def _at_the_probe(s: Settings, probe: float) -> str:
    curves = [_values(loss, s.grid, s.target) for loss in every_loss(s)]
    x, (mall, msle, *_) = _probed(s.grid[0](*s.grid[1:]), curves, probe)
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
    prepare=prepare,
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
    prepare=prepare,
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
    prepare=prepare,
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
    prepare=prepare,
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
    lead="Two common losses go flat for small predictions, and MALL does not.",
    look_for=f"{FIGURE_6.look_for} MSLE is flat for predictions below 1.",
)
