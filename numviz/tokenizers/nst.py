"""N-adic Suffix Tokenization: each group of digits carries its magnitude in a suffix.

>>> [token.text for token in NSTTokenizer(3).tokenize("12345678.9012")]
['12M', '345K', '678', '.', '901p', '200pp']
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from numviz.errors import InputError, quoted
from numviz.tokenizers import base, digits
from numviz.tokenizers.base import Number, Token, TokenBatch, Tokenizer
from numviz.tokenizers.digits import EXACT, PLACES, WHOLE_DIGITS
from numviz.writing.numbers import plain_text

if TYPE_CHECKING:
    from torch import Tensor

SMALLEST, CEILING = Decimal("1e-15"), Decimal("1e18")
TRIAD_SUFFIXES = ("", "K", "M", "B", "T", "Q")


class NSTTokenizer(Tokenizer):
    has_slots = True

    def __init__(self, size: int = 3) -> None:
        if size not in range(1, 7):
            raise InputError(f"NST groups have 1 to 6 digits, not {size!r}.")
        self.size = size
        self.name = f"nst{size}"
        self.slots = range(-PLACES // size, -(-WHOLE_DIGITS // size))
        self._slot_of = {self._suffix(slot): slot for slot in self.slots}

    def tokenize(self, number: Number) -> list[Token]:
        value = self._representable(base.exact(number))
        whole, fraction = base.digits_of(value)
        before = base.groups_from_right(whole, self.size)
        after = base.groups_from_left(fraction, self.size)
        return base.assemble(
            value < 0,
            [self.token(group, len(before) - 1 - i) for i, group in enumerate(before)],
            [self.token(group.ljust(self.size, "0"), -1 - i) for i, group in enumerate(after)],
        )

    def token(self, group: str, slot: int) -> Token:
        """Return the token for a group of digits in a slot."""
        value = Decimal(f"{group}e{slot * self.size}")
        return Token(group + self._suffix(slot), Decimal(plain_text(value)), slot)

    def parse_token(self, text: str) -> Token:
        """Return the token with this text. "2K" and "002K" have the same value and slot."""
        match = re.fullmatch(rf"([0-9]{{1,{self.size}}})(\D.*|)", text)
        if match is None or match[2] not in self._slot_of:
            raise InputError(f"{quoted(text)} is not a token of {self.name}.")
        return self.token(match[1], self._slot_of[match[2]])

    def decode(self, tokens: Iterable[Token | str]) -> Decimal:
        texts = base.texts_of(tokens)
        negative = texts[:1] == ["-"]
        numeric = [self.parse_token(text) for text in texts[negative:] if text != "."]
        if not numeric:
            raise InputError("There is no numeric token to decode.")
        total = Decimal(0)
        for token in numeric:
            total = EXACT.add(total, token.value or 0)
        return Decimal(plain_text(total.copy_negate() if negative else total))

    def vocabulary(self) -> Sequence[Token]:
        """Every numeric token, from the smallest slot up: 11,000 for nst3 and 330 for nst1."""
        return _Vocabulary(self)

    def token_values(self) -> Tensor:
        """Return the float64 value of each entry of `vocabulary()`."""
        import torch

        values = []
        for slot in self.slots:
            faces = self.faces(slot)
            groups = torch.arange(faces.start, faces.stop, faces.step)
            unit = 10 ** abs(slot * self.size)
            values.append((groups * unit).double() if slot >= 0 else groups.double() / unit)
        return torch.cat(values)

    def faces(self, slot: int) -> range:
        """The groups that can stand in a slot; the outermost slots may be cut by the range."""
        lowest_place = slot * self.size
        top = 10 ** min(self.size, WHOLE_DIGITS - lowest_place)
        return range(0, top, 10 ** max(0, -PLACES - lowest_place))

    def notice(self, number: Number) -> str | None:
        value = base.exact(number)
        kept = self._representable(value)
        if kept == value:
            return None
        return f"NST keeps {PLACES} decimal places: the number is rounded to {plain_text(kept)}."

    def tokenize_batch(self, numbers: Tensor) -> TokenBatch:
        import torch

        fixed = digits.to_fixed_point(numbers)
        before, has_before, units = digits.whole_groups(fixed.whole, self.size)
        after, has_after = digits.fraction_groups(fixed.fraction, self.size)
        if not after.shape[1]:
            return TokenBatch((before * units).double(), has_before, len(units) - 1)
        # Dividing by an exact power of ten rounds once; multiplying by 0.001 would round twice.
        divisors = digits.powers_of_ten(numbers.device)[self.size :: self.size][: after.shape[1]]
        values = torch.cat([(before * units).double(), after.double() / divisors], 1)
        return TokenBatch(values, torch.cat([has_before, has_after], 1), len(units) - 1)

    def _suffix(self, slot: int) -> str:
        if self.size == 3:
            return TRIAD_SUFFIXES[slot] if slot >= 0 else "p" * -slot
        return f"_i{slot + 1}" if slot >= 0 else f"_p{-slot}"

    def _representable(self, value: Decimal) -> Decimal:
        if value == 0:
            return Decimal(0)
        if SMALLEST <= value.copy_abs() < CEILING:
            rounded = digits.round_to_places(value)
            if rounded.copy_abs() < CEILING:
                return rounded
        raise InputError(
            f"{quoted(str(value).lower())} is outside NST's range: "
            "0, and 1e-15 up to but not including 1e18."
        )


class _Vocabulary(Sequence[Token]):
    """Makes tokens on demand, because nst6 has five million."""

    def __init__(self, tokenizer: NSTTokenizer) -> None:
        self._tokenizer = tokenizer
        self._faces = {slot: tokenizer.faces(slot) for slot in tokenizer.slots}

    def __len__(self) -> int:
        return sum(map(len, self._faces.values()))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        offset = index + len(self) if index < 0 else index
        for slot, faces in self._faces.items():
            if 0 <= offset < len(faces):
                return self._tokenizer.token(str(faces[offset]).zfill(self._tokenizer.size), slot)
            offset -= len(faces)
        raise IndexError(index)
