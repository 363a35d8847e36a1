"""Figures: pure functions from declared settings to renderer-neutral charts."""

import importlib
from typing import TYPE_CHECKING, Any

from numviz.errors import InputError, quoted

if TYPE_CHECKING:
    from numviz.figures.figure import Figure

# Each id's "module:name". They load on demand, so that drawing a finished chart needs no torch.
FIGURES = {
    "fig1": "paper.landscape:FIGURE_1",
    "fig2": "paper.landscape:FIGURE_2",
    "fig3": "paper.leading_token:FIGURE_3",
    "fig4": "paper.leading_token:FIGURE_4",
    "fig5": "paper.aggregated:FIGURE_5",
    "fig6": "paper.baselines:FIGURE_6",
    "fig7": "paper.baselines:FIGURE_7",
    "fig8": "paper.baselines:FIGURE_8",
    "fig9": "paper.baselines:FIGURE_9",
    "fig10": "paper.triangle:FIGURE_10",
    "table1": "paper.table:TABLE_1",
    "home": "gradients.home:HOME",
    "ball": "gradients.ball:BALL",
    "slots": "paper.slots:SLOTS",
    "nogo": "paper.nogo:NO_GO",
    "boundary": "paper.boundary:BOUNDARY",
    "triple": "paper.triangle:TRIPLE",
    "explorer": "gradients.explorer:EXPLORER",
    "report": "gradients.report:REPORT",
    "best_guess": "gradients.best_guess:BEST_GUESS",
    "race": "gradients.race:RACE",
    "logits": "gradients.logits:LOGITS",
    "playground": "gradients.playground:PLAYGROUND",
    "line": "evidence.number_line:NUMBER_LINE",
    "vocabulary": "evidence.claims_tokens:VOCABULARY",
    "deferred": "evidence.claims_tokens:DEFERRED",
    "interval": "evidence.claims_estimation:INTERVAL",
    "mantissa": "evidence.claims_estimation:MANTISSA",
    "reported": "evidence.claims_estimation:REPORTED_RESULTS",
    "tuner": "evidence.tuner:TUNER",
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
