"""The number that opens a text which a language model is still writing.

`find_numbers` reads finished text. Here it also matters whether more text could change the number.
The text is UTF-8 bytes, because a token may hold a part of a character such as €.
"""

import re
from decimal import Decimal
from typing import NamedTuple

from numviz.reading.numbers import CURRENCY, SCALE_WORDS, read_number

MINUS_SIGNS = "-−–"
_CURRENCY_SIGNS = [sign for sign in map(chr, range(0x2100)) if re.fullmatch(CURRENCY, sign)]
_CURRENCIES = ["", *_CURRENCY_SIGNS, *(f"{sign} " for sign in _CURRENCY_SIGNS)]
# What may stand before the first digit, and whether it makes the number negative.
_SIGNS = {
    text.encode(): bool(minus)
    for currency in _CURRENCIES
    for minus in ["", *MINUS_SIGNS]
    for text in (currency + minus, minus + currency)
}
_WORDS = [word for word, power in SCALE_WORDS.items() if power > 0]

_PARTS = re.compile(
    rb"""(?P<spaces> (?:[ \t]|\xc2\xa0)* ) (?P<signs> \D* )
    (?P<figure> (?: [1-9]\d{0,2} (?:,\d\d)* (?:,\d{3})+ (?!\d) | \d+ ) (?:\.\d+)? )?
    (?P<rest> .* )""",
    re.VERBOSE | re.DOTALL,
)
_UNFINISHED_GROUP = re.compile(rb"[1-9]\d{0,2}(?:,\d{2,3})*,\d{0,2}")
# No letter may follow, as in "millionaire". An accented one starts with the byte C3.
_SCALE = re.compile(rb" ?(%b)s?(?![a-z\xc3])" % "|".join(_WORDS).encode())


def _beginnings(texts: list[bytes]) -> set[bytes]:
    return {text[:length] for text in texts for length in range(len(text) + 1)}


_UNFINISHED_SIGNS = _beginnings(list(_SIGNS))
_UNFINISHED_SCALES = _beginnings([f"{gap}{word}s".encode() for word in _WORDS for gap in ("", " ")])


class Opening(NamedTuple):
    number: str
    """The number if the text ended here, as in "-1250.5 million". Empty if there is none."""
    is_settled: bool
    """Whether no further text can change it."""
    lead: bytes = b""
    """The spaces and signs before its first digit."""
    rest: bytes = b""
    """What stands after its last digit, such as the start of a group or of a scale word."""
    pattern: bytes = b""
    """A short text that the same continuations change: "1." for both "12." and "7."."""

    @property
    def value(self) -> Decimal | None:
        return read_number(self.number).value if self.number else None


def read_opening(text: bytes) -> Opening:
    """Read spaces, a currency sign, a minus, digits with their commas and point, and a scale word.

    >>> read_opening(b" -$1,250.5 million.")[:2], read_opening(b" 12,5")[:2]
    (('-1250.5 million', True), ('12', False))
    """
    parts = _PARTS.match(text)
    assert parts  # Every part is optional.
    spaces, signs, figure, rest = parts.groups(b"")
    if not figure:
        return Opening("", signs not in _UNFINISHED_SIGNS, pattern=signs)
    if signs not in _SIGNS:
        return Opening("", True)
    rest, has_point = rest.lower(), b"." in figure
    scale = _SCALE.match(rest)
    number = b"-" * _SIGNS[signs] + figure.replace(b",", b"") + (b" " + scale[1] if scale else b"")
    may_go_on = (
        rest in _UNFINISHED_SCALES
        or (rest == b"." and not has_point)
        or _UNFINISHED_GROUP.fullmatch(figure + rest)
    )
    takes_comma = _UNFINISHED_GROUP.fullmatch(figure + b",")
    stem = b"1.1" if has_point else b"1" if takes_comma else b"1111"
    pattern = stem + re.sub(rb"\d", b"1", rest)
    return Opening(number.decode(), not may_go_on, spaces + signs, rest, pattern)


def ends_inside_number(text: str) -> bool:
    """Whether a digit written next would join a number, or a minus sign, that has begun."""
    figure = re.search(r"\d[\d,.]*\Z", text[-100:])
    if figure:
        return figure[0][-1].isdecimal() or not read_opening(figure[0].encode()).is_settled
    return bool(re.search(rf"[ (=:$][{MINUS_SIGNS}]{CURRENCY}?\Z", text[-100:]))
