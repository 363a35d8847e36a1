"""A flat panel's frame: the room that its words take, and the ticks that fit."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from numviz.render.image.sheet import GRID, Box, Sheet, Words, words
from numviz.render.parts import Axis, Panel
from numviz.render.scales import Points, Span, equalled, shares
from numviz.render.ticks import ticks_of
from numviz.writing.numbers import raised

Ticks = list[tuple[float, Words]]
"""Each one's share of the axis, and its text."""


@dataclass
class Frame:
    panel: Panel
    x_span: Span
    y_span: Span
    box: Box
    """Where the data goes."""
    title: Words
    x_label: Words
    y_label: Words
    x_ticks: Ticks
    y_ticks: Ticks
    gap: float
    """The length of a tick, and the room between neighbouring texts."""

    def x(self, values: ArrayLike) -> Points:
        return self.box.left + self.box.across * shares(self.panel.x, self.x_span, values)

    def y(self, values: ArrayLike) -> Points:
        return self.box.bottom - self.box.up * shares(self.panel.y, self.y_span, values)

    @property
    def margins(self) -> Box:
        """The room that it needs on each side of its box."""
        ends = [(share * self.box.across, text.extent[0] / 2) for share, text in self.x_ticks]
        beside = self._y_ticks_reach + (self.y_label.depth + self.gap) * bool(self.y_label.lines)
        return Box(
            max([beside, *(half - at for at, half in ends)]),
            max(self.title.depth + self.gap, 2.2 * self.gap),
            max([self.gap, *(at + half - self.box.across for at, half in ends)]),
            self._x_ticks_reach + self.x_label.depth + 1.2 * self.gap,
        )

    @property
    def _y_ticks_reach(self) -> float:
        return max((text.length for _, text in self.y_ticks), default=0) + 1.7 * self.gap

    @property
    def _x_ticks_reach(self) -> float:
        return max((text.extent[1] for _, text in self.x_ticks), default=0) + 2.1 * self.gap

    def draw_grid(self, sheet: Sheet) -> None:
        left, top, right, bottom = self.box
        for share, _ in self.y_ticks:
            sheet.line([left, right], [bottom - share * self.box.up] * 2, GRID)
        if not self.panel.x.ticks:
            for share, _ in self.x_ticks:
                sheet.line([left + share * self.box.across] * 2, [top, bottom], GRID)

    def draw_axes(self, sheet: Sheet, cell_left: float) -> None:
        (left, top, right, bottom), gap = self.box, self.gap
        sheet.line([left, left, right], [top, bottom, bottom])
        for share, text in self.y_ticks:
            y = bottom - share * self.box.up
            sheet.line([left - gap, left], [y, y])
            sheet.write(text, text.at(left - 1.7 * gap, y, "right"), "right")
        for share, text in self.x_ticks:
            x = left + share * self.box.across
            sheet.line([x, x], [bottom, bottom + gap])
            sheet.write(text, text.at(x, bottom + 2.1 * gap, up="top"))
        middle, under = (left + right) / 2, bottom + self._x_ticks_reach + 0.8 * gap
        sheet.write(self.title, self.title.at(middle, top - gap, up="bottom"))
        sheet.write(self.x_label, self.x_label.at(middle, under, up="top"))
        sheet.write(self.y_label, self.y_label.at(cell_left, (top + bottom) / 2, "left"))


def fit_frame(sheet: Sheet, panel: Panel, spans: tuple[Span, Span], box: Box) -> Frame:
    x_span, y_span = equalled(*spans, box.across, box.up) if panel.equal_aspect else spans
    return Frame(
        panel,
        x_span,
        y_span,
        box,
        words(raised(panel.title), sheet.em, box.across, lines=4),
        words(raised(panel.x.label), sheet.em, box.across, lines=3),
        words(raised(panel.y.label), sheet.em, box.up + sheet.em, lines=3)._replace(angle=90),
        ticks_across(sheet, panel.x, x_span, box.across),
        _ticks_up(sheet, panel.y, y_span, box.up),
        0.32 * sheet.em,
    )


def least_height(sheet: Sheet, panel: Panel) -> float:
    """The height at which each category, and each name at a curve's end, has room."""
    names = [_category(sheet, text).depth for _, text in panel.y.ticks]
    ends = sum(label.side == "right" for label in panel.labels)
    spacing = 2.7 if any(label.side in ("above", "below") for label in panel.labels) else 1.1
    return max(spacing * len(names) * max(names, default=0), min(ends, 12) * 2 * sheet.small)


def ticks_across(sheet: Sheet, axis: Axis, span: Span, length: float) -> Ticks:
    """As many ticks as fit side by side. Categories wrap or turn before they thin out."""
    if not axis.ticks:
        return _numbers(sheet, axis, span, length, 3.2, 0)
    named = shared_ticks(axis, span, 0)
    step = length * np.diff(sorted(share for share, _ in named)).min(initial=1)
    longest = max(
        (words(word, sheet.small).length for _, text in named for word in text.split()), default=0
    )
    room = step - 0.4 * sheet.small
    flat = [(share, words(text, sheet.small, room)) for share, text in named if longest <= room]
    if flat and all(len(text.lines) <= 3 for _, text in flat):
        return flat
    turned = [
        (share, words(text, sheet.small, 16 * sheet.small, lines=1)._replace(angle=90))
        for share, text in named
    ]
    return _thinned(turned, length, 0)


def shared_ticks(axis: Axis, span: Span, room: float) -> list[tuple[float, str]]:
    low, high = span
    ticks = ticks_of(axis, (min(span), max(span)), room)
    return [((place - low) / (high - low), text) for place, text in ticks]


def _ticks_up(sheet: Sheet, axis: Axis, span: Span, length: float) -> Ticks:
    if not axis.ticks:
        return _numbers(sheet, axis, span, length, 2.6, 1)
    named = [(share, _category(sheet, text)) for share, text in shared_ticks(axis, span, 0)]
    return _thinned(named, length, 1)


def _category(sheet: Sheet, text: str) -> Words:
    return words(text, sheet.small, min(0.3 * sheet.width, 14 * sheet.small), lines=3)


def _numbers(sheet: Sheet, axis: Axis, span: Span, length: float, ems: float, way: int) -> Ticks:
    """The most ticks that stay apart. Where that leaves one, every other of a finer set."""
    most = min(max(int(length / ems / sheet.small), 3), 8)
    options = [
        [(share, words(text, sheet.small)) for share, text in shared_ticks(axis, span, room)]
        for room in range(most, 1, -1)
    ]
    gap = sheet.small * (0.6, 0.1)[way]
    for ticks in options:
        if len(ticks) > 1 and _apart(ticks, length, way, gap):
            return ticks
    finer = [
        (share, words(text, sheet.small)) for share, text in shared_ticks(axis, span, most + 3)
    ]
    return _thinned(finer, length, way, gap)


def _apart(ticks: Ticks, length: float, way: int, gap: float) -> bool:
    return all(
        abs(b - a) * length >= (first.extent[way] + second.extent[way]) / 2 + gap
        for (a, first), (b, second) in itertools.pairwise(ticks)
    )


def _thinned(ticks: Ticks, length: float, way: int, gap: float = 0) -> Ticks:
    return next(ticks[::n] for n in itertools.count(1) if _apart(ticks[::n], length, way, gap))
