"""A loss whose constant is the slider that moves."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from numviz.figures.stops import PerStop, Swept, each
from numviz.losses import BoundLoss, LossFunction


@dataclass(frozen=True)
class SweptLoss(BoundLoss, Swept):
    """Its values and slopes have a first dimension, with a row for each stop."""

    def slopes(self, pred: Any, target: Any) -> Tensor:
        if self.loss.slope:
            return super().slopes(pred, target)
        return torch.stack([loss.slopes(pred, target) for loss in self._at_stops()])

    def _apply(self, function: LossFunction, v: Tensor, t: Tensor) -> Tensor:
        if not self.loss.takes_tensors:
            return torch.stack([function(v, t, **loss.constants) for loss in self._at_stops()])
        constants = constants_beside(self, v if v.ndim else t)
        column = next(x for x in constants.values() if isinstance(x, Tensor))
        # A slope may not depend on the constant at all.
        return torch.broadcast_tensors(function(v, t, **constants), column)[0]

    def _at_stops(self) -> list[BoundLoss]:
        losses: Any = each(BoundLoss)(self.loss, settings_of(self), self.colour)
        return list(losses.values)


def settings_of(loss: BoundLoss) -> tuple[tuple[str, float], ...]:
    """Its constants as pairs of a name and a value, at each stop."""
    names = loss.loss.constants
    return each(lambda *values: tuple(zip(names, values, strict=True)))(*loss.constants.values())


def constants_beside(loss: BoundLoss, operand: Tensor) -> dict[str, Any]:
    """Its constants. The one that moves is a tensor with one more dimension than the operand."""
    shape = -1, *[1] * operand.ndim
    return {
        name: operand.new_tensor(x.values).view(shape) if isinstance(x, PerStop) else x
        for name, x in loss.constants.items()
    }
