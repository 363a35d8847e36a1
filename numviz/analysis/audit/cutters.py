"""How many tokens each number takes where it stands, under one scheme."""

import copy
import functools
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from operator import itemgetter
from typing import Any, NamedTuple

from numviz.errors import InputError
from numviz.reading import Found
from numviz.tokenizers import Tokenizer, get_tokenizer, hub

# A real tokenizer gets this many characters on each side of a number, in passages of about this
# length. It is slower on longer ones, and text that is far from any number cannot matter.
CONTEXT, PASSAGE = 64, 2000
_FRACTION = re.compile("[/⁄¼-¾⅐-⅞]|frac")
_ENDLESS_DIGITS = 28  # What `find_numbers` gives to a fraction without an end.
_START, _END = itemgetter(0), itemgetter(1)


class Cuts(NamedTuple):
    """What a scheme makes of some numbers."""

    sizes: list[int]
    """Each one's count of tokens, or 0 if it has none."""
    unspelled: int
    ways: Counter[tuple[str, tuple[int, ...]]]
    """How often each spelling has its later tokens start at these of its characters."""


class IdealCutter:
    """Sees only a number's value, so it has one way to cut it."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.name, self._tokenizer = tokenizer.name, tokenizer

    def cut(self, text: str, numbers: list[Found]) -> Cuts:
        sizes = [_size(self._tokenizer, text[start:end], value) for start, end, value in numbers]
        return Cuts(sizes, sizes.count(0), Counter())


class RealCutter:
    """Counts the tokens that hold a character of the number."""

    def __init__(self, model: str) -> None:
        self.name = f"hf:{model}"
        self._encoder, self._unknown = _encoder(model)

    def cut(self, text: str, numbers: list[Found]) -> Cuts:
        passages = list(_passages(numbers))
        texts = [text[low:high] for low, high, _ in passages]
        encodings = self._encoder.encode_batch(texts, add_special_tokens=False)
        sizes, ways, unspelled, unknown = [], [], 0, self._unknown
        for (low, _, own), encoding in zip(passages, encodings, strict=True):
            ids, offsets = encoding.ids, encoding.offsets
            starts, ends = list(map(_START, offsets)), list(map(_END, offsets))
            has_unknown = unknown in ids
            for start, end, _ in own:
                at = start - low
                first = bisect_right(ends, at)
                stop = bisect_left(starts, end - low, first)
                sizes.append(stop - first)
                unspelled += stop == first or (has_unknown and unknown in ids[first:stop])
                later = starts[bisect_right(starts, at, first, stop) : stop]
                ways.append((text[start:end], tuple([s - at for s in later]) if later else ()))
        return Cuts(sizes, unspelled, Counter(ways))


def cutter_for(scheme: str | Tokenizer) -> IdealCutter | RealCutter:
    tokenizer = get_tokenizer(scheme)
    model = tokenizer.name.removeprefix("hf:")
    return IdealCutter(tokenizer) if model == tokenizer.name else RealCutter(model)


@functools.lru_cache(maxsize=8)
def _encoder(model: str) -> tuple[Any, int | None]:
    """A copy of the model's Rust tokenizer, and the id of its unknown token."""
    tokenizer = hub.load_tokenizer(model)
    if not tokenizer.is_fast:
        raise InputError(f"hf:{model} does not say where its tokens stand, which an audit needs.")
    encoder = copy.deepcopy(tokenizer.backend_tokenizer)
    encoder.no_truncation()  # Some are saved with a limit of 128 tokens.
    encoder.no_padding()
    return encoder, tokenizer.unk_token_id


@functools.lru_cache(maxsize=1 << 15)
def _size(tokenizer: Tokenizer, spelling: str, value: Decimal) -> int:
    if _FRACTION.search(spelling) and len(value.as_tuple().digits) >= _ENDLESS_DIGITS:
        return 0
    try:
        return len(tokenizer.tokenize(value))
    except InputError:  # Outside the scheme's range.
        return 0


def _passages(numbers: list[Found]) -> Iterator[tuple[int, int, list[Found]]]:
    """Runs of neighbouring numbers, each with the bounds of the text around it."""
    starts = list(map(_START, numbers))
    first = 0
    while first < len(numbers):
        stop, reach = first + 1, starts[first] + PASSAGE
        while stop < len(numbers) and starts[stop] < reach:
            if starts[stop] - starts[stop - 1] > 2 * CONTEXT:
                break
            stop += 1
        yield max(starts[first] - CONTEXT, 0), numbers[stop - 1].end + CONTEXT, numbers[first:stop]
        first = stop
