"""The default encoder: summed embeddings of context features, and one feed-forward block."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from numviz.lab.encoders.base import Encoder
from numviz.lab.encoders.context import ANYWHERE, CLOSE, KINDS, WINDOW, feature_keys
from numviz.lab.recipe import Recipe

MAX_FEATURES = 200_000
_WIDTH, _NEURONS = 64, 512
_KIND_WEIGHTS = {CLOSE: 1.0, WINDOW: 0.5, ANYWHERE: 0.4}
_FEATURE_DROPOUT, _DROPOUT = 0.6, 0.3
_EMBEDDING_RATE = 0.01


class SmallEncoder(Encoder):
    """Trains from scratch in seconds, since a step touches only the features of its batch."""

    width = _WIDTH
    keys: Tensor
    weights: Tensor

    def __init__(self, keys: Tensor) -> None:
        """`keys` are the known features in rising order, after the padding key 0."""
        super().__init__()
        self.register_buffer("keys", keys)
        weights = torch.tensor([_KIND_WEIGHTS.get(kind, 0.0) for kind in range(KINDS)])
        self.register_buffer("weights", weights[keys % KINDS], persistent=False)
        self.embeddings = nn.EmbeddingBag(len(keys), _WIDTH, mode="sum", sparse=True)
        nn.init.normal_(self.embeddings.weight, std=0.02)
        self.expand = nn.Sequential(nn.Linear(_WIDTH, _NEURONS), nn.ReLU())
        self.contract = nn.Linear(_NEURONS, _WIDTH)
        self.dropout = nn.Dropout(_DROPOUT)

    @classmethod
    def for_texts(cls, texts: Sequence[str]) -> Self:
        """Know the features that occur at least twice in the training texts."""
        seen = feature_keys(tuple(texts))
        keys, counts = np.unique(seen[seen > 0], return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[: min(MAX_FEATURES, (counts > 1).sum())]
        return cls(torch.from_numpy(np.sort(np.append(keys[commonest], 0))))

    def prepare(self, texts: Sequence[str]) -> Tensor:
        keys = torch.from_numpy(feature_keys(tuple(texts))).to(self.keys.device)
        ids = torch.searchsorted(self.keys, keys, out_int32=True).clamp_(max=len(self.keys) - 1)
        return ids * (self.keys[ids] == keys)

    def forward(self, ids: Tensor) -> Tensor:
        summed = self.dropout(self._sum(ids))
        return summed + self.contract(self.expand(summed))

    def neurons(self, texts: Sequence[str]) -> Tensor:
        return self.expand(self._sum(self.prepare(texts)))[:, None]

    def optimizers(self, recipe: Recipe) -> list[torch.optim.Optimizer]:
        table = self.embeddings.parameters()
        return [torch.optim.Adagrad(table, lr=_EMBEDDING_RATE, initial_accumulator_value=1e-6)]

    def _sum(self, ids: Tensor) -> Tensor:
        share = 1 - _FEATURE_DROPOUT if self.training else 1.0
        kept = (ids > 0) & (torch.rand(ids.shape, device=ids.device) < share if share < 1 else True)
        counts, chosen = kept.sum(1), ids[kept].long()
        return self.embeddings(chosen, counts.cumsum(0) - counts, self.weights[chosen] / share)
