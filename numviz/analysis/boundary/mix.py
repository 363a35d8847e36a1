"""Every number that the tokens of some candidates can spell."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import MAX_PREC, Decimal, localcontext

import numpy as np
import torch
from torch import Tensor

from numviz.analysis.aggregation import gap_notices, pair_tokens, value_of
from numviz.errors import InputError
from numviz.figures.grids import Points
from numviz.tokenizers import Token, Tokenizer
from numviz.tokenizers.base import exact
from numviz.writing.numbers import plain_text


@dataclass(frozen=True, eq=False)
class Mix:
    """All that the candidates' tokens can spell, whatever their probabilities are."""

    options: Sequence[tuple[Token | None, ...]]
    """Each position's different tokens."""
    paths: list[tuple[int, ...]]
    """Which of them each candidate has."""
    choices: list[tuple[int, ...]]
    """Which of them each outcome has. The last position's changes fastest."""
    values: list[Decimal]
    by_value: list[int]
    """The outcomes in order of value."""
    is_phantom: Points
    is_too_close: Points
    """Whether float64 cannot hold the outcome's gap to the target. `notices` names the first."""
    notices: tuple[str, ...]
    operands: Tensor
    """(2, N): every token against the target's, then every outcome against the target."""


@functools.lru_cache(maxsize=32)
def mix_of(candidates: tuple[str, ...], target: str, tokenizer: Tokenizer, limit: int) -> Mix:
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
    choices = [*itertools.product(*(range(len(tokens)) for tokens in options))]
    with localcontext(prec=MAX_PREC):
        sums = (Decimal(plain_text(sum(parts, Decimal(0)))) for parts in itertools.product(*worths))
        values = list(sums)
    true_value = tokenizer.decode(true_tokens)
    pairs = [
        (value_of(token), value_of(row[-1]))
        for tokens, row in zip(options, rows, strict=True)
        for token in tokens
    ]
    pairs += [(float(value), float(true_value)) for value in values]
    operands = torch.from_numpy(np.array(pairs, dtype=np.float64).T.copy())
    notices = [gap_notices(value, true_value) for value in values]
    paths = list(zip(*picks, strict=True))
    intended = {values[choices.index(path)] for path in paths}
    return Mix(
        options,
        paths,
        choices,
        values,
        sorted(range(len(values)), key=values.__getitem__),
        np.array([value not in intended for value in values]),
        np.array([bool(notice) for notice in notices]),
        tuple(next(filter(None, notices), ())),
        operands,
    )


def _tokens(number: str, tokenizer: Tokenizer, setting: str) -> list[Token]:
    try:
        if exact(number) < 0:
            raise InputError(f"The boundary takes numbers that are 0 or more, but got {number}.")
        return tokenizer.tokenize(number)
    except InputError as error:
        error.setting = setting
        raise


def _distinct(
    tokens: Sequence[Token | None], tokenizer: Tokenizer
) -> tuple[tuple[Token | None, ...], list[int]]:
    """Return a slot's different tokens, and which of them each candidate has."""
    keys = [_worth(token, tokenizer) for token in tokens]
    order = list(dict.fromkeys(keys))
    return tuple(tokens[keys.index(key)] for key in order), [order.index(key) for key in keys]


def _worth(token: Token | None, tokenizer: Tokenizer) -> Decimal:
    return tokenizer.worth(token) if token else Decimal(0)
