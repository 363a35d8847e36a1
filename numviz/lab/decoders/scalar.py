"""Scalar regression in the manner of xVal: one output is the number."""

from collections.abc import Sequence
from decimal import Decimal

import torch
from torch import Tensor, nn

from numviz.lab.decoders.base import Facts, Setup, TrainedDecoder, from_float
from numviz.losses import get_loss

_LARGEST_OUTPUT = 5.0
# Keeps a value and its slope finite in float64 however far training strays.
_LOWEST_INPUT = -200.0


class Scalar(TrainedDecoder):
    """value = unit·softplus(z), with the training values scaled to at most 5 units, as in xVal.

    The softplus keeps the value positive, as MALL needs. The head is the same for every loss.
    """

    def __init__(self, setup: Setup, loss: str) -> None:
        super().__init__(setup)
        self.loss_name = loss

    def study(self, values: Sequence[Decimal]) -> Facts:
        return {"unit": float(max(values)) / _LARGEST_OUTPUT}

    def build(self, facts: Facts) -> None:
        self.unit = float(facts["unit"])
        self.head = nn.Linear(self.setup.width, 1)

    def targets(self, values: Sequence[Decimal]) -> Tensor:
        return torch.tensor([float(value) for value in values], dtype=torch.float64)

    def start_from(self, targets: Tensor) -> None:
        centre = targets.mean() if self.loss_name == "mse" else targets.median()
        self.head.bias.data.fill_((centre / self.unit).expm1().log())

    def loss(self, hidden: Tensor, targets: Tensor) -> Tensor:
        # In units, MSE has the same minimum and a gradient that fits float32.
        unit = self.unit if self.loss_name == "mse" else 1.0
        return get_loss(self.loss_name)(self._values(hidden) / unit, targets / unit).mean()

    def predict(self, hidden: Tensor) -> list[Decimal | None]:
        return [from_float(value) for value in self._values(hidden).tolist()]

    def _values(self, hidden: Tensor) -> Tensor:
        output = self.head(hidden)[:, 0].double().nan_to_num().clamp(min=_LOWEST_INPUT)
        return self.unit * nn.functional.softplus(output)
