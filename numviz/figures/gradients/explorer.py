"""The gradient explorer: any losses, their slopes, and where narrow floats fail."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from numviz.analysis.gradients import QUANTITIES, precision_failures, quantity_of
from numviz.analysis.nogo import FLOAT_TYPES
from numviz.figures.chart import OVERFLOWS, VANISHES, Axis, Chart, Grid, Panel, Series, Table
from numviz.figures.common import (
    LARGEST,
    LOSS_LABELS,
    SMALLEST,
    MallConstants,
    array,
    magnitude,
    on_device,
    preset,
    target_rule,
)
from numviz.figures.figure import Figure
from numviz.figures.grids import Points, log_grid, require_range
from numviz.figures.settings import choice, several, slider
from numviz.losses import LOSSES

VIEWS = {"curves": "Curves", "map": "Heat map", "surface": "3-D"}
PRECISIONS = {"float64": "float64 (exact)"} | {name: name for name in FLOAT_TYPES}
CELLS = 45
MARK_EVERY = 8


@dataclass(frozen=True)
class ExplorerSettings(MallConstants):
    losses: tuple[str, ...] = several(("mall", "ntl", "msle"), LOSS_LABELS, "Losses")
    quantity: str = choice("dlog", QUANTITIES, "Quantity")
    view: str = choice("curves", VIEWS, "View")
    precision: str = choice("float64", PRECISIONS, "Mark the failures of")
    target: float = magnitude(1.0, "Target t", when=("view", ["curves"]))
    span: int = slider(9, 1, 36, "Scale, ± decades", whole=True, help="Of the quantity, around 1.")
    low: float = magnitude(SMALLEST, "From", group="Range")
    high: float = magnitude(LARGEST, "To", group="Range")


@dataclass(frozen=True)
class Field:
    """One loss's quantity over the predictions, or over predictions × targets."""

    v: Points
    t: Points
    values: Points
    marks: Any


def explore(s: ExplorerSettings) -> Chart:
    target = s.target if s.view == "curves" else None
    fields = {
        name: _field(
            name,
            tuple(s.constants_of(name).items()),
            s.quantity,
            s.precision,
            s.low,
            s.high,
            target,
        )
        for name in s.losses
    }
    label = QUANTITIES[s.quantity] if s.quantity == "loss" else f"|{QUANTITIES[s.quantity]}|"
    scale = Axis(label, True, (10.0**-s.span, 10.0**s.span))
    marked = s.precision != "float64"
    mark_names = [f"Vanishes in {s.precision}", f"Overflows {s.precision}"] if marked else []
    if s.view == "curves":
        series = [one for name, f in fields.items() for one in _curve(name, f, mark_names)]
        x = Axis("Prediction v", True, (s.low, s.high))
        panels = [Panel(x, scale, series, rules=[target_rule(s.target)])]
    else:
        panels = [
            Panel(
                Axis("Prediction v", True),
                Axis("Target t", True),
                title=LOSS_LABELS[name],
                grid=Grid(
                    *(f.v, f.v, np.abs(f.values), scale, "diverging", s.view == "surface"),
                    *(f.marks, mark_names),
                ),
            )
            for name, f in fields.items()
        ]
    readouts = [
        (f"{LOSS_LABELS[name]} works in {s.precision} on", f"{np.mean(f.marks == 0):.0%} of points")
        for name, f in fields.items()
        if marked
    ]
    notes = [
        f"{LOSS_LABELS[name]}'s slope points away from the target at {share:.0%} of these points."
        for name, f in fields.items()
        if s.quantity != "loss" and (share := np.mean(f.values * np.sign(f.v - f.t) < 0))
    ]
    return Chart(
        panels, readouts=readouts, notes=notes, data=lambda: _data(fields, s.quantity, mark_names)
    )


@functools.lru_cache(maxsize=256)
def _field(
    name: str,
    constants: tuple[tuple[str, float], ...],
    quantity: str,
    precision: str,
    low: float,
    high: float,
    target: float | None,
) -> Field:
    """Kept, because most controls leave most losses as they were."""
    require_range(low, high)
    if target is None:
        v = np.logspace(math.log10(low), math.log10(high), CELLS)
        t = v[:, None]
    else:
        v, t = log_grid(low, high, target), np.array(target)
    pred, true = on_device(v), on_device(t)
    values = array(quantity_of(name, pred, true, quantity, **dict(constants)))
    if precision not in FLOAT_TYPES:
        return Field(v, t, values, None)
    formula = functools.partial(LOSSES[name].formula, **dict(constants))
    vanishes, overflows = precision_failures(formula, pred, true, quantity, FLOAT_TYPES[precision])
    return Field(v, t, values, array(VANISHES * vanishes + OVERFLOWS * overflows))


def _curve(name: str, field: Field, mark_names: list[str]) -> list[Series]:
    label, colour, size = LOSS_LABELS[name], LOSSES[name].colour, np.abs(field.values)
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


def _data(fields: dict[str, Field], quantity: str, mark_names: list[str]) -> Table:
    rows = []
    for name, f in fields.items():
        columns = np.broadcast_arrays(f.v, f.t, f.values, 0 if f.marks is None else f.marks)
        for v, t, value, mark in zip(*(column.ravel().tolist() for column in columns), strict=True):
            rows.append((name, v, t, value, ["", *mark_names][mark]))
    return Table(("loss", "v", "t", "value" if quantity == "loss" else quantity, "failure"), rows)


def script(s: ExplorerSettings) -> str:
    if s.view == "curves":
        imports = "from numviz.figures.grids import log_grid\n"
        points = (
            f"v = torch.tensor(log_grid({s.low!r}, {s.high!r}, {s.target!r}))\n"
            f"t = torch.full_like(v, {s.target!r})"
        )
    else:
        imports = ""
        ends = f"{math.log10(s.low)!r}, {math.log10(s.high)!r}"
        points = (
            f"steps = torch.tensor(np.logspace({ends}, {CELLS}))\n"
            "t, v = torch.cartesian_prod(steps, steps).T"
        )
    slope = "torch.autograd.grad(loss(v, t).sum(), v)[0]"
    result = {"loss": "loss(v, t)", "dv": slope, "dlog": f"{slope} * v * np.log(10)"}[s.quantity]
    return f"""\
import numpy as np
import torch

{imports}from numviz.losses import get_loss

{s.losses_as_python(s.losses)}
{points}
v = v.clone().requires_grad_()

print("loss,v,t,{"value" if s.quantity == "loss" else s.quantity}")
for name, loss in losses.items():
    result = {result}
    for row in zip(v.tolist(), t.tolist(), result.tolist()):
        print(name, *row, sep=",")
"""


EXPLORER = Figure(
    id="explorer",
    title="Losses and their slopes over 33 decades",
    page="explorer",
    settings=ExplorerSettings,
    build=explore,
    script=script,
    look_for="One learning rate can serve only slopes of a similar size. By log v, MALL's stays "
    "between about 0.3 and 10 away from the target, while NTL's and MSLE's fade out for small v. "
    "By v itself the roles turn: NTL's slope is 1 everywhere, and MALL's spans over 30 decades.",
    formula=r"\frac{dL}{d\log_{10} v} = v \ln 10 \,\frac{dL}{dv}",
    assumed="slopes are drawn by size; the CSV has their signs, and a note says if any point away "
    "from the target. A narrow float computes the whole formula and its backward pass. It "
    "vanishes where it gives 0 for v ≠ t or rounds v or t to 0, and overflows where it gives "
    "infinity or NaN. Huber's δ is 1.",
    presets={
        "By v, MALL's slope is not steady": preset(quantity="dv", span=18),
        "A plain log ratio is steady too": preset(losses="mall,log-ratio", span=2),
        "MSLE's blind corner": preset(view="map", losses="mall,msle"),
        "float16 holds little": preset(
            view="map", quantity="loss", losses="mall,ntl,mse", precision="float16"
        ),
        "The valley in 3-D": preset(view="surface", quantity="loss", losses="mall,huber", span=6),
    },
)
