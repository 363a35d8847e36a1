"""An encoder and a decoder together, with the record of how they were trained."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import torch
from torch import Tensor, nn

from numviz.lab.decoders.base import Facts, Setup
from numviz.lab.decoders.names import make_decoder
from numviz.lab.encoders import Encoder
from numviz.lab.recipe import OWN, Recipe, check_readout
from numviz.lab.text import masked_sentence

EVALUATION_BATCH = 128


class Epoch(NamedTuple):
    """One point of the learning curves. The dev figures are those of `score`."""

    number: int
    train_loss: float
    dev_loss: float
    dev_e_acc: float
    dev_log_mae: float


class TrainedRun(nn.Module):
    """A trained model. `train` makes one, and `load_run` reopens one."""

    def __init__(
        self, encoder: Encoder, decoder: str, recipe: Recipe, seed: int, corpus: str
    ) -> None:
        super().__init__()
        self.decoder_name, self.recipe, self.seed, self.corpus_name = decoder, recipe, seed, corpus
        self.encoder = encoder
        self.decoder = make_decoder(decoder, Setup(encoder.width, encoder.split, recipe))
        self.facts: Facts = {}
        self.curve: list[Epoch] = []
        self.best_epoch = 0
        self.seconds = self.cpu_seconds = 0.0

    def build(self, facts: Facts) -> None:
        self.facts = facts
        self.decoder.build(facts)

    def predict(
        self, sentences: str | Sequence[str], readout: str | None = None
    ) -> list[Decimal | None]:
        """Fill each sentence's [MASK]. None stands for output that is no positive number.

        `readout` is own, mode or median, and by default the recipe's.
        """
        typed = [sentences] if isinstance(sentences, str) else sentences
        texts = [masked_sentence(text) for text in typed]
        return self.decode(self.encode(self.encoder.prepare(texts)), readout) if texts else []

    @torch.no_grad()
    def encode(self, inputs: Tensor) -> Tensor:
        self.eval()
        return torch.cat([self.encoder(batch) for batch in inputs.split(EVALUATION_BATCH)])

    @torch.no_grad()
    def decode(self, hidden: Tensor, readout: str | None = None) -> list[Decimal | None]:
        readout = check_readout(readout or self.recipe.readout)
        read = self.decoder.predict if readout == OWN else getattr(self.decoder, readout)
        return [value for batch in hidden.split(EVALUATION_BATCH) for value in read(batch)]
