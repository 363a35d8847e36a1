"""What tells series apart without their colour: a dash, a marker or a hatch."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from numviz.render.image.sheet import lightness
from numviz.render.parts import Panel, Series

DASHES = {
    "solid": "solid",
    "dashed": (0, (3.7, 1.8)),
    "dash-dot": (0, (5.5, 1.5, 1, 1.5)),
    "dotted": (0, (1, 1.5)),
}
MARKERS = ("o", "s", "^", "D", "v", "P", "*", "X", "<", ">", "p", "h")
HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\", "----", "||||", "++++", "oo")
_BAND = 6


class Look(NamedTuple):
    dash: str
    marker: str
    """A line's is drawn here and there along it."""
    hatch: str


class Looks:
    """Gives each colour of a chart a rank, which all its series show. The darkest stays plain."""

    def __init__(self, panels: Sequence[Panel]) -> None:
        self._listed = {s.name for panel in panels for s in panel.series if s.legend}
        self._pens: dict[tuple[str, ...], tuple[str, int]] = {}
        self._ranks: dict[tuple[str, tuple[str, int]], int] = {}
        alike: Counter[tuple[str, ...]] = Counter()
        places: dict[tuple[str, tuple[str, int]], set[tuple[int, str]]] = defaultdict(set)
        for index, panel in enumerate(panels):
            for series in filter(self._needs_look, panel.series):
                key = _key(series)
                if key not in self._pens:
                    # Two names may even share a colour.
                    self._pens[key] = (series.colour, alike[key[1:]])
                    alike[key[1:]] += 1
                places[series.kind, self._pens[key]].add((index, _stroke(series)))
        for kind, pen in sorted(places, key=lambda entry: lightness(entry[1][0])):
            taken = {
                rank
                for (other_kind, other), rank in self._ranks.items()
                if other_kind == kind
                and _confused(places[kind, pen], places[kind, other], pen[0], other[0])
            }
            self._ranks[kind, pen] = min(set(range(len(taken) + 1)) - taken)
        lines = [s for p in panels for s in p.series if s.kind == "line" and s.name in self._listed]
        most = max((rank for (kind, _), rank in self._ranks.items() if kind == "line"), default=0)
        # Where the chart gives dashes a meaning of its own, markers do the telling.
        self._by_dash = all(s.dash == "solid" for s in lines) and most < len(DASHES)

    def of(self, series: Series) -> Look:
        rank = self._ranks.get((series.kind, self._pens.get(_key(series), ("", 0))), 0)
        if series.kind == "bars":
            return Look("solid", "", HATCHES[rank % len(HATCHES)])
        if series.kind == "points":
            shapes = ("x", "+", "1", "2") if series.marker == "cross" else MARKERS
            return Look("solid", shapes[rank % len(shapes)], "")
        if rank and self._by_dash:
            return Look(list(DASHES)[rank], "", "")
        return Look(series.dash, MARKERS[(rank - 1) % len(MARKERS)] if rank else "", "")

    def _needs_look(self, series: Series) -> bool:
        """An ordered scale is told by its lightness, and a faint line by being faint.

        A band marks a range, in which dashes would read as gaps.
        """
        is_band = (series.size or 0) >= _BAND
        stands_out = series.kind == "line" and (series.opacity < 0.5 or is_band)
        return series.name in self._listed and ":" not in series.colour and not stands_out


def _stroke(series: Series) -> str:
    return f"{series.dash} {series.marker} {series.opacity}"


def _key(series: Series) -> tuple[str, ...]:
    return series.name, series.kind, series.colour, _stroke(series)


def _confused(
    places: set[tuple[int, str]], others: set[tuple[int, str]], colour: str, other: str
) -> bool:
    """Drawn alike in one panel, or alike in the legend and of much the same grey."""
    in_legend = {stroke for _, stroke in places} & {stroke for _, stroke in others}
    return bool(places & others or (in_legend and abs(lightness(colour) - lightness(other)) < 0.25))
