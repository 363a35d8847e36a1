"""The Softmax boundary: what a model emits when it picks each token independently."""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import MAX_PREC, Decimal, localcontext

import numpy as np
import torch
from torch import Tensor

from numviz.analysis.aggregation import gap_notices, pair_tokens, value_of
from numviz.analysis.boundary.coupling import joint_distribution
from numviz.errors import InputError
from numviz.losses import LossFunction, get_loss
from numviz.tokenizers import Token, Tokenizer, get_tokenizer
from numviz.tokenizers.base import Number, exact
from numviz.writing.numbers import plain_text

MAX_OUTCOMES = 10_000
MAX_CANDIDATES = 100


@dataclass(frozen=True)
class Position:
    """The distribution over one slot. None stands for a number that has no token there."""

    tokens: tuple[Token | None, ...]
    probabilities: tuple[float, ...]


@dataclass(frozen=True)
class Outcome:
    value: Decimal
    probability: float
    phantom: bool
    loss: float
    choices: tuple[int, ...]
    """The index of its token in each position."""


@dataclass(frozen=True)
class Boundary:
    positions: list[Position]
    outcomes: list[Outcome]
    """In order of value, those of probability 0 included."""
    phantom_probability: float
    per_token_loss: float
    decoded_loss: float
    deferred_loss: float
    """The loss of `argmax_value`."""
    argmax_value: Decimal
    """What the likeliest token of each position spells. A tie goes to the earlier candidate."""
    notices: tuple[str, ...] = ()
    """Why a loss is NaN, if an outcome is too close to the target for float64."""


def softmax_boundary(
    candidates: Sequence[Number],
    target: Number,
    *,
    weights: Sequence[float] | None = None,
    edits: Mapping[int, Sequence[float]] | None = None,
    coherence: float = 0.0,
    temperature: float = 1.0,
    scheme: str | Tokenizer = "nst3",
    loss: str | LossFunction = "mall",
    limit: int = MAX_OUTCOMES,
) -> Boundary:
    """Return every number that a model can write when it hesitates between some candidates.

    Args:
        candidates: Up to 100 numbers, or their texts.
        target: The true number.
        weights: Each candidate's share, in any unit. By default they are equal.
        edits: For a position's index, counted from 0, the probabilities that replace its own.
        coherence: From 0, where the positions are independent, to 1, where they move together.
            It leaves each position's own distribution unchanged.
        temperature: Below 1 it sharpens each position, and above 1 it flattens it.
        scheme: A tokenizer, or its name.
        loss: A loss's name, or a function of the prediction and the target.
        limit: The most outcomes to compute.

    Returns:
        The `outcomes` with their probabilities, the `phantom_probability` of writing a number
        that is no candidate, and the expected `per_token_loss` and `decoded_loss`.

    Raises:
        InputError: If the scheme cannot write a number, a value is out of range, or there are
            more than `limit` outcomes.

    Examples:
        >>> result = softmax_boundary([1999, 2000], 2000)
        >>> result.phantom_probability, round(result.per_token_loss, 4)
        (0.5, 2.1485)
    """
    tokenizer, loss_of = get_tokenizer(scheme), get_loss(loss)
    _check(candidates, tokenizer, coherence, temperature)
    numbers = tuple(map(str, candidates))
    mix = _mix(numbers, str(target), tokenizer, limit)
    shares = _normalised([1.0] * len(numbers) if weights is None else weights, len(numbers))
    marginals = [[0.0] * len(tokens) for tokens in mix.options]
    for path, share in zip(mix.paths, shares, strict=True):
        for p, choice in zip(marginals, path, strict=True):
            p[choice] += share
    for index, probabilities in (edits or {}).items():
        _check_edit(index, len(probabilities), mix.options)
        marginals[index] = _normalised(probabilities, len(probabilities), "edits")
    marginals = [_tempered(p, temperature) for p in marginals]

    joint = joint_distribution(marginals, mix.paths, shares, coherence)
    # A copy, as a user's loss may write into its operands.
    losses = loss_of(*mix.operands.clone()).tolist()
    token_losses, losses = losses[: -len(joint)], losses[-len(joint) :]
    for index in mix.too_close:
        losses[index] = math.nan
    intended = {mix.values[path] for path in mix.paths}
    outcomes = {
        path: Outcome(value, joint[path], value not in intended, cost, path)
        for (path, value), cost in zip(mix.values.items(), losses, strict=True)
    }
    argmax = outcomes[tuple(p.index(max(p)) for p in marginals)]
    by_token = zip(itertools.chain(*marginals), token_losses, strict=True)
    return Boundary(
        [Position(tokens, tuple(p)) for tokens, p in zip(mix.options, marginals, strict=True)],
        sorted(outcomes.values(), key=lambda outcome: outcome.value),
        math.fsum(o.probability for o in outcomes.values() if o.phantom),
        sum(p * cost for p, cost in by_token if p),
        sum(o.probability * o.loss for o in outcomes.values() if o.probability),
        argmax.loss,
        argmax.value,
        tuple(mix.too_close.values())[:1],
    )


@dataclass(frozen=True)
class _Mix:
    """All that the candidates' tokens can spell, whatever their probabilities are."""

    options: Sequence[tuple[Token | None, ...]]
    """Each position's different tokens."""
    paths: list[tuple[int, ...]]
    """Which of them each candidate has."""
    values: dict[tuple[int, ...], Decimal]
    operands: Tensor
    """(2, N): every token against the target's, then every outcome against the target."""
    too_close: dict[int, str]
    """The outcomes whose gap to the target float64 cannot hold, with a notice for each."""


@functools.lru_cache(maxsize=32)
def _mix(candidates: tuple[str, ...], target: str, tokenizer: Tokenizer, limit: int) -> _Mix:
    split = [_tokens(number, tokenizer, "candidates") for number in candidates]
    true_tokens = _tokens(target, tokenizer, "target")
    rows = pair_tokens(*split, true_tokens, by_slot=True)
    options, picks = zip(*(_distinct(row[:-1], tokenizer) for row in rows), strict=True)
    if (count := math.prod(map(len, options))) > limit:
        raise InputError(
            f"These candidates mix into {count:,} outcomes; the limit is "
            f"{limit:,}. Use fewer candidates, or ones that differ in fewer tokens.",
            setting="candidates",
        )
    worths = [[_worth(token, tokenizer) for token in tokens] for tokens in options]
    every_path = itertools.product(*(range(len(tokens)) for tokens in options))
    with localcontext(prec=MAX_PREC):
        sums = (Decimal(plain_text(sum(parts, Decimal(0)))) for parts in itertools.product(*worths))
        values = dict(zip(every_path, sums, strict=True))
    true_value = tokenizer.decode(true_tokens)
    pairs = [
        (value_of(token), value_of(row[-1]))
        for tokens, row in zip(options, rows, strict=True)
        for token in tokens
    ]
    pairs += [(float(value), float(true_value)) for value in values.values()]
    operands = torch.from_numpy(np.array(pairs, dtype=np.float64).T.copy())
    too_close = {
        index: notice
        for index, value in enumerate(values.values())
        for notice in gap_notices(value, true_value)
    }
    return _Mix(options, list(zip(*picks, strict=True)), values, operands, too_close)


def _tokens(number: str, tokenizer: Tokenizer, setting: str) -> list[Token]:
    try:
        if exact(number) < 0:
            raise InputError(f"The boundary takes numbers that are 0 or more, but got {number}.")
        return tokenizer.tokenize(number)
    except InputError as error:
        error.setting = setting
        raise


def _check(
    candidates: Sequence[Number], tokenizer: Tokenizer, coherence: float, temperature: float
) -> None:
    if not 1 <= len(candidates) <= MAX_CANDIDATES:
        raise InputError(
            f"Give 1 to {MAX_CANDIDATES} candidates, not {len(candidates)}.", setting="candidates"
        )
    if not tokenizer.has_slots:
        raise InputError(
            f"The boundary needs slots, which NST and bpe-r2l have but {tokenizer.name} has not."
        )
    if not 0 <= coherence <= 1:
        raise InputError(f"Coherence must be between 0 and 1, not {coherence!r}.")
    if not 1e-6 <= temperature <= 1e6:
        raise InputError(f"Temperature must be between 1e-6 and 1e6, not {temperature!r}.")


def _check_edit(index: int, count: int, options: Sequence[Sequence[Token | None]]) -> None:
    if index not in range(len(options)):
        raise InputError(
            f"There is no position {index + 1}: these numbers have {len(options)}.", setting="edits"
        )
    if count != len(options[index]):
        names = " : ".join(token.text if token else "–" for token in options[index])
        raise InputError(
            f"Position {index + 1} takes one probability for each of its tokens ({names}), "
            f"but got {count}.",
            setting="edits",
        )


def _normalised(weights: Sequence[float], count: int, setting: str = "weights") -> list[float]:
    if len(weights) != count:
        raise InputError(
            f"Expected {count} weights, one for each candidate, but got {len(weights)}.",
            setting=setting,
        )
    if not (all(0 <= weight < math.inf for weight in weights) and any(weights)):
        kind = "Weights" if setting == "weights" else "Probabilities"
        raise InputError(f"{kind} must be finite, 0 or more, and not all 0.", setting=setting)
    return _tempered([float(weight) for weight in weights], 1)


def _tempered(weights: Sequence[float], temperature: float) -> list[float]:
    """The softmax of log(weight) / temperature."""
    largest = max(weights)
    scaled = [(weight / largest) ** (1 / temperature) for weight in weights]
    total = math.fsum(scaled)
    return [share / total for share in scaled]


def _distinct(
    tokens: Sequence[Token | None], tokenizer: Tokenizer
) -> tuple[tuple[Token | None, ...], list[int]]:
    """Return a slot's different tokens, and which of them each candidate has."""
    keys = [_worth(token, tokenizer) for token in tokens]
    order = list(dict.fromkeys(keys))
    return tuple(tokens[keys.index(key)] for key in order), [order.index(key) for key in keys]


def _worth(token: Token | None, tokenizer: Tokenizer) -> Decimal:
    return tokenizer.worth(token) if token else Decimal(0)
