"""The Softmax boundary: what a model emits when it picks each token independently."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import MAX_PREC, Decimal, localcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor

from numviz.analysis.aggregation import pair_tokens, value_of
from numviz.errors import InputError, quoted
from numviz.losses import LossFunction, get_loss
from numviz.reading import plain_text
from numviz.tokenizers import NSTTokenizer, Token, Tokenizer, get_tokenizer
from numviz.tokenizers.base import Number, exact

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
    """Return the joint distribution of a model that hesitates between `candidates`.

    `weights` are the candidates' shares. `edits` replaces the probabilities of the positions with
    those indices. Temperature sharpens or flattens each position. Coherence blends from
    independent positions (0) to positions that move together (1), and leaves each position's own
    distribution unchanged. More than `limit` outcomes are refused.

    >>> result = softmax_boundary([1999, 2000], 2000)
    >>> result.phantom_probability, round(result.per_token_loss, 4)
    (0.5, 2.1485)
    """
    tokenizer, loss_of = get_tokenizer(scheme), get_loss(loss)
    _check(candidates, target, tokenizer, coherence, temperature)
    shares = _normalised([1.0] * len(candidates) if weights is None else weights, len(candidates))
    rows = pair_tokens(*map(tokenizer.tokenize, [*candidates, target]), by_slot=True)
    options, picks = zip(*(_distinct(row[:-1], tokenizer) for row in rows), strict=True)
    shape = [len(tokens) for tokens in options]
    if math.prod(shape) > limit:
        raise InputError(
            f"These candidates mix into {math.prod(shape):,} outcomes; the limit is "
            f"{limit:,}. Use fewer candidates, or ones that differ in fewer tokens."
        )
    marginals = [
        shares.new_zeros(size).index_add(0, torch.tensor(pick), shares)
        for size, pick in zip(shape, picks, strict=True)
    ]
    for index, probabilities in (edits or {}).items():
        if index not in range(len(shape)):
            raise InputError(f"There is no position {index + 1}: these numbers have {len(shape)}.")
        marginals[index] = _normalised(probabilities, shape[index])
    marginals = [torch.softmax(p.log() / temperature, 0) for p in marginals]

    paths = list(zip(*picks, strict=True))
    joint = _joint(marginals, paths, shares, coherence)
    values = {
        path: _decode([tokens[i] for tokens, i in zip(options, path, strict=True)], tokenizer)
        for path in joint
    }
    true_value = float(tokenizer.decode(tokenizer.tokenize(target)))
    token_pairs = [
        (value_of(token), value_of(row[-1]))
        for tokens, row in zip(options, rows, strict=True)
        for token in tokens
    ]
    whole_pairs = [(float(value), true_value) for value in values.values()]
    token_losses, losses = loss_of(*_floats(token_pairs + whole_pairs).T).split_with_sizes(
        [len(token_pairs), len(whole_pairs)]
    )
    intended = {values[path] for path in paths}
    outcomes = {
        path: Outcome(value, joint[path], value not in intended, cost, path)
        for (path, value), cost in zip(values.items(), losses.tolist(), strict=True)
    }
    argmax = outcomes[tuple(int(p.argmax()) for p in marginals)]
    return Boundary(
        [Position(t, tuple(p.tolist())) for t, p in zip(options, marginals, strict=True)],
        sorted(outcomes.values(), key=lambda outcome: outcome.value),
        math.fsum(o.probability for o in outcomes.values() if o.phantom),
        float(torch.cat(marginals) @ token_losses),
        math.fsum(o.probability * o.loss for o in outcomes.values() if o.probability),
        argmax.loss,
        argmax.value,
    )


def read_edits(entries: Iterable[str]) -> dict[int, list[float]]:
    """Read entries such as "2 = 0.9 : 0.1", whose positions count from 1, as `edits`."""
    edits = {}
    for entry in entries:
        position, _, shares = (part.strip() for part in entry.partition("="))
        if not (position.isdecimal() and len(position) < 5 and shares):
            raise InputError(f"Write {quoted(entry)} as position = p : p, as in 2 = 0.9 : 0.1.")
        edits[int(position) - 1] = [float(exact(share)) for share in shares.split(":")]
    return edits


def _check(
    candidates: Sequence[Number],
    target: Number,
    tokenizer: Tokenizer,
    coherence: float,
    temperature: float,
) -> None:
    if not 1 <= len(candidates) <= MAX_CANDIDATES:
        raise InputError(f"Give 1 to {MAX_CANDIDATES} candidates, not {len(candidates)}.")
    for number in map(exact, [*candidates, target]):
        if number < 0:
            raise InputError(f"The boundary takes numbers that are 0 or more, but got {number}.")
    if not tokenizer.has_slots:
        raise InputError(
            f"The boundary needs slots, which NST and bpe-r2l have but {tokenizer.name} has not."
        )
    if not 0 <= coherence <= 1:
        raise InputError(f"Coherence must be between 0 and 1, not {coherence!r}.")
    if not 1e-6 <= temperature <= 1e6:
        raise InputError(f"Temperature must be between 1e-6 and 1e6, not {temperature!r}.")


def _floats(values: Sequence[Any]) -> Tensor:
    return torch.from_numpy(np.array(values, dtype=np.float64))


def _normalised(weights: Sequence[float], count: int) -> Tensor:
    if len(weights) != count:
        raise InputError(f"Expected {count} weights, but got {len(weights)}.")
    if not (all(0 <= weight < math.inf for weight in weights) and any(weights)):
        raise InputError("Weights and probabilities must be finite, 0 or more, and not all 0.")
    shares = _floats(weights) / max(weights)
    return shares / shares.sum()


def _distinct(
    tokens: Sequence[Token | None], tokenizer: Tokenizer
) -> tuple[tuple[Token | None, ...], list[int]]:
    """Return a slot's different tokens, and which of them each candidate has."""
    keys = [_worth(token, tokenizer) for token in tokens]
    order = list(dict.fromkeys(keys))
    return tuple(tokens[keys.index(key)] for key in order), [order.index(key) for key in keys]


def _worth(token: Token | None, tokenizer: Tokenizer) -> Decimal:
    """What a token adds to the number; a face value is placed by its slot."""
    if token is None or token.value is None or token.slot is None:
        return Decimal(0)
    if isinstance(tokenizer, NSTTokenizer):
        return token.value
    group = token.text.ljust(3, "0") if token.slot < 0 else token.text
    return Decimal(f"{group}e{3 * token.slot}")


def _decode(tokens: Sequence[Token | None], tokenizer: Tokenizer) -> Decimal:
    with localcontext(prec=MAX_PREC):
        return Decimal(plain_text(sum((_worth(token, tokenizer) for token in tokens), Decimal(0))))


def _joint(
    marginals: list[Tensor], paths: list[tuple[int, ...]], shares: Tensor, coherence: float
) -> dict[tuple[int, ...], float]:
    """Blend the product of the marginals with a coupling that has the same marginals.

    The coupling gives the candidates as much as the marginals allow, in proportion to their shares
    where that is possible, and leaves whatever remains independent.
    """
    left = [p.tolist() for p in marginals]
    coupled = dict.fromkeys(paths, 0.0)

    def room(path: tuple[int, ...]) -> float:
        return max(0.0, min(p[i] for p, i in zip(left, path, strict=True)))

    def take(path: tuple[int, ...], amount: float) -> None:
        coupled[path] += amount
        for p, i in zip(left, path, strict=True):
            p[i] -= amount

    weighted = list(zip(paths, shares.tolist(), strict=True))
    scale = min(
        p[i] / demand
        for place, p in enumerate(left)
        for i in range(len(p))
        if (demand := sum(share for path, share in weighted if path[place] == i))
    )
    amounts = [scale * share for _, share in weighted]
    # With two candidates, filling each in turn is already the best.
    if coherence and scale < 1 - 1e-12 and len(coupled) > 2:
        amounts = _largest_amounts(left, paths)
    for path, amount in zip(paths, amounts, strict=True):
        take(path, min(amount, room(path)))
    for path in paths:
        take(path, room(path))

    rest = 1 - sum(coupled.values())
    # Below this, what is left is rounding error.
    loose = [[max(x, 0) / rest if rest > 1e-12 else 0.0 for x in p] for p in left]
    return {
        path: (1 - coherence) * independent + coherence * (coupled.get(path, 0) + rest * remainder)
        for (path, independent), remainder in zip(
            _product([p.tolist() for p in marginals]).items(), _product(loose).values(), strict=True
        )
    }


def _largest_amounts(marginals: list[list[float]], paths: list[tuple[int, ...]]) -> list[float]:
    """The probability of each candidate that leaves the least to phantoms."""
    from scipy.optimize import linprog

    uses = [
        [path[place] == i for path in paths]
        for place, p in enumerate(marginals)
        for i in range(len(p))
    ]
    best = linprog([-1] * len(paths), uses, [share for p in marginals for share in p])
    return [max(0.0, amount) for amount in best.x.tolist()]


def _product(marginals: list[list[float]]) -> dict[tuple[int, ...], float]:
    joint: dict[tuple[int, ...], float] = {(): 1.0}
    for p in marginals:
        joint = {(*path, i): mass * x for path, mass in joint.items() for i, x in enumerate(p)}
    return joint
