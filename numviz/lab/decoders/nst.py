"""NST tokens under cross-entropy, with the number losses and regularisers of `numviz.nn`."""

import functools
import statistics
from collections.abc import Sequence
from decimal import Decimal

import torch
from torch import Tensor, nn

from numviz.errors import InputError
from numviz.lab.decoders.base import IGNORED, Facts, log_frequencies
from numviz.lab.decoders.tokens import TokenDecoder
from numviz.nn import (
    DeferredNumberLoss,
    NumberVocabulary,
    TriangleLoss,
    ordered_ids,
    repair_embedding,
)
from numviz.tokenizers import NSTTokenizer, Token

_TOKENIZER = NSTTokenizer(3)
_WORDS = (Token("<end>", None), Token(".", None))
_END = 0
_TOKEN_WIDTH = 32


class NST(TokenDecoder):
    """Writes 12,345,678 as "12M 345K 678 <end>".

    Every position chooses among the tokens of the training values, as the subword decoders do,
    through one table of token embeddings. That table is what Triangle Loss and repair act on.
    """

    end = _END
    prior: Tensor

    def study(self, values: Sequence[Decimal]) -> Facts:
        written = [_TOKENIZER.tokenize(value) for value in set(values)]
        texts = {_padded(token) for tokens in written for token in tokens if token.slot is not None}
        return {
            "tokens": sorted(texts),
            "positions": max(map(len, written)) + 1,
            "mean": float(statistics.mean(values)),
        }

    def build(self, facts: Facts) -> None:
        self.positions = facts["positions"]
        if not 0 < self.positions <= len(_TOKENIZER.slots) + len(_WORDS):
            raise InputError(f"No NST number has {self.positions} tokens.")
        self.tokens = [*_WORDS, *map(_TOKENIZER.parse_token, facts["tokens"])]
        self.queries = nn.Linear(self.setup.width, self.positions * _TOKEN_WIDTH)
        self.embedding = nn.Embedding(len(self.tokens), _TOKEN_WIDTH)
        nn.init.normal_(self.embedding.weight, std=0.02)
        self.register_buffer("prior", torch.zeros(self.positions, len(self.tokens)))

        self.vocabulary = NumberVocabulary.from_tokens(self.tokens)
        self.values = self.vocabulary.values
        self.loss_weight = self.setup.recipe.nst_weight(self.loss_name, facts["mean"])
        self.has_triangles = len(ordered_ids(self.values)) >= 3
        wanted = self.has_triangles and "triangle" in self.extras
        self.triangle_loss = TriangleLoss(self.values) if wanted else None

    @functools.cached_property
    def deferred_loss(self) -> DeferredNumberLoss:
        loss = self.setup.recipe.bind(self.loss_name)
        return DeferredNumberLoss(self.vocabulary, loss, whole_texts=True, distributed=False)

    def targets(self, values: Sequence[Decimal]) -> Tensor:
        ids = {token.text: index for index, token in enumerate(self.tokens)}
        rows = [
            [*(ids.get(_padded(token), IGNORED) for token in _TOKENIZER.tokenize(value)), _END]
            for value in values
        ]
        return torch.tensor([(row + [IGNORED] * self.positions)[: self.positions] for row in rows])

    def start_from(self, targets: Tensor) -> None:
        for prior, labels in zip(self.prior, targets.T, strict=True):
            prior.copy_(log_frequencies(labels, len(self.tokens)))
        self.balance(self.prior, targets)

    def loss(self, hidden: Tensor, targets: Tensor) -> Tensor:
        # All numbers in one row, parted by <end>: no logits are spent on padding.
        used, recipe = targets != IGNORED, self.setup.recipe
        logits = self._logits(self._queries(hidden)[used], used.nonzero()[:, 1])
        labels = targets[used]
        criterion = self.token_loss if self.loss_name else nn.functional.cross_entropy
        loss = criterion(logits, labels)
        if "deferred" in self.extras:
            loss = loss + recipe.deferred_weight * self.deferred_loss(logits, labels)
        if self.triangle_loss:
            loss = loss + recipe.triangle_weight * self.triangle_loss(self.embedding)
        return loss

    def finish(self) -> None:
        if self.has_triangles and "repair" in self.extras:
            repair_embedding(self.embedding, self.values, steps=self.setup.recipe.repair_steps)

    def logits(self, hidden: Tensor) -> Tensor:
        return self._logits(self._queries(hidden), slice(None))

    def read(self, ids: Sequence[int]) -> Decimal | None:
        """The sum of the token values."""
        tokens = [self.tokens[index] for index in ids if index >= len(_WORDS)]
        return (_TOKENIZER.decode(tokens) or None) if tokens else None

    def sizes(self, ids: Tensor) -> Tensor:
        return self.values.nan_to_num().to(ids.device)[ids].sum(-1)

    def _queries(self, hidden: Tensor) -> Tensor:
        return self.queries(hidden).unflatten(-1, (self.positions, _TOKEN_WIDTH))

    def _logits(self, queries: Tensor, positions: Tensor | slice) -> Tensor:
        return self.prior[positions] + queries @ self.embedding.weight.T


def _padded(token: Token) -> str:
    """One text for "2K" and "002K", which are one token."""
    if token.slot is None:
        return token.text
    suffix = token.text.lstrip("0123456789")
    return token.text.zfill(_TOKENIZER.size + len(suffix))
