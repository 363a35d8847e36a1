"""The Softmax boundary: what a model emits when it picks each token independently."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from numviz.analysis.boundary.coupling import joint_distribution
from numviz.analysis.boundary.mix import Mix, mix_of
from numviz.errors import InputError
from numviz.figures.common import array
from numviz.figures.grids import Points
from numviz.figures.stops import each, stacked
from numviz.losses import LossFunction, get_loss
from numviz.tokenizers import Token, Tokenizer, get_tokenizer
from numviz.tokenizers.base import Number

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
    odds = odds_of(
        candidates, target, weights, edits, coherence, temperature, scheme, get_loss(loss), limit
    )
    mix, argmax = odds.mix, int(odds.argmax)
    columns = odds.joint.tolist(), mix.is_phantom.tolist(), odds.losses.tolist(), mix.choices
    outcomes = [*map(Outcome, mix.values, *columns)]
    return Boundary(
        [*map(Position, mix.options, map(tuple, odds.marginals))],
        [outcomes[index] for index in mix.by_value],
        float(odds.phantom_probability),
        float(odds.per_token_loss),
        float(odds.decoded_loss),
        outcomes[argmax].loss,
        outcomes[argmax].value,
        mix.notices,
    )


@dataclass(frozen=True, eq=False)
class Odds:
    """A `Boundary` in arrays, in the order of the mix's outcomes. A sweep adds a dimension."""

    mix: Mix
    marginals: list[list[float]]
    joint: Points
    losses: Points
    argmax: Points
    """The outcome that the likeliest token of each position spells."""
    phantom_probability: Points
    per_token_loss: Points
    decoded_loss: Points


def odds_of(
    candidates: Sequence[Number],
    target: Number,
    weights: Sequence[float] | None,
    edits: Mapping[int, Sequence[float]] | None,
    coherence: float,
    temperature: float,
    scheme: str | Tokenizer,
    loss: LossFunction,
    limit: int,
) -> Odds:
    tokenizer = get_tokenizer(scheme)
    each(_check)(candidates, tokenizer, coherence, temperature)
    mix = mix_of(tuple(map(str, candidates)), str(target), tokenizer, limit)
    count = len(candidates)
    shares = _normalised([1.0] * count if weights is None else weights, count)
    given = [[0.0] * len(tokens) for tokens in mix.options]
    for path, share in zip(mix.paths, shares, strict=True):
        for p, choice in zip(given, path, strict=True):
            p[choice] += share
    for index, probabilities in (edits or {}).items():
        _check_edit(index, len(probabilities), mix.options)
        given[index] = _normalised(probabilities, len(probabilities), "edits")
    marginals = each(lambda heat: [_tempered(p, heat) for p in given])(temperature)

    joint = joint_distribution(marginals, mix.paths, shares, coherence)
    # A copy, as a user's loss may write into its operands.
    costs = array(loss(*mix.operands.clone()))
    token_losses, losses = costs[..., : -len(mix.values)], costs[..., -len(mix.values) :]
    losses = np.where(mix.is_too_close, np.nan, losses)
    likeliest = each(lambda every: mix.choices.index(tuple(p.index(max(p)) for p in every)))
    by_token = stacked(each(lambda every: [*itertools.chain(*every)])(marginals))
    return Odds(
        mix,
        marginals,
        joint,
        losses,
        stacked(likeliest(marginals)).astype(int),
        joint @ mix.is_phantom,
        _expected(by_token, token_losses),
        _expected(joint, losses),
    )


def _expected(probabilities: Points, losses: Points) -> Points:
    """What never happens costs nothing, even if its loss has no value."""
    with np.errstate(over="ignore", invalid="ignore"):
        total: Points = (probabilities * np.where(probabilities > 0, losses, 0)).sum(-1)
    return total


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
