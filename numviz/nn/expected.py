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
    """The expected loss Σ p_i·loss(v_i, t) at each position whose label is a number.

    p is the softmax over numeric tokens. Call the module as `criterion(logits, labels)`, with
    logits (..., V) and labels (...). It does not shift the labels. The mean is over the numeric
    positions, and is 0 if there is none.

    `.half()` does not round the token values, and the module survives `from_pretrained` as a part
    of a model.

    Args:
        values: Each id's value as (V,), with NaN for a word. Then v_i and t are single tokens'
            values, and ids past the end are words. Given a `NumberVocabulary`, the loss is
            place-aware: t is the whole number that the label is part of, and v_i is that number
            with the label replaced by token i. NST tokens hold their place already.
        loss: A name, a `formula:…` or an elementwise function `loss(prediction, target)`.
        constants: Values for the loss's constants, as in `{"delta": 2}`.
        form: "expected" is the sum above. "soft" is −Σ q·ln p with q ∝ exp(−loss(v, t) /
            temperature), which with "mse" and a temperature of 2σ² is Gaussian cross-entropy.
            "mean" is loss(Σ p·v, t), which is 0 for two equal peaks on either side of t. Only
            "mean" differentiates `loss` itself.
        temperature: The width of the soft labels, in units of the loss.
        word_penalty: Adds this multiple of −ln P(any number). Without it words get no gradient, so
            the loss does not mind a model that avoids numbers.
        whole_texts: Whether no text was cut, shifted or masked within a number. Otherwise a number
            at the edge of a row or beside an ignored label is left out, as it may have lost digits.
        reduction: "mean", "sum" or "none".
        ignore_index: The label of positions that do not count.
        distributed: Once `torch.distributed` is initialised, a training step takes the mean over
            all ranks, so every rank must make the call. Give a process group, or False for a local
            mean.

    Raises:
        InputError: If the vocabulary has no number, if an option is unknown or out of range, or if
            the loss has no finite float32 value for some pair of the vocabulary's values.

    Examples:
        >>> digits = NumberVocabulary.from_texts("0123456789")
        >>> says_1001 = 99.0 * torch.eye(10)[[1, 0, 0, 1]]
        >>> criterion = NumberLoss(digits, "ntl", reduction="sum", whole_texts=True)
        >>> criterion(says_1001, torch.tensor([9, 0, 0, 0]))
        tensor(8001.)

    References:
        "Regress, Don't Guess – A Regression-like Loss on Number Tokens for Language Models", and
        "Number Value Loss in LLMs and N-adic Tokenization".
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
    """Mean cross-entropy + `weight` · `NumberLoss`, computed from one softmax buffer.

    Call it as `criterion(logits, labels)`, with logits (..., V) and labels (...). It does not shift
    the labels. `criterion.terms(logits, labels)` gives the two terms before they are weighted.

    Args:
        values: Each id's value as (V,) with NaN for a word, or a `NumberVocabulary` for the
            place-aware loss.
        loss: A name, a `formula:…` or an elementwise function `loss(prediction, target)`.
        constants: Values for the loss's constants, as in `{"delta": 2}`.
        weight: The factor λ of the number loss, 0 or more.
        form: "expected", "soft" or "mean", as in `NumberLoss`.
        temperature: The width of the soft labels, in units of the loss.
        alpha: From 0 to 1. It scales cross-entropy at numeric positions by 1 − alpha, and the
            number loss by alpha · weight. Set `weight=1` for the plain α form.
        word_penalty: Adds this multiple of −ln P(any number) to the number loss.
        whole_texts: Whether no text was cut, shifted or masked within a number.
        reduction: "mean", "sum" or "none".
        ignore_index: The label of positions that do not count.
        distributed: True or a process group for the mean over all ranks, or False for a local one.

    Raises:
        InputError: In the same cases as `NumberLoss`.

    Examples:
        >>> criterion = CrossEntropyWithNumberLoss([torch.nan, 1, 2, 3], "ntl", weight=0.5)
        >>> logits, labels = torch.zeros(1, 4), torch.tensor([1])
        >>> criterion.terms(logits, labels), criterion(logits, labels)
        (tensor([1.3863, 1.0000]), tensor(1.8863))

    References:
        "Regress, Don't Guess – A Regression-like Loss on Number Tokens for Language Models", and
        "Number Value Loss in LLMs and N-adic Tokenization".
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
