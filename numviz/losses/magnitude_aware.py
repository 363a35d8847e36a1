"""MALL, the Magnitude-Aware Log Loss of "Number Value Loss in LLMs and N-adic Tokenization"."""

import math

import torch
from torch import Tensor

from numviz.errors import InputError
from numviz.losses.blocks import BLOCK_SIZE, blocks
from numviz.losses.operands import Operand, as_operands, require_magnitudes

EXPONENT, FLOOR, GAIN, POWER = 1.2, 1e-3, 0.01, 3.0
LN10 = math.log(10)


def mall(
    pred: Operand,
    target: Operand,
    *,
    exponent: float = EXPONENT,
    floor: float = FLOOR,
    gain: float = GAIN,
    power: float = POWER,
    check: bool = True,
) -> Tensor:
    """Return T1 + T2 elementwise; `mall_terms` has the formulas and the arguments.

    >>> round(float(mall(999, 1e-12)), 4)
    37.3471
    """
    v, t = as_operands(pred, target)
    constants = _checked_constants(exponent, floor, gain, power)
    if _suits_blocks(v, t):
        return _mall_in_blocks(v, t, constants, check)
    if check:
        require_magnitudes("MALL", v, t)
    return mall_formula(v, t, *constants)


def mall_terms(
    pred: Operand,
    target: Operand,
    *,
    exponent: float = EXPONENT,
    floor: float = FLOOR,
    gain: float = GAIN,
    power: float = POWER,
    check: bool = True,
) -> tuple[Tensor, Tensor]:
    """Return MALL's precision term T1 and magnitude term T2, in the broadcast shape.

        T1 = log10(1 + |v − t|^exponent / (min(v, t) + floor · max(v, t)))
        T2 = gain · |log10 v − log10 t|^power, or 0 where v or t is 0

    Both are 0, with zero gradient, at v = t. A negative, NaN or infinite value raises
    `InputError`; `check=False` skips that test, and with it a wait for the device.
    """
    v, t = as_operands(pred, target)
    constants = _checked_constants(exponent, floor, gain, power)
    if check:
        require_magnitudes("MALL", v, t)
    return _terms(v, t, *constants)


def mall_formula(
    v: Tensor,
    t: Tensor,
    exponent: float = EXPONENT,
    floor: float = FLOOR,
    gain: float = GAIN,
    power: float = POWER,
) -> Tensor:
    """MALL in the operands' own dtype, unchecked."""
    t1, t2 = _terms(v, t, exponent, floor, gain, power)
    return t1 + t2


def decades_apart(v: Tensor, t: Tensor) -> Tensor:
    """|log10 v − log10 t| for positive operands, accurate next to v = t as well."""
    low, high = torch.minimum(v, t), torch.maximum(v, t)
    near = high < 2 * low
    # The far branch avoids high / low, whose derivative overflows float32.
    close_ratio = torch.where(near, high - low, 0) / low
    return torch.where(near, torch.log1p(close_ratio), high.log() - low.log()) / LN10


def _terms(
    v: Tensor, t: Tensor, exponent: float, floor: float, gain: float, power: float
) -> tuple[Tensor, Tensor]:
    # Stand-ins go in before any logarithm: an unselected `where` branch still sends NaN backwards.
    same = v == t
    low = torch.where(same, 1, torch.minimum(v, t))
    high = torch.where(same, 2, torch.maximum(v, t))
    gap = high - low
    # Scale-free factors first, so that gap^exponent cannot overflow or vanish by itself.
    kernel = (gap / high) / (low / high + floor) * gap ** (exponent - 1)
    t1 = torch.where(same, 0, torch.log1p(kernel) / LN10)

    has_zero = low == 0
    decades = decades_apart(torch.where(has_zero, 1, low), torch.where(has_zero, 2, high))
    t2 = torch.where(same | has_zero, 0, gain * decades**power)
    return t1, t2


def _checked_constants(
    exponent: float, floor: float, gain: float, power: float
) -> tuple[float, float, float, float]:
    for name, value in (("exponent", exponent), ("power", power)):
        if not 0 < value < math.inf:
            raise InputError(f"MALL's {name} must be a finite number above 0, not {value!r}.")
    for name, value in (("floor", floor), ("gain", gain)):
        if not 0 <= value < math.inf:
            raise InputError(f"MALL's {name} must be a finite number, 0 or more, not {value!r}.")
    return exponent, floor, gain, power


def _suits_blocks(v: Tensor, t: Tensor) -> bool:
    if torch.compiler.is_compiling() or v.device.type != "cpu":
        return False
    if torch.is_grad_enabled() and (v.requires_grad or t.requires_grad):
        return False
    return torch.broadcast_tensors(v, t)[0].numel() >= BLOCK_SIZE // 8


def _mall_in_blocks(
    v: Tensor, t: Tensor, constants: tuple[float, float, float, float], check: bool
) -> Tensor:
    """The same values without a graph: in place, in blocks that stay in the CPU's cache."""
    exponent, floor, gain, power = constants
    # Between 1/limit and limit no intermediate below can overflow.
    limit = 10 ** (200 / max(exponent, 2))
    v, t = torch.broadcast_tensors(v.detach(), t.detach())
    result = torch.empty(v.shape, dtype=v.dtype)
    scratch = torch.empty(3, min(v.numel(), BLOCK_SIZE), dtype=torch.float64)
    for v_block, t_block, out in blocks(v, t, result):
        low, high, gap = (row[: out.numel()].view(out.shape) for row in scratch)
        torch.minimum(v_block, t_block, out=low)
        torch.maximum(v_block, t_block, out=high)
        unusual = None
        if not (low.min() > 1 / limit and high.max() < limit):
            unusual = (~((low > 1 / limit) & (high < limit))).nonzero(as_tuple=True)

        torch.sub(high, low, out=gap)
        denominator = torch.add(low, high, alpha=floor, out=high)
        log_ratio = torch.div(gap, low, out=low).log1p_()
        # exp(log) is several times as fast as pow, and good to 1e-13.
        t1 = gap.log_().mul_(exponent).exp_().div_(denominator).log1p_().mul_(1 / LN10)
        torch.add(t1, log_ratio.pow_(power), alpha=gain / LN10**power, out=out)

        if unusual is not None:
            rare_v, rare_t = v_block[unusual], t_block[unusual]
            if check:
                require_magnitudes("MALL", rare_v, rare_t)
            out[unusual] = mall_formula(rare_v, rare_t, *constants)
    return result
