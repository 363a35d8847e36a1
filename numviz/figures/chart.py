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
    """Panels, a table, readouts and notes. In a notebook it shows itself as an image."""

    def to_frame(self) -> Any:
        """Return the CSV's rows as a pandas DataFrame."""
        return notebook.to_frame(self)

    def to_plotly(self) -> Any:
        """Return a Plotly figure, to restyle or to embed."""
        return notebook.to_plotly(self)

    def __repr__(self) -> str:
        return notebook.summary(self)

    def _repr_png_(self) -> Any:
        return notebook.preview(self)
