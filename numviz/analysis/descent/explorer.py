"""The gradient explorer: any losses, their slopes, and where narrow floats fail."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from operator import le
from typing import Any

import numpy as np

from numviz.analysis.descent.explorer_fields import CELLS, Field, field_of
from numviz.analysis.nogo import FLOAT_TYPES
from numviz.figures.chart import OVERFLOWS, VANISHES, Axis, Chart, Grid, Panel, Series, Table
from numviz.figures.common import (
    LARGEST,
    SMALLEST,
    batch_of,
    magnitude,
    preset,
    signed_magnitude,
    target_rule,
)
from numviz.figures.figure import Figure
from numviz.figures.grids import POINTS
from numviz.figures.loss_settings import LossSettings, loss_choices
from numviz.figures.settings import choice, slider, toggle
from numviz.figures.stops import each, span, stacked
from numviz.losses import BoundLoss
from numviz.losses.formula import Formula
from numviz.numerics.gradients import QUANTITIES
from numviz.writing.numbers import exact_text, percent_text

VIEWS = {"curves": "Curves", "map": "Heat map", "surface": "3-D"}
SHOWN = {
    "loss": "The loss",
    "dv": "Its slope by v, dL/dv",
    "dlog": "Its slope by log v, dL/dlog10 v",
}
PRECISIONS = {"float64": "None (float64)"} | {name: name for name in FLOAT_TYPES}
MARK_EVERY = 8


@dataclass(frozen=True)
class ExplorerSettings(LossSettings):
    losses: tuple[str, ...] = loss_choices(("mall", "ntl", "msle"))
    quantity: str = choice("dlog", SHOWN, "Show")
    view: str = choice("curves", VIEWS, "View")
    target: float = signed_magnitude(1.0, "Target t", when=("view", ["curves"]))
    precision: str = choice("float64", PRECISIONS, "Mark where a narrow float fails")
    span: int = slider(9, 1, 36, "Scale, ± powers of ten", whole=True, group="Range")
    low: float = magnitude(SMALLEST, "Smallest size", group="Range")
    high: float = magnitude(LARGEST, "Largest size", group="Range")
    signed: bool = toggle(False, "Zero and negative values too", group="Range")

    @property
    def symlog(self) -> float:
        """Where the axes turn linear, or 0 if they are logarithmic."""
        is_curve = self.view == "curves"
        return self.low if self.signed or (is_curve and each(le)(self.target, 0)) else 0

    @property
    def place(self) -> tuple[float, float, float, float | None]:
        return self.low, self.high, self.symlog, self.target if self.view == "curves" else None


def explore(s: ExplorerSettings) -> Chart:
    fields = {
        loss: field_of(loss, s.quantity, s.precision, *s.place) for loss in map(s.bound, s.losses)
    }
    label = "Loss" if s.quantity == "loss" else f"Slope |{QUANTITIES[s.quantity]}|"
    scale = Axis(label, True, each(lambda decades: (10.0**-decades, 10.0**decades))(s.span))
    marked = s.precision != "float64"
    mark_names = [f"Vanishes in {s.precision}", f"Overflows {s.precision}"] if marked else []
    x, y = (Axis(name, not s.symlog, symlog=s.symlog) for name in ("Prediction v", "Target t"))
    if s.view == "curves":
        series = [one for loss, f in fields.items() for one in _curve(loss, f, mark_names)]
        x.range = span(-stacked(s.high) if s.symlog else stacked(s.low), stacked(s.high))
        panels = [Panel(x, scale, series, rules=[target_rule(s.target)])]
    else:
        is_3d = s.view == "surface"
        panels = [
            Panel(
                x,
                y,
                title=loss.label,
                grid=Grid(f.v, f.v, f.sizes, scale, "diverging", is_3d, f.marks, mark_names),
            )
            for loss, f in fields.items()
        ]
    readouts = [
        (f"{loss.label} works in {s.precision} on", f"{percent_text(1 - f.failing)} of the range")
        for loss, f in fields.items()
        if marked
    ]
    notes: list[str] = []
    for loss, f in fields.items():
        notes += _notes(loss, s.quantity, s.place[-1], f.missing, f.infinite, f.backward)
        if marked and isinstance(formula := loss.loss.formula, Formula):
            steps = f"each step of {formula.text} in {s.precision}"
            notes.append(f"The marks of {loss.label} follow {steps}.")
    return Chart(
        panels, readouts=readouts, notes=notes, data=lambda: _data(fields, s.quantity, mark_names)
    )


def _batch(s: ExplorerSettings) -> int:
    """A narrow float takes plain constants, and its marks differ in number from stop to stop."""
    points = POINTS if s.view == "curves" else CELLS**2
    return batch_of(points * len(s.losses)) if s.precision == "float64" else 1


@each
def _notes(
    loss: BoundLoss,
    quantity: str,
    target: float | None,
    missing: float,
    infinite: float,
    backward: float,
) -> list[str]:
    is_slope, notes = quantity != "loss", []
    what = "value or no slope" if is_slope else "value"
    if missing == 1:
        where = "in this range" if target is None else f"for the target {exact_text(target)}"
        notes.append(f"{loss.label} has no {what} {where}, so it is not drawn.")
    elif missing:
        notes.append(f"{loss.label} has no {what} on {percent_text(missing)} of the range.")
    if infinite:
        notes.append(
            f"{loss.label}{' or its slope' * is_slope} is infinite, or too large for float64, on "
            f"{percent_text(infinite)} of the range."
        )
    if backward:
        fault = "has a slope that points away from the target" if is_slope else "is negative"
        notes.append(f"{loss.label} {fault} on {percent_text(backward)} of the range.")
    return notes


def _curve(loss: BoundLoss, field: Field, mark_names: list[str]) -> list[Series]:
    label, colour, size = loss.label, loss.colour, field.sizes
    if field.marks is None:
        return [Series(label, field.v, size, colour)]
    series = [
        Series(label, field.v, np.where(field.marks, np.nan, size), colour, size=3.5),
        Series(label, field.v, size, colour, size=1, opacity=0.5, legend=False),
    ]
    for mark, mark_name, marker in zip(
        (VANISHES, OVERFLOWS), mark_names, ("ring", "cross"), strict=True
    ):
        some = np.flatnonzero(field.marks == mark)[::MARK_EVERY]
        shape: Any = {"kind": "points", "marker": marker, "size": 7}
        series.append(Series(mark_name, [], [], "grey", **shape))
        series.append(Series(label, field.v[some], size[some], colour, legend=False, **shape))
    return series


def _data(fields: dict[BoundLoss, Field], quantity: str, mark_names: list[str]) -> Table:
    rows = []
    for loss, f in fields.items():
        columns = np.broadcast_arrays(f.v, f.t, f.values, 0 if f.marks is None else f.marks)
        for v, t, value, mark in zip(*(column.ravel().tolist() for column in columns), strict=True):
            rows.append((loss.name, v, t, value, ["", *mark_names][mark]))
    return Table(("loss", "v", "t", "value" if quantity == "loss" else quantity, "failure"), rows)


def script(s: ExplorerSettings) -> str:
    imports = ""
    if s.view == "curves":
        grid = "signed_grid" if s.symlog else "log_grid"
        imports = f"from numviz.figures.grids import {grid}\n"
        points = (
            f"v = torch.tensor({grid}({s.low!r}, {s.high!r}, {s.target!r}))\n"
            f"t = torch.full_like(v, {s.target!r})"
        )
    else:
        steps = f"np.logspace({math.log10(s.low)!r}, {math.log10(s.high)!r}, {CELLS})"
        if s.symlog:
            shares = f"np.arange({-(CELLS // 2)}, {CELLS // 2 + 1}) / {CELLS // 2}"
            steps = f"{s.low!r} * np.sinh({shares} * {math.asinh(s.high / s.low)!r})"
        points = f"steps = torch.tensor({steps})\nt, v = torch.cartesian_prod(steps, steps).T"
    slope = "torch.autograd.grad(values.sum(), v)[0]"
    result = {"loss": "values", "dv": slope, "dlog": f"{slope} * v * np.log(10)"}[s.quantity]
    unsigned = [name for name in s.losses if s.symlog and s.bound(name).loss.needs_magnitudes]
    values = "values = loss(v, t)"
    if unsigned:
        values = (
            f"outside = ((v < 0) | (t < 0)) & (name in {unsigned!r})\n"
            "    values = loss(v.masked_fill(outside, 1), t.masked_fill(outside, 1))\n"
            "    values = values.masked_fill(outside, torch.nan)"
        )
    return f"""\
import csv
import sys

import numpy as np
import torch

{imports}from numviz.losses import get_loss

{s.losses_as_python(s.losses)}
{points}
v = v.clone().requires_grad_()

table = csv.writer(sys.stdout)
table.writerow(["loss", "v", "t", "{"value" if s.quantity == "loss" else s.quantity}"])
for name, loss in losses.items():
    {values}
    result = {result}
    result = result.where(values.isfinite() & result.isfinite(), torch.nan)
    table.writerows([name, *row] for row in torch.stack([v, t, result], 1).tolist())
"""


def _scene(losses: str, quantity: str, view: str = "curves", **more: object) -> Mapping[str, str]:
    usual = {"span": 9, "precision": "float64"}
    return preset(losses=losses, quantity=quantity, view=view, **usual | more)


EXPLORER = Figure(
    id="explorer",
    title="Losses and their slopes at every scale",
    page="explorer",
    settings=ExplorerSettings,
    build=explore,
    batch=_batch,
    script=script,
    lead="Training feels only a loss's slope, so a level line means steady steps at every scale.",
    look_for="One learning rate can serve only slopes of a similar size, so a level slope is good "
    "news: it says as much about a tiny prediction as about a huge one.",
    finding="By log v, MALL's slope stays between about 0.3 and 10 away from the target, while "
    "NTL's and MSLE's fade out for small v. By v itself the roles turn: NTL's slope is 1 "
    "everywhere, and MALL's spans over 30 powers of ten.",
    formula=r"\frac{dL}{d\log_{10} |v|} = v \ln 10 \,\frac{dL}{dv}",
    assumed="everything is drawn by its size; the CSV has the signs. A narrow float computes the "
    "whole formula and its backward pass. It vanishes where it gives 0 for v ≠ t or rounds v or t "
    "to 0, and overflows where it gives infinity or NaN.",
    presets={
        "By v, MALL's slope is not steady": _scene("mall,ntl,msle", "dv", span=18),
        "A plain log ratio is steady too": _scene("mall,log-ratio", "dlog", span=2),
        "MSLE's blind corner": _scene("mall,msle", "dlog", "map"),
        "float16 holds little": _scene("mall,ntl,mse", "loss", "map", precision="float16"),
        "The valley in 3-D": _scene("mall,huber", "loss", "surface", span=6),
        "A negative target": _scene("mall,msle,asinh", "loss", span=4, target=-1000),
    },
)
