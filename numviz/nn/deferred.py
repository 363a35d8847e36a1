"""The deferred numerical loss: decode whole numbers first, then compare them."""

import torch
import torch.distributed as dist
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.losses.registry import AnyLoss
from numviz.nn.base import LabelledLoss
from numviz.nn.costs import Constants, with_constants
from numviz.nn.places import PlacedTokens
from numviz.nn.spans import MOST_DIGITS, Spans, Text
from numviz.nn.tables import is_free_to_read, working_dtype
from numviz.nn.values import finite_logits
from numviz.nn.vocabulary import NumberVocabulary

SURROGATES = ("expected", "printed")


class DeferredNumberLoss(LabelledLoss):
    """loss(V, V_true) for each number in the labels, where V is decoded from the argmax tokens.

    Call it as `criterion(logits, labels)`, with logits (..., T, V) and labels (..., T). As in
    teacher forcing, the labels fix where a number, its commas and its point lie, and the argmax at
    its digits is over numeric tokens. NST values are summed, and other tokens are weighted by their
    place. `decode(logits, labels)` returns the predicted and the true numbers.

    The mean is over numbers. Unreduced, each of a number's N digit tokens carries 1/N of its loss.
    V and V_true are sizes. A wrong sign adds loss(0, V_true), as much as writing 0 would cost. That
    is our convention, since the paper has no signs.

    Args:
        vocabulary: How the tokens spell numbers.
        loss: A name, a `formula:…` or an elementwise function `loss(prediction, target)`.
        constants: Values for the loss's constants, as in `{"delta": 2}`.
        surrogate: The argmax has no gradient, so each token is given the slope
            sign(V − V_true) · loss / N. With "expected" it acts on the position's expected face
            value, which moves V toward the target from both sides. "printed" puts it on the chosen
            token's probability, as the paper does, which reinforces a prediction that is too low.
        whole_texts: Whether no text was cut, shifted or masked within a number.
        reduction: "mean", "sum" or "none".
        ignore_index: The label of positions that do not count.
        distributed: True or a process group for the mean over all ranks, or False for a local one.

    Raises:
        InputError: If `vocabulary` is only a table of values, or in the cases of `NumberLoss`.

    Examples:
        >>> digits = NumberVocabulary.from_texts("0123456789")
        >>> criterion = DeferredNumberLoss(digits, "ntl", whole_texts=True)
        >>> says_199 = torch.eye(10)[[1, 9, 9]]
        >>> criterion(says_199, torch.tensor([2, 0, 0]))
        tensor(1.)

    References:
        "Number Value Loss in LLMs and N-adic Tokenization", §3.4.
    """

    tokens: PlacedTokens

    def __init__(
        self,
        vocabulary: NumberVocabulary,
        loss: AnyLoss = "mall",
        *,
        constants: Constants = None,
        surrogate: str = "expected",
        whole_texts: bool = False,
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
        tokens = PlacedTokens(vocabulary, with_constants(loss, constants), whole_texts, MOST_DIGITS)
        super().__init__(tokens, reduction, ignore_index, distributed)
        self.surrogate = surrogate

    def decode(
        self,
        logits: Tensor,
        labels: Tensor,
        *,
        context: Tensor | None = None,
        position_ids: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Return the predicted and the true size of each number in the batch, in reading order."""
        self._check(logits, labels, None)
        spans: Spans = self.read(labels, context, position_ids).found
        rows, numeric_logits = self._numeric_logits(logits, spans)
        predicted, target = self._numbers(spans, rows, numeric_logits.argmax(-1))
        first = spans.scored & (spans.running(spans.scored.long()) == 1)
        return predicted[first], target[first]

    def _read(self, text: Text) -> tuple[Spans, Tensor]:
        spans: Spans = self.tokens.finder(text)
        return spans, spans.coverage()

    def _losses(self, logits: Tensor, labels: Tensor, found: Spans) -> Tensor:
        spans, dtype = found, working_dtype(logits)
        rows, numeric_logits = self._numeric_logits(logits, spans)
        chosen = numeric_logits.argmax(-1)
        predicted, target = self._numbers(spans, rows, chosen)
        costs = self.tokens.loss.unchecked(predicted, target).detach().to(dtype)[spans.labelled]
        # A cost that the dtype cannot hold is left to cross-entropy.
        losses = costs.nan_to_num(0, 0, 0) * self._shares(labels, spans, dtype)[0]

        p = numeric_logits.softmax(-1)
        if self.surrogate == "printed":
            handle = p.gather(1, chosen[:, None])[:, 0]
        else:
            decimals = self.tokens.shapes[1, self.tokens.shape_of]
            handle = (p * (self.tokens.digits / 10 ** decimals.to(dtype))).sum(-1)
        direction = (predicted > target).to(dtype) - (predicted < target).to(dtype)
        slopes = (losses * direction[spans.labelled])[rows]
        # Adds exactly 0, and carries the gradient.
        through = slopes * (handle - handle.detach())
        losses = losses.index_add(0, rows, through)
        if self.tokens.has_signs:
            losses = losses + self._sign_losses(logits, labels, spans, target)
        return losses.reshape(1, *labels.shape)

    def _sign_losses(self, logits: Tensor, labels: Tensor, spans: Spans, sizes: Tensor) -> Tensor:
        """loss(0, V_true) where a number's sign is decided, if the argmax has the wrong one."""
        at, flat = spans.labelled, logits.reshape(-1, logits.shape[-1])
        writes_minus, is_space = self.tokens.signs
        first = spans.member & (spans.running(spans.member.long()) == 1)
        # Without a sign, it is decided at the space before the number, or else at its first token.
        spaced = is_space[spans.ids] & (first & ~spans.minus).roll(-1)
        earlier = (spans.minus & ~spans.member) | spaced
        decides = earlier | (first & ~earlier.roll(1) & (spans.side <= 0))
        by_number = sizes.new_zeros(len(sizes) + 1).index_add(0, spans.run, sizes * first)
        sizes = by_number[spans.run + earlier][at]
        decides = decides[at] & (labels.flatten() != self.ignore_index)

        rows = torch.arange(len(flat), device=flat.device)
        if is_free_to_read(logits, decides):
            rows = rows[decides]
        top = (flat if len(rows) == len(flat) else flat[rows]).detach().argmax(-1)
        has_minus = writes_minus[top.clamp_max(len(writes_minus) - 1)]
        wrong = decides[rows] & (has_minus != spans.minus[at][rows])
        costs = self.tokens.loss.unchecked(torch.zeros_like(sizes), sizes).detach()[rows]
        costs = torch.where(wrong, costs.to(working_dtype(logits)).nan_to_num(0, 0, 0), 0)
        # The slope falls on the argmax's lead over the label.
        pair = flat[rows[:, None], torch.stack([top, labels.flatten()[rows].clamp_min(0)], 1)]
        lead = finite_logits(pair, costs.dtype).diff(dim=1)[:, 0].neg().nan_to_num()
        return costs.new_zeros(len(flat)).index_add(0, rows, costs * (1 + (lead - lead.detach())))

    def _shares(self, labels: Tensor, found: Spans, dtype: torch.dtype) -> Tensor:
        """1/N at each of a number's N digit tokens, and 0 elsewhere."""
        scored = found.scored
        return (scored.to(dtype) / found.total(scored.long()).clamp_min(1))[None, found.labelled]

    def _numeric_logits(self, logits: Tensor, spans: Spans) -> tuple[Tensor, Tensor]:
        """Return the labels worth computing, and the logits of the tokens that fit there."""
        flat, tokens, scored = logits.reshape(-1, logits.shape[-1]), self.tokens, spans.scored
        rows = torch.arange(len(flat), device=flat.device)
        if is_free_to_read(logits, scored):
            rows = rows[scored[spans.labelled]]
        numeric = finite_logits(flat[:, tokens.columns][rows], working_dtype(logits))
        numeric = torch.where(scored[spans.labelled[rows], None], numeric, 0)
        # The labels fix the point. A token that is more than digits can replace only its like.
        own = tokens.places(spans.ids[spans.labelled[rows]])[:, None]
        has_decimals = tokens.shapes[1, tokens.shape_of] > 0
        fits = (tokens.is_plain | ~tokens.is_plain[own]) & (has_decimals[own] | ~has_decimals)
        return rows, torch.where(fits, numeric, -torch.inf)

    def _numbers(self, spans: Spans, rows: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
        """Give each position its number's predicted and true value."""
        true = self.tokens.places(spans.ids).clamp_min(0)
        predicted = torch.where(
            spans.scored, true.index_copy(0, spans.labelled[rows], chosen), true
        )
        return self.tokens.decode(spans, predicted), self.tokens.decode(spans, true)
