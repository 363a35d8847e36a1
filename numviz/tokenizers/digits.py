"""Cutting whole tensors of numbers into digit groups, in exact integer arithmetic."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, Context, Decimal
from typing import TYPE_CHECKING

from numviz.errors import InputError

if TYPE_CHECKING:
    import torch
    from torch import Tensor

WHOLE_DIGITS = 18
PLACES = 15
EXACT = Context(prec=WHOLE_DIGITS + PLACES + 1, rounding=ROUND_HALF_EVEN)


@dataclass(frozen=True)
class FixedPoint:
    """Numbers as two int64 tensors: whole + fraction · 1e-15."""

    whole: Tensor
    fraction: Tensor
    rounded: bool = False


def round_to_places(value: Decimal) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-PLACES), context=EXACT)


@functools.cache
def powers_of_ten(device: torch.device) -> Tensor:
    """Shared: do not change it."""
    import torch

    with torch.inference_mode(False):
        return 10 ** torch.arange(WHOLE_DIGITS + 1, device=device)


def digit_count(whole: Tensor) -> Tensor:
    """Count digits by comparison: a float logarithm gives 10^15 − 1 one digit too many."""
    import torch

    return torch.bucketize(whole, powers_of_ten(whole.device), right=True).clamp(min=1)


def to_fixed_point(numbers: Tensor) -> FixedPoint:
    """Split integers exactly, and floats as their shortest decimal text would be."""
    import torch

    if numbers.ndim != 1:
        raise InputError(f"A batch of numbers has one dimension, not {numbers.ndim}.")
    numbers = numbers.detach().to(torch.float64 if numbers.is_floating_point() else torch.int64)
    if not numbers.is_floating_point() and len(numbers):
        least, most = numbers.aminmax()
        if int(least) >= 0 and int(most) < 10**WHOLE_DIGITS:
            return FixedPoint(numbers.contiguous(), torch.zeros_like(numbers))
    inside = (numbers == 0) | ((numbers >= 1e-15) & (numbers < 10**WHOLE_DIGITS))
    if not inside.all():
        wrong = numbers[~inside][0].item()
        raise InputError(f"A batch covers 0 and 1e-15 up to, but not including, 1e18: got {wrong}.")

    # A decimal of at most 15 digits that gives the float back is that float's shortest text.
    powers = powers_of_ten(numbers.device)
    whole = numbers.long()
    places = (PLACES - torch.where(whole > 0, digit_count(whole), 0)).clamp(min=0)
    scale = powers[places]
    scaled = (numbers * scale).round()
    fraction = (scaled.long() - whole * scale) * powers[PLACES - places]
    unproven = ((scaled / scale != numbers) | (numbers > 2**53)).nonzero().squeeze(1)
    if not len(unproven):
        return FixedPoint(whole, fraction)

    texts = [Decimal(repr(number)) for number in numbers[unproven].tolist()]
    kept = [round_to_places(text) for text in texts]
    parts = [divmod(int(value.scaleb(PLACES, EXACT)), 10**PLACES) for value in kept]
    whole[unproven], fraction[unproven] = torch.tensor(parts, device=numbers.device).unbind(1)
    return FixedPoint(whole, fraction, rounded=kept != texts)


def whole_groups(whole: Tensor, size: int) -> tuple[Tensor, Tensor, Tensor]:
    """Cut from the right. Return the groups, which of them exist, and each column's unit."""
    largest = int(whole.max()) if len(whole) else 0
    units = powers_of_ten(whole.device)[: len(str(largest)) : size].flip(0)
    if largest < 2**52:
        # Exact at this size, and several times as fast as dividing integers. Each column lies
        # together in memory, because torch is slow along rows that are this short.
        from_here_up = (whole.double() / units[:, None]).floor_().T
        groups = from_here_up.sub((from_here_up / 10**size).floor_(), alpha=10**size).long()
    else:
        from_here_up = whole[:, None] // units
        groups = from_here_up % 10**size
    present = from_here_up > 0
    present[:, -1] = True
    return groups, present, units


def fraction_groups(fraction: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Cut from the point, padding with zeros. Return the groups and which of them exist."""
    import torch

    if not fraction.any():
        return fraction[:, None][:, :0], fraction[:, None][:, :0].bool()
    width = -(-PLACES // size) * size
    rest = fraction * 10 ** (width - PLACES)
    groups, present = [], []
    while rest.any():
        width -= size
        present.append(rest[:, None] > 0)
        groups.append(rest[:, None] // 10**width)
        rest = rest % 10**width
    return torch.cat(groups, 1), torch.cat(present, 1)
