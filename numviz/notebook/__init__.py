"""Live figures in Jupyter, marimo and other notebooks."""

import importlib.util
from typing import TYPE_CHECKING, Any

from numviz.errors import InputError
from numviz.figures import get_figure
from numviz.figures.figure import Figure

if TYPE_CHECKING:
    from numviz.notebook.widget import FigureWidget


def show(figure: str | Figure[Any], /, **settings: Any) -> "FigureWidget":
    """Return a live figure with all its controls, computed by this kernel.

    `figure` is an id such as "fig1" or "explorer", or a `Figure` of your own. Settings are given as
    to `Figure.chart`, so a function can stand for a loss: `show("explorer", losses=[my_loss])`.
    """
    if not importlib.util.find_spec("anywidget"):
        raise InputError(
            "A live figure needs anywidget, which is numviz's extra `notebook`. "
            "Run `pip install anywidget`, then restart the notebook's server."
        )
    from numviz.notebook.widget import FigureWidget

    return FigureWidget(get_figure(figure) if isinstance(figure, str) else figure, settings)
