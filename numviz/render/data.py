"""A chart's numbers as CSV, at full precision."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from numviz.figures.chart import Chart, Panel, Table
from numviz.writing.tables import csv_table


def to_csv(chart: Chart) -> str:
    """Return the chart's own data table, or else one row for each plotted point."""
    table = chart.data or (_points(chart) if chart.panels else chart.table)
    if callable(table):
        table = table()
    return csv_table([table.columns, *table.rows]) if table else ""


def _points(chart: Chart) -> Table:
    rows = [row for panel in chart.panels for row in _rows(panel)]
    if any(panel.grid for panel in chart.panels):
        return Table(("panel", "series", "x", "y", "z", "mark"), rows)
    return Table(("panel", "series", "x", "y"), [row[:4] for row in rows])


def _rows(panel: Panel) -> Iterator[tuple[Any, ...]]:
    title = panel.title or panel.y.label
    for series in panel.series:
        for x, y in zip(np.ravel(series.x).tolist(), np.ravel(series.y).tolist(), strict=True):
            yield title, series.name, x, y, None, None
    if grid := panel.grid:
        z = np.asarray(grid.z)
        marks = np.zeros(z.shape) if grid.marks is None else np.asarray(grid.marks)
        xs, ys, names = np.asarray(grid.x), np.asarray(grid.y), ("", *grid.mark_names)
        for (row, column), value in np.ndenumerate(z):
            mark = names[int(marks[row, column])]
            yield title, grid.scale.label, xs[column], ys[row], value, mark
