"""One panel on matplotlib's axes."""

import math
from typing import Any

import numpy as np
from matplotlib import patheffects, ticker
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize

from numviz.figures.chart import OVERFLOWS, VANISHES, Axis, Grid, Panel, Series
from numviz.render.palette import LIGHT
from numviz.writing.numbers import exact_text

HATCHES = ("...", "xxx")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_POINTS_PER_PIXEL = 0.8
_HALO = [patheffects.withStroke(linewidth=2.5, foreground="white")]
_SIDES = {
    "centre": ((0, 0), "center", "center"),
    "left": ((-7, 0), "right", "center"),
    "right": ((7, 0), "left", "center"),
    "above": ((0, 6), "center", "bottom"),
    "below": ((0, -7), "center", "top"),
}


def draw_panel(axes: Any, panel: Panel) -> dict[str, Any]:
    """Draw the panel and return its legend entries."""
    axes.set_title(panel.title)
    if panel.grid and panel.grid.surface:
        _draw_surface(axes, panel, panel.grid)
        return {}
    axes.set(xlabel=panel.x.label, ylabel=panel.y.label)
    for axis, name in ((panel.x, "x"), (panel.y, "y")):
        if axis.log:
            getattr(axes, f"set_{name}scale")("log")
    if panel.grid:
        _draw_heat_map(axes, panel, panel.grid)
    else:
        axes.grid(axis="y" if panel.x.ticks else "both")
        axes.margins(x=0.04, y=0.12 if panel.labels else 0.05)
    artists = [(series, _draw_series(axes, series)) for series in panel.series]
    axes.set(**{f"{n}lim": a.range for n, a in (("x", panel.x), ("y", panel.y)) if a.range})
    format_ticks(axes.xaxis, panel.x)
    format_ticks(axes.yaxis, panel.y)
    if sum(len(text) + 1 for _, text in panel.x.ticks) > 44:
        for text in axes.get_xticklabels():
            text.set(rotation=40, size=9, ha="right", rotation_mode="anchor")
    if panel.equal_aspect:
        axes.set_aspect("equal", adjustable="box" if panel.x.range else "datalim")
    _draw_words(axes, panel)
    return {series.name: artist for series, artist in artists if series.legend}


def format_ticks(ticks: Any, axis: Axis) -> None:
    ticks.set_minor_locator(ticker.NullLocator())
    if axis.ticks:
        ticks.set_ticks(*zip(*axis.ticks, strict=True))
        return
    low, high = sorted(ticks.get_view_interval())
    if axis.log and high > 100 * low:
        ticks.set_major_locator(ticker.FixedLocator([10.0**k for k in _powers(low, high)]))
        ticks.set_major_formatter(lambda value, _: _power_text(round(math.log10(value))))
    else:
        ticks.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
        ticks.set_major_formatter(lambda value, _: _number_text(value))


def colour_scale(grid: Grid) -> ScalarMappable:
    norm = (LogNorm if grid.scale.log else Normalize)(*grid.scale.range or (None, None))
    return ScalarMappable(norm, _blend(grid.colours))


def _powers(low: float, high: float) -> list[int]:
    first, last = math.ceil(math.log10(low) - 1e-9), math.floor(math.log10(high) + 1e-9)
    step = next((s for s in (1, 3, 6, 9, 12, 24, 48) if (last - first) / s < 6.9), 96)
    return [k for k in range(first, last + 1) if k % step == 0]


def _power_text(power: int) -> str:
    return "1" if power == 0 else "10" + str(power).translate(_RAISED)


def _number_text(value: float) -> str:
    text = (
        f"{value:,.0f}"
        if 1e4 <= abs(value) < 1e9 and value % 1 == 0
        else exact_text(float(f"{value:.10g}"))
    )
    return text.replace("-", "−")


def _blend(scale: str) -> LinearSegmentedColormap:
    return LinearSegmentedColormap.from_list(scale, LIGHT["scales"][scale])


def _colour(name: str) -> Any:
    scale, _, place = name.partition(":")
    return _blend(scale)(float(place)) if place else LIGHT["colours"][name]


def _draw_series(axes: Any, series: Series) -> Any:
    x, y = np.asarray(series.x, dtype=float), np.asarray(series.y, dtype=float)
    colour = _colour(series.colour)
    style = {"color": colour, "alpha": series.opacity}
    if series.kind == "bars":
        axes.axhline(0, color=LIGHT["colours"]["grey"], linewidth=0.6)
        bars = axes.bar(x, y, series.size or 0.7, **style)
        return bars if len(x) else axes.fill([], [], **style)[0]
    if series.kind == "points":
        return axes.plot(
            x,
            y,
            "x" if series.marker == "cross" else "o",
            markersize=(series.size or 8) * _POINTS_PER_PIXEL,
            markerfacecolor="none" if series.marker == "ring" else colour,
            markeredgewidth=0 if series.marker == "dot" else 1.4,
            clip_on=len(x) != 1,
            in_layout=False,
            **style,
        )[0]
    width = (series.size or 2.4) * _POINTS_PER_PIXEL
    return axes.plot(x, y, linestyle=series.dash, linewidth=width, solid_capstyle="butt", **style)[
        0
    ]


def _draw_words(axes: Any, panel: Panel) -> None:
    grey = LIGHT["colours"]["grey"]
    for rule in panel.rules:
        upright = rule.axis == "x"
        low, high = sorted(axes.get_xlim() if upright else axes.get_ylim())
        if not low <= rule.at <= high:
            continue
        (axes.axvline if upright else axes.axhline)(rule.at, color=grey, ls=":", lw=1.1)
        axes.annotate(
            rule.label,
            (rule.at, 1) if upright else (0, rule.at),
            (4, -2),
            xycoords=axes.get_xaxis_transform() if upright else axes.get_yaxis_transform(),
            textcoords="offset points",
            va="top",
            color="#555a64",
            path_effects=_HALO,
        )
    for label in panel.labels:
        offset, across, up = _SIDES[label.side]
        share, _ = (axes.transScale + axes.transLimits).transform((label.x, label.y))
        if across == "center" and not 0.06 < share < 0.94 and not panel.x.ticks:
            across = "left" if share < 0.5 else "right"
        axes.annotate(
            label.text,
            (label.x, label.y),
            offset,
            textcoords="offset points",
            ha=across,
            va=up,
            color=_colour(label.colour),
            path_effects=[] if panel.grid else _HALO,
        )


def _edges(centres: Any, log: bool) -> Any:
    along = np.log10(centres) if log else np.asarray(centres, dtype=float)
    half = (along[1] - along[0]) / 2 if len(along) > 1 else 0.5
    edges = np.append(along - half, along[-1] + half)
    return 10**edges if log else edges


def _clipped(grid: Grid) -> Any:
    return np.clip(np.asarray(grid.z, dtype=float), *grid.scale.range or (None, None))


def _draw_heat_map(axes: Any, panel: Panel, grid: Grid) -> None:
    x, y, scale = _edges(grid.x, panel.x.log), _edges(grid.y, panel.y.log), colour_scale(grid)
    gaps = {"edgecolors": "white", "linewidth": 2} if panel.x.ticks else {"rasterized": True}
    axes.pcolormesh(x, y, _clipped(grid), norm=scale.norm, cmap=scale.cmap, **gaps)
    for mark, hatch in zip((VANISHES, OVERFLOWS), HATCHES, strict=True):
        cells = [
            [(x[c], y[r]), (x[c + 1], y[r]), (x[c + 1], y[r + 1]), (x[c], y[r + 1])]
            for r, c in np.argwhere(np.atleast_2d(np.asarray(grid.marks)) == mark)
        ]
        axes.add_collection(PolyCollection(cells, facecolors="none", linewidths=0, hatch=hatch))


def _draw_surface(axes: Any, panel: Panel, grid: Grid) -> None:
    """matplotlib's 3-D axes have no log scale, so they get logarithms and matching labels."""
    z = _clipped(grid)
    colours = colour_scale(grid).to_rgba(z)
    if grid.marks is not None:
        colours[np.asarray(grid.marks) > 0] = (0.55, 0.55, 0.55, 1)
    places = []
    for ticks, axis, values in zip(
        (axes.xaxis, axes.yaxis, axes.zaxis),
        (panel.x, panel.y, grid.scale),
        (*np.meshgrid(np.asarray(grid.x), np.asarray(grid.y)), z),
        strict=True,
    ):
        places.append(np.log10(values) if axis.log else values)
        ticks.set_label_text(axis.label if axis is not grid.scale else "")
        if axis.log:
            powers = _powers(*axis.range or (values.min(), values.max()))[::2]
            ticks.set_ticks(powers, map(_power_text, powers))
    axes.plot_surface(
        *places, facecolors=colours, rstride=1, cstride=1, linewidth=0, antialiased=False
    ).set_rasterized(True)
    axes.set_box_aspect(None, zoom=0.88)
