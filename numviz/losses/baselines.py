"""The losses that MALL is compared with. All are elementwise, broadcast and unreduced."""

import math

import torch
from torch import Tensor

from numviz.errors import InputError
from numviz.losses.magnitude_aware import decades_apart
from numviz.losses.operands import Operand, as_operands, require_magnitudes


def ntl(pred: Operand, target: Operand) -> Tensor:
    """|v − t|, the distance inside the Number Token Loss."""
    return ntl_formula(*as_operands(pred, target))


def mse(pred: Operand, target: Operand) -> Tensor:
    """(v − t)²."""
    return mse_formula(*as_operands(pred, target))


def msle(pred: Operand, target: Operand, *, base: float = 10) -> Tensor:
    """(log(1 + |v|) − log(1 + |t|))².

    Base 10 reproduces the paper's Table 1. scikit-learn and Keras use `base=math.e`.
    """
    if not 0 < base < math.inf or base == 1:
        raise InputError(f"MSLE's base must be above 0 and not 1, but is {base!r}.")
    return msle_formula(*as_operands(pred, target), base)


def huber(pred: Operand, target: Operand, *, delta: float = 1.0) -> Tensor:
    """(v − t)²/2 within `delta` of the target, and delta · (|v − t| − delta/2) beyond it."""
    if not 0 < delta < math.inf:
        raise InputError(f"Huber's delta must be a finite number above 0, not {delta!r}.")
    return huber_formula(*as_operands(pred, target), delta)


def log_ratio(pred: Operand, target: Operand) -> Tensor:
    """|log10(v / t)|. It is 0 where v = t = 0, and infinite where only one of them is 0."""
    v, t = as_operands(pred, target)
    require_magnitudes("The log ratio", v, t)
    return log_ratio_formula(v, t)


# The formulas compute in their operands' own dtype, which the precision views rely on.


def ntl_formula(v: Tensor, t: Tensor) -> Tensor:
    return (v - t).abs()


def mse_formula(v: Tensor, t: Tensor) -> Tensor:
    return (v - t).square()


def msle_formula(v: Tensor, t: Tensor, base: float = 10) -> Tensor:
    low, high = torch.minimum(v.abs(), t.abs()), torch.maximum(v.abs(), t.abs())
    # One logarithm of a ratio: a difference of two would cancel next to the target.
    return (torch.log1p((high - low) / (1 + low)) / math.log(base)).square()


def huber_formula(v: Tensor, t: Tensor, delta: float = 1.0) -> Tensor:
    gap = (v - t).abs()
    inner = gap.clamp(max=delta)
    return inner.square() / 2 + delta * torch.where(gap > delta, gap - delta, 0)


def log_ratio_formula(v: Tensor, t: Tensor) -> Tensor:
    has_zero = (v == 0) | (t == 0)
    decades = decades_apart(torch.where(has_zero, 1, v), torch.where(has_zero, 1, t))
    return torch.where(has_zero & (v != t), torch.inf, decades)
