"""A visitor's own losses, beside those that a figure of the paper is about."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from numviz.figures.chart import Panel
from numviz.figures.loss_settings import LossChoices
from numviz.figures.settings import setting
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
    notes = []
    for panel in panels:
        for curve in (series for series in panel.series if series.opacity == 1):
            name, y = curve.label or curve.name, np.asarray(curve.y)
            if not (is_finite := np.isfinite(y)).all():
                where = "where its curve has gaps" if is_finite.any() else "anywhere here"
                notes.append(f"{name} has no finite value {where}.")
            if panel.y.log and (y < 0).any():
                notes.append(f"{name} goes below 0, which a logarithmic axis cannot show.")
    return notes
