"""Where values lie along an axis. A span is (low, high) along it: logarithms, on a log axis."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numviz.render.parts import Axis, Grid, Panel, Series

Span = tuple[float, float]
Points = NDArray[Any]
# Beyond this, the length of a span would overflow.
_FARTHEST = 1e307


def along(axis: Axis, values: ArrayLike) -> Points:
    """Return the places of values. On a log axis, 0 and less lie at minus infinity."""
    numbers = np.asarray(values, dtype=float)
    with np.errstate(all="ignore"):
        if axis.symlog:
            return np.arcsinh(numbers / axis.symlog) / math.log(10)
        return np.log10(np.maximum(numbers, 0)) if axis.log else numbers


def value_at(axis: Axis, place: float) -> float:
    if axis.symlog:
        return math.sinh(min(max(place, -307), 307) * math.log(10)) * axis.symlog
    return float(10 ** min(max(place, -323), 308)) if axis.log else place


def shares(axis: Axis, span: Span, values: ArrayLike) -> Points:
    """0 at the span's start and 1 at its end. Far outside is near enough to draw a line to."""
    with np.errstate(all="ignore"):
        return np.clip((along(axis, values) - span[0]) / (span[1] - span[0]), -1e3, 1e3)


def own_span(axis: Axis, values: ArrayLike = ()) -> Span:
    """The axis's range, or else the extent of the values."""
    places = along(axis, axis.range or ())
    if len(places) and np.isfinite(places).all() and places[0] != places[1]:
        return float(places[0]), float(places[1])
    places = along(axis, values)
    places = places[np.isfinite(places)].clip(-_FARTHEST, _FARTHEST)
    low, high = (float(places.min()), float(places.max())) if places.size else (0.0, 1.0)
    if high - low > 1e-13 * abs(high) + 1e-300:
        return low, high
    return (low - max(abs(low), 1) / 2, high + max(abs(low), 1) / 2) if low or axis.log else (0, 1)


def cell_edges(axis: Axis, centres: ArrayLike) -> Points:
    """The places of the edges of a grid's evenly spaced cells."""
    places = along(axis, centres)
    half = (places[-1] - places[0]) / (len(places) - 1) / 2 if len(places) > 1 else 0.5
    return np.linspace(places[0] - half, places[-1] + half, len(places) + 1)


def heights_of(panel: Panel, grid: Grid, series: Series) -> Points:
    """A series' own heights, or else the surface's at the nearest cells."""
    if series.z is not None:
        return np.asarray(series.z, dtype=float)
    row, column = (
        np.abs(along(axis, values)[:, None] - along(axis, centres)).argmin(1)
        for axis, values, centres in ((panel.y, series.y, grid.y), (panel.x, series.x, grid.x))
    )
    return np.asarray(grid.z, dtype=float)[row, column]


def span_of(panels: list[Panel], name: Literal["x", "y"]) -> Span:
    """The span that these panels share, with a margin around their data."""
    panel = panels[0]
    axis: Axis = getattr(panel, name)
    if axis.range and all(map(math.isfinite, along(axis, axis.range))):
        return own_span(axis, axis.range)
    if panel.grid:
        edges = cell_edges(axis, getattr(panel.grid, name))
        return float(edges[0]), float(edges[-1])
    series = [one for panel in panels for one in panel.series]
    values = [np.ravel(getattr(one, name)) for one in series]
    bars = [one for one in series if one.kind == "bars" and not axis.log]
    if name == "x":
        values += [np.ravel(b.x) + side * (b.size or 0.7) / 2 for b in bars for side in (-1, 1)]
    elif bars:
        values.append(np.zeros(1))
    values.append(np.array([at for at, _ in axis.ticks]))
    low, high = own_span(axis, np.concatenate(values))
    has_labels = any(panel.labels for panel in panels)
    margin = 0.18 if panel.equal_aspect else 0.04 if name == "x" else 0.05
    below = 0 if bars and low == 0 and name == "y" else margin
    return padded((low, high), below, max(margin, 0.14 * (has_labels and name == "y")))


def padded(span: Span, below: float, above: float) -> Span:
    low, high = span
    return low - (high - low) * below, high + (high - low) * above


def equalled(x: Span, y: Span, across: float, up: float) -> tuple[Span, Span]:
    """Widen one span, so that a unit is as long across as it is up."""
    unit = max((x[1] - x[0]) / across, (y[1] - y[0]) / up)
    wider, taller = ((unit * size / (s[1] - s[0]) - 1) / 2 for s, size in ((x, across), (y, up)))
    return padded(x, wider, wider), padded(y, taller, taller)
