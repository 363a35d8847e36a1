"""A pretrained model's belief at each token of a number, with what each token would make of it."""

import functools
import math
import re
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.hf import pretrained
from numviz.hf.values import number_vocabulary, token_texts
from numviz.nn.places import PlacedTokens
from numviz.nn.reader import Choices, choices_in, read_numbers, reading_tokens
from numviz.nn.spelling import EXACT_DIGITS
from numviz.reading import read_number
from numviz.tokenizers import hub
from numviz.writing.numbers import plain_text

_AS_WRITTEN = re.compile(r"-?(?:[0-9]+|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]+)?")
# After these a number follows without a space.
_OPENERS = tuple(" \n$£€([#=")


@dataclass(frozen=True, eq=False)
class NumberStep:
    """The numeric tokens that could stand at one place of a number, in order of face value."""

    spelling: tuple[str, ...]
    """All the number's tokens."""
    position: int
    """Which of them this step predicts."""
    texts: tuple[str, ...]
    values: Tensor
    """Face values."""
    numbers: Tensor
    """The whole number that each token would make here."""
    logits: Tensor
    label: int
    """The index of the right token."""
    word_mass: float | None = None
    """The probability of all the tokens that are not listed."""
    other_logits: Tensor | None = None
    """The logits of those tokens."""


def number_steps(model_name: str, prompt: str, number: str) -> tuple[NumberStep, ...]:
    """Run a model on the CPU over a prompt and a number, and return a step for each numeric token.

    A causal model and T5 see the number's earlier tokens. A masked model sees all but the one that
    it predicts. T5 and masked models put the number at their mask token, if the prompt holds one.

    Args:
        model_name: A model's name on the Hugging Face hub, or its folder.
        prompt: The text before the number.
        number: The right number, as text.

    Returns:
        A `NumberStep` for each numeric token. For the K tokens that could stand there, it has their
        `texts`, and as (K,) their face `values`, the whole `numbers` that they would make and their
        `logits`. `label` is the index of the right one.

    Raises:
        InputError: If the model cannot be loaded, if the prompt or the number is too long, or if
            the number cannot be read from this model's tokens.

    Examples:
        >>> from transformers import ByT5Tokenizer
        >>> tokenizer = ByT5Tokenizer()
        >>> from transformers import GPT2Config, GPT2LMHeadModel
        >>> model = GPT2LMHeadModel(GPT2Config(vocab_size=384, n_embd=8, n_layer=1, n_head=1))
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = model.save_pretrained(folder), tokenizer.save_pretrained(folder)
        ...     tens, ones = number_steps(folder, "6 times 7 is", "42")
        >>> tens.numbers[:3].tolist(), tens.label
        ([2.0, 12.0, 22.0], 4)
    """
    pretrained.require_prompt(prompt)
    written = number_text(number)
    hub.expect_weights(model_name)
    with pretrained.lock, torch.no_grad():
        tokenizer, model, kind, gap = pretrained.predictor(model_name)
        tokens, texts = _vocabulary(model_name)
        before, _, after = (
            pretrained.with_gap(prompt, gap).partition(gap) if gap else (prompt, "", "")
        )
        if kind == "Seq2SeqLM":
            before, after = gap or "", ""
        before += "" if before.endswith(_OPENERS) else " "
        ids = pretrained.encoded(tokenizer, model, before + written + after)
        earlier, everything = read_numbers(tokens, [tokenizer.encode(before, verbose=False), ids])
        found = everything[len(earlier) :][:1]
        size = abs(float(written.replace(",", "")))
        if not found or not math.isclose(found[0].value or 0, size) or found[0].value is None:
            raise InputError(
                f"{quoted(model_name)} writes {written} in tokens from which a number loss cannot "
                "read it here. Try another number, or end the prompt with a word.",
                setting="target",
            )
        choices = choices_in(tokens, ids, found[0])
        rows = _logits(tokenizer, model, kind, prompt, ids, [c.position for c in choices])
    spelling = tuple(texts[index] for index in ids[found[0].start : found[0].end])

    def step(choice: Choices, logits: Tensor) -> NumberStep:
        return NumberStep(
            spelling,
            choice.position - found[0].start,
            tuple(texts[index] for index in choice.ids.tolist()),
            choice.faces,
            choice.numbers,
            logits[choice.ids],
            choice.label,
            float(logits.softmax(0).index_fill(0, choice.ids, 0).sum()),
            logits[torch.ones_like(logits, dtype=torch.bool).index_fill(0, choice.ids, False)],
        )

    return tuple(map(step, choices, rows.double()))


def number_text(number: str) -> str:
    """A typed number in plain digits, with its grouping commas and last zeros as typed."""
    try:
        value = read_number(number).value
    except InputError as error:
        raise InputError(str(error), setting="target") from None
    too_long = value != 0 and abs(value.adjusted()) > EXACT_DIGITS
    if not too_long:
        written = number.strip() if _AS_WRITTEN.fullmatch(number.strip()) else plain_text(value)
        if sum(map(str.isdigit, written)) <= EXACT_DIGITS:
            return written
    raise InputError(
        f"The place-aware loss reads numbers of up to {EXACT_DIGITS} digits.", setting="target"
    )


@functools.lru_cache(maxsize=4)
def _vocabulary(model_name: str) -> tuple[PlacedTokens, list[str]]:
    tokenizer = hub.load_tokenizer(model_name)
    return reading_tokens(number_vocabulary(tokenizer)), token_texts(tokenizer)


def _logits(
    tokenizer: Any, model: Any, kind: str, prompt: str, ids: list[int], positions: list[int]
) -> Tensor:
    """The logits that predict `ids` at each of `positions`."""
    row, at = torch.tensor([ids]), torch.tensor(positions)
    if kind == "CausalLM":
        kept = len(ids) - positions[0] + 1
        return model(input_ids=row, use_cache=False, logits_to_keep=kept).logits[
            0, at - 1 - len(ids)
        ]
    if kind == "MaskedLM":
        masked = (row.index_fill(1, place[None], tokenizer.mask_token_id) for place in at)
        return torch.stack(
            [model(input_ids=x).logits[0, p].clone() for x, p in zip(masked, at, strict=True)]
        )
    question = pretrained.encoded(tokenizer, model, pretrained.with_gap(prompt, pretrained.T5_GAP))
    answer = torch.tensor([[model.config.decoder_start_token_id, *ids]])
    return model(input_ids=torch.tensor([question]), decoder_input_ids=answer).logits[0, at]
