"""A chart as a PNG, SVG or PDF file. The same chart always gives the same bytes."""

import contextlib
import io
import math
import threading
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from numviz.render.formats import DPI
from numviz.render.image.fonts import families_for
from numviz.render.image.layout import draw_panels, most_columns
from numviz.render.image.legend import draw_keys
from numviz.render.image.looks import Looks
from numviz.render.image.sheet import Box, Sheet, words
from numviz.render.image.table import draw_table
from numviz.render.parts import Drawing
from numviz.writing.numbers import raised

_NO_DATES = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE: Any = {
    "hatch.linewidth": 0.5,
    "svg.hashsalt": "numviz",
    "pdf.fonttype": 42,
    # So that a text is as long as it was measured, at any resolution.
    "text.hinting": "no_hinting",
    # A user's "$5" is text. Ticks get their raised powers from Unicode.
    "text.parse_math": False,
}
# Type is 8 pt, and 7 pt where it is small, up to a page's width. Beyond that it grows in step.
_PRINT_EM, _PAGE_INCHES, _SCREEN_EM = 8, 6.75, 10.8
# matplotlib's settings and font cache are global.
_lock = threading.RLock()


def to_image(
    chart: Drawing,
    title: str = "",
    *,
    format: str = "png",
    dpi: int = DPI,
    width: float | None = None,
    bare: bool = False,
) -> bytes:
    """Draw a chart on white, with its title, legend, table, readouts and notes.

    Args:
        chart: What `Figure.chart` gave.
        title: A heading above it, in place of the chart's own.
        format: "png", "svg" or "pdf".
        dpi: The dots per inch of a PNG.
        width: Lays it out for so many inches of paper. By default it is laid out for a screen.
        bare: Whether to leave out the title, readouts and notes, which a caption then gives.

    Returns:
        The file's contents. The same chart always gives the same bytes.

    Examples:
        >>> from numviz.figures import get_figure
        >>> to_image(get_figure("fig6").chart(), format="pdf", width=3.25)[:4]
        b'%PDF'
    """
    file = io.BytesIO()
    with drawn(chart, title, width=width, bare=bare) as figure:
        figure.savefig(file, format=format, dpi=dpi, metadata=_NO_DATES[format])
    return file.getvalue()


@contextlib.contextmanager
def drawn(
    chart: Drawing, title: str = "", *, width: float | None = None, bare: bool = False
) -> Iterator[Figure]:
    """The matplotlib figure behind `to_image`, while the settings that it needs are in force."""
    with _lock, matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcdefaults()  # A personal matplotlibrc must not change the bytes.
        matplotlib.rcParams.update(_STYLE)
        shown = [text for text in chart.own_words if not (bare and text == chart.title)]
        matplotlib.rcParams["font.family"] = families_for("".join(shown))
        yield _draw(chart, "" if bare else title or chart.title, width, bare)


def _draw(chart: Drawing, title: str, width: float | None, bare: bool) -> Figure:
    large = sum(not panel.small for panel in chart.panels)
    columns = most_columns(large)
    if width:
        sheet = Sheet(72 * width, _PRINT_EM * max(1, width / _PAGE_INCHES), is_paper=True)
    else:
        sheet = Sheet(72 * ((7.5, 10, 12)[columns - 1] if large else 10.5), _SCREEN_EM)
    edge = (0.15 if bare else 0.6) * sheet.em
    across, y = sheet.width - 2 * edge, edge

    def below(height: float = 0) -> Box:
        return Box(edge, y, edge + across, y + height)

    if title:
        heading = words(raised(title), 1.2 * sheet.em, across, bold=True, lines=4)
        sheet.write(heading, heading.at(edge, y, "left", "top"), "left")
        y += heading.depth + 0.5 * sheet.em
    footer = words("" if bare else _footer(chart), sheet.small, across, lines=40)
    under = footer.depth + 0.6 * sheet.em * bool(footer.lines)
    if chart.panels:
        looks, height = Looks(chart.panels), 0.0
        if not width:
            # The image has a set height, and the panels get what the words leave of it.
            footer_inches = 0.2 * len(footer.lines) + 0.1 * bool(footer.lines)
            whole = 72 * (3.6 * math.ceil(large / columns) + 1.3 + footer_inches)
            keys = draw_keys(Sheet(sheet.width, sheet.em), chart.panels, looks, below())
            height = max(whole - y - keys - under - edge, 1)
        y += draw_panels(sheet, chart, looks, below(height))
        y += draw_keys(sheet, chart.panels, looks, below())
    if chart.table:
        y += draw_table(sheet, chart.table, below())
    sheet.write(footer, footer.at(edge, y + under, "left", "bottom"), "left")
    return sheet.finished(round(max(y + under + edge, 2 * sheet.em), 6))


def _footer(chart: Drawing) -> str:
    # Non-breaking spaces keep each readout on one line.
    readouts = "     ".join(f"{k}: {v}".replace(" ", "\xa0") for k, v in chart.readouts)
    return "\n".join(filter(None, [raised(readouts), *chart.notes]))
