"""Figures: pure functions from declared settings to renderer-neutral charts."""

import importlib
from typing import TYPE_CHECKING, Any

from numviz.errors import InputError, quoted

if TYPE_CHECKING:
    from numviz.figures.figure import Figure

# Each id's "module:name". They load on demand, so that drawing a finished chart needs no torch.
FIGURES = {
    "fig1": "landscape:FIGURE_1",
    "fig2": "landscape:FIGURE_2",
    "fig3": "leading_token:FIGURE_3",
    "fig4": "leading_token:FIGURE_4",
    "fig5": "aggregated:FIGURE_5",
    "fig6": "baselines:FIGURE_6",
    "fig7": "baselines:FIGURE_7",
    "fig8": "baselines:FIGURE_8",
    "fig9": "baselines:FIGURE_9",
    "fig10": "triangle:FIGURE_10",
    "table1": "table:TABLE_1",
    "home": "home:HOME",
    "slots": "slots:SLOTS",
    "nogo": "nogo:NO_GO",
    "boundary": "boundary:BOUNDARY",
    "triple": "triangle:TRIPLE",
    "explorer": "explorer:EXPLORER",
    "race": "race:RACE",
    "logits": "logits:LOGITS",
    "line": "number_line:NUMBER_LINE",
    "vocabulary": "claims_tokens:VOCABULARY",
    "deferred": "claims_tokens:DEFERRED",
    "interval": "claims_estimation:INTERVAL",
    "mantissa": "claims_estimation:MANTISSA",
    "reported": "claims_estimation:REPORTED_RESULTS",
    "tuner": "tuner:TUNER",
}
PAPER_FIGURES = (*(f"fig{number}" for number in range(1, 11)), "table1")


def get_figure(figure_id: str) -> "Figure[Any]":
    """Return a figure by its id: `fig1` … `fig10`, `table1`, or another key of `FIGURES`."""
    if figure_id not in FIGURES:
        raise InputError(
            f"There is no figure {quoted(figure_id)}. Choose from {', '.join(FIGURES)}."
        )
    module, name = FIGURES[figure_id].split(":")
    figure: Figure[Any] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
    return figure
