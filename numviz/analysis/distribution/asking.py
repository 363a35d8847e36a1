"""Asking a model for its next number."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numviz.analysis.distribution.phantoms import find_phantoms
from numviz.analysis.distribution.result import NumberDistribution
from numviz.argument_values import MOST_WIDTH
from numviz.errors import InputError
from numviz.hf.numbers import (
    Messages,
    default_width,
    encode_prompt,
    require_causal,
    score_values,
    search_numbers,
    writing_nst,
)


def number_distribution(
    model: Any,
    tokenizer: Any,
    prompt: str | Messages,
    *,
    seed: int = 0,
    width: int | None = None,
    phantoms: bool = False,
) -> NumberDistribution:
    """Return a language model's distribution over the whole number that comes next.

    Every spelling of a value is added up. Likely branches of the token tree are enumerated, and the
    rest are sampled. It runs on the model's device, and changes neither the model nor any global
    random state.

    Args:
        model: A causal language model of `transformers`.
        tokenizer: Its tokenizer, or what `add_nst` returned for it.
        prompt: A text to continue, or a chat: a list of messages with a `role` and a `content`.
            If the last one is the assistant's, the number continues it.
        seed: Fixes the sample. A whole number from 0.
        width: The most branches at each depth, from 4 to 4,096. The error falls in step with it.
            The default is 40, and more for a model of under ten million weights.
        phantoms: Whether to fill `.phantoms`, which takes about three times as long.

    Returns:
        The distribution, given that a number comes next.

    Raises:
        InputError: The prompt is empty, too long or ends inside a number; the model is not a
            causal language model; or it gives no number any probability.

    Examples:
        A model with random weights and four tokens:

        >>> from transformers import GPT2Config, GPT2LMHeadModel, GPT2Tokenizer
        >>> tokenizer = GPT2Tokenizer(vocab={"<|endoftext|>": 0, "x": 1, "1": 2, "2": 3}, merges=[])
        >>> ends = {"bos_token_id": 0, "eos_token_id": 0}
        >>> config = GPT2Config(vocab_size=4, n_embd=4, n_head=1, n_layer=1, **ends)
        >>> numbers = number_distribution(GPT2LMHeadModel(config), tokenizer, "x", width=8)
        >>> numbers.values[:2].tolist(), round(float(numbers.probabilities.sum()), 6)
        ([1.0, 2.0], 1.0)
    """
    require_causal(model)
    tokenizer = writing_nst(tokenizer)
    width = default_width(model) if width is None else width
    if width not in range(4, MOST_WIDTH + 1):
        raise InputError(f"The width is a whole number from 4 to {MOST_WIDTH:,}, not {width!r}.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"The seed is a whole number from 0, not {seed!r}.")
    encoded, rng = encode_prompt(model, tokenizer, prompt), np.random.default_rng(seed)
    found = search_numbers(model, tokenizer, encoded, int(width), rng)
    if not found.masses:
        raise InputError("No number comes next: the model gives numbers no probability here.")
    numbers = NumberDistribution(
        found.masses,
        found.reached,
        found.number_probability,
        found.exact_mass / math.fsum(found.masses.values()),
        None if found.greedy is None else float(found.greedy),
        seed,
    )
    numbers.follows_space = encoded.text.endswith(" ")

    def score(values: Sequence[Decimal], negligible: Sequence[float]) -> NDArray[np.float64]:
        return score_values(model, tokenizer, encoded, values, found.leads, negligible)

    if phantoms:
        second = search_numbers(model, tokenizer, encoded, int(width), rng)
        numbers.phantoms = find_phantoms(found, numbers.independent.masses, second, score, rng)
    return numbers
