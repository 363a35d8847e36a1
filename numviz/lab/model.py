"""An encoder and a decoder together, with the record of how they were trained."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import torch
from torch import Tensor, nn

from numviz.lab.decoders import DECODERS, Setup
from numviz.lab.decoders.base import Facts
from numviz.lab.encoders import Encoder
from numviz.lab.recipe import Recipe
from numviz.lab.text import masked_sentence

EVALUATION_BATCH = 128


class Epoch(NamedTuple):
    """One point of the learning curves. The dev figures are those of `score`."""

    number: int
    train_loss: float
    dev_loss: float
    dev_e_acc: float
    dev_log_mae: float


class Run(nn.Module):
    """A trained model. `train` makes one, and `load_run` reopens one."""

    def __init__(
        self, encoder: Encoder, decoder: str, recipe: Recipe, seed: int, corpus: str
    ) -> None:
        super().__init__()
        self.decoder_name, self.recipe, self.seed, self.corpus_name = decoder, recipe, seed, corpus
        self.encoder = encoder
        self.decoder = DECODERS[decoder](Setup(encoder.width, encoder.split, recipe))
        self.facts: Facts = {}
        self.curve: list[Epoch] = []
        self.best_epoch = 0
        self.seconds = self.cpu_seconds = 0.0

    def build(self, facts: Facts) -> None:
        self.facts = facts
        self.decoder.build(facts)

    def predict(self, sentences: str | Sequence[str]) -> list[Decimal | None]:
        """Fill each sentence's [MASK]. None stands for output that is no positive number."""
        typed = [sentences] if isinstance(sentences, str) else sentences
        texts = [masked_sentence(text) for text in typed]
        return self.decode(self.encode(self.encoder.prepare(texts))) if texts else []

    @torch.no_grad()
    def encode(self, inputs: Tensor) -> Tensor:
        self.eval()
        return torch.cat([self.encoder(batch) for batch in inputs.split(EVALUATION_BATCH)])

    @torch.no_grad()
    def decode(self, hidden: Tensor) -> list[Decimal | None]:
        batches = hidden.split(EVALUATION_BATCH)
        return [value for batch in batches for value in self.decoder.predict(batch)]
