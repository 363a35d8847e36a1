"""A visitor's own losses, beside those that a figure of the paper is about."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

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


def gap_notes(curves: Iterable[tuple[str, ArrayLike]]) -> list[str]:
    """Say which of these named curves have points without a value."""
    notes = []
    for name, values in curves:
        is_finite = np.isfinite(values)
        if np.count_nonzero(is_finite) < is_finite.size:
            where = "where its curve has gaps" if is_finite.any() else "anywhere here"
            notes.append(f"{name} has no finite value {where}.")
    return notes
