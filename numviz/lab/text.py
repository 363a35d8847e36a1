"""Finding and masking the numbers of running text."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from numviz.errors import InputError, quoted
from numviz.reading import read_number

MASK = "[MASK]"
MAX_TEXT = 5_000

_NUMBER = re.compile(
    r"""(?<![\w.,^])(?<!\*\*)(?<!\*\*[ -])(?<!\*\*\ -)(?<!\^-)  # not in Q4, 1.2.3 or m**3
    (?P<minus>(?<![^\s(=])[-−])?                                # a sign, but not the dash of 2-5
    (?P<number>
        (?>(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+)
        (?![.,][0-9])
        (?:[eE][+-]?[0-9]{1,3}|\ ?[×x*]\ ?10(?:\^|\*\*)[+-]?[0-9]{1,3})?
        (?:\s(?i:thousand|million|billion|trillion)\b)?)""",
    re.VERBOSE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[\"“(]?[A-Z])|\n\s*\n|\n(?=[A-Z])")
_ANY_MASK = re.compile(r"\[mask\]|<mask>", re.IGNORECASE)


class Found(NamedTuple):
    start: int
    end: int
    value: Decimal


def find_numbers(text: str) -> Iterator[Found]:
    """Yield each number of English text, with a following scale word folded in.

    >>> [(n.start, int(n.value)) for n in find_numbers("Q4 sales were $1.5 million in 2019.")]
    [(15, 1500000), (30, 2019)]
    """
    for match in _NUMBER.finditer(text):
        try:
            value = read_number(match["number"], decimal=".").value
        except InputError:  # Hundreds of digits are an identifier, not a quantity.
            continue
        yield Found(*match.span(), value.copy_negate() if match["minus"] else value)


def mask_numbers(sentence: str) -> Iterator[tuple[str, Decimal]]:
    """Yield the sentence once for each of its numbers, with that number masked."""
    for number in find_numbers(sentence):
        yield sentence[: number.start] + MASK + sentence[number.end :], number.value


def sentences(text: str) -> Iterator[tuple[int, str]]:
    """Yield (line number, sentence), with white space folded."""
    start, line = 0, 1
    for end in (*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)):
        piece = text[start:end]
        if words := piece.split():
            yield line + piece[: piece.index(words[0])].count("\n"), " ".join(words)
        start, line = end, line + piece.count("\n")


def normalise_mask(text: str) -> str:
    """Accept [mask] and <mask> for [MASK], fold white space, and compose accents."""
    return " ".join(_ANY_MASK.sub(MASK, unicodedata.normalize("NFC", text)).split())


def mask_fault(text: str) -> str | None:
    """Say why `text` is no sentence with one masked number, or return None."""
    if len(text) > MAX_TEXT:
        return f"is longer than {MAX_TEXT:,} characters"
    if MASK not in text:
        return f"has no {MASK}"
    return f"has more than one {MASK}" if text.count(MASK) > 1 else None


def masked_sentence(typed: str) -> str:
    """Return a typed sentence ready for an encoder, or raise `InputError`."""
    text = normalise_mask(typed)
    if fault := mask_fault(text):
        raise InputError(f"The sentence {quoted(typed)} {fault}.")
    return text
