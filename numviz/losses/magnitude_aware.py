"""MALL, the Magnitude-Aware Log Loss of "Number Value Loss in LLMs and N-adic Tokenization"."""

import functools
import math

import torch
from torch import Tensor

from numviz.errors import InputError
from numviz.losses import in_place
from numviz.losses.declaration import Constant, Loss
from numviz.losses.formula import Formula
from numviz.losses.in_place import LN10, Constants
from numviz.losses.operands import ONE, ZERO, Operand, as_operands, require_magnitudes

EXPONENT, FLOOR, GAIN, POWER = 1.2, 1e-3, 0.01, 3.0
_LN10 = ONE * LN10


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
    """Return MALL, the Magnitude-Aware Log Loss, for each pair of prediction v and target t.

    It is T1 + T2, and both terms are 0 with zero gradient at v = t:

        T1 = log10(1 + |v − t|^exponent / (min(v, t) + floor · max(v, t)))
        T2 = gain · |log10 v − log10 t|^power, or 0 where v or t is 0

    Args:
        pred: Predictions of 0 or more, as a tensor, an array or a number of any shape.
        target: Targets of 0 or more, in the same unit and in a shape that broadcasts with `pred`.
        exponent: Above 0. At 1 only the ratio matters, and above 1 large values weigh more.
        floor: 0 or more. It is the share of the larger value in T1's denominator.
        gain: The weight of T2, 0 or more.
        power: Above 0. It sets how fast T2 grows with the decades between v and t.
        check: Whether to refuse values outside the domain. False saves a wait for the GPU.

    Returns:
        One loss for each pair, in the broadcast shape. It is float32 if both operands are tensors
        of float32 or half precision, and float64 otherwise.

    Raises:
        InputError: If a value is negative, NaN or infinite, if a constant is out of range, or if
            the shapes do not broadcast. (N, 1) against (N,) is refused as a likely mistake.

    Examples:
        >>> round(mall(999, 1e-12).item(), 4)
        37.3471
        >>> mall(torch.ones(4, 1), torch.ones(1, 3)).shape
        torch.Size([4, 3])

    References:
        "Number Value Loss in LLMs and N-adic Tokenization", §3.
    """
    v, t = as_operands(pred, target)
    constants = _checked_constants(exponent, floor, gain, power)
    if in_place.applies(v, t, constants):
        careful = functools.partial(_checked_terms, constants=constants, check=check)
        return in_place.total(v, t, constants, careful)
    t1, t2 = _checked_terms(v, t, constants, check)
    return t1 + t2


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
    """Return MALL's precision term T1 and its magnitude term T2. `mall` has the formulas.

    Args:
        pred: Predictions of 0 or more, as a tensor, an array or a number of any shape.
        target: Targets of 0 or more, in the same unit and in a shape that broadcasts with `pred`.
        exponent: The exponent of |v − t| in T1, above 0.
        floor: The share of the larger value in T1's denominator, 0 or more.
        gain: The weight of T2, 0 or more.
        power: The exponent of the decades between v and t in T2, above 0.
        check: Whether to refuse values outside the domain. False saves a wait for the GPU.

    Returns:
        T1 and T2, each in the broadcast shape.

    Raises:
        InputError: In the same cases as `mall`.

    Examples:
        >>> t1, t2 = mall_terms(1000, 1)
        >>> round(t1.item(), 3), round(t2.item(), 3)
        (3.299, 0.27)

    References:
        "Number Value Loss in LLMs and N-adic Tokenization", §3.
    """
    v, t = as_operands(pred, target)
    constants = _checked_constants(exponent, floor, gain, power)
    if in_place.applies(v, t, constants):
        careful = functools.partial(_checked_terms, constants=constants, check=check)
        t1, t2 = in_place.terms(v, t, constants, careful)
        return t1.to(v.dtype), t2.to(v.dtype)
    return _checked_terms(v, t, constants, check)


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
    kernel = (gap / high) / (low / high + floor) * _power(gap, exponent - 1)
    t1 = torch.where(same, 0, torch.log1p(kernel) / LN10)

    has_zero = low == 0
    decades = decades_apart(torch.where(has_zero, 1, low), torch.where(has_zero, 2, high))
    t2 = torch.where(same | has_zero, 0, gain * _power(decades, power))
    return t1, t2


def _power(base: Tensor, exponent: float | Tensor) -> Tensor:
    """With a column of exponents, all rows share one logarithm."""
    return (base.log2() * exponent).exp2() if isinstance(exponent, Tensor) else base**exponent


def _checked_constants(exponent: float, floor: float, gain: float, power: float) -> Constants:
    """A tensor holds the stops of a slider, which are in range."""
    for name, value in (("exponent", exponent), ("power", power)):
        if not (isinstance(value, Tensor) or 0 < value < math.inf):
            raise InputError(f"MALL's {name} must be a finite number above 0, not {value!r}.")
    for name, value in (("floor", floor), ("gain", gain)):
        if not (isinstance(value, Tensor) or 0 <= value < math.inf):
            raise InputError(f"MALL's {name} must be a finite number, 0 or more, not {value!r}.")
    return exponent, floor, gain, power


def _checked_terms(
    v: Tensor, t: Tensor, constants: Constants, check: bool
) -> tuple[Tensor, Tensor]:
    if check:
        require_magnitudes("MALL", v, t)
    return _terms(v, t, *constants)


def _slope(
    v: Tensor,
    t: Tensor,
    exponent: float | Tensor = EXPONENT,
    floor: float | Tensor = FLOOR,
    gain: float | Tensor = GAIN,
    power: float | Tensor = POWER,
) -> Tensor:
    """dL/dv in float64. A descent needs many in a row, and autograd takes several times as long."""
    error, low = v - t, torch.minimum(v, t)
    gap, denominator = error.abs(), low + floor * torch.maximum(v, t)
    # T1 = log10(1 + K), so its slope is that of log K, times K / (1 + K).
    log_slope = exponent / error - torch.where(v > t, floor, ONE) / denominator
    t1 = log_slope / (denominator / gap.pow(exponent) + ONE)
    decades = (gap / low).log1p_().div_(_LN10)
    t2 = (decades.pow(power - 1) * (gain * power) / v).copysign(error)
    return (t1 + t2.where(low.bool(), ZERO)).where(v != t, ZERO).div_(_LN10)


MALL = Loss(
    "MALL",
    mall,
    Formula(
        "log10(1 + abs(v-t)^exponent / (min(v,t) + floor*max(v,t)))"
        " + gain*abs(log10(v) - log10(t))^power",
        exponent=EXPONENT, floor=FLOOR, gain=GAIN, power=POWER,
    ),
    "ink",
    _slope,
    {
        "exponent": Constant(
            EXPONENT, 0.5, 2, label="exponent", step=0.05,
            help="Of |v − t| in T1. At 1 only the ratio matters; above 1 large numbers weigh more.",
        ),
        "floor": Constant(
            FLOOR, 1e-9, 1, label="floor", log=True,
            help="The share of the larger value in T1's denominator. It sets where T1 flattens.",
        ),
        "gain": Constant(
            GAIN, 0, 1000, label="gain", step=0.002, slider=(0, 0.05), help="The weight of T2."
        ),
        "power": Constant(
            POWER, 1, 8, label="power", step=0.1, slider=(1, 4),
            help="How fast T2 grows with the number of decades between v and t.",
        ),
    },
    needs_magnitudes=True,
    name="mall",
    title="Magnitude-Aware Log Loss",
    is_built_in=True,
    kernel=functools.partial(in_place.float32_costs, constants=(EXPONENT, FLOOR, GAIN, POWER)),
)  # fmt: skip
