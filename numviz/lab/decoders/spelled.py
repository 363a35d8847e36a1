"""Subword, digit and scientific decoders: one softmax for each of a fixed count of tokens."""

from collections.abc import Sequence
from decimal import Decimal

import torch
from torch import Tensor, nn

from numviz.lab.decoders.base import IGNORED, Facts, Setup, TrainedDecoder, log_frequencies
from numviz.lab.spelling import Spelling, read_spelled

_PAD = ""


class Spelled(TrainedDecoder):
    """Predicts all positions at once and independently, as a masked language model does."""

    writes_tokens = True

    def __init__(self, setup: Setup, spelling: Spelling) -> None:
        super().__init__(setup)
        self.spelling = spelling

    def study(self, values: Sequence[Decimal]) -> Facts:
        return {"tokens": sorted({token for value in set(values) for token in self._write(value)})}

    def build(self, facts: Facts) -> None:
        self.tokens: list[str] = facts["tokens"]
        self.head = nn.Linear(self.setup.width, self.spelling.length * len(self.tokens))

    def targets(self, values: Sequence[Decimal]) -> Tensor:
        ids = {token: index for index, token in enumerate(self.tokens)}
        return torch.tensor([[ids.get(token, IGNORED) for token in self._write(v)] for v in values])

    def start_from(self, targets: Tensor) -> None:
        priors = [log_frequencies(position, len(self.tokens)) for position in targets.T]
        self.head.bias.data.copy_(torch.cat(priors))

    def loss(self, hidden: Tensor, targets: Tensor) -> Tensor:
        logits = self._logits(hidden).flatten(0, 1)
        return nn.functional.cross_entropy(logits, targets.flatten(), reduction="sum") / len(hidden)

    def predict(self, hidden: Tensor) -> list[Decimal | None]:
        rows = self._logits(hidden).argmax(-1).tolist()
        return [read_spelled([self.tokens[index] for index in row]) for row in rows]

    def _logits(self, hidden: Tensor) -> Tensor:
        return self.head(hidden).unflatten(-1, (self.spelling.length, -1))

    def _write(self, value: Decimal) -> list[str]:
        tokens = self.spelling.write(value, self.setup.split)
        return tokens + [_PAD] * (self.spelling.length - len(tokens))
