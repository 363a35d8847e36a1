"""The one interface behind which every number decoder stands."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from numviz.lab.recipe import Recipe
from numviz.lab.spelling import Splitter

IGNORED = -100
Facts = dict[str, Any]


class Setup(NamedTuple):
    """What a decoder is built from: its encoder's width and subwords, and the recipe."""

    width: int
    split: Splitter
    recipe: Recipe


class Decoder(nn.Module, ABC):
    """Vectors to numbers.

    A new decoder is shaped by `build(study(training values))`. A saved one is shaped by `build`
    alone, so `study` returns plain JSON data.
    """

    writes_tokens = False
    """Whether a number is put together from several predictions, and so may be a phantom."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.setup = setup
        self.loss_weight: float | None = None  # λ of a number loss that is added to cross-entropy.

    def study(self, values: Sequence[Decimal]) -> Facts:
        """What this decoder takes from the training values before any gradient step."""
        return {}

    @abstractmethod
    def build(self, facts: Facts) -> None:
        """Create the parameters."""

    @abstractmethod
    def predict(self, hidden: Tensor) -> list[Decimal | None]:
        """A positive number for each row, or None where the output is no such number."""

    def mode(self, hidden: Tensor) -> list[Decimal | None]:
        """The likeliest number. A decoder with no distribution has only its prediction."""
        return self.predict(hidden)

    def median(self, hidden: Tensor) -> list[Decimal | None]:
        """The median of the predicted distribution, which minimises the expected LogMAE."""
        return self.predict(hidden)


class TrainedDecoder(Decoder):
    """A decoder that learns by gradient descent."""

    @abstractmethod
    def targets(self, values: Sequence[Decimal]) -> Tensor:
        """One row for each value, in the form that `loss` takes."""

    @abstractmethod
    def loss(self, hidden: Tensor, targets: Tensor) -> Tensor:
        """The mean training loss of a batch."""

    @abstractmethod
    def start_from(self, targets: Tensor) -> None:
        """Set the biases so that the untrained decoder predicts the training distribution."""

    def finish(self) -> None:
        """Called once, on the weights of the best epoch."""


def log_frequencies(labels: Tensor, classes: int) -> Tensor:
    """Smoothed log shares of each class among `labels`."""
    counts = torch.bincount(labels[labels != IGNORED], minlength=classes) + min(0.1, 50 / classes)
    return (counts / counts.sum()).log()


def from_float(value: float) -> Decimal | None:
    return Decimal(repr(value)) if 0 < value < float("inf") else None
