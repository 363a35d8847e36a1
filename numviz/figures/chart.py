"""What a figure builds: a chart, and the parts that it is made of."""

from collections.abc import Mapping, Sequence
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
from numviz.render.rewording import SERIES, require_places, reword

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
        title: The heading of an exported file.
        own_words: The texts that `reworded` gave it.

    Examples:
        >>> line = Series("Square", [1, 2, 3], [1, 4, 9], "blue")
        >>> len(Chart([Panel(Axis("x"), Axis("y"), [line])]).to_frame())
        3
    """

    def reworded(
        self,
        *,
        title: str | None = None,
        x_label: str | Sequence[str | None] | None = None,
        y_label: str | Sequence[str | None] | None = None,
        panel_titles: str | Sequence[str | None] | None = None,
        scale_label: str | None = None,
        series: Mapping[str, str] | None = None,
    ) -> "Chart":
        """Return a copy with your own words, as plain text. None keeps a text, and "" removes it.

        Args:
            title: The heading of its image and of its Plotly figure.
            x_label: One text for every panel's horizontal axis, or a list with one for each panel.
            y_label: The same for the vertical axes.
            panel_titles: The same for the panels' titles.
            scale_label: The label of a map's colour scale, or of a surface's height.
            series: A new name for each old one. It changes in the legend, labels, titles, hover
                texts, readouts and table, but not in the notes.

        Returns:
            The new chart. Its CSV and `to_frame` keep the original names.

        Raises:
            InputError: If there is no such series or panel, two series would get one name, or a
                text is longer than 200 characters.

        Examples:
            >>> from numviz.figures import get_figure
            >>> chart = get_figure("fig6").chart()
            >>> chart.reworded(title="Two losses", y_label="Cost", series={"MALL": "Ours"})
            <Chart of 1 panel: Ours; NTL>
        """
        given = {"title": title, "scale": scale_label}
        for name, texts in {"x": x_label, "y": y_label, "panel": panel_titles}.items():
            if isinstance(texts, str):
                given[name] = texts
            else:
                given |= {f"{name}{number}": text for number, text in enumerate(texts or (), 1)}
        given |= {f"{SERIES}{old}": new for old, new in (series or {}).items()}
        words = {name: text for name, text in given.items() if text is not None}
        require_places([self], words)
        return reword(self, words)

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
