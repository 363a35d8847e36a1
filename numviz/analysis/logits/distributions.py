"""The distributions that the logit view shows: made up, or from a real model."""

import functools

import torch
from torch import Tensor

from numviz.figures.stops import cached, column
from numviz.hf.steps import NumberStep, number_steps, number_text
from numviz.nn import NumberVocabulary
from numviz.nn.reader import choices_in, read_numbers, reading_tokens
from numviz.numerics.gradients import two_peaks
from numviz.tokenizers import get_tokenizer

DECADES = range(-3, 7)
_CHARACTERS = "0123456789.,-"
_reading = functools.cache(lambda: reading_tokens(NumberVocabulary.from_texts(_CHARACTERS)))

predicted = functools.lru_cache(maxsize=16)(number_steps)


@cached(64)
def belief(first: float, second: float, share: float, width: float) -> Tensor:
    return two_peaks(10, *(torch.from_numpy(column(x)) for x in (first, second, share, width)))


@functools.cache
def one_token(source: str, label: int) -> tuple[NumberStep]:
    """Ten digits or ten decades, whose values are whole numbers by themselves."""
    numbers = range(10) if source == "digits" else [f"1e{power}" for power in DECADES]
    tokens = [get_tokenizer("nst3").tokenize(number) for number in numbers]
    texts = tuple(next((t for t in row if t.value), row[0]).text for row in tokens)
    values = torch.tensor([float(number) for number in numbers], dtype=torch.float64)
    return (NumberStep((texts[label],), 0, texts, values, values, values * 0, label),)


@functools.lru_cache(maxsize=16)
def digit_by_digit(number: str) -> tuple[NumberStep, ...]:
    written = number_text(number)
    ids = [_CHARACTERS.index(character) for character in written]
    ((found,),) = read_numbers(_reading(), [ids])
    digits = tuple(_CHARACTERS[:10])
    return tuple(
        NumberStep(tuple(written), c.position, digits, c.faces, c.numbers, c.faces * 0, c.label)
        for c in choices_in(_reading(), ids, found)
    )
