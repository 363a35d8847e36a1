"""The numbers that the losses find in rows of token ids, as Python values."""

import bisect
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from numviz.losses import bind_loss
from numviz.nn.places import PlacedTokens
from numviz.nn.spans import MOST_DIGITS, Spans, Text
from numviz.nn.spelling import EXACT_DIGITS
from numviz.nn.vocabulary import NumberVocabulary

_BLANK = -100


class Found(NamedTuple):
    value: float | None
    """Its size, or None if it cannot be read."""
    start: int
    end: int


def reading_tokens(vocabulary: NumberVocabulary, whole_texts: bool = True) -> PlacedTokens:
    """What `read_numbers` needs, with the limits that the number loss has for this vocabulary."""
    limit = MOST_DIGITS if vocabulary.has_places else EXACT_DIGITS
    return PlacedTokens(vocabulary, bind_loss("ntl"), whole_texts, limit)


def read_numbers(tokens: PlacedTokens, rows: Sequence[Sequence[int]]) -> list[list[Found]]:
    """Return each row's numbers, with the positions from their first digit to their last.

    >>> tokens = reading_tokens(NumberVocabulary.from_texts(["$1", ",", "250", " 1.2", ".3"]))
    >>> read_numbers(tokens, [[0, 1, 2, 3, 4]])
    [[Found(value=1250.0, start=0, end=3), Found(value=None, start=3, end=5)]]
    """
    with torch.device(tokens.device):
        ids = torch.tensor([index for row in rows for index in (*row, _BLANK)], dtype=torch.long)
        spans: Spans = tokens.finder(Text(ids, _BLANK))
        values = tokens.decode(spans, tokens.places(spans.ids).clamp_min(0))
        begins = spans.unread + spans.run.diff(prepend=spans.run.new_zeros(1))
        starts, lasts = torch.repeat_interleave(begins), torch.repeat_interleave(spans.ends)
    # The finder puts an edge before the first row.
    offsets = [*itertools.accumulate((len(row) + 1 for row in rows), initial=1)]
    found: list[list[Found]] = [[] for _ in rows]
    columns = (starts, lasts, values[starts], spans.member[starts])
    for start, last, value, is_read in zip(*(column.tolist() for column in columns), strict=True):
        row = bisect.bisect_right(offsets, start) - 1
        at = offsets[row]
        found[row].append(Found(value if is_read else None, start - at, last + 1 - at))
    return found


class Choices(NamedTuple):
    """The numeric tokens that can stand at one position of a number, in order of face value."""

    position: int
    ids: Tensor
    faces: Tensor
    numbers: Tensor
    """The whole number that each would make."""
    label: int
    """The index of the true one among them."""


def choices_in(tokens: PlacedTokens, ids: Sequence[int], number: Found) -> list[Choices]:
    """What the place-aware loss compares at each token of a number that `read_numbers` found."""
    targets = tokens.targets(Text(torch.tensor(ids), _BLANK))[0][number.start : number.end]
    numbers, usable = tokens.numbers(targets)
    order = tokens.values.argsort(stable=True)
    found = []
    for row, place in enumerate(targets[:, 0].tolist()):
        if place >= 0:
            kept = order[usable[row, order]]
            columns = tokens.ids[kept], tokens.values[kept], numbers[row, kept]
            found.append(Choices(number.start + row, *columns, kept.tolist().index(place)))
    return found
