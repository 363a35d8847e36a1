"""The colour scale and the legend, under the panels."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.patches import Rectangle

from numviz.render.image import marks, surface
from numviz.render.image.frame import ticks_across
from numviz.render.image.looks import Looks
from numviz.render.image.sheet import AXIS, Box, Sheet, words
from numviz.render.parts import Grid, Panel, Series
from numviz.render.scales import own_span
from numviz.writing.numbers import raised

Swatch = Callable[[Sheet, Box], None]


def draw_keys(sheet: Sheet, panels: Sequence[Panel], looks: Looks, area: Box) -> float:
    """Draw downward from the area's top, and return how far."""
    y = area.top
    grids = [panel.grid for panel in panels if panel.grid]
    # Cells that each state their value need no scale.
    if any(p.grid and len(p.labels) < np.size(p.grid.z) for p in panels):
        y = _draw_scale(sheet, grids[-1], area)
    entries: dict[str, Swatch] = {}
    for series in (series for panel in panels for series in panel.series if series.legend):
        entries.setdefault(series.label or series.name, functools.partial(_swatch, series, looks))
    for grid in grids:
        names = dict(enumerate(grid.mark_names, 1))
        if grid.surface and surface.cut_off(grid).any():
            names[0] = surface.CUT_OFF
        entries |= {name: functools.partial(_mark, grid, mark) for mark, name in names.items()}
    return _draw_entries(sheet, entries, area._replace(top=y)) - area.top


def _draw_scale(sheet: Sheet, grid: Grid, area: Box) -> float:
    length = min(area.across - 6 * sheet.em, 26 * sheet.em)
    middle, top = (area.left + area.right) / 2, area.top + 0.3 * sheet.em
    left, bottom = middle - length / 2, top + 0.8 * sheet.em
    edges, colours = (
        np.linspace(left, left + length, 257),
        sheet.colour_scale(grid.colours)(np.arange(256)),
    )
    marks.draw_cells(sheet, edges, np.array([top, bottom]), colours, rasterized=True)
    under = bottom + 0.5 * sheet.em
    ticks = ticks_across(sheet, grid.scale, own_span(grid.scale, grid.z), length)
    for share, text in ticks:
        x = left + share * length
        sheet.line([x, x], [bottom, bottom + 0.25 * sheet.em])
        sheet.write(text, text.at(x, under, up="top"))
    label = words(raised(grid.scale.label), sheet.em, area.across, lines=3)
    box = label.at(middle, under + max((text.extent[1] for _, text in ticks), default=0), up="top")
    sheet.write(label, box)
    return box.bottom + 0.3 * sheet.em


def _draw_entries(sheet: Sheet, entries: dict[str, Swatch], area: Box) -> float:
    """In as few rows as fit, filled column by column."""
    if not entries:
        return area.top
    swatch, gap = 2.2 * sheet.small, 0.6 * sheet.small
    room = area.across - swatch - gap
    texts = [words(raised(name), sheet.small, room, lines=3) for name in entries]
    for rows in range(1, len(texts) + 1):
        starts = range(0, len(texts), rows)
        widths = [swatch + 3 * gap + max(t.length for t in texts[i : i + rows]) for i in starts]
        if sum(widths) - 2 * gap <= area.across:
            break
    heights = [max(text.depth for text in texts[row::rows]) + gap / 3 for row in range(rows)]
    left = (area.left + area.right - sum(widths)) / 2 + gap
    for index, (text, draw) in enumerate(zip(texts, entries.values(), strict=True)):
        column, row = divmod(index, rows)
        x, y = left + sum(widths[:column]), area.top + sum(heights[:row]) + heights[row] / 2
        draw(sheet, Box(x, y - 0.42 * sheet.small, x + swatch, y + 0.42 * sheet.small))
        sheet.write(text, text.at(x + swatch + gap, y, "left"), "left")
    return area.top + math.fsum(heights)


def _swatch(series: Series, looks: Looks, sheet: Sheet, box: Box) -> None:
    if series.kind == "bars":
        marks.draw_bars(sheet, series, looks.of(series), [box])
        return
    series = replace(series, opacity=max(series.opacity, 0.6))  # A faint line would vanish.
    x = np.array([box.left, box.right] if series.kind == "line" else [(box.left + box.right) / 2])
    marks.draw_series(sheet, series, looks.of(series), x, np.full(len(x), box.top + box.up / 2))


def _mark(grid: Grid, mark: int, sheet: Sheet, box: Box) -> None:
    face = surface.MARK_COLOURS.get(mark, "white") if grid.surface else "white"
    sheet.add(Rectangle(box[:2], box.across, box.up, fc=face, ec=AXIS, lw=0.7 * sheet.pixel))
    if not grid.surface:
        marks.draw_hatch(sheet, [box], marks.MARK_HATCHES[mark])
    elif not mark:
        for y in np.linspace(box.top, box.bottom, 4)[1:-1]:
            sheet.line(box[::2], [y, y], "grey", 1.8)
