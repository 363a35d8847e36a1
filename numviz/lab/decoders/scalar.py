"""Scalar regression in the manner of xVal: one output is the number."""

import functools
import math
from collections.abc import Sequence
from decimal import Decimal

import torch
from torch import Tensor, nn

from numviz.lab.decoders.base import Facts, Setup, TrainedDecoder, from_float
from numviz.losses import BoundLoss

_LARGEST_OUTPUT = 5.0
# Keeps a value and its slope finite in float64 however far training strays.
_LOWEST_INPUT = -200.0
# A loss that starts above this is divided down to it, so that its gradients fit float32.
_LARGEST_START = 1e4


class Scalar(TrainedDecoder):
    """value = unit·softplus(z), with the training values scaled to at most 5 units, as in xVal.

    The softplus keeps the value positive, as MALL needs. The head is the same for every loss.
    """

    def __init__(self, setup: Setup, loss: str, extras: Sequence[str] = ()) -> None:
        super().__init__(setup)
        self.loss_name, self.divisor = loss, 1.0

    @functools.cached_property
    def cost(self) -> BoundLoss:
        return self.setup.recipe.bind(self.loss_name)

    @functools.cached_property
    def cost_unit(self) -> float:
        """A loss that is a power of the scale, as MSE is, has the same minimum in any unit."""
        v, t = torch.tensor([[1, 3e-3, 50, 7e4], [2, 1e-3, 4e3, 6e4]], dtype=torch.float64)
        growth = self.cost.values(1e3 * v, 1e3 * t) / self.cost.values(v, t)
        return self.unit if growth.allclose(growth[0]) else 1.0

    def study(self, values: Sequence[Decimal]) -> Facts:
        return {"unit": float(max(values)) / _LARGEST_OUTPUT}

    def build(self, facts: Facts) -> None:
        self.unit = float(facts["unit"])
        self.head = nn.Linear(self.setup.width, 1)

    def targets(self, values: Sequence[Decimal]) -> Tensor:
        return torch.tensor([float(value) for value in values], dtype=torch.float64)

    def start_from(self, targets: Tensor) -> None:
        """Start at the median, or at the mean if this loss prefers it."""
        centres = targets.median(), targets.mean()
        start, centre = min((self._mean_cost(c, targets).item(), c.item()) for c in centres)
        self.divisor = max(1.0, abs(start) / _LARGEST_START)
        self.head.bias.data.fill_(math.log(math.expm1(centre / self.unit)))

    def loss(self, hidden: Tensor, targets: Tensor) -> Tensor:
        return self._mean_cost(self._values(hidden), targets) / self.divisor

    def predict(self, hidden: Tensor) -> list[Decimal | None]:
        return [from_float(value) for value in self._values(hidden).tolist()]

    def _mean_cost(self, values: Tensor, targets: Tensor) -> Tensor:
        return self.cost(values / self.cost_unit, targets / self.cost_unit).mean()

    def _values(self, hidden: Tensor) -> Tensor:
        output = self.head(hidden)[:, 0].double().nan_to_num().clamp(min=_LOWEST_INPUT)
        return self.unit * nn.functional.softplus(output)
