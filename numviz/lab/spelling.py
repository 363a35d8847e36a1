"""Numbers written as a fixed count of text tokens: Subword-Pad8, Digit-Pad17, Scientific-Pad8."""

import itertools
import re
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from typing import NamedTuple

Splitter = Callable[[str], list[str]]
WELL_FORMED = re.compile(r"(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:e-?[0-9]{1,2})?")


def split_triads(text: str) -> list[str]:
    """Cut digits into threes from the left, as `bpe-l2r` and the GPT-4 and Llama 3 patterns do."""
    return re.findall(r"[0-9]{1,3}|.", text)


class Spelling(NamedTuple):
    length: int
    notation: str
    by_character: bool = False

    def write(self, value: Decimal, split: Splitter = split_triads) -> list[str]:
        """At most `length` tokens. Digits are rounded away to fit, and failing that cut off.

        >>> SPELLINGS["scientific"].write(Decimal("1234.5"))
        ['1', '.', '234', '5', 'e', '3']
        """
        for digits in range(min(len(value.as_tuple().digits), 3 * self.length), 0, -1):
            text = format(value.normalize(Context(digits)), self.notation).replace("e+", "e")
            tokens = list(text) if self.by_character else split(text)
            if len(tokens) <= self.length:
                break
        return tokens[: self.length]


SPELLINGS = {
    "subword": Spelling(8, "f"),
    "digit": Spelling(17, "f", by_character=True),
    "scientific": Spelling(8, "e"),
}


def read_spelled(tokens: Sequence[str]) -> Decimal | None:
    """The positive number that the tokens spell, or None, as for "1..5", "007" and "0".

    An empty token is padding, which ends the number.
    """
    text = "".join(itertools.takewhile(bool, tokens))
    return (Decimal(text) or None) if WELL_FORMED.fullmatch(text) else None
