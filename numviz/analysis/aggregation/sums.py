"""Leading-token, per-token, aggregated and decoded loss, for any tokenizer and any loss.

`compare` takes two numbers exactly and explains every pair of tokens. The other functions take
tensors of numbers and give the same totals without a Python loop.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import torch
from torch import Tensor

from numviz.argument_values import PAIRINGS
from numviz.errors import InputError, quoted
from numviz.losses import LossFunction, get_loss
from numviz.tokenizers import Token, TokenBatch, Tokenizer, get_tokenizer
from numviz.tokenizers.base import Number, exact, number_notices
from numviz.writing.numbers import decimal_text


@dataclass(frozen=True)
class TokenPair:
    pred: Token | None
    target: Token | None
    """None where that number has no token here; it counts as 0."""
    loss: float


@dataclass(frozen=True)
class Comparison:
    pairs: list[TokenPair]
    leading: float
    aggregated: float
    decoded: float
    """NaN if float64 cannot hold the gap between the two numbers."""


class PairedTokens:
    """Two numbers' tokens side by side, before any loss is chosen."""

    def __init__(self, pred: Number, target: Number, tokenizer: Tokenizer, pairing: str) -> None:
        sides = [tokenizer.tokenize(number) for number in (pred, target)]
        self.pairs = pair_tokens(*sides, by_slot=pairs_by_slot(tokenizer, pairing))
        wholes = [_as_spelled(number, tokenizer) for number in (pred, target)]
        self._keeps_gap = keeps_gap(*wholes)
        operands = [
            *([value_of(token) for token in pair] for pair in self.pairs),
            [next((value_of(token) for token in side if token.value), 0.0) for side in sides],
            [*map(float, wholes)],
        ]
        self.operands = torch.tensor(operands, dtype=torch.float64).unbind(1)

    def scored(self, costs: Sequence[float]) -> Comparison:
        """From a loss's values for the operands."""
        *losses, leading, decoded = costs
        return Comparison(
            [TokenPair(a, b, value) for (a, b), value in zip(self.pairs, losses, strict=True)],
            leading,
            math.fsum(losses) if math.isfinite(sum(losses)) else sum(losses),
            decoded if self._keeps_gap else math.nan,
        )


def compare(
    pred: Number,
    target: Number,
    scheme: str | Tokenizer = "nst3",
    loss: str | LossFunction = "mall",
    *,
    pairing: str = "auto",
) -> Comparison:
    """Score one prediction token by token, and as a whole number.

    Args:
        pred: The predicted number. Text and `Decimal` keep every digit.
        target: The true number.
        scheme: A tokenizer or its name, such as "nst3" or "bpe-r2l".
        loss: A name, a `formula:…` or an elementwise function `loss(prediction, target)`.
        pairing: "slot" pairs tokens of the same place, and "position" pairs them from the left.
            "auto" is "slot" if the tokenizer has slots.

    Returns:
        A `Comparison` with the `pairs` of tokens and their losses, the loss of the `leading`
        tokens, the `aggregated` sum, and the loss of the `decoded` numbers. The last is NaN if
        float64 cannot hold the gap between them.

    Raises:
        InputError: If the scheme, the loss or the pairing is unknown or does not fit, or if a
            number is outside the range of the tokenizer or of the loss.

    Examples:
        >>> result = compare(999, 1000)
        >>> round(result.aggregated, 4), round(result.decoded, 6)
        (7.2001, 0.000434)
    """
    paired = PairedTokens(pred, target, get_tokenizer(scheme), pairing)
    return paired.scored(get_loss(loss)(*paired.operands).tolist())


def comparison_notices(pred: Number, target: Number, scheme: str | Tokenizer) -> list[str]:
    """Say how the two numbers were read, and what `compare` leaves out."""
    tokenizer = get_tokenizer(scheme)
    notices = [note for n in (pred, target) for note in number_notices(n, tokenizer)]
    if (exact(pred) < 0) != (exact(target) < 0):
        notices.append(
            "The signs differ. A minus sign has no value, so only the decoded loss sees it."
        )
    return notices + gap_notices(*(_as_spelled(n, tokenizer) for n in (pred, target)))


def keeps_gap(pred: Decimal, target: Decimal) -> bool:
    """Whether float64, in which losses are computed, holds six digits of their difference."""
    if not math.isfinite(float(pred) - float(target)):
        return True  # The loss itself deals with an overflow.
    gap, kept = Fraction(pred) - Fraction(target), Fraction(float(pred)) - Fraction(float(target))
    return abs(kept - gap) <= abs(gap) / 10**6


def gap_notices(pred: Decimal, target: Decimal) -> list[str]:
    """Say why two whole numbers have no loss, if they are too close."""
    if keeps_gap(pred, target):
        return []
    return [
        f"{decimal_text(pred)} and {decimal_text(target)} are too close for float64, so a loss of "
        "the whole numbers has no value."
    ]


def per_token_loss(
    pred: Tensor,
    target: Tensor,
    scheme: str | Tokenizer = "nst3",
    loss: str | LossFunction = "mall",
    *,
    pairing: str = "auto",
) -> Tensor:
    """Return the loss of each pair of tokens, for many numbers at once.

    Args:
        pred: The predicted numbers, as (N,).
        target: The true numbers as (N,), or one for all.
        scheme: A tokenizer or its name, such as "nst3" or "bpe-r2l".
        loss: A name, a `formula:…` or an elementwise function `loss(prediction, target)`.
        pairing: "slot" pairs tokens of the same place, and "position" pairs them from the left.
            "auto" is "slot" if the tokenizer has slots.

    Returns:
        The losses as (N, pairs), with the leading pair first. An entry for which neither number
        has a token is 0, whatever the loss gives for 0 against 0.

    Raises:
        InputError: If the scheme, the loss or the pairing is unknown or does not fit, or if a
            number is outside the range of the tokenizer or of the loss.

    Examples:
        >>> per_token_loss(torch.tensor([999.0]), torch.tensor([1000.0]), "nst3", "ntl").tolist()
        [[1000.0, 999.0]]
    """
    tokenizer = get_tokenizer(scheme)
    batches, by_slot = _tokenize_both(pred, target, tokenizer), pairs_by_slot(tokenizer, pairing)
    v, t = torch.broadcast_tensors(*lined_up(batches, by_slot=by_slot))
    is_pair = torch.logical_or(*token_places(batches, by_slot=by_slot))
    losses = get_loss(loss)(v[is_pair], t[is_pair])
    return losses.new_zeros(v.shape).masked_scatter(is_pair, losses)


def token_places(batches: Sequence[TokenBatch], *, by_slot: bool) -> tuple[Tensor, Tensor]:
    """Return where each side of `lined_up` has a token, and not padding."""
    return lined_up(
        [TokenBatch(b.present, b.present, b.top_slot) for b in batches], by_slot=by_slot
    )


def lined_up(batches: Sequence[TokenBatch], *, by_slot: bool) -> tuple[Tensor, Tensor]:
    """Return the token values of both sides in the same columns, padded with 0."""
    if by_slot:
        top = max(batch.top_slot or 0 for batch in batches)
        tables = [_pad(batch.values, top - (batch.top_slot or 0), 0) for batch in batches]
    else:
        tables = [batch.by_position() for batch in batches]
    width = max(table.shape[1] for table in tables)
    first, second = (_pad(table, 0, width - table.shape[1]) for table in tables)
    return first, second


def aggregated_loss(
    pred: Tensor,
    target: Tensor,
    scheme: str | Tokenizer = "nst3",
    loss: str | LossFunction = "mall",
    *,
    pairing: str = "auto",
) -> Tensor:
    """Return the sum of each number's per-token losses.

    Args:
        pred: The predicted numbers, as (N,).
        target: The true numbers as (N,), or one for all.
        scheme: A tokenizer or its name, such as "nst3" or "bpe-r2l".
        loss: A name, a `formula:…` or an elementwise function `loss(prediction, target)`.
        pairing: "slot" pairs tokens of the same place, and "position" pairs them from the left.
            "auto" is "slot" if the tokenizer has slots.

    Returns:
        The sums, as (N,).

    Raises:
        InputError: If the scheme, the loss or the pairing is unknown or does not fit, or if a
            number is outside the range of the tokenizer or of the loss.

    Examples:
        >>> numbers = torch.tensor([999.0, 1001.0])
        >>> aggregated_loss(numbers, torch.tensor([1000.0]), "nst3", "ntl").tolist()
        [1999.0, 1.0]

    References:
        "Number Value Loss in LLMs and N-adic Tokenization", §3.1.
    """
    return per_token_loss(pred, target, scheme, loss, pairing=pairing).sum(1)


def leading_token_loss(
    pred: Tensor,
    target: Tensor,
    scheme: str | Tokenizer = "nst3",
    loss: str | LossFunction = "mall",
) -> Tensor:
    """Return the loss between the first tokens that are not 0."""
    batches = _tokenize_both(pred, target, get_tokenizer(scheme))
    return get_loss(loss)(*(batch.leading() for batch in batches))


def pairs_by_slot(tokenizer: Tokenizer, pairing: str) -> bool:
    if pairing not in PAIRINGS:
        raise InputError(f"Unknown pairing {quoted(pairing)}. Choose from {', '.join(PAIRINGS)}.")
    if pairing == "slot" and not tokenizer.has_slots:
        raise InputError(f"{tokenizer.name} does not cut from the point, so it has no slots.")
    return tokenizer.has_slots and pairing != "position"


def pair_tokens(*numbers: list[Token], by_slot: bool) -> list[tuple[Token | None, ...]]:
    """Line up the numeric tokens of several numbers, one tuple for each slot or position."""
    numeric = [[token for token in tokens if token.value is not None] for tokens in numbers]
    if not by_slot:
        return list(itertools.zip_longest(*numeric))
    slotted = [{token.slot or 0: token for token in tokens} for tokens in numeric]
    slots = sorted(set().union(*slotted), reverse=True)
    return [tuple(tokens.get(slot) for tokens in slotted) for slot in slots]


def value_of(token: Token | None) -> float:
    return float(token.value) if token and token.value else 0.0


def _as_spelled(number: Number, tokenizer: Tokenizer) -> Decimal:
    """The number that its tokens hold, which NST may have rounded."""
    return tokenizer.decode(tokenizer.tokenize(exact(number)))


def _tokenize_both(pred: Tensor, target: Tensor, tokenizer: Tokenizer) -> list[TokenBatch]:
    return [tokenizer.tokenize_batch(side.reshape(-1).to(pred.device)) for side in (pred, target)]


def _pad(table: Tensor, left: int, right: int) -> Tensor:
    return torch.nn.functional.pad(table, (left, right)) if left or right else table
