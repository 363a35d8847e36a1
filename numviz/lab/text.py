"""Masking the numbers of running text."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from numviz.errors import InputError, quoted
from numviz.reading import find_numbers

MASK = "[MASK]"
MAX_TEXT = 5_000
MAX_NUMBERS = 50
"""In a sentence of plain text. Each number gets a copy of the sentence, so work grows as n²."""

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[\"“(]?[A-Z])|\n\s*\n|\n(?=[A-Z])")
_ANY_MASK = re.compile(r"\[mask\]|<mask>", re.IGNORECASE)
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_DAY = re.compile(rf"\b{_MONTH}\.? \[MASK\]|\[MASK\](?:st|nd|rd|th)?[ -](?:of )?{_MONTH}")
_AMOUNT = re.compile(r"[$€£¥] ?\[MASK\]|\[MASK\] ?%")
_BEFORE_A_YEAR = re.compile(rf"(?:\b(?:[Ii]n|since|until|year|fiscal|{_MONTH})|[\d.],) \[MASK\]")


def is_calendar(text: str, value: Decimal) -> bool:
    """Whether the masked number is a year from 1900 to 2099, or a day beside a month's name.

    >>> [is_calendar(text, Decimal(2000)) for text in ("In [MASK] it sank.", "It is [MASK] m.")]
    [True, False]
    """
    if value != int(value) or _AMOUNT.search(text):
        return False
    if 1900 <= value < 2100:  # A round one is more often a quantity.
        return bool(value % 100 or _BEFORE_A_YEAR.search(text))
    return value <= 31 and bool(_DAY.search(text))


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
