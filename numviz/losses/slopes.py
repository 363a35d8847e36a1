"""dL/dv in closed form, for float64 and t > 0. The tests hold each one against autograd.

A descent takes a hundred gradients in a row, and autograd's bookkeeping would cost five times as
much as the maths.
"""

import math

import torch
from torch import Tensor

from numviz.losses.in_place import LN10
from numviz.losses.magnitude_aware import EXPONENT, FLOOR, GAIN, POWER

Constant = float | Tensor


def mall(
    v: Tensor,
    t: Tensor,
    exponent: Constant = EXPONENT,
    floor: Constant = FLOOR,
    gain: Constant = GAIN,
    power: Constant = POWER,
) -> Tensor:
    error, low = v - t, torch.minimum(v, t)
    gap, denominator = error.abs(), low + floor * torch.maximum(v, t)
    # T1 = log10(1 + K), so its slope is that of log K, times K / (1 + K).
    log_slope = exponent / error - torch.where(v > t, floor, torch.ones_like(low)) / denominator
    t1 = log_slope / (1 + denominator / gap**exponent)
    t2 = ((torch.log1p(gap / low) / LN10) ** (power - 1) * (gain * power) / v).copysign(error)
    return (t1 + t2.masked_fill(v == 0, 0)).masked_fill(v == t, 0) / LN10


def ntl(v: Tensor, t: Tensor) -> Tensor:
    return (v - t).sign()


def mse(v: Tensor, t: Tensor) -> Tensor:
    return 2 * (v - t)


def msle(v: Tensor, t: Tensor, base: float = 10) -> Tensor:
    size = v.abs()
    error = size - t
    logs = torch.log1p(error.abs() / (1 + torch.minimum(size, t))).copysign(error)
    return logs * v.sign() / (1 + size) * (2 / math.log(base) ** 2)


def huber(v: Tensor, t: Tensor, delta: float = 1.0) -> Tensor:
    return (v - t).clamp(-delta, delta)


def log_ratio(v: Tensor, t: Tensor) -> Tensor:
    return ((v - t).sign() / (v * LN10)).masked_fill(v == 0, 0)
