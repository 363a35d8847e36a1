"""MALL without a graph: a third of the operations, in place, in blocks that stay in the cache."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import torch
from torch import Tensor
from torch.autograd import forward_ad

Constants: TypeAlias = tuple[float, float, float, float]
Terms: TypeAlias = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
BLOCK_SIZE = 1 << 16
LN10 = math.log(10)


def applies(v: Tensor, t: Tensor, constants: Constants) -> bool:
    """Whether these are plain CPU tensors that no kind of differentiation is watching."""
    if torch.compiler.is_compiling() or not (v.is_cpu and t.is_cpu and v.numel() and t.numel()):
        return False
    if Tensor in map(type, constants):  # The result would be larger than its operands.
        return False
    if torch.is_grad_enabled() and (v.requires_grad or t.requires_grad):
        return False
    # torch.func's wrappers have no storage, and forward-mode tangents do not require grad.
    try:
        return all(x.data_ptr() and forward_ad.unpack_dual(x).tangent is None for x in (v, t))
    except RuntimeError:
        return False


def total(v: Tensor, t: Tensor, constants: Constants, careful: Terms) -> Tensor:
    """Return T1 + T2. `careful` takes over the few pairs that could overflow, or are invalid."""
    v, t = torch.broadcast_tensors(v, t)
    if v.numel() <= BLOCK_SIZE:
        return torch.add(*terms(v, t, constants, careful)).to(v.dtype)
    result = v.new_empty(v.shape)
    scratch = v.new_empty(3, BLOCK_SIZE, dtype=torch.float64)
    for v_block, t_block, out in _blocks(v, t, result):
        rows = [row[: out.numel()].view(out.shape) for row in scratch]
        torch.add(*terms(v_block, t_block, constants, careful, rows), out=out)
    return result


def terms(
    v: Tensor,
    t: Tensor,
    constants: Constants,
    careful: Terms,
    scratch: Sequence[Tensor | None] = (None, None, None),
) -> tuple[Tensor, Tensor]:
    """Return T1 and T2 in float64, in the three `scratch` tensors if they are given."""
    exponent, floor, gain, power = constants
    low = torch.minimum(v, t, out=scratch[0]).double()
    high = torch.maximum(v, t, out=scratch[1]).double()
    # Between 1/limit and limit no intermediate below can overflow.
    limit = 10 ** (200 / max(exponent, 2))
    least, most = low.min().item(), high.max().item()
    has_zero, unusual = least == 0, None
    is_zero_usual = has_zero and floor > 1e-50
    if is_zero_usual and all(x.equal(torch.threshold(x, 1 / limit, 0)) for x in (low, high)):
        least = 1  # Nothing is tiny but zeros, as among tokens. This test is faster than the masks.
    if not (least > 1 / limit and most < limit):
        inside = (low > 1 / limit) & (high < limit)
        if is_zero_usual:
            inside |= (low == 0) & (high < limit) & ((high > 1 / limit) | (high == 0))
        unusual = None if inside.all() else ~inside

    gap = torch.sub(high, low, out=scratch[2])
    denominator = torch.add(low, high, alpha=floor, out=high)
    log_ratio = torch.div(gap, low, out=low)
    if has_zero:
        log_ratio.nan_to_num_(0, 0)
    t2 = _raise(log_ratio.log1p_(), power).mul_(gain / LN10**power)
    t1 = _raise(gap, exponent).div_(denominator).log1p_().mul_(1 / LN10)
    if has_zero:
        t1.nan_to_num_(0)
    if unusual is not None:
        rare = careful(*(x.expand(unusual.shape)[unusual].double() for x in (v, t)))
        t1[unusual], t2[unusual] = rare
    return t1, t2


def float32_costs(v: Tensor, t: Tensor, gap: Tensor, constants: Constants) -> Tensor:
    """MALL between many tokens and a batch's labels, the bulk of a training loss's work."""
    exponent, floor, gain, power = constants
    gap = gap.abs_()
    # The clamp turns the 0/0 of two zeros into 0.
    high = torch.maximum(v, t.clamp_min(1e-34))
    ratio = gap / torch.minimum(v, t).add_(high, alpha=floor)
    t1 = gap.log_().mul_(exponent - 1).exp_().mul_(ratio).log1p_().mul_(1 / LN10)
    # Against a zero the difference is infinite or NaN, and T2 is 0.
    decades = (v.log10() - t.log10()).abs_().nan_to_num_(0, 0)
    return t1.add_(decades.pow_(power), alpha=gain)


def _raise(base: Tensor, exponent: float) -> Tensor:
    if exponent in (1, 2, 3) or base.numel() < 256:
        return base.pow_(exponent)
    # This is twice as fast as pow, and good to 1e-13. log is slow at 0, and exp slower than exp2.
    sign = base.sign()
    return base.clamp_min_(1e-300).log2_().mul_(exponent).exp2_().mul_(sign)


def _blocks(*tensors: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """Yield matching views of equally shaped tensors, each of `BLOCK_SIZE` elements at most."""
    first = tensors[0]
    if first.numel() <= BLOCK_SIZE:
        yield tensors
        return
    rows = BLOCK_SIZE // first[0].numel()
    if rows:
        yield from zip(*(tensor.split(rows) for tensor in tensors), strict=True)
    else:
        for row in zip(*tensors, strict=True):
            yield from _blocks(*row)
