"""Cutting whole tensors of numbers into digit groups, in exact integer arithmetic."""

from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, Context, Decimal

import torch
from torch import Tensor

from numviz.errors import InputError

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


def powers_of_ten(device: torch.device) -> Tensor:
    return 10 ** torch.arange(WHOLE_DIGITS + 1, device=device)


def digit_count(whole: Tensor) -> Tensor:
    """Count digits by comparison: a float logarithm gives 10^15 − 1 one digit too many."""
    return torch.bucketize(whole, powers_of_ten(whole.device), right=True).clamp(min=1)


def to_fixed_point(numbers: Tensor) -> FixedPoint:
    """Split integers exactly, and floats as their shortest decimal text would be."""
    if numbers.ndim != 1:
        raise InputError(f"A batch of numbers has one dimension, not {numbers.ndim}.")
    numbers = numbers.detach().to(torch.float64 if numbers.is_floating_point() else torch.int64)
    inside = (numbers == 0) | ((numbers >= 1e-15) & (numbers < 10**WHOLE_DIGITS))
    if not inside.all():
        wrong = numbers[~inside][0].item()
        raise InputError(f"A batch covers 0 and 1e-15 up to, but not including, 1e18: got {wrong}.")
    if not numbers.is_floating_point():
        return FixedPoint(numbers.contiguous(), torch.zeros_like(numbers))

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
    from_here_up = whole[:, None] // units
    return from_here_up % 10**size, (from_here_up > 0) | (units == 1), units


def fraction_groups(fraction: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Cut from the point, padding with zeros. Return the groups and which of them exist."""
    width = -(-PLACES // size) * size
    rest = fraction * 10 ** (width - PLACES)
    empty = rest[:, None][:, :0]
    groups, present = [empty], [empty > 0]
    while rest.any():
        width -= size
        present.append(rest[:, None] > 0)
        groups.append(rest[:, None] // 10**width)
        rest = rest % 10**width
    return torch.cat(groups, 1), torch.cat(present, 1)
