"""The parts of a chart, independent of any renderer. Every text is plain text, never markup.

Colours are names from `numviz.render.palette`, or "ramp:0.4" for a place on its ordered scale.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import ArrayLike

VANISHES, OVERFLOWS = 1, 2
# The parts of a panel have no slots: orjson packs a __dict__ four times as fast.


@dataclass
class Axis:
    label: str = ""
    log: bool = False
    range: tuple[float, float] | None = None
    """In data units, also on a log axis. None fits the data."""
    ticks: Sequence[tuple[float, str]] = ()
    """Named positions, for an axis of categories."""
    symlog: float = 0
    """Above 0, a value lies at asinh(value / symlog): linear within ±symlog, logarithmic beyond."""


@dataclass
class Series:
    name: str
    """Series of one name share a legend entry, across panels too."""
    x: ArrayLike
    y: ArrayLike
    """NaN leaves a gap."""
    colour: str = "ink"
    kind: Literal["line", "points", "bars"] = "line"
    dash: Literal["solid", "dashed", "dotted"] = "solid"
    marker: Literal["dot", "ring", "cross"] = "dot"
    size: float | None = None
    """A line's width or a point's diameter in pixels, or a bar's width in x units."""
    opacity: float = 1.0
    legend: bool = True
    hover: Sequence[str] = ()
    """One text for each point."""
    z: ArrayLike | None = None
    """The height of each point, for a path on a 3-D surface."""
    label: str = ""
    """Shown in place of `name`, which the CSV keeps."""


@dataclass
class Rule:
    """A dotted line across the panel, where `axis` has the value `at`."""

    axis: Literal["x", "y"]
    at: float
    label: str = ""


@dataclass
class Label:
    x: float
    y: float
    text: str
    colour: str = "ink"
    side: Literal["centre", "left", "right", "above", "below"] = "above"
    hint: str = ""
    """A first line that only a live chart shows, such as "Drag me"."""


@dataclass
class Grid:
    """z[row, column] over y and x, which are evenly spaced along their axes."""

    x: ArrayLike
    y: ArrayLike
    z: ArrayLike
    scale: Axis
    """The colour scale. It needs a range, and all grids of a chart share it."""
    colours: Literal["sequential", "diverging"] = "sequential"
    surface: bool = False
    marks: ArrayLike | None = None
    """0, `VANISHES` or `OVERFLOWS` for each cell."""
    mark_names: Sequence[str] = ()


@dataclass
class Panel:
    x: Axis
    y: Axis
    series: Sequence[Series] = ()
    title: str = ""
    rules: Sequence[Rule] = ()
    labels: Sequence[Label] = ()
    grid: Grid | None = None
    equal_aspect: bool = False
    picks: Sequence[str] = ()
    """The settings that a click or a drag sets to its x, and to its y if there are two."""
    plays: str = ""
    """The slider that plays from its start when such a drag is let go."""
    picks_from: float | None = None
    """With this, x is picked as the distance along the axis from here: decades on a log axis."""
    small: bool = False
    """Small panels stand in a low row of their own, under the others."""


@dataclass(slots=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    marked: Sequence[tuple[int, int]] = ()
    """The (row, column) of each cell to highlight."""
    caption: str = ""


@dataclass(slots=True, repr=False)
class Drawing:
    """All that a renderer needs. Figures build a `Chart`, which can also show itself."""

    panels: Sequence[Panel] = ()
    table: Table | None = None
    """Shown under the panels, so its cells are already text."""
    readouts: Sequence[tuple[str, str]] = ()
    """(label, value): the few numbers that sum the chart up."""
    notes: Sequence[str] = ()
    data: Table | Callable[[], Table | None] | None = None
    """What the CSV holds, where that is not simply the plotted points. A function if it is long."""
    share_y: bool = False
    description: str = ""
    """What it shows, for a reader who cannot see it. Without it, the axes and series are named."""
    settings: str = ""
    """The settings that made it, as a URL's query. The CSV carries them."""
    title: str = ""
    """The heading of an exported file. A page has its own."""
    own_words: Sequence[str] = ()
    """The texts that its author gave it, which an image must be able to print."""
