"""What stands inside a flat panel's frame: its grid, series, rules and labels."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from numviz.render.image import marks
from numviz.render.image.frame import Frame
from numviz.render.image.looks import DASHES, Looks
from numviz.render.image.sheet import AXIS, Box, Sheet, Words, words
from numviz.render.parts import Label, Rule, Series
from numviz.render.scales import Points, cell_edges
from numviz.writing.numbers import raised

# Each side's direction, and the edges of the text that then face the point.
_SIDES = {
    "right": (1, 0, "left", "centre"),
    "left": (-1, 0, "right", "centre"),
    "above": (0, -0.6, "centre", "bottom"),
    "below": (0, 0.6, "centre", "top"),
    "above right": (0.6, -0.4, "left", "bottom"),
    "above left": (-0.6, -0.4, "right", "bottom"),
    "below right": (0.6, 0.4, "left", "top"),
    "below left": (-0.6, 0.4, "right", "top"),
}


def draw_panel(sheet: Sheet, frame: Frame, looks: Looks, cell_left: float) -> None:
    panel, box = frame.panel, frame.box
    if grid := panel.grid:
        x = np.interp(cell_edges(panel.x, grid.x), *_stretch(frame.x_span, box.left, box.right))
        y = np.interp(cell_edges(panel.y, grid.y), *_stretch(frame.y_span, box.bottom, box.top))
        marks.draw_heat_map(sheet, grid, x, y, box, gaps=bool(panel.x.ticks))
    else:
        frame.draw_grid(sheet)
    rules = [
        (rule, line) for rule in panel.rules if box.grown(0.1).holds(line := _line(frame, rule))
    ]
    for _, line in rules:
        sheet.line(line[::2], line[1::2], "grey", 1.2, ls=DASHES["dotted"])
    ink = [_dense(np.array(line[::2]), np.array(line[1::2])) for _, line in rules]
    ink += [_draw_series(sheet, frame, series, looks) for series in _visible(panel.series)]
    frame.draw_axes(sheet, cell_left)
    drawn = np.concatenate([np.empty((2, 0)), *ink], axis=1)
    for label in panel.labels:
        _draw_label(sheet, frame, label, drawn)
    for rule, line in rules:
        text = words(raised(rule.label), sheet.small, box.across * 0.8, lines=3)
        _place(sheet, text, _beside_rule(text, line, frame.gap), box, drawn, AXIS)


def _visible(every: Sequence[Series]) -> Iterator[Series]:
    """Without a line that the next one covers exactly: their edges would add up to a ragged one."""
    for one, above in itertools.pairwise([*every, None]):
        if one and not (above and _covers(above, one)):
            yield one


def _covers(above: Series, one: Series) -> bool:
    looks = [(s.kind, s.colour, s.dash, s.size, s.opacity, s.legend) for s in (one, above)]
    is_alike = looks[0] == looks[1] and one.kind == "line" and not one.legend and one.x is above.x
    return is_alike and np.allclose(one.y, above.y, rtol=1e-9, atol=0)


def _stretch(
    span: tuple[float, float], start: float, end: float
) -> tuple[list[float], list[float]]:
    return (list(span), [start, end]) if span[0] < span[1] else (list(span[::-1]), [end, start])


def _line(frame: Frame, rule: Rule) -> Box:
    if rule.axis == "x":
        return frame.box._replace(left=float(frame.x(rule.at)), right=float(frame.x(rule.at)))
    return frame.box._replace(top=float(frame.y(rule.at)), bottom=float(frame.y(rule.at)))


def _draw_series(sheet: Sheet, frame: Frame, series: Series, looks: Looks) -> Points:
    """Return points that cover what was drawn, for labels to keep clear of."""
    values = np.ravel(series.x).astype(float)
    x, y = frame.x(values), frame.y(np.ravel(series.y))
    if series.kind != "bars":
        marks.draw_series(sheet, series, looks.of(series), x, y, frame.box)
        return np.stack([x, y]) if series.kind == "points" else _dense(x, y)
    half, zero = (series.size or 0.7) / 2, float(frame.y(0))
    sides = zip(frame.x(values - half), y, frame.x(values + half), strict=True)
    bars = [Box(left, top, right, zero) for left, top, right in sides if not np.isnan(top)]
    marks.draw_bars(sheet, series, looks.of(series), bars, frame.box)
    sheet.line(frame.box[::2], [zero, zero], "grey", 0.7, clip=frame.box)
    return np.concatenate(
        [np.stack([x, y + (zero - y) * part]) for part in np.linspace(0, 1, 9)], 1
    )


def _dense(x: Points, y: Points) -> Points:
    """Points along a line, about two typographic points apart."""
    counts = np.nan_to_num(np.hypot(np.diff(x), np.diff(y)) / 2).clip(0, 200).astype(int) + 1
    if not len(counts) or counts.sum() > 50_000:
        return np.stack([x, y])
    steps = np.interp(np.arange(counts.sum() + 1), np.append(0, counts.cumsum()), np.arange(len(x)))
    return np.stack([np.interp(steps, np.arange(len(x)), places) for places in (x, y)])


def _draw_label(sheet: Sheet, frame: Frame, label: Label, drawn: Points) -> None:
    x, y, box = frame.x(label.x), frame.y(label.y), frame.box
    if not marks.inside(box, x, y):
        return
    text = words(raised(label.text), sheet.small, box.across * 0.9, lines=4)
    bounds = Box(box.left, box.top - frame.gap, box.right + frame.gap, box.bottom)
    halo = not frame.panel.grid
    if label.side == "centre":
        places = iter([_nudged(text.at(float(x), float(y)), bounds)])
        _place(sheet, text, places, bounds, drawn, label.colour, halo)
        return
    reach = 0.65 * sheet.small
    places = (
        _nudged(text.at(float(x + right * far), float(y + down * far), across, up), bounds)
        for far in (reach, 3 * reach)
        for right, down, across, up in (_SIDES[label.side], *_SIDES.values())
    )
    _place(sheet, text, places, bounds, drawn, label.colour, halo)


def _nudged(box: Box, bounds: Box) -> Box:
    right = max(bounds.left + 2.5 - box.left, 0) + min(bounds.right - 0.1 - box.right, 0)
    down = max(bounds.top + 0.1 - box.top, 0) + min(bounds.bottom - 0.1 - box.bottom, 0)
    return Box(box.left + right, box.top + down, box.right + right, box.bottom + down)


def _beside_rule(text: Words, line: Box, gap: float) -> Iterator[Box]:
    for share in (0, 0.15, 1, 0.3, 0.5, 0.7):
        if line.up:
            y = line.top + 1 + share * (line.up - text.depth - 2)
            yield text.at(line.left + gap, y, "left", "top")
            yield text.at(line.left - gap, y, "right", "top")
        else:
            x = line.left + gap + share * (line.across - text.length - 2 * gap)
            yield text.at(x, line.top + 1, "left", "top")
            yield text.at(x, line.top - 1, "left", "bottom")


def _place(
    sheet: Sheet,
    text: Words,
    places: Iterator[Box],
    bounds: Box,
    drawn: Points,
    colour: str,
    halo: bool = True,
) -> None:
    """Take the first place that covers least. A text that could only cover another is left out."""
    best: tuple[int, Box] | None = None
    for rank, place in enumerate(places if text.lines else ()):
        if bounds.holds(place) and sheet.is_free(place):
            covered = int(marks.inside(place.grown(-0.1 * text.size), *drawn).sum())
            # Crossing a thin line is better than standing far from the point.
            if best is None or covered + rank < best[0]:
                best = covered + rank, place
            if not covered:
                break
    if best:
        sheet.write(
            text, best[1], colour=colour, halo=halo and bool(marks.inside(best[1], *drawn).any())
        )
