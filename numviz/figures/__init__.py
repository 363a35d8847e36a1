"""Figures: pure functions from declared settings to renderer-neutral charts."""

import importlib
from typing import TYPE_CHECKING, Any

from numviz.errors import InputError, quoted

if TYPE_CHECKING:
    from numviz.figures.figure import Figure

# Each id's "module:name". This list is the one place where a lower layer names a feature, and a
# module is imported only when its figure is asked for.
FIGURES = {
    "fig1": "analysis.shape.term_figures:FIGURE_1",
    "fig2": "analysis.shape.term_figures:FIGURE_2",
    "fig3": "analysis.aggregation.leading_figures:FIGURE_3",
    "fig4": "analysis.aggregation.leading_figures:FIGURE_4",
    "fig5": "analysis.aggregation.sum_figure:FIGURE_5",
    "fig6": "analysis.shape.baseline_figures:FIGURE_6",
    "fig7": "analysis.shape.baseline_figures:FIGURE_7",
    "fig8": "analysis.shape.baseline_figures:FIGURE_8",
    "fig9": "analysis.shape.baseline_figures:FIGURE_9",
    "fig10": "analysis.embeddings.triangle_figures:FIGURE_10",
    "table1": "analysis.shape.table_figure:TABLE_1",
    "home": "analysis.shape.baseline_figures:HOME",
    "ball": "analysis.descent.ball:BALL",
    "slots": "analysis.aggregation.slots_figure:SLOTS",
    "nogo": "analysis.nogo.figure:NO_GO",
    "boundary": "analysis.boundary.figure:BOUNDARY",
    "numbers": "analysis.distribution.model_figure:REAL_MODEL",
    "triple": "analysis.embeddings.triangle_figures:TRIPLE",
    "explorer": "analysis.descent.explorer:EXPLORER",
    "report": "analysis.report_card.figure:REPORT",
    "best_guess": "analysis.guess.figure:BEST_GUESS",
    "race": "analysis.descent.race:RACE",
    "logits": "analysis.logits.figure:LOGITS",
    "playground": "analysis.playground.figure:PLAYGROUND",
    "line": "lab.number_line_figure:NUMBER_LINE",
    "vocabulary": "analysis.claims.token_figures:VOCABULARY",
    "deferred": "analysis.claims.token_figures:DEFERRED",
    "interval": "analysis.claims.estimation_figures:INTERVAL",
    "mantissa": "analysis.claims.estimation_figures:MANTISSA",
    "reported": "analysis.claims.estimation_figures:REPORTED_RESULTS",
    "tuner": "analysis.tuner.figure:TUNER",
}
PAPER_FIGURES = (*(f"fig{number}" for number in range(1, 11)), "table1")


def get_figure(figure_id: str) -> "Figure[Any]":
    """Look up a figure by its id.

    Args:
        figure_id: "fig1" to "fig10", "table1", or another id that `numviz figures --list` shows.

    Returns:
        The figure, whose `chart` method computes it.

    Raises:
        InputError: If there is no such figure.

    Examples:
        >>> get_figure("fig6").title
        'MALL and NTL across scales'
    """
    if figure_id not in FIGURES:
        raise InputError(
            f"There is no figure {quoted(figure_id)}. Choose from {', '.join(FIGURES)}."
        )
    module, name = FIGURES[figure_id].split(":")
    figure: Figure[Any] = getattr(importlib.import_module(f"numviz.{module}"), name)
    return figure
