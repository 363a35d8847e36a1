"""Turning tensors, arrays and Python numbers into a pair of tensors that a loss can take."""

import math
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

from numviz.errors import InputError

Operand: TypeAlias = Any
"""A tensor, an array, a Python number or a nested list of numbers."""
# For slopes: on a few values, turning a plain number into a tensor takes longer than the operation.
ZERO, ONE = (torch.tensor(x, dtype=torch.float64, device="cpu") for x in (0, 1))


def as_operands(pred: Operand, target: Operand) -> tuple[Tensor, Tensor]:
    """Return both in one dtype, on the device of whichever is a tensor.

    Tensors keep float32 and float64. Half precision becomes float32, since float16 overflows at
    everyday numbers. Everything else is read as float64.
    """
    first, second = _as_tensor(pred), _as_tensor(target)
    if first.ndim and second.ndim and first.shape != second.shape:
        _require_broadcast(first.shape, second.shape)
    if first.dtype == second.dtype == torch.float64 and first.device == second.device:
        return first, second
    devices = [x.device for x in (pred, target) if isinstance(x, Tensor)]
    device = next((d for d in devices if d.type != "cpu"), torch.device("cpu"))
    narrow = all(x.is_floating_point() and x.dtype != torch.float64 for x in (first, second))
    dtype = torch.float32 if narrow or device.type == "mps" else torch.float64
    return first.to(dtype).to(device), second.to(dtype).to(device)


def require_magnitudes(name: str, *operands: Tensor) -> None:
    """Refuse negative, NaN and infinite values, naming the first."""
    for operand in operands:
        if operand.numel() == 0 or operand.is_meta:
            continue
        values = operand.detach()
        lowest, highest = torch.aminmax(values)
        if not (lowest.item() >= 0 and highest.item() < torch.inf):
            wrong = values[~((values >= 0) & (values < torch.inf))][0].item()
            raise InputError(f"{name} needs finite values that are 0 or more, but got {wrong!r}.")


def _require_broadcast(first: torch.Size, second: torch.Size) -> None:
    if any(a != b and a != 1 and b != 1 for a, b in zip(first[::-1], second[::-1], strict=False)):
        raise InputError(f"Shapes {tuple(first)} and {tuple(second)} do not broadcast.")
    count = math.prod(first)
    is_slip = len(first) != len(second) and count == math.prod(second)
    if is_slip and math.prod(shape := torch.broadcast_shapes(first, second)) > count:
        raise InputError(
            f"Shapes {tuple(first)} and {tuple(second)} would broadcast to {tuple(shape)}, so "
            "every prediction would meet every target. Give both one shape, or for a grid of all "
            "pairs give them as (N, 1) and (1, N)."
        )


def _as_tensor(value: Operand) -> Tensor:
    if isinstance(value, Tensor):
        return value
    try:
        array = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"A loss takes numbers that fit float64: {error}") from None
    # torch cannot share read-only or reversed memory.
    shareable = array.flags.writeable and all(stride >= 0 for stride in array.strides)
    return torch.from_numpy(array if shareable else array.copy())
