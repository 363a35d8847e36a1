"""A sheet to draw on, in points from its top left corner. It grows downward as it is filled.

Every text is measured before it is placed, so the layout needs no second pass.
"""

import functools
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from numpy.typing import ArrayLike

from numviz.render.palette import LIGHT

INK, AXIS, GRID = LIGHT["colours"]["ink"], "#555a64", "#e6e8ec"
LEADING = 1.25
# Both ends of a diverging scale are dark. This one keeps its hues but grows lighter throughout.
_SCALES = {**LIGHT["scales"], "lightening": ["#25508f", "#5f8cb8", "#aaa9a6", "#f5bd8a", "#fff0d2"]}
_SHARES = {"left": 0, "top": 0, "centre": 0.5, "right": 1, "bottom": 1}


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def across(self) -> float:
        return self.right - self.left

    @property
    def up(self) -> float:
        return self.bottom - self.top

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def meets(self, other: "Box") -> bool:
        beside = self.right <= other.left or other.right <= self.left
        return not (beside or self.bottom <= other.top or other.bottom <= self.top)

    def holds(self, other: "Box") -> bool:
        is_wider = self.left <= other.left and other.right <= self.right
        return is_wider and self.top <= other.top and other.bottom <= self.bottom


class Words(NamedTuple):
    """Measured lines of text."""

    lines: Sequence[str]
    size: float
    bold: bool = False
    angle: float = 0
    """In degrees, anticlockwise."""

    @property
    def length(self) -> float:
        return self.size * max((_ems(line, self.bold) for line in self.lines), default=0)

    @property
    def depth(self) -> float:
        return self.size * LEADING * len(self.lines)

    @property
    def extent(self) -> tuple[float, float]:
        """How far it reaches across and up, as it is turned."""
        cos, sin = (abs(f(math.radians(self.angle))) for f in (math.cos, math.sin))
        return self.length * cos + self.depth * sin, self.length * sin + self.depth * cos

    def at(self, x: float, y: float, across: str = "centre", up: str = "centre") -> Box:
        width, height = self.extent
        left, top = x - width * _SHARES[across], y - height * _SHARES[up]
        return Box(left, top, left + width, top + height)


def words(
    text: str, size: float, longest: float = math.inf, *, bold: bool = False, lines: int = 1000
) -> Words:
    """Wrap a text to a length. What does not fit into so many lines ends in an ellipsis."""

    def fits(line: str) -> bool:
        return _ems(line, bold) * size <= longest

    wrapped: list[str] = []
    for paragraph in _printable(text).split("\n") if text else ():
        wrapped.append("")
        for word in re.findall(r" *[^ ]+", paragraph):
            if wrapped[-1] and not fits(wrapped[-1] + word):
                wrapped.append("")
                word = word.lstrip(" ")
            for part in [word] if fits(wrapped[-1] + word) else word:
                if wrapped[-1] and not fits(wrapped[-1] + part):
                    wrapped.append("")
                wrapped[-1] += part
    if wrapped[lines:]:
        wrapped[lines - 1 :] = [wrapped[lines - 1][:-2] + "…"]
    return Words(wrapped, size, bold)


def colour_of(name: str) -> Any:
    scale, _, place = name.partition(":")
    return blend(scale)(float(place)) if place else LIGHT["colours"].get(name, name)


def lightness(name: str) -> float:
    """Its grey, from 0 for black to 1 for white."""
    return float(np.dot(to_rgb(colour_of(name)), (0.3, 0.59, 0.11)))


@functools.cache
def blend(scale: str) -> LinearSegmentedColormap:
    return LinearSegmentedColormap.from_list(scale, _SCALES[scale])


class Sheet:
    def __init__(self, width: float, em: float, is_paper: bool = False) -> None:
        self.width, self.em = width, em
        """The size of titles and axis labels."""
        self.small = em * 7 / 8
        """The size of ticks, labels and the legend."""
        self.pixel = em / 13
        """What a chart's sizes, which are in a screen's pixels, come to."""
        self.is_paper = is_paper
        self.written: list[Box] = []
        self._figure = Figure()
        self._to_inches = Affine2D()
        self.transform = self._to_inches + self._figure.dpi_scale_trans

    def add(self, artist: Artist, clip: Box | None = None) -> None:
        """Later artists cover earlier ones."""
        artist.set(transform=self.transform, zorder=2 if isinstance(artist, Text) else 1)
        if clip:
            artist.set_clip_box(TransformedBbox(Bbox.from_extents(*clip), self.transform))
        self._figure.add_artist(artist)

    def line(
        self, x: ArrayLike, y: ArrayLike, colour: str = AXIS, pixels: float = 0.9, **style: Any
    ) -> None:
        clip = style.pop("clip", None)
        style |= {"color": colour_of(colour), "linewidth": pixels * self.pixel}
        self.add(Line2D(np.asarray(x), np.asarray(y), solid_capstyle="butt", **style), clip)

    def write(
        self, text: Words, box: Box, align: str = "centre", colour: str = INK, *, halo: bool = False
    ) -> None:
        """Draw the text in the box that its `at` gave. `align` lines up its lines."""
        cos, sin = math.cos(math.radians(text.angle)), math.sin(math.radians(text.angle))
        # Small type needs a darker colour than a line does.
        ink = np.multiply(to_rgb(colour_of(colour)), min(1, 0.42 / max(lightness(colour), 0.01)))
        if halo:
            self.add(Rectangle(box[:2], box.across, box.up, fc="white", alpha=0.7, linewidth=0))
        for index, line in enumerate(text.lines):
            length = _ems(line, text.bold) * text.size
            forward = (text.length - length) * _SHARES[align] - text.length / 2
            down = (index + 0.76) * LEADING * text.size - text.depth / 2
            x = (box.left + box.right) / 2 + forward * cos + down * sin
            y = (box.top + box.bottom) / 2 - forward * sin + down * cos
            style: Any = {"rotation": text.angle, "rotation_mode": "anchor", "size": text.size}
            style["weight"] = "bold" if text.bold else "normal"
            self.add(Text(x, y, line, color=tuple(ink), **style))
        if text.lines:
            self.written.append(box)

    def colour_scale(self, name: str) -> LinearSegmentedColormap:
        """On paper, one that can be read in greyscale."""
        return blend("lightening" if self.is_paper and name == "diverging" else name)

    def is_free(self, box: Box) -> bool:
        return not any(box.meets(other) for other in self.written)

    def finished(self, height: float) -> Figure:
        self._to_inches.scale(1, -1).translate(0, height).scale(1 / 72)
        self._figure.set_size_inches(self.width / 72, height / 72)
        return self._figure


def _printable(text: str) -> str:
    """XML forbids control characters, so they are spelled out: \\x1b."""
    return "".join(c if c.isprintable() or c in "\n\xa0" else ascii(c)[1:-1] for c in text)


def _ems(line: str, bold: bool) -> float:
    """A line's length. Kerning only shortens it."""
    families = tuple(rcParams["font.family"])
    return sum(_advance(character, bold, families) for character in line)


@functools.lru_cache(maxsize=4096)
def _advance(character: str, bold: bool, families: tuple[str, ...]) -> float:
    font = FontProperties(family=families, weight="bold" if bold else "normal", size=1)
    with_it, without = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{character}|", "||")
    )
    return with_it - without
