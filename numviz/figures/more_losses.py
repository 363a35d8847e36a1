"""A visitor's own losses, beside those that a figure of the paper is about."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from numviz.figures.chart import Panel
from numviz.figures.loss_settings import LossChoices
from numviz.figures.settings import setting
from numviz.figures.stops import Beginning, each, listed
from numviz.losses import BoundLoss, all_losses


def more_losses(*drawn: str, tokens: bool = False) -> Any:
    """A field for further losses. With `tokens`, only those that can score a token worth 0."""

    def options() -> dict[str, str]:
        return {
            name: loss.label
            for name, loss in all_losses().items()
            if name not in drawn and (loss.finite_at_zero or not tokens)
        }

    return setting((), LossChoices(label="More losses", options=options, least=0))


def every_loss(s: Any) -> list[BoundLoss]:
    """The figure's own losses, and then the further ones."""
    return [s.bound(name) for name in dict.fromkeys([*s.always, *s.losses])]


def gap_notes(panels: Iterable[Panel]) -> list[str]:
    """Say why curves have gaps. A faint curve's are those of the bold one over it."""
    notes: list[str] = []
    for panel in panels:
        for curve in (series for series in panel.series if series.opacity == 1):
            y = np.asarray(curve.y.items if isinstance(curve.y, Beginning) else curve.y)
            if not (y.min(initial=0) == 0 and y.max(initial=0) < np.inf):
                if isinstance(curve.y, Beginning):  # What follows a stop's end does not count.
                    is_drawn = np.arange(y.shape[-1]) < np.c_[curve.y.counts]
                    y = np.where(is_drawn, y, y[..., :1])
                is_finite, name = np.isfinite(y), curve.label or curve.name
                facts = is_finite.all(-1), is_finite.any(-1), (y < 0).any(-1)
                notes += _why_gaps(name, panel.y.log, *map(listed, facts))
    return notes


@each
def _why_gaps(name: str, is_log: bool, has_all: bool, has_any: bool, dips: bool) -> list[str]:
    notes = []
    if not has_all:
        where = "where its curve has gaps" if has_any else "anywhere here"
        notes.append(f"{name} has no finite value {where}.")
    if is_log and dips:
        notes.append(f"{name} goes below 0, which a logarithmic axis cannot show.")
    return notes
