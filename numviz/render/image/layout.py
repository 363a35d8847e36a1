"""Panels in as many columns as the width holds, with their plots in line."""

import math
from dataclasses import replace

from numviz.render.image.frame import fit_frame, least_height
from numviz.render.image.looks import Looks
from numviz.render.image.panel import draw_panel
from numviz.render.image.sheet import Box, Sheet
from numviz.render.image.surface import draw_surface
from numviz.render.parts import Drawing, Panel
from numviz.render.scales import span_of


def most_columns(count: int) -> int:
    return 2 if count == 4 else min(max(count, 1), 3)


def draw_panels(sheet: Sheet, chart: Drawing, looks: Looks, area: Box) -> float:
    """Fill the area if it has a height, or else go as far down as suits its width. Return that.

    Small panels follow in low rows of their own.
    """
    large, small = ([p for p in chart.panels if p.small == is_small] for is_small in (False, True))
    height = _draw_rows(sheet, replace(chart, panels=large), looks, area) if large else 0
    below = area._replace(top=area.top + height, bottom=area.top + height)
    return height + (_draw_rows(sheet, Drawing(small), looks, below) if small else 0)


def _draw_rows(sheet: Sheet, chart: Drawing, looks: Looks, area: Box) -> float:
    count, gap = len(chart.panels), 0.9 * sheet.em
    narrowest = (13 if all(p.equal_aspect or p.small for p in chart.panels) else 18) * sheet.em
    most = min(count, 4) if chart.panels[0].small else most_columns(count)
    columns = max(1, min(most, int(area.across / narrowest)))
    rows, width = math.ceil(count / columns), (area.across + gap) / columns - gap
    panels = [_without_repeats(chart, index, columns) for index in range(count)]
    flat = {i: panel for i, panel in enumerate(panels) if not (panel.grid and panel.grid.surface)}
    spans = {
        i: (span_of([p], "x"), span_of(list(flat.values()) if chart.share_y else [p], "y"))
        for i, p in flat.items()
    }

    # Ticks depend on a plot's size, and its size on the room that the ticks take. Margins only
    # grow, so this settles.
    margins = dict.fromkeys(range(count), Box(0, 0, 0, 0))
    while True:
        cells, boxes, y = {}, {}, area.top
        for row in range(rows):
            indices = range(row * columns, min((row + 1) * columns, count))
            top = max(margins[i].top for i in indices)
            bottom = max(margins[i].bottom for i in indices)
            sides = {i: _sides(margins, i, columns, width) for i in indices}
            across = min(right - left for left, right in sides.values())
            up = _plot_height(sheet, [panels[i] for i in indices], across, rows)
            if area.up:
                up = max(area.up / rows - top - bottom - gap / 2, 8 * sheet.em)
            up = max(up, *(least_height(sheet, panels[i]) for i in indices))
            start = area.left + (columns - len(indices)) * (width + gap) / 2
            for column, i in enumerate(indices):
                x = start + column * (width + gap)
                cells[i] = Box(x, y, x + width, y + top + up + bottom)
                boxes[i] = Box(x + sides[i][0], y + top, x + sides[i][1], y + top + up)
            y += top + up + bottom + gap / 2
        frames = {i: fit_frame(sheet, panel, spans[i], boxes[i]) for i, panel in flat.items()}
        needed = {
            i: Box(*map(max, margins[i], map(math.ceil, frame.margins)))
            for i, frame in frames.items()
        }
        if needed.items() <= margins.items():
            break
        margins |= needed

    for i, panel in enumerate(panels):
        if i in frames:
            draw_panel(sheet, frames[i], looks, cells[i].left)
        elif panel.grid:
            draw_surface(sheet, panel, panel.grid, looks, cells[i])
    return y - area.top


def _sides(margins: dict[int, Box], index: int, columns: int, width: float) -> tuple[float, float]:
    """A plot's left and right edges in its cell, in line with the plots above and below it."""
    stack = [margin for i, margin in margins.items() if i % columns == index % columns]
    left, right = max(m.left for m in stack), width - max(m.right for m in stack)
    return left, max(right, left + 0.2 * width)


def _plot_height(sheet: Sheet, panels: list[Panel], across: float, rows: int) -> float:
    if panels[0].small:
        return 6.5 * sheet.em
    if any(panel.grid and panel.grid.surface for panel in panels):
        return min(0.9 * across, (30 if rows < 3 else 22) * sheet.em)
    if any(panel.equal_aspect or panel.grid for panel in panels):
        return min(across, (22 if rows == 1 else 16) * sheet.em)
    shape = 0.8 if len(panels) > 1 else (0.62, 0.5, 0.42)[min(rows, 3) - 1]
    return min(max(shape * across, 10 * sheet.em), (22 if rows == 1 else 16) * sheet.em)


def _without_repeats(chart: Drawing, index: int, columns: int) -> Panel:
    """An axis is named once for a row that shares it, and once for a stack."""
    panel, under = chart.panels[index], chart.panels[index + columns : index + columns + 1]
    if panel.grid and panel.grid.surface:
        return panel
    if chart.share_y and index % columns and panel.y.label == chart.panels[index - 1].y.label:
        panel = replace(panel, y=replace(panel.y, label=""))
    if under and under[0].x.label == panel.x.label and columns == 1:
        panel = replace(panel, x=replace(panel.x, label=""))
    return panel
