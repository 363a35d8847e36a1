"""A 3-D surface, seen from the front left and above, with its paths."""

import math
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from numviz.render.image import marks
from numviz.render.image.frame import shared_ticks
from numviz.render.image.looks import Looks
from numviz.render.image.sheet import Box, Sheet, words
from numviz.render.parts import OVERFLOWS, VANISHES, Axis, Grid, Panel, Series
from numviz.render.scales import Points, Span, along, heights_of, own_span, shares
from numviz.writing.numbers import raised

MARK_COLOURS = {VANISHES: "#8c8c8c", OVERFLOWS: "#8c0f66"}
CUT_OFF = "Cut off at the scale's end"
_TURN = math.radians(38)
_COS, _SIN = math.cos(_TURN), math.sin(_TURN)
_LIGHT = np.array([-0.45, -0.35, 0.82])


class _View:
    """Takes shares of the three axes to points on the sheet."""

    def __init__(self, box: Box) -> None:
        self.box = box
        self.across = box.across / (_COS + _SIN)
        self.deep = min(0.42 * self.across, 0.55 * box.up / (_COS + _SIN))
        self.high = box.up - self.deep * (_COS + _SIN)

    def __call__(self, x: Any, y: Any, z: Any) -> tuple[Any, Any]:
        across = self.box.left + self.across * (x * _COS + (1 - y) * _SIN)
        return across, self.box.bottom - self.deep * (x * _SIN + y * _COS) - self.high * z


def cut_off(grid: Grid) -> Points:
    """The cells whose corners all lie beyond one end of the scale: their plateau is not real."""
    corners = _corners(shares(grid.scale, own_span(grid.scale, grid.z), grid.z))
    return np.asarray((corners < 0).all(-1) | (corners > 1).all(-1))


def _corners(points: Points) -> Points:
    return np.stack([points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]], 2)


def draw_surface(sheet: Sheet, panel: Panel, grid: Grid, looks: Looks, cell: Box) -> None:
    axes = (panel.x, panel.y, grid.scale)
    ends = [along(a, np.asarray(v)[[0, -1]]) for a, v in ((panel.x, grid.x), (panel.y, grid.y))]
    spans = [*((float(low), float(high)) for low, high in ends), own_span(grid.scale, grid.z)]
    title = words(raised(panel.title), sheet.em, cell.across, lines=2)
    sheet.write(title, title.at((cell.left + cell.right) / 2, cell.top, up="top"))
    top = cell.top + title.depth + 0.7 * sheet.em
    z_label = words(raised(grid.scale.label), sheet.em, cell.bottom - top, lines=2)._replace(
        angle=90
    )
    z_ticks = [words(text, sheet.small) for _, text in shared_ticks(grid.scale, spans[2], 4)]
    left = z_label.depth + max((text.length for text in z_ticks), default=0) + 0.8 * sheet.em
    view = _View(
        Box(cell.left + left, top, cell.right - 2 * sheet.em, cell.bottom - 2.4 * sheet.em)
    )
    middle = max(view(0, 1, 0.5)[1], top + z_label.length / 2)
    sheet.write(z_label, z_label.at(cell.left, middle, "left"))
    for index in (2, 0, 1):
        _draw_axis(sheet, view, index, axes[index], spans[index], cell)
    _draw_cells(sheet, view, grid)

    def place(series: Series) -> tuple[Points, Points]:
        """A point outside the floor has no place."""
        values = (series.x, series.y, heights_of(panel, grid, series))
        across, back, up = map(shares, axes, spans, values)
        is_inside = np.maximum(abs(across - 0.5), abs(back - 0.5)) <= 0.5 + 1e-9
        return view(np.where(is_inside, across, np.nan), back, up.clip(0, 1))

    for series in panel.series:
        marks.draw_series(sheet, series, looks.of(series), *place(series), cell)
    for label in panel.labels:
        (x,), (y,) = place(Series("", [label.x], [label.y]))
        text = words(raised(label.text), sheet.small)
        box = text.at(x, y - 0.6 * sheet.small, up="bottom")
        if cell.holds(box) and sheet.is_free(box):
            sheet.write(text, box, colour=label.colour, halo=True)


def _draw_axis(sheet: Sheet, view: _View, index: int, axis: Axis, span: Span, cell: Box) -> None:
    """Each tick's line runs from the axis across the floor or a wall, and on along the back."""

    def path(at: float) -> tuple[Points, Points]:
        corners = (
            [(at, 0, 0), (at, 1, 0), (at, 1, 1)],
            [(0, at, 0), (1, at, 0), (1, at, 1)],
            [(0, 1, at), (1, 1, at), (1, 0, at)],
        )[index]
        return view(*np.array(corners, dtype=float).T)

    gap = 0.3 * sheet.em
    anchor = (("left", "top"), ("right", "top"), ("right", "centre"))[index]
    shift = ((-gap, gap), (0, gap), (-gap, 0))[index]
    for share, tick in shared_ticks(axis, span, 4):
        x, y = path(share)
        sheet.line(x, y, "#d5d8de")
        text = words(tick, sheet.small)
        box = text.at(x[0] + shift[0], y[0] + shift[1], *anchor)
        if cell.holds(box) and sheet.is_free(box.grown(0.1 * sheet.small)):
            sheet.write(text, box)
    (x0, y0), (x1, y1) = ((x[0], y[0]) for x, y in map(path, (0, 1)))
    sheet.line([x0, x1], [y0, y1])
    if index < 2:
        # The names stand under the two front edges, clear of the ticks.
        side, room = (cell.right, cell.right - x0) if index == 0 else (cell.left, x0 - cell.left)
        text = words(raised(axis.label), sheet.em, room - 2 * gap, lines=2)
        box = text.at((side + x0) / 2, cell.bottom, up="bottom")
        sheet.write(text, box)


def _draw_cells(sheet: Sheet, view: _View, grid: Grid) -> None:
    z = marks.heights(grid)
    rows, columns = z.shape
    x, y = np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows))
    corners = _corners(np.stack([*view(x, y, z), z], -1))
    tops = corners[..., 2]
    colours = sheet.colour_scale(grid.colours)(tops.mean(-1))
    across = (tops[..., 1] + tops[..., 2] - tops[..., 0] - tops[..., 3]) * columns * 0.35
    back = (tops[..., 2] + tops[..., 3] - tops[..., 0] - tops[..., 1]) * rows * 0.35
    normals = np.stack([-across, -back, np.ones_like(back)], -1)
    lit = (normals @ _LIGHT / np.linalg.norm(normals, axis=-1)).clip(0, 1)
    if grid.marks is not None:
        for mark, colour in MARK_COLOURS.items():
            colours[np.asarray(grid.marks)[:-1, :-1] == mark] = to_rgba(colour)
    colours[..., :3] *= (0.62 + 0.38 * np.nan_to_num(lit))[..., None]
    stripes = cut_off(grid) & (np.arange(rows - 1) % 2 == 0)[:, None]
    colours[stripes] = 0.4 * colours[stripes] + 0.6
    # Far cells first, so that near ones cover them.
    shown = ~np.isnan(tops[::-1, ::-1]).any(-1)
    cells, faces = corners[::-1, ::-1][shown][..., :2], colours[::-1, ::-1][shown]
    sheet.add(
        PolyCollection(
            list(cells), facecolors=faces, edgecolors="face", linewidths=0.3, rasterized=True
        )
    )
