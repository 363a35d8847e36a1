"""The explorer's numbers: a loss or its slope over a range, and where a narrow float fails."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from numviz.analysis.nogo import FLOAT_TYPES
from numviz.figures.chart import OVERFLOWS, VANISHES
from numviz.figures.common import array, on_device
from numviz.figures.grids import Points, axis_shares, log_grid, require_range, signed_grid
from numviz.figures.stops import cached, column, each, listed, stacked
from numviz.losses import BoundLoss
from numviz.numerics.gradients import loss_or_slope, precision_failures

CELLS = 45


@dataclass(frozen=True)
class Field:
    """One loss's quantity over the predictions, or over predictions × targets."""

    v: Points
    t: Points
    values: Points
    """NaN where it has no finite value."""
    sizes: Points
    """Without their signs, and infinite where the loss or the quantity is."""
    marks: Any
    missing: float
    """The share of the range where it has no value. So are the next three."""
    infinite: float
    failing: float
    backward: float


@cached(256)
def _points(low: float, high: float, symlog: float, target: float | None) -> tuple[Points, ...]:
    """The predictions, the targets, and each pair's share of the range. A map has no one target."""
    each(require_range)(low, high)
    if target is not None:
        v = (signed_grid if symlog else log_grid)(low, high, target)
        return v, column(target), axis_shares(v, symlog)
    v = stacked(_cells(low, high, symlog))
    return v[..., None, :], v[..., None], np.full((CELLS, CELLS), CELLS**-2)


@each
def _cells(low: float, high: float, symlog: float) -> Points:
    if not symlog:
        return np.logspace(math.log10(low), math.log10(high), CELLS)
    shares = np.arange(-(CELLS // 2), CELLS // 2 + 1) / (CELLS // 2)
    return low * np.sinh(shares * math.asinh(high / low))


@cached(256)
def field_of(loss: BoundLoss, quantity: str, precision: str, *place: Any) -> Field:
    """At the place that `_points` takes. Kept, because most controls leave most losses alone."""
    v, t, shares = _points(*place)
    *_, symlog, target = place
    pred, true = torch.broadcast_tensors(on_device(v), on_device(t))
    values = array(loss_or_slope(loss, pred, true, quantity))
    sizes = abs(values)
    if quantity != "loss" and (not loss.loss.is_built_in or symlog):
        # A formula's slope can be a number where the formula is none: that of log v below 0.
        losses = array(loss.values(pred, true))
        sizes = np.where(np.isfinite(losses), sizes, abs(losses))
    lacking = ~np.isfinite(sizes)
    values, marks, failing = np.where(lacking, np.nan, values), None, lacking
    if precision in FLOAT_TYPES:
        formula = functools.partial(loss.loss.formula, **loss.constants)
        failures = precision_failures(formula, pred, true, quantity, FLOAT_TYPES[precision])
        marks = array(VANISHES * failures[0] + OVERFLOWS * failures[1]) * ~lacking
        failing = lacking | (marks > 0)
    toward = 1 if quantity == "loss" else np.sign(v - t) * (np.sign(v) if quantity == "dlog" else 1)
    along = (-2, -1) if target is None else -1
    faults = np.isnan(sizes), np.isinf(sizes), failing, values * toward < 0
    sums = (listed((shares * x).sum(along).round(12)) if x.any() else 0.0 for x in faults)
    return Field(t[..., 0] if target is None else v, t, values, sizes, marks, *sums)
