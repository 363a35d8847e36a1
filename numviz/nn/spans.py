"""Finding the numbers in a batch of labels and decoding them, in shapes fixed by the batch."""

from typing import NamedTuple

import torch
from torch import Tensor

from numviz.nn.vocabulary import Role

# A longer run of digits is an identifier, and would overflow the losses.
MOST_DIGITS = 40
_LARGEST_SHIFT = 2 * MOST_DIGITS


class Spans(NamedTuple):
    """Each tensor has one entry for each position of the flattened batch."""

    run: Tensor  # the index of the run of tokens that the position lies in
    member: Tensor  # whether it holds digits of a number
    fraction: Tensor  # whether it lies after that number's point

    def total(self, amounts: Tensor) -> Tensor:
        """Give each position the sum of `amounts` over its run."""
        return torch.zeros_like(amounts).index_add(0, self.run, amounts)[self.run]

    def running(self, amounts: Tensor) -> Tensor:
        """Give each position the sum of whole `amounts` from the start of its run up to itself."""
        totals = torch.zeros_like(amounts).index_add(0, self.run, amounts)
        return amounts.cumsum(0) - (totals.cumsum(0) - totals)[self.run]

    def decode(self, values: Tensor, digits: Tensor) -> Tensor:
        """Give each member its number, were the span's tokens to have these values and lengths."""
        whole = torch.where(self.member & ~self.fraction, digits, 0)
        decimals = torch.where(self.member & self.fraction, digits, 0)
        shift = self.total(whole) - self.running(whole) - self.running(decimals)
        scale = 10.0 ** shift.clamp(-_LARGEST_SHIFT, _LARGEST_SHIFT).double()
        return self.total(torch.where(self.member, values * scale, 0))


def find_spans(
    roles: Tensor, follows_digits: Tensor, follows_point: Tensor, slots: Tensor, digits: Tensor
) -> Spans:
    """Find the numbers along the last dimension: runs of digit tokens with at most one point."""

    def before(flags: Tensor) -> Tensor:
        return torch.cat([torch.zeros_like(flags[..., :1]), flags[..., :-1]], -1)

    def after(flags: Tensor) -> Tensor:
        return torch.cat([flags[..., 1:], torch.zeros_like(flags[..., :1])], -1)

    # `.value`, because torch.compile takes a tensor's comparison with an enum for False.
    mixed = roles == Role.MIXED.value
    numeric = mixed | (roles == Role.DIGITS.value)
    # A point belongs to a number only between digits. Elsewhere it ends a sentence.
    between = before(numeric) & follows_digits & after(numeric & follows_point)
    point = between & (roles == Role.POINT.value)
    # Within an NST number the slots fall. WordPiece keeps no space that would part two numbers.
    in_order = (digits > 0) | mixed | (slots < before(slots))
    continues = point | (numeric & ((before(numeric) & follows_digits & in_order) | before(point)))
    numeric, point = numeric.flatten(), point.flatten()
    runs = Spans((~continues).flatten().cumsum(0) - 1, numeric, point)

    readable = (
        (runs.total(point.long()) <= 1)
        & (runs.total(mixed.flatten().long()) == 0)
        & (runs.total(digits.flatten()) <= MOST_DIGITS)
    )
    return Spans(runs.run, numeric & readable, runs.running(point.long()) > 0)
