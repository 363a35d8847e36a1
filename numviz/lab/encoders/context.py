"""The context of a mask as a set of hashed features."""

import functools
import re
import zlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from numviz.lab.text import MASK
from numviz.reading import find_numbers

CLOSE, WINDOW, ANYWHERE = range(3)
KINDS = 4
"""A feature's key is its hash times `KINDS`, plus its kind. Key 0 is padding."""

_REACH, _WINDOW = 48, 8
_PHRASES = ((-1, 1), (-2, 0), (0, 2), (-3, 0), (0, 3), (-2, 1), (-1, 2))
_WORD = re.compile(rf"{re.escape(MASK)}|\w+|\S")
_NUMBER, _EDGE = "<number>", "<edge>"


# A comparison asks for the same three splits again for every decoder and seed.
@functools.lru_cache(maxsize=4)
def feature_keys(texts: tuple[str, ...]) -> NDArray[np.int64]:
    """One padded row of keys for each text."""
    rows = [
        np.array([zlib.crc32(ascii(name).encode()) * KINDS + kind for kind, name in features(text)])
        for text in texts
    ]
    keys = np.zeros((len(rows), max(map(len, rows))), dtype=np.int64)
    for padded, row in zip(keys, rows, strict=True):
        padded[: len(row)] = row
    return keys


def features(text: str) -> Iterator[tuple[int, str]]:
    """Yield (kind, name). A number appears only as its exponent, never by its digits."""
    before, after = text.split(MASK)
    left, right = _tokens(before)[-_REACH:], _tokens(after)[:_REACH]
    edge = [(_EDGE, _EDGE)] * 4
    words, shapes = zip(*edge, *left, (MASK, MASK), *right, *edge, strict=True)
    at = len(edge) + len(left)

    for offset in (-4, -3, -2, -1, 1, 2, 3, 4):
        yield CLOSE, f"word {offset} {words[at + offset]}"
    for first, last in _PHRASES:
        yield CLOSE, f"phrase {' '.join(shapes[at + first : at + last + 1])}"
    for offset in (-1, 1):
        yield CLOSE, f"stem {offset} {words[at + offset][:4]}"
        yield CLOSE, f"ending {offset} {words[at + offset][-3:]}"
    yield CLOSE, f"touching {_outline(before[-1:])}|{_outline(after[:1])}"
    yield CLOSE, f"touching left {_outline(before[-2:])}"
    yield CLOSE, f"touching right {_outline(after[:2])}"
    for name in _other_numbers(words, shapes, at):
        yield CLOSE, name
    for side, near in (("left", left[-_WINDOW:]), ("right", right[:_WINDOW])):
        for word, _ in near:
            yield WINDOW, f"{side} {word}"
    for word in dict.fromkeys(word for word, _ in (*left, *right)):
        yield ANYWHERE, word


def _tokens(text: str) -> list[tuple[str, str]]:
    """(word, shape) pairs. A number's word is its exponent, and all numbers share one shape."""
    tokens, done = [], 0
    for start, end, value in find_numbers(text):
        tokens += [(word, word) for word in _WORD.findall(text[done:start].lower())]
        is_year = re.fullmatch(r"(19|20)\d\d", text[start:end])
        exponent = "<year>" if is_year else f"<e{value.adjusted()}>" if value else "<zero>"
        tokens.append((exponent, _NUMBER))
        done = end
    return tokens + [(word, word) for word in _WORD.findall(text[done:].lower())]


def _outline(text: str) -> str:
    return "".join(
        "0" if char.isdigit() else "A" if char.isupper() else "a" if char.isalpha() else char
        for char in text
    )


def _other_numbers(words: tuple[str, ...], shapes: tuple[str, ...], at: int) -> Iterator[str]:
    """The exponents of the nearest numbers, and of those that stand in a setting like the mask's.

    In "rose from $4 million to $[MASK]" the other "$" marks the number to go by.
    """
    numbers = sorted((k for k, s in enumerate(shapes) if s == _NUMBER), key=lambda k: abs(k - at))
    for side in (-1, 1):
        for rank, k in enumerate([k for k in numbers if (k - at) * side > 0][:2]):
            yield f"number {side} {rank} {words[k]}"
            if rank == 0 and abs(k - at) <= 4:
                yield f"linked {side} {words[k]} {' '.join(shapes[min(k, at) + 1 : max(k, at)])}"

    def shared(k: int, side: int) -> int:
        first, second = (shapes[k + side * step] == shapes[at + side * step] for step in (1, 2))
        return first + (first and second)

    likeness = {k: (shared(k, -1), shared(k, 1)) for k in numbers}
    twins = sorted((k for k in numbers if any(likeness[k])), key=lambda k: -sum(likeness[k]))
    if not twins:
        yield "no twin"
    for rank, k in enumerate(twins[:2]):
        left, right = map(bool, likeness[k])
        yield f"twin {rank} {words[k]}"
        yield f"twin by {left} {right} {words[k]}"
        yield f"twin between {shapes[at - 1] * left}|{shapes[at + 1] * right} {words[k]}"
