"""The losses that take part in a comparison, and the baseline that always joins them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from numviz.analysis.comparison.dataset import Dataset
from numviz.analysis.comparison.network import Output
from numviz.analysis.comparison.scale import Scale
from numviz.errors import InputError, quoted
from numviz.losses import BoundLoss, bind_loss, find_loss

BASELINE = "baseline"


class Contender(NamedTuple):
    name: str
    loss: BoundLoss
    output: Output
    size: float
    """The loss is divided by this, so that Adam's ε means the same whatever the target's unit."""


def label_of(name: str) -> str:
    return "Baseline" if name == BASELINE else find_loss(name).label


def enter(
    losses: Sequence[BoundLoss], output: str, data: Dataset
) -> tuple[list[Contender], list[str]]:
    """The losses that have a value for every target that is not held out, and notes on the rest."""
    names = [*(loss.name for loss in losses), BASELINE]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two losses have the name {quoted(twice[0])}.")
    y = np.delete(data.y, data.held_out)
    kinds = [*[output] * len(losses), "log"]
    contenders, notes = [], []
    for name, loss, kind in zip(names, [*losses, _baseline(y)], kinds, strict=True):
        head = Output.for_targets(kind, y)
        costs = loss.values(head(torch.zeros(len(y), dtype=torch.float64)), torch.from_numpy(y))
        if lacking := int((~costs.isfinite()).sum()):
            example = y[int(costs.isfinite().int().argmin())]
            notes.append(
                f"{loss.label} is left out: it has no value for {lacking:,} of the rows that it "
                f"would learn from, such as one whose target is {example:g}."
            )
        else:
            contenders.append(Contender(name, loss, head, float(costs.abs().mean()) or 1.0))
    if len(contenders) < 2:
        raise InputError(f"{' '.join(notes)} Try the loss asinh.")
    return contenders, notes


def _baseline(y: np.ndarray) -> BoundLoss:
    """Zero and negative numbers have no logarithm. asinh is one, but for the smallest sizes."""
    if unit := 2 * Scale.of(y).unit:
        return bind_loss(f"formula:(asinh(v/{unit!r}) - asinh(t/{unit!r}))^2")
    return bind_loss("formula:log(v/t)^2")
