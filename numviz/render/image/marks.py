"""Series and heat maps, at places that are already points on the sheet."""

from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection, QuadMesh
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from numviz.render.image.looks import DASHES, MARKERS, Look
from numviz.render.image.sheet import INK, Box, Sheet, colour_of
from numviz.render.parts import OVERFLOWS, VANISHES, Grid, Series
from numviz.render.scales import Points, own_span, shares

MARK_HATCHES = {VANISHES: "....", OVERFLOWS: "xxxx"}
# More points than this go into a vector file as a picture.
_MOST_VECTORS = 5000


def draw_series(
    sheet: Sheet, series: Series, look: Look, x: Points, y: Points, clip: Box | None = None
) -> None:
    """A line or points."""
    colour = colour_of(series.colour)
    if series.kind == "points":
        size = (series.size or 8) * sheet.pixel * (0.85 if look.marker in "sD" else 1)
        shown = inside(clip, x, y) if clip else slice(None)
        style: Any = {
            "marker": look.marker,
            "markersize": size,
            "markerfacecolor": "none" if series.marker == "ring" else colour,
            "markeredgewidth": 0 if series.marker == "dot" else 1.7 * sheet.pixel,
            "rasterized": len(x) > _MOST_VECTORS,
        }
        sheet.line(x[shown], y[shown], series.colour, ls="", alpha=series.opacity, **style)
        return
    dash = DASHES[look.dash]
    sheet.line(x, y, series.colour, series.size or 2.2, ls=dash, alpha=series.opacity, clip=clip)
    if look.marker:
        at = _spaced(x, y, clip, MARKERS.index(look.marker)) if clip else (x.mean(), y.mean())
        ring: Any = {"ms": 5.5 * sheet.pixel, "mfc": "white", "mew": 1.3 * sheet.pixel}
        sheet.line(
            np.ravel(at[0]), np.ravel(at[1]), series.colour, ls="", marker=look.marker, **ring
        )


def draw_bars(
    sheet: Sheet, series: Series, look: Look, bars: list[Box], clip: Box | None = None
) -> None:
    style: Any = {
        "facecolors": [colour_of(series.colour)],
        "alpha": series.opacity,
        "linewidths": 0,
    }
    sheet.add(PolyCollection([_corners(bar) for bar in bars], **style), clip)
    if look.hatch:
        draw_hatch(sheet, bars, look.hatch, "white", clip)


def draw_hatch(
    sheet: Sheet, boxes: list[Box], hatch: str, colour: str = INK, clip: Box | None = None
) -> None:
    """As one path, since each hatched path is slow to draw."""
    if boxes:
        path = Path.make_compound_path_from_polys(np.array([_corners(box) for box in boxes]))
        sheet.add(PathPatch(path, fill=False, edgecolor=colour, linewidth=0, hatch=hatch), clip)


def draw_cells(sheet: Sheet, x: Points, y: Points, colours: Points, **style: Any) -> None:
    """`x` and `y` are the edges of the cells."""
    clip = style.pop("clip", None)
    mesh = QuadMesh(np.stack(np.meshgrid(x, y), -1), antialiased=False, **style)
    mesh.set(facecolor=colours.reshape(-1, 4))
    sheet.add(mesh, clip)


def draw_heat_map(sheet: Sheet, grid: Grid, x: Points, y: Points, box: Box, gaps: bool) -> None:
    style = {"edgecolors": "white", "linewidths": 2 * sheet.pixel} if gaps else {"rasterized": True}
    draw_cells(sheet, x, y, sheet.colour_scale(grid.colours)(heights(grid)), clip=box, **style)
    if grid.marks is None:
        return
    for mark, hatch in MARK_HATCHES.items():
        marked = np.asarray(grid.marks).reshape(len(y) - 1, -1) == mark
        rows, ends = np.nonzero(np.diff(marked, axis=1, prepend=False, append=False))
        runs = zip(rows[::2], ends[::2], ends[1::2], strict=True)
        draw_hatch(sheet, [Box(x[a], y[r], x[b], y[r + 1]) for r, a, b in runs], hatch, clip=box)


def heights(grid: Grid) -> Points:
    """Each cell's place on the colour scale, from 0 to 1."""
    return shares(grid.scale, own_span(grid.scale, grid.z), grid.z).clip(0, 1)


def inside(box: Box, x: Points, y: Points) -> Points:
    left, top, right, bottom = box.grown(0.01)
    return (left <= x) & (x <= right) & (top <= y) & (y <= bottom)


def _corners(box: Box) -> list[tuple[float, float]]:
    left, top, right, bottom = box
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _spaced(x: Points, y: Points, box: Box, turn: int) -> tuple[Points, Points]:
    """About six points of a line, at other places for each marker, so that none hides another."""
    shown = np.flatnonzero(inside(box, x, y))
    way = np.cumsum(np.hypot(np.diff(x[shown]), np.diff(y[shown]) / 20))
    if not len(way):
        return x[shown], y[shown]
    places = (np.arange(6) + (0.5 + 0.38 * turn) % 1) / 6
    chosen = shown[np.searchsorted(way, places * way[-1]) + 1]
    return x[chosen], y[chosen]
