"""What a figure builds: a chart, and the parts that it is made of."""

from dataclasses import dataclass
from typing import Any

from numviz.render import notebook
from numviz.render.parts import (
    OVERFLOWS,
    VANISHES,
    Axis,
    Drawing,
    Grid,
    Label,
    Panel,
    Rule,
    Series,
    Table,
)

__all__ = [
    "OVERFLOWS",
    "VANISHES",
    "Axis",
    "Chart",
    "Grid",
    "Label",
    "Panel",
    "Rule",
    "Series",
    "Table",
]


@dataclass(slots=True, repr=False)
class Chart(Drawing):
    """What a figure computes. In a notebook it shows itself as an image.

    Args:
        panels: The plots, each with its axes and series.
        table: A table to show under them.
        readouts: Pairs of a label and a value as text.
        notes: Sentences to show under the chart.
        data: The table for the CSV, or a function that makes it. By default the CSV has one row
            for each plotted point.
        share_y: Whether the panels share one vertical axis.
        description: What it shows, for a reader who cannot see it. By default the axes and series
            are named.
        settings: The settings that made it, as a URL's query, which the CSV records.

    Examples:
        >>> line = Series("Square", [1, 2, 3], [1, 4, 9], "blue")
        >>> len(Chart([Panel(Axis("x"), Axis("y"), [line])]).to_frame())
        3
    """

    def to_frame(self) -> Any:
        """Return the chart's numbers for pandas.

        Returns:
            A DataFrame with the rows of `to_csv`.

        Examples:
            >>> from numviz.figures import get_figure
            >>> list(get_figure("fig6").chart().to_frame().columns)
            ['panel', 'series', 'x', 'y']
        """
        return notebook.to_frame(self)

    def to_plotly(self) -> Any:
        """Return the chart for Plotly, to restyle or to embed.

        Returns:
            A `plotly.graph_objects.Figure`.

        Examples:
            >>> from numviz.figures import get_figure
            >>> get_figure("fig6").chart().to_plotly().data[0].name
            'MALL'
        """
        return notebook.to_plotly(self)

    def __repr__(self) -> str:
        return notebook.summary(self)

    def _repr_png_(self) -> Any:
        return notebook.preview(self)
