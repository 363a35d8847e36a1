"""Live figures in Jupyter, marimo and other notebooks."""

import importlib.util
from typing import TYPE_CHECKING, Any

from numviz.errors import InputError
from numviz.figures import get_figure
from numviz.figures.figure import Figure

if TYPE_CHECKING:
    from numviz.analysis.distribution import NumberDistribution
    from numviz.analysis.landscape import Landscape
    from numviz.notebook.widget import FigureWidget


def show(
    figure: "str | Figure[Any] | Landscape | NumberDistribution", /, **settings: Any
) -> "FigureWidget":
    """Show a live figure in a notebook, with all its controls, computed by this kernel.

    Args:
        figure: An id such as "fig1" or "explorer", a `Figure` of your own, a `Landscape` or a
            `NumberDistribution`.
        **settings: The values to start from, as for `Figure.chart`. A function can stand for a
            loss, as in `show("explorer", losses=[my_loss])`.

    Returns:
        A widget, which the notebook draws when it is a cell's last value.

    Raises:
        InputError: If the figure or a setting is unknown, a value is out of range, or anywidget
            is not installed.

    Examples:
        >>> widget = show("fig1", exponent=1)
    """
    if not importlib.util.find_spec("anywidget"):
        raise InputError(
            "A live figure needs anywidget, which is numviz's extra `notebook`. "
            "Run `pip install anywidget`, then restart the notebook's server."
        )
    from numviz.notebook.widget import FigureWidget

    shown = get_figure(figure) if isinstance(figure, str) else figure
    return FigureWidget(shown if isinstance(shown, Figure) else shown.figure, settings)
