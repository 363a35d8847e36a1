"""A chart as a PNG, SVG or PDF file. The same chart always gives the same bytes."""

import io
import math
import textwrap
import threading
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure, FigureBase
from matplotlib.patches import Patch

from numviz.figures.chart import Chart, Table
from numviz.render import image_panels
from numviz.render.formats import DPI
from numviz.render.palette import LIGHT

_NO_DATES = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE: Any = {
    "font.size": 10.5,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#555a64",
    "axes.axisbelow": True,
    "grid.color": "#e6e8ec",
    "figure.constrained_layout.w_pad": 0.09,
    "figure.constrained_layout.h_pad": 0.06,
    "hatch.linewidth": 0.6,
    "svg.hashsalt": "numviz",
    "pdf.fonttype": 42,
    # A user's "$5" is text. Ticks get their raised powers from Unicode.
    "text.parse_math": False,
}
_LINE_INCHES = 0.2
# matplotlib's settings and font cache are global.
_lock = threading.Lock()


def to_image(
    chart: Chart,
    title: str = "",
    *,
    format: str = "png",
    dpi: int = DPI,
    width: float | None = None,
    bare: bool = False,
) -> bytes:
    """Draw the chart on white, with its title, legend, table, readouts and notes."""
    file = io.BytesIO()
    with _lock, matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcdefaults()  # A personal matplotlibrc must not change the bytes.
        matplotlib.rcParams.update(_STYLE)
        _draw(chart, title, width, bare).savefig(
            file, format=format, dpi=dpi, metadata=_NO_DATES[format]
        )
    return file.getvalue()


def panel_columns(count: int) -> int:
    return 2 if count == 4 else min(max(count, 1), 3)


def _draw(chart: Chart, title: str, width: float | None, bare: bool) -> Figure:
    columns = panel_columns(len(chart.panels))
    width = width or ((7.5, 10, 12)[columns - 1] if chart.panels else 10.5)
    footer = [] if bare else _footer(chart, int(width * 13))
    heights = {
        "panels": math.ceil(len(chart.panels) / columns) * 3.6 + 0.8 if chart.panels else 0,
        "table": sum(_row_heights(chart.table)) * _LINE_INCHES if chart.table else 0,
        "footer": len(footer) * _LINE_INCHES + 0.1 if footer else 0,
    }
    heights = {part: height for part, height in heights.items() if height} or {"footer": 0.5}
    figure = Figure(figsize=(width, sum(heights.values()) + 0.5), layout="constrained")
    if title and not bare:
        figure.suptitle(title, x=0.008, ha="left", fontsize=13, fontweight="bold")
    rows = figure.subfigures(len(heights), squeeze=False, height_ratios=list(heights.values()))
    parts = dict(zip(heights, rows[:, 0], strict=True))
    if chart.panels:
        _draw_panels(parts["panels"], chart, columns)
    if chart.table:
        _draw_table(parts["table"], chart.table)
    if footer:
        parts["footer"].text(0.008, 0.5, "\n".join(footer), va="center", fontsize=9.5)
    return figure


def _footer(chart: Chart, characters: int) -> list[str]:
    # Non-breaking spaces keep each readout on one line.
    readouts = "     ".join(f"{k}: {v}".replace(" ", "\xa0") for k, v in chart.readouts)
    texts = [chart.table.caption if chart.table else "", readouts, *chart.notes]
    return [line for text in texts for line in textwrap.wrap(text, characters)]


def _draw_panels(area: FigureBase, chart: Chart, columns: int) -> None:
    rows = math.ceil(len(chart.panels) / columns)
    every_axes: list[Any] = []
    entries: dict[str, Any] = {}
    coloured = None
    for index, panel in enumerate(chart.panels):
        axes = area.add_subplot(
            rows,
            columns,
            index + 1,
            projection="3d" if panel.grid and panel.grid.surface else None,
            sharey=every_axes[0] if chart.share_y and every_axes else None,
        )
        every_axes.append(axes)
        entries = entries | image_panels.draw_panel(axes, panel) | entries
        if chart.share_y and index % columns:
            axes.set_ylabel("")
        coloured = panel.grid or coloured
    if coloured:
        bar = area.colorbar(
            image_panels.colour_scale(coloured),
            ax=[a for a, panel in zip(every_axes, chart.panels, strict=True) if panel.grid],
            label=coloured.scale.label,
            aspect=30,
        )
        image_panels.format_ticks(bar.ax.yaxis, coloured.scale)
        for name, hatch in zip(coloured.mark_names, image_panels.HATCHES, strict=False):
            entries[name] = Patch(facecolor="white", edgecolor="black", hatch=hatch)
    if entries:
        per_row = max(1, 42 * (columns + 1) // (max(map(len, entries)) + 7))
        area.legend(
            list(entries.values()),
            list(entries),
            loc="outside lower center",
            ncols=math.ceil(len(entries) / math.ceil(len(entries) / per_row)),
            frameon=False,
        )


def _row_heights(table: Table) -> list[float]:
    rows = [table.columns, *table.rows]
    return [max(str(cell).count("\n") for cell in row) + 1.6 for row in rows]


def _draw_table(area: FigureBase, table: Table) -> None:
    """Three rules and no grid, as in a journal."""
    rows, heights = [table.columns, *table.rows], _row_heights(table)
    widths = [
        max(len(line) for cell in column for line in str(cell).split("\n")) + 3
        for column in zip(*rows, strict=True)
    ]
    axes = area.add_subplot(xlim=(0, sum(widths)), ylim=(sum(heights), 0))
    axes.set_axis_off()
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            marked = (r - 1, c) in table.marked
            axes.text(
                sum(widths[: c + 1]) - 1,
                sum(heights[:r]) + heights[r] / 2,
                str(cell),
                ha="right",
                va="center",
                fontweight="bold" if marked or not r else "normal",
                color=LIGHT["colours"]["red" if marked else "ink"],
                in_layout=False,
            )
    for y, thickness in ((0, 1.2), (heights[0], 0.6), (sum(heights), 1.2)):
        axes.axhline(y, color="black", linewidth=thickness, clip_on=False)
