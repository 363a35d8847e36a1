"""The number loss on a model's distribution, alone and fused with cross-entropy."""

import torch
import torch.distributed as dist
from torch import Tensor

from numviz.losses import BoundLoss
from numviz.losses.registry import AnyLoss
from numviz.nn.base import LabelledLoss, checked_factor
from numviz.nn.costs import Constants, with_constants
from numviz.nn.forms import Form
from numviz.nn.fused import position_losses
from numviz.nn.places import PlacedTokens
from numviz.nn.values import NumericTokens, Values
from numviz.nn.vocabulary import NumberVocabulary


class NumberLoss(LabelledLoss):
    """Σ p_i·loss(v_i, t) where the label is a number, with p the softmax over numeric tokens.

    Given `values`, v_i and t are single tokens' values. Given a `NumberVocabulary`, the loss is
    place-aware: t is the whole number that the label is part of, and v_i is that number with the
    label replaced by token i. NST tokens hold their place already, so their values are used.

    >>> digits = NumberVocabulary.from_texts("0123456789")
    >>> says_1001 = 99.0 * torch.eye(10)[[1, 0, 0, 1]]
    >>> criterion = NumberLoss(digits, "ntl", reduction="sum", whole_texts=True)
    >>> criterion(says_1001, torch.tensor([9, 0, 0, 0]))
    tensor(8001.)

    A number at the edge of a row, or beside an ignored label, may have lost digits, so it is left
    out. `whole_texts` says that no text was cut, shifted or masked within a number.

    The mean is over those positions, and 0 if there is none. Ids past the end of `values` are
    words. Words get no gradient, unless `word_penalty` adds that multiple of −ln P(any number).

    `loss` is a name, "formula:…" or an elementwise `loss(prediction, target)`, and `constants` sets
    its constants. `form="soft"` gives −Σ q·ln p with q ∝ exp(−loss(v, t)/`temperature`), and
    `form="mean"` gives loss(Σ p·v, t). Only the last differentiates `loss` itself.

    Once `torch.distributed` is initialised, a training step takes the mean over all ranks, so every
    rank must make the call. `distributed` can be a process group, or False for a local mean.
    """

    form = Form()

    def __init__(
        self,
        values: Values | NumberVocabulary,
        loss: AnyLoss = "mall",
        *,
        constants: Constants = None,
        form: str = "expected",
        temperature: float = 1.0,
        word_penalty: float = 0.0,
        whole_texts: bool = False,
        reduction: str = "mean",
        ignore_index: int = -100,
        distributed: "bool | dist.ProcessGroup" = True,
    ) -> None:
        tokens = _tokens(values, with_constants(loss, constants), whole_texts)
        super().__init__(tokens, reduction, ignore_index, distributed)
        self.form = Form(form, temperature)
        self.word_penalty = checked_factor("word_penalty", word_penalty)

    def _losses(self, logits: Tensor, labels: Tensor, found: Tensor) -> Tensor:
        rows = logits.reshape(-1, logits.shape[-1])
        _, number = position_losses(rows, None, found, self.tokens, self.form, self.word_penalty)
        return number.reshape(1, *labels.shape)

    def _shares(self, labels: Tensor, found: Tensor, dtype: torch.dtype) -> Tensor:
        return (found[None, :, 0] >= 0).to(dtype)


class CrossEntropyWithNumberLoss(LabelledLoss):
    """Mean cross-entropy + `weight`·`NumberLoss`, from one softmax buffer.

    With `alpha`, cross-entropy at numeric positions is scaled by 1 − alpha and the number loss by
    alpha·weight; word positions keep plain cross-entropy. The other options are `NumberLoss`'s.
    `terms` gives cross-entropy and the number loss before it is weighted.
    """

    form = Form()

    def __init__(
        self,
        values: Values | NumberVocabulary,
        loss: AnyLoss = "mall",
        weight: float = 0.3,
        *,
        constants: Constants = None,
        form: str = "expected",
        temperature: float = 1.0,
        alpha: float | None = None,
        word_penalty: float = 0.0,
        whole_texts: bool = False,
        reduction: str = "mean",
        ignore_index: int = -100,
        distributed: "bool | dist.ProcessGroup" = True,
    ) -> None:
        tokens = _tokens(values, with_constants(loss, constants), whole_texts)
        super().__init__(tokens, reduction, ignore_index, distributed)
        self.form = Form(form, temperature)
        self.weight = checked_factor("weight", weight)
        self.alpha = None if alpha is None else checked_factor("alpha", alpha, most=1)
        self.word_penalty = checked_factor("word_penalty", word_penalty)

    def combine(self, terms: Tensor) -> Tensor:
        factor = self.weight if self.alpha is None else self.weight * self.alpha
        return terms[0] + factor * terms[1] if factor else terms[0]

    def _losses(self, logits: Tensor, labels: Tensor, found: Tensor) -> Tensor:
        rows = logits.reshape(-1, logits.shape[-1])
        kept = labels.flatten() != self.ignore_index
        ids = torch.where(kept, labels.flatten(), 0)
        entropy, number = position_losses(
            rows, ids, found, self.tokens, self.form, self.word_penalty
        )
        share = kept.to(entropy.dtype)
        if self.alpha is not None:
            share = share.masked_fill(found[:, 0] >= 0, 1 - self.alpha)
        # Select before multiplying: cross-entropy may be infinite where it does not count.
        entropy = torch.where(share > 0, entropy, 0) * share
        return torch.stack([entropy, number]).reshape(2, *labels.shape)

    def _shares(self, labels: Tensor, found: Tensor, dtype: torch.dtype) -> Tensor:
        return torch.stack([labels.flatten() != self.ignore_index, found[:, 0] >= 0]).to(dtype)


def _tokens(values: Values | NumberVocabulary, loss: BoundLoss, whole_texts: bool) -> NumericTokens:
    if not isinstance(values, NumberVocabulary):
        return NumericTokens(values, loss)
    if values.has_places:
        return NumericTokens(values.values, loss)
    return PlacedTokens(values, loss, whole_texts)
