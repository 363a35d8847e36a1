"""Idealised BPE: groups of up to three digits, each worth its face value wherever it stands.

>>> [token.text for token in BPETokenizer("l2r").tokenize("12345678.9012")]
['123', '456', '78', '.', '901', '2']
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import TYPE_CHECKING, Literal

from numviz.errors import InputError, quoted
from numviz.tokenizers import base, digits
from numviz.tokenizers.base import Number, Token, TokenBatch, Tokenizer

if TYPE_CHECKING:
    from torch import Tensor

SIZE = 3


class BPETokenizer(Tokenizer):
    def __init__(self, direction: Literal["r2l", "l2r"] = "r2l") -> None:
        self.name = f"bpe-{direction}"
        self.has_slots = direction == "r2l"

    def tokenize(self, number: Number) -> list[Token]:
        value = base.exact(number)
        whole, fraction = base.digits_of(value)
        cut = base.groups_from_right if self.has_slots else base.groups_from_left
        before, after = cut(whole, SIZE), base.groups_from_left(fraction, SIZE)
        tokens = [
            Token(group, Decimal(group), len(before) - 1 - i if self.has_slots else None)
            for i, group in enumerate(before + after)
        ]
        return base.assemble(value < 0, tokens[: len(before)], tokens[len(before) :])

    def decode(self, tokens: Iterable[Token | str]) -> Decimal:
        text = "".join(base.texts_of(tokens))
        if not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text):
            raise InputError(f"The tokens spell {quoted(text)}, which is not a number.")
        return Decimal(text)

    def vocabulary(self) -> list[Token]:
        """All 1,110 strings of one to three digits."""
        return [
            Token(str(face).zfill(width), Decimal(face))
            for width in range(1, SIZE + 1)
            for face in range(10**width)
        ]

    def tokenize_batch(self, numbers: Tensor) -> TokenBatch:
        import torch

        fixed = digits.to_fixed_point(numbers)
        if fixed.rounded:
            raise InputError(f"A {self.name} batch takes at most {digits.PLACES} decimal places.")
        before, has_before, units = digits.whole_groups(fixed.whole, SIZE)
        if not self.has_slots:
            before, has_before = _cut_from_left(fixed.whole, len(units))
        top_slot = len(units) - 1 if self.has_slots else None
        after, has_after = digits.fraction_groups(fixed.fraction, SIZE)
        if not after.shape[1]:
            return TokenBatch(before.double(), has_before, top_slot)
        # The last group is not padded: 0.5 ends in "5", not "500".
        is_last = has_after & ~torch.nn.functional.pad(has_after, (0, 1))[:, 1:]
        for _ in range(SIZE - 1):
            after = torch.where(is_last & (after % 10 == 0), after // 10, after)
        return TokenBatch(
            torch.cat([before, after], 1).double(),
            torch.cat([has_before, has_after], 1),
            top_slot,
        )


def _cut_from_left(whole: Tensor, columns: int) -> tuple[Tensor, Tensor]:
    import torch

    powers = digits.powers_of_ten(whole.device)
    starts = SIZE * torch.arange(columns, device=whole.device)
    digits_left = (digits.digit_count(whole)[:, None] - starts).clamp(min=0)
    groups = whole[:, None] % powers[digits_left] // powers[(digits_left - SIZE).clamp(min=0)]
    return groups, digits_left > 0
