"""The explorer's numbers: a loss or its slope over a range, and where a narrow float fails."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from cachetools import LRUCache

from numviz.analysis.nogo import FLOAT_TYPES
from numviz.figures.chart import OVERFLOWS, VANISHES
from numviz.figures.common import array, on_device
from numviz.figures.grids import Points, axis_shares, log_grid, require_range, signed_grid
from numviz.losses import BoundLoss
from numviz.numerics.gradients import loss_or_slope, precision_failures

CELLS = 45
Place = tuple[float, float, float, float | None]
"""The range's ends, where it turns linear, and the target of a curve."""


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


@functools.lru_cache(maxsize=256)
def _points(low: float, high: float, symlog: float, target: float | None) -> tuple[Points, ...]:
    """The predictions and targets, then the v, t and share of the range of each pair."""
    require_range(low, high)
    if target is not None:
        v = (signed_grid if symlog else log_grid)(low, high, target)
        return v, np.array(target), v, np.full(len(v), target), axis_shares(v, symlog)
    if symlog:
        v = low * np.sinh(
            np.arange(-(CELLS // 2), CELLS // 2 + 1) / (CELLS // 2) * math.asinh(high / low)
        )
    else:
        v = np.logspace(math.log10(low), math.log10(high), CELLS)
    return v, v[:, None], np.tile(v, CELLS), v.repeat(CELLS), np.full(CELLS**2, CELLS**-2)


_known: LRUCache[tuple[BoundLoss, str, str, Place], Field] = LRUCache(800)
"""Kept, because most controls leave most losses as they were."""


def field_of(loss: BoundLoss, quantity: str, precision: str, place: Place) -> Field:
    if (key := (loss, quantity, precision, place)) not in _known:
        compute_fields(loss, quantity, precision, [place])
    return _known[key]


def compute_fields(loss: BoundLoss, quantity: str, precision: str, wanted: Iterable[Place]) -> None:
    """Compute those that are not yet known, in one call of the loss."""
    places = [place for place in wanted if (loss, quantity, precision, place) not in _known]
    if not places:
        return
    grids = [_points(*place) for place in places]
    v, t, shares = (np.concatenate([grid[part] for grid in grids]) for part in (2, 3, 4))
    pred, true = on_device(v), on_device(t)
    values = array(loss_or_slope(loss, pred, true, quantity))
    sizes = abs(values)
    if quantity != "loss" and (not loss.loss.is_built_in or any(place[2] for place in places)):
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
    ends = np.cumsum([0, *(len(grid[2]) for grid in grids)])
    faults = [np.isnan(sizes), np.isinf(sizes), failing, values * toward < 0]
    sums = np.add.reduceat(shares * faults, ends[:-1], 1).round(12)
    for index, (place, (across, up, *_)) in enumerate(zip(places, grids, strict=True)):
        part, shape = slice(*ends[index : index + 2]), (*up.shape[:1], -1)
        own_marks = None if marks is None else marks[part].reshape(shape).copy()
        own_values, own_sizes = (each[part].reshape(shape).copy() for each in (values, sizes))
        field = Field(across, up, own_values, own_sizes, own_marks, *sums[:, index])
        _known[loss, quantity, precision, place] = field
