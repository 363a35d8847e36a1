"""The deferred numerical loss: decode whole numbers first, then compare them."""

import torch
import torch.distributed as dist
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.nn.base import LabelledLoss
from numviz.nn.spans import Spans, find_spans
from numviz.nn.values import Cost, numeric_softmax, working_dtype
from numviz.nn.vocabulary import NumberVocabulary, Role

SURROGATES = ("expected", "printed")


class DeferredNumberLoss(LabelledLoss):
    """loss(V, V_true) for each number in the labels, where V is decoded from the argmax tokens.

    Numbers are found along the labels' last dimension. As in teacher forcing, the labels fix where
    a number and its point lie, and the argmax at its digits is over digit tokens. The mean is over
    numbers; unreduced, each of a number's N digit tokens carries 1/N of its loss.

    The argmax has no gradient, so each token is given the slope sign(V − V_true)·loss/N. With
    `surrogate="expected"` that slope acts on the position's expected face value, which moves V
    toward the target from both sides. "printed" puts it on the chosen token's probability, as
    "Number Value Loss in LLMs and N-adic Tokenization" does; that reinforces an under-prediction.
    """

    _traits: Tensor
    _faces: Tensor

    def __init__(
        self,
        vocabulary: NumberVocabulary,
        loss: str | Cost = "mall",
        *,
        surrogate: str = "expected",
        reduction: str = "mean",
        ignore_index: int = -100,
        distributed: "bool | dist.ProcessGroup" = True,
    ) -> None:
        if not isinstance(vocabulary, NumberVocabulary):
            raise InputError(
                "Token values alone do not say how numbers are spelled. Pass a NumberVocabulary, "
                "from NumberVocabulary.from_tokens or numviz.hf.number_vocabulary."
            )
        if surrogate not in SURROGATES:
            raise InputError(f"Unknown surrogate {quoted(surrogate)}. Use expected or printed.")
        values = vocabulary.values.masked_fill(vocabulary.roles != Role.DIGITS, torch.nan)
        super().__init__(values, loss, reduction, ignore_index, distributed)
        self.surrogate = surrogate
        traits = torch.stack(
            [
                vocabulary.roles,
                vocabulary.follows_digits.long(),
                vocabulary.follows_point.long(),
                vocabulary.slots,
                vocabulary.digits,
            ]
        )
        # The added column is a word. It stands for ignored labels and a padded vocabulary.
        self.register_buffer("_traits", torch.nn.functional.pad(traits, (0, 1)), persistent=False)
        faces = vocabulary.faces[self.tokens.ids]
        self.register_buffer("_faces", faces.view(torch.int64), persistent=False)

    def decode(self, logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Return the predicted and the true value of each number in the batch, in reading order."""
        self._check(logits, labels, None)
        spans = self._spans(labels.long())
        rows, numeric_logits = self._numeric_logits(logits, spans)
        predicted, target = self._numbers(spans, labels.long(), rows, numeric_logits.argmax(-1))
        first = spans.member & (spans.running(spans.member.long()) == 1)
        return predicted[first], target[first]

    def _losses(self, logits: Tensor, labels: Tensor) -> Tensor:
        spans = self._spans(labels)
        rows, numeric_logits = self._numeric_logits(logits, spans)
        chosen = numeric_logits.argmax(-1)
        predicted, target = self._numbers(spans, labels, rows, chosen)
        dtype = working_dtype(logits)
        losses = self.tokens.cost(predicted, target).detach() * _token_shares(spans)
        losses = losses.to(dtype).clamp_max(torch.finfo(dtype).max)

        p = numeric_softmax(numeric_logits)
        if self.surrogate == "printed":
            handle = p.gather(1, chosen[:, None])[:, 0]
        else:
            handle = (p * self._faces.view(torch.float64).to(dtype)).sum(-1)
        slopes = (losses * (predicted - target).sign().to(dtype))[rows]
        # Adds exactly 0, and carries the gradient.
        through = slopes * (handle - handle.detach())
        return losses.index_add(0, rows, through).reshape(1, *labels.shape)

    def _shares(self, labels: Tensor) -> Tensor:
        return _token_shares(self._spans(labels)).reshape(1, *labels.shape)

    def _spans(self, labels: Tensor) -> Spans:
        word = self._traits.shape[1] - 1
        ids = labels.clamp(0, word).masked_fill(labels == self.ignore_index, word)
        roles, follows_digits, follows_point, slots, digits = self._traits[:, torch.atleast_1d(ids)]
        return find_spans(roles, follows_digits.bool(), follows_point.bool(), slots, digits)

    def _numeric_logits(self, logits: Tensor, spans: Spans) -> tuple[Tensor, Tensor]:
        """Return the positions worth computing, and the digit tokens' logits there."""
        numeric = logits.reshape(-1, logits.shape[-1])[:, self.tokens.columns]
        if torch.compiler.is_compiling():  # Shapes must not depend on the data.
            rows = torch.arange(len(numeric), device=numeric.device)
            return rows, torch.where(spans.member[:, None], numeric, 0)
        rows = spans.member.nonzero()[:, 0]
        return rows, numeric.index_select(0, rows)

    def _numbers(
        self, spans: Spans, labels: Tensor, rows: Tensor, chosen: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Give each position its number's predicted and true value."""
        true = self._places(labels).flatten().clamp_min(0)
        predicted = true.index_copy(0, rows, chosen)
        values, digits = self.tokens.values, self._traits[-1, self.tokens.ids]
        return (
            spans.decode(values[predicted], digits[predicted]),
            spans.decode(values[true], digits[true]),
        )


def _token_shares(spans: Spans) -> Tensor:
    """1/N at each of a number's N digit tokens, and 0 elsewhere."""
    members = spans.member.double()
    return members / spans.total(members).clamp_min(1)
