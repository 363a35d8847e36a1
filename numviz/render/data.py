"""A chart's numbers as CSV, at full precision."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from numviz.render.parts import Drawing, Panel, Table
from numviz.writing.tables import csv_table

SETTINGS_COLUMN = "settings"


def to_csv(chart: Drawing) -> str:
    """Return a chart's numbers as CSV, at full precision.

    Args:
        chart: What `Figure.chart` gave. If it records its settings, they stand in the first row
            of a last column.

    Returns:
        The text, with a header. It is empty if the chart has no numbers.

    Examples:
        >>> from numviz.figures import get_figure
        >>> to_csv(get_figure("fig6").chart()).splitlines()[0]
        'panel,series,x,y'
    """
    table = data_table(chart)
    if not table:
        return ""
    if not chart.settings:
        return csv_table([table.columns, *table.rows])
    first, *rest = table.rows or [[None] * len(table.columns)]
    rows = [(*table.columns, SETTINGS_COLUMN), (*first, chart.settings)]
    return csv_table([*rows, *((*row, None) for row in rest)])


def data_table(chart: Drawing) -> Table | None:
    """Return the chart's own data table, or else one row for each plotted point."""
    table = chart.data or (_points(chart) if chart.panels else chart.table)
    return table() if callable(table) else table


def _points(chart: Drawing) -> Table:
    rows = [row for panel in chart.panels for row in _rows(panel)]
    if any(panel.grid for panel in chart.panels):
        return Table(("panel", "series", "x", "y", "z", "mark"), rows)
    return Table(("panel", "series", "x", "y"), [row[:4] for row in rows])


def _rows(panel: Panel) -> Iterator[tuple[Any, ...]]:
    title = panel.title or panel.y.label
    # A point may be drawn twice, on a line and as a dot. Two with their own hover texts are two.
    listed: set[tuple[Any, ...]] = set()
    for series in panel.series:
        x, y = np.ravel(series.x).tolist(), np.ravel(series.y).tolist()
        z = [None] * len(x) if series.z is None else np.ravel(series.z).tolist()
        rows = [(title, series.name, *point, None) for point in zip(x, y, z, strict=True)]
        keys = [(series.name, *(v if v == v else None for v in row[2:5])) for row in rows]
        is_scatter = series.kind == "points" and bool(series.hover)
        for key, row in zip(keys, rows, strict=True):
            if key not in listed:
                yield row
            if not is_scatter:
                listed.add(key)
        listed.update(keys)
    if grid := panel.grid:
        z = np.asarray(grid.z)
        marks = np.zeros(z.shape) if grid.marks is None else np.asarray(grid.marks)
        xs, ys, names = np.asarray(grid.x), np.asarray(grid.y), ("", *grid.mark_names)
        for (row, column), value in np.ndenumerate(z):
            mark = names[int(marks[row, column])]
            yield title, grid.scale.label, xs[column], ys[row], value, mark
