"""The expected number loss, alone and fused with cross-entropy."""

import torch
import torch.distributed as dist
from torch import Tensor

from numviz.nn.base import LabelledLoss, checked_factor
from numviz.nn.fused import position_losses
from numviz.nn.values import Cost, Values


class NumberLoss(LabelledLoss):
    """Σ p_i·loss(v_i, t) where the label is a number, with p the softmax over numeric tokens.

    The mean is over those positions, and 0 if there is none. Ids past the end of `values` are
    words. Words get no gradient, unless `word_penalty` adds that multiple of −ln P(any number).

    `loss` is a name or an elementwise `loss(prediction, target)`. Its results weigh the
    probabilities and are not differentiated themselves.

    Once `torch.distributed` is initialised, a training step takes the mean over all ranks, so every
    rank must make the call. `distributed` can be a process group, or False for a local mean.
    """

    def __init__(
        self,
        values: Values,
        loss: str | Cost = "mall",
        *,
        word_penalty: float = 0.0,
        reduction: str = "mean",
        ignore_index: int = -100,
        distributed: "bool | dist.ProcessGroup" = True,
    ) -> None:
        super().__init__(values, loss, reduction, ignore_index, distributed)
        self.word_penalty = checked_factor("word_penalty", word_penalty)

    def _losses(self, logits: Tensor, labels: Tensor) -> Tensor:
        rows, places = logits.reshape(-1, logits.shape[-1]), self._places(labels).flatten()
        _, number = position_losses(rows, None, places, self.tokens, self.word_penalty)
        return number.reshape(1, *labels.shape)

    def _shares(self, labels: Tensor) -> Tensor:
        return (self._places(labels) >= 0)[None]


class CrossEntropyWithNumberLoss(LabelledLoss):
    """Mean cross-entropy + `weight`·`NumberLoss`, from one softmax buffer.

    With `alpha`, cross-entropy at numeric positions is scaled by 1 − alpha and the number loss by
    alpha·weight; word positions keep plain cross-entropy. The other options are `NumberLoss`'s.
    `terms` gives cross-entropy and the number loss before it is weighted.
    """

    def __init__(
        self,
        values: Values,
        loss: str | Cost = "mall",
        weight: float = 0.3,
        *,
        alpha: float | None = None,
        word_penalty: float = 0.0,
        reduction: str = "mean",
        ignore_index: int = -100,
        distributed: "bool | dist.ProcessGroup" = True,
    ) -> None:
        super().__init__(values, loss, reduction, ignore_index, distributed)
        self.weight = checked_factor("weight", weight)
        self.alpha = None if alpha is None else checked_factor("alpha", alpha, most=1)
        self.word_penalty = checked_factor("word_penalty", word_penalty)

    def _losses(self, logits: Tensor, labels: Tensor) -> Tensor:
        rows, places = logits.reshape(-1, logits.shape[-1]), self._places(labels).flatten()
        kept = labels.flatten() != self.ignore_index
        ids = torch.where(kept, labels.flatten(), 0)
        entropy, number = position_losses(rows, ids, places, self.tokens, self.word_penalty)
        share = kept.to(entropy.dtype)
        if self.alpha is not None:
            share = share.masked_fill(places >= 0, 1 - self.alpha)
        # Select before multiplying: cross-entropy may be infinite where it does not count.
        entropy = torch.where(share > 0, entropy, 0) * share
        return torch.stack([entropy, number]).reshape(2, *labels.shape)

    def _shares(self, labels: Tensor) -> Tensor:
        return torch.stack([labels != self.ignore_index, self._places(labels) >= 0])

    def _combine(self, terms: Tensor) -> Tensor:
        factor = self.weight if self.alpha is None else self.weight * self.alpha
        return terms[0] + factor * terms[1] if factor else terms[0]
