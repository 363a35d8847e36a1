"""The vocabulary change: one token for each bin of the number line."""

from collections.abc import Sequence
from decimal import Decimal

import torch
from torch import Tensor, nn

from numviz.lab import bins
from numviz.lab.decoders.base import Facts, Setup, TrainedDecoder, log_frequencies


class _Classifier(TrainedDecoder):
    def _build_head(self, numbers: list[Decimal]) -> None:
        self.numbers = numbers
        self.head = nn.Linear(self.setup.width, len(numbers))

    def start_from(self, targets: Tensor) -> None:
        self.head.bias.data.copy_(log_frequencies(targets, len(self.numbers)))

    def loss(self, hidden: Tensor, targets: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self.head(hidden), targets)

    def predict(self, hidden: Tensor) -> list[Decimal | None]:
        return [self.numbers[index] for index in self.head(hidden).argmax(-1).tolist()]

    def median(self, hidden: Tensor) -> list[Decimal | None]:
        below = (self.head(hidden).softmax(-1).cumsum(-1) < 0.5).sum(-1)
        return [self.numbers[index] for index in below.tolist()]


class DecadeVocabulary(_Classifier):
    """Vocab-AM and Vocab-GM: a token for each decade, decoded with a fixed mantissa."""

    def __init__(self, setup: Setup, mantissa: Decimal) -> None:
        super().__init__(setup)
        self.mantissa = mantissa

    def build(self, facts: Facts) -> None:
        self._build_head([self.mantissa.scaleb(decade) for decade in bins.DECADES])

    def targets(self, values: Sequence[Decimal]) -> Tensor:
        return torch.tensor([bins.decade_index(value) for value in values])


class FrequencyVocabulary(_Classifier):
    """Vocab-21: bins of equal frequency in the training split, or the given `edges`."""

    def __init__(self, setup: Setup, edges: Sequence[Decimal] = ()) -> None:
        super().__init__(setup)
        self.edges = edges

    def study(self, values: Sequence[Decimal]) -> Facts:
        edges = self.edges or bins.equal_frequency_edges(values)
        return {"edges": [*map(str, edges)], "values": [*map(str, bins.bin_values(edges, values))]}

    def build(self, facts: Facts) -> None:
        self.edges = [*map(Decimal, facts["edges"])]
        self._build_head([*map(Decimal, facts["values"])])

    def targets(self, values: Sequence[Decimal]) -> Tensor:
        return torch.tensor([bins.bin_index(self.edges, value) for value in values])
