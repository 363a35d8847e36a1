"""A chart as a Plotly figure, for a notebook. The app draws its own, in the browser."""

import html
import math
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike
from plotly.colors import sample_colorscale
from plotly.subplots import make_subplots

from numviz.render.palette import LIGHT
from numviz.render.parts import Axis, Drawing, Grid, Panel, Series, Table
from numviz.render.scales import along, heights_of, own_span, span_of
from numviz.render.ticks import ticks_of

_DASHES = {"solid": "solid", "dashed": "dash", "dotted": "dot"}
_SYMBOLS = {"dot": "circle", "ring": "circle-open", "cross": "x-thin-open"}
_ANCHORS = {
    "centre": {},
    "left": {"xanchor": "right", "xshift": -6},
    "right": {"xanchor": "left", "xshift": 6},
    "above": {"yanchor": "bottom", "yshift": 4},
    "below": {"yanchor": "top", "yshift": -4},
}


def plotly_figure(chart: Drawing) -> Any:
    """Traces hold the chart's own values, except on a symmetric-log axis, which Plotly lacks."""
    count = len(chart.panels)
    columns = 2 if count == 4 else min(max(count, 1), 3)
    kinds = [{"type": "scene" if _is_surface(panel) else "xy"} for panel in chart.panels]
    cells = [*kinds, *[None] * (-count % columns)]
    specs: list[list[Any]] = [cells[start : start + columns] for start in range(0, count, columns)]
    if chart.table:
        specs.append([{"type": "table", "colspan": columns}, *[None] * (columns - 1)])
    if not specs:
        return go.Figure()
    titles = [_plain(panel.title) for panel in chart.panels]
    figure = make_subplots(
        len(specs), columns, specs=specs, subplot_titles=titles, shared_yaxes=chart.share_y
    )
    listed: set[str] = set()
    for index, panel in enumerate(chart.panels):
        cell = {"row": index // columns + 1, "col": index % columns + 1}
        if panel.grid:
            figure.add_trace(_grid_trace(panel, panel.grid), **cell)
        for series in panel.series:
            is_listed = series.legend and series.name not in listed
            listed |= {series.name} if series.legend else set()
            figure.add_trace(_series_trace(panel, series).update(showlegend=is_listed), **cell)
        _set_axes(figure, panel, cell)
    if chart.table:
        figure.add_trace(_table_trace(chart.table), row=len(specs), col=1)
    if chart.title:
        figure.update_layout(title=_plain(chart.title))
    return figure.update_layout(template="plotly_white", height=420 * len(specs), barmode="overlay")


def _is_surface(panel: Panel) -> bool:
    return bool(panel.grid and panel.grid.surface)


def _plain(text: str) -> str:
    """Plotly reads tags in any text, and TeX between dollar signs."""
    return html.escape(text, quote=False).replace("\n", "<br>").replace("$", "&#36;")


def _colour(name: str) -> str:
    scale, _, place = name.partition(":")
    if place:
        return str(sample_colorscale(LIGHT["scales"][scale], float(place))[0])
    return LIGHT["colours"][name]


def _values(axis: Axis, values: ArrayLike) -> Any:
    return along(axis, values) if axis.symlog else np.asarray(values, dtype=float)


def _series_trace(panel: Panel, series: Series) -> Any:
    colour = _colour(series.colour)
    shared = {
        "x": _values(panel.x, series.x),
        "y": _values(panel.y, series.y),
        "name": _plain(series.label or series.name),
        "legendgroup": series.name,
        "opacity": series.opacity,
        "hovertext": [_plain(text) for text in series.hover] or None,
    }
    if series.kind == "bars":
        return go.Bar(**shared, width=series.size or 0.7, marker_color=colour)
    line = {"color": colour, "dash": _DASHES[series.dash], "width": series.size or 2.4}
    shared |= {"mode": "lines" if series.kind == "line" else "markers", "line": line}
    if (grid := panel.grid) and grid.surface:
        z = along(grid.scale, heights_of(panel, grid, series)).clip(*own_span(grid.scale, grid.z))
        return go.Scatter3d(**shared, z=z, marker={"color": colour, "size": 4})
    marker = {"color": colour, "size": series.size or 8, "symbol": _SYMBOLS[series.marker]}
    return go.Scatter(**shared, marker=marker)


def _grid_trace(panel: Panel, grid: Grid) -> Any:
    """`z` is the place on the scale. Hover gives the value itself, and its mark."""
    low, high = own_span(grid.scale, grid.z)
    names = np.array(["", *map(_plain, grid.mark_names)])
    shared = {
        "x": _values(panel.x, grid.x),
        "y": _values(panel.y, grid.y),
        "z": along(grid.scale, grid.z).clip(low, high),
        "customdata": np.asarray(grid.z, dtype=float),
        "text": names[
            np.zeros(np.shape(grid.z), int) if grid.marks is None else np.asarray(grid.marks, int)
        ],
        "hovertemplate": "%{x:.4g}, %{y:.4g}: %{customdata:.4g} %{text}<extra></extra>",
        "colorscale": LIGHT["scales"][grid.colours],
        "colorbar": {"title": _plain(grid.scale.label), **_ticks(grid.scale, (low, high))},
    }
    if grid.surface:
        return go.Surface(**shared, cmin=low, cmax=high)
    return go.Heatmap(**shared, zmin=low, zmax=high)


def _table_trace(table: Table) -> Any:
    columns = [[_plain(str(cell)) for cell in column] for column in zip(*table.rows, strict=True)]
    return go.Table(header={"values": list(map(_plain, table.columns))}, cells={"values": columns})


def _ticks(axis: Axis, span: tuple[float, float]) -> dict[str, Any]:
    ticks = ticks_of(axis, span, 6)
    return {"tickvals": [at for at, _ in ticks], "ticktext": [_plain(text) for _, text in ticks]}


def _axis(axis: Axis, span: tuple[float, float]) -> dict[str, Any]:
    return {
        "title": _plain(axis.label),
        "type": "log" if axis.log and not axis.symlog else "linear",
        "exponentformat": "power",
        "range": span if axis.range else None,
        **(_ticks(axis, span) if axis.ticks or axis.symlog else {}),
    }


def _set_axes(figure: Any, panel: Panel, cell: dict[str, int]) -> None:
    x, y = _axis(panel.x, span_of([panel], "x")), _axis(panel.y, span_of([panel], "y"))
    if panel.grid and panel.grid.surface:
        scale = panel.grid.scale
        z = {"title": _plain(scale.label), **_ticks(scale, own_span(scale, panel.grid.z))}
        figure.update_scenes(xaxis=x, yaxis=y, zaxis=z, aspectmode="cube", **cell)
        return
    figure.update_xaxes(x, **cell).update_yaxes(y, **cell)
    if panel.equal_aspect:
        figure.update_yaxes(scaleanchor=figure.get_subplot(*cell.values()).yaxis.anchor, **cell)
    axes = figure.get_subplot(*cell.values())
    refs = {"xref": axes.yaxis.anchor, "yref": axes.xaxis.anchor}
    for rule in panel.rules:
        axis, other = (panel.x, "y") if rule.axis == "x" else (panel.y, "x")
        at, domain = float(_values(axis, rule.at)), {f"{other}ref": f"{refs[f'{other}ref']} domain"}
        ends = {f"{rule.axis}0": at, f"{rule.axis}1": at, f"{other}0": 0, f"{other}1": 1}
        line = {"dash": "dot", "color": _colour("grey"), "width": 1}
        label = {"text": _plain(rule.label), "textposition": "end", "textangle": 0}
        figure.add_shape(type="line", line=line, label=label, **ends, **refs | domain)
    for note in panel.labels:
        # An annotation's place on a log axis is the logarithm.
        place = float(along(panel.x, note.x)), float(along(panel.y, note.y))
        if all(map(math.isfinite, place)):
            figure.add_annotation(
                {"x": place[0], "y": place[1], "text": _plain(note.text), "showarrow": False},
                font_color=_colour(note.colour),
                **refs | _ANCHORS[note.side],
            )
