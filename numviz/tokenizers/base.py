"""What every tokenizer offers.

The tokenizers import torch only for batches, so that splitting a number does not wait for it.
"""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, TypeAlias

from numviz.errors import InputError
from numviz.reading import read_number
from numviz.writing.numbers import plain_text

if TYPE_CHECKING:
    import torch
    from torch import Tensor

Number: TypeAlias = str | int | float | Decimal


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    value: Decimal | None
    """None for the point, the minus sign and anything else that is no number."""
    slot: int | None = None
    """0 for the group of units, 1 for the next larger, −1 for the first after the point."""


MINUS = Token("-", None)
POINT = Token(".", None)


@dataclass(frozen=True)
class TokenBatch:
    """The numeric tokens of N numbers, as (N, columns) tensors in reading order."""

    values: Tensor
    """float64, and 0 where a number has no token."""
    present: Tensor
    top_slot: int | None = None
    """The slot of the first column, where columns are slots."""

    def by_position(self) -> Tensor:
        """Return the values with each number's tokens moved to the left, padded with 0."""
        order = (~self.present).argsort(dim=1, stable=True)
        return self.values.gather(1, order)

    def leading(self) -> Tensor:
        """Return the value of each number's first token that is not 0."""
        *earlier, leading = self.values.unbind(1)
        for column in reversed(earlier):
            leading = column.where(column != 0, leading)
        return leading


class Tokenizer(ABC):
    name: str
    has_slots: bool = False
    """Whether groups are cut from the decimal point, so that tokens can be paired by slot."""

    @abstractmethod
    def tokenize(self, number: Number) -> list[Token]:
        """Split one number. Only a real model's tokenizer sees how it is spelled."""

    def tokenize_after_space(self, number: Number) -> list[Token] | None:
        """Split it as it stands inside a sentence. None if this scheme does not see spaces."""
        return None

    @abstractmethod
    def decode(self, tokens: Iterable[Token | str]) -> Decimal:
        """Return the number that the tokens, or their texts, stand for."""

    @abstractmethod
    def vocabulary(self) -> Sequence[Token]:
        """Return every numeric token."""

    def notice(self, number: Number) -> str | None:
        """Say how the tokens differ from the number, if they do."""
        return None

    def worth(self, token: Token) -> Decimal:
        """What a token adds to its number. A face value is put in its place by its slot."""
        if token.value is None or token.slot is None:
            return Decimal(0)
        size, is_placed = self._grouping
        if is_placed:
            return token.value
        group = plain_text(token.value)
        if token.slot < 0:
            # The last group after the point may be short: the 5 of 0.5 is 500 thousandths.
            group = "".join(filter(str.isdecimal, token.text)).ljust(size, "0")
        return Decimal(f"{group}e{size * token.slot}")

    @functools.cached_property
    def _grouping(self) -> tuple[int, bool]:
        """The digits in a group, and whether a token's value already has its magnitude."""
        for size in range(1, 18):
            first = next(token for token in self.tokenize(10**size) if token.value)
            if first.slot == 1:
                return size, first.value == 10**size
        raise InputError(f"{self.name} does not cut numbers into groups from the decimal point.")

    def tokenize_batch(self, numbers: Tensor) -> TokenBatch:
        """Split a one-dimensional tensor of numbers that are 0 or more."""
        import torch

        rows = [
            [token for token in self.tokenize(number) if token.value is not None]
            for number in numbers.tolist()
        ]
        if not self.has_slots:
            values = [[float(token.value or 0) for token in row] for row in rows]
            return padded_batch(values, numbers.device)
        by_slot = [{token.slot or 0: float(token.value or 0) for token in row} for row in rows]
        used = {0}.union(*by_slot)
        slots = range(max(used), min(used) - 1, -1)
        values = [[row.get(slot, 0.0) for slot in slots] for row in by_slot]
        present = [[slot in row for slot in slots] for row in by_slot]
        return TokenBatch(
            torch.tensor(values, dtype=torch.float64, device=numbers.device).reshape(
                -1, len(slots)
            ),
            torch.tensor(present, dtype=torch.bool, device=numbers.device).reshape(-1, len(slots)),
            slots[0],
        )


def padded_batch(rows: Sequence[Sequence[float]], device: torch.device) -> TokenBatch:
    """Return the batch for lists of token values of unequal length."""
    import torch

    width = max([1, *map(len, rows)])
    padded = [[*row, *[0.0] * (width - len(row))] for row in rows]
    values = torch.tensor(padded, dtype=torch.float64, device=device).reshape(-1, width)
    lengths = torch.tensor([len(row) for row in rows], device=device)
    return TokenBatch(values, torch.arange(width, device=device) < lengths[:, None])


def exact(number: Number) -> Decimal:
    """Read any number exactly. A float stands for its shortest decimal text."""
    return read_number(str(number)).value


def number_notices(number: Number, tokenizer: Tokenizer) -> list[str]:
    """Say how an unusual spelling was read, and whether the tokens round the number."""
    return [note for note in (read_number(str(number)).note, tokenizer.notice(number)) if note]


def digits_of(value: Decimal) -> tuple[str, str]:
    """Return the digits before and after the point: ("12", "5") for −12.50."""
    whole, _, fraction = plain_text(value.copy_abs()).partition(".")
    return whole, fraction


def groups_from_left(digits: str, size: int) -> list[str]:
    return [digits[start : start + size] for start in range(0, len(digits), size)]


def groups_from_right(digits: str, size: int) -> list[str]:
    head = len(digits) % size
    return ([digits[:head]] if head else []) + groups_from_left(digits[head:], size)


def assemble(negative: bool, whole: list[Token], fraction: list[Token]) -> list[Token]:
    """Put the sign and the point around the numeric tokens."""
    return ([MINUS] if negative else []) + whole + ([POINT, *fraction] if fraction else [])


def texts_of(tokens: Iterable[Token | str]) -> list[str]:
    return [token.text if isinstance(token, Token) else token for token in tokens]
