"""The losses that MALL is compared with, each with its slope and its declaration.

All take a prediction v and a target t as tensors, arrays or numbers that broadcast, and return
one loss for each pair. The slopes take float64 tensors, and the tests hold them against autograd.
"""

import functools
import math
import warnings

import torch
from torch import Tensor

from numviz.errors import InputError
from numviz.losses.declaration import Constant, Loss
from numviz.losses.formula import Formula
from numviz.losses.magnitude_aware import LN10, decades_apart
from numviz.losses.operands import ONE, ZERO, Operand, as_operands, require_magnitudes

_built_in = functools.partial(Loss, is_built_in=True)


def ntl(pred: Operand, target: Operand) -> Tensor:
    """Return |v − t|, the distance inside the Number Token Loss. Its best guess is the median.

    Args:
        pred: Predictions, as a tensor, an array or a number of any shape.
        target: Targets, in the same unit and in a shape that broadcasts with `pred`.

    Returns:
        One loss for each pair, in the broadcast shape and in the operands' unit.

    Raises:
        InputError: If an operand is not made of numbers, or if the shapes do not broadcast.

    Examples:
        >>> ntl([999, 1002], 1000).tolist()
        [1.0, 2.0]

    References:
        "Regress, Don't Guess – A Regression-like Loss on Number Tokens for Language Models".
    """
    v, t = as_operands(pred, target)
    return (v - t).abs()


NTL = _built_in(
    "NTL",
    ntl,
    Formula("abs(v-t)"),
    "orange",
    lambda v, t: (v - t).sign(),
    name="ntl",
    title="Absolute error",
)


def mse(pred: Operand, target: Operand) -> Tensor:
    """Return the squared error (v − t)². Its best guess is the mean.

    Args:
        pred: Predictions, as a tensor, an array or a number of any shape.
        target: Targets, in the same unit and in a shape that broadcasts with `pred`.

    Returns:
        One loss for each pair, in the broadcast shape and in the square of the operands' unit.

    Raises:
        InputError: If an operand is not made of numbers, or if the shapes do not broadcast.

    Examples:
        >>> mse([1, 5], 2).tolist()
        [1.0, 9.0]

    References:
        "Making and Evaluating Point Forecasts".
    """
    v, t = as_operands(pred, target)
    return (v - t).square()


MSE = _built_in(
    "MSE",
    mse,
    Formula("(v-t)^2"),
    "pink",
    lambda v, t: 2 * (v - t),
    name="mse",
    title="Squared error",
)


def msle(pred: Operand, target: Operand, *, base: float = 10, check: bool = True) -> Tensor:
    """Return the squared log error (log(1 + |v|) − log(1 + |t|))².

    It cannot see a sign, so use `asinh` for signed values. Its slope at 0 is taken from the right.

    Args:
        pred: Predictions, as a tensor, an array or a number of any shape.
        target: Targets, in the same unit and in a shape that broadcasts with `pred`.
        base: The logarithm's base. The paper uses 10, and scikit-learn and Keras use `math.e`.
        check: Whether to warn of a negative value. False saves a wait for the GPU.

    Returns:
        One loss for each pair, in the broadcast shape.

    Raises:
        InputError: If the base is 1 or not above 0, or if the shapes do not broadcast.

    Examples:
        >>> round(msle(999, 9).item(), 6)
        4.0

    References:
        "Number Value Loss in LLMs and N-adic Tokenization", §3.3 and Table 1.
    """
    if not 0 < base < math.inf or base == 1:
        raise InputError(f"MSLE's base must be above 0 and not 1, but is {base!r}.")
    v, t = as_operands(pred, target)
    if check and not v.is_meta and ((v < 0).any() or (t < 0).any()):
        warnings.warn("MSLE compares sizes: −x counts as x. For signs use asinh.", stacklevel=2)
    # Not `abs`, whose slope at 0 is 0: a model that starts there would never move.
    v, t = torch.where(v < 0, -v, v), torch.where(t < 0, -t, t)
    low, high = torch.minimum(v, t), torch.maximum(v, t)
    # One logarithm of a ratio: a difference of two would cancel next to the target.
    return (torch.log1p((high - low) / (1 + low)) / math.log(base)).square()


def _msle_slope(v: Tensor, t: Tensor, base: float = 10) -> Tensor:
    size, true_size = v.abs(), t.abs()
    error = size - true_size
    logs = (error.abs() / (torch.minimum(size, true_size) + ONE)).log1p_().copysign(error)
    return torch.where(v < ZERO, -logs, logs) / (size + ONE) * (2 / math.log(base) ** 2)


MSLE = _built_in(
    "MSLE",
    msle,
    Formula("((log(1+abs(v)) - log(1+abs(t))) / log(base))^2", base=10),
    "green",
    _msle_slope,
    {
        "base": Constant(
            10,
            label="base",
            help="The paper uses 10; scikit-learn and Keras use e.",
            choices=(("10", 10), ("e", math.e)),
        )
    },
    name="msle",
    title="Squared log error",
)


def huber(pred: Operand, target: Operand, *, delta: float = 1.0) -> Tensor:
    """Return (v − t)²/2 within `delta` of the target, and delta · (|v − t| − delta/2) beyond it.

    Args:
        pred: Predictions, as a tensor, an array or a number of any shape.
        target: Targets, in the same unit and in a shape that broadcasts with `pred`.
        delta: The error at which it turns from squared to absolute, in the operands' unit.

    Returns:
        One loss for each pair, in the broadcast shape.

    Raises:
        InputError: If `delta` is not finite and above 0, or if the shapes do not broadcast.

    Examples:
        >>> huber([0.5, 3], 0, delta=1).tolist()
        [0.125, 2.5]

    References:
        "Robust Estimation of a Location Parameter".
    """
    if not (isinstance(delta, Tensor) or 0 < delta < math.inf):
        raise InputError(f"Huber's delta must be a finite number above 0, not {delta!r}.")
    v, t = as_operands(pred, target)
    gap = (v - t).abs()
    return gap.clamp(max=delta).square() / 2 + delta * torch.where(gap > delta, gap - delta, 0)


HUBER = _built_in(
    "Huber",
    huber,
    Formula("where(abs(v-t) <= delta, (v-t)^2/2, delta*(abs(v-t) - delta/2))"),
    "sky",
    lambda v, t, delta=1.0: (v - t).clamp(-delta, delta),
    {
        "delta": Constant(
            1.0, 1e-15, 1e18, label="δ", log=True, slider=(1e-6, 1e9),
            help="The error at which it turns from squared to absolute.",
        )
    },
    name="huber",
    title="Huber's loss",
)  # fmt: skip


def log_ratio(pred: Operand, target: Operand, *, check: bool = True) -> Tensor:
    """Return |log10(v / t)|, the number of decades between prediction and target.

    Args:
        pred: Predictions of 0 or more, as a tensor, an array or a number of any shape.
        target: Targets of 0 or more, in the same unit and in a shape that broadcasts with `pred`.
        check: Whether to refuse values outside the domain. False saves a wait for the GPU.

    Returns:
        One loss for each pair, in the broadcast shape. It is 0 where v = t = 0, and infinite where
        only one of them is 0.

    Raises:
        InputError: If a value is negative, NaN or infinite, or if the shapes do not broadcast.

    Examples:
        >>> log_ratio([1, 100, 0], 10).round(decimals=6).tolist()
        [1.0, 1.0, inf]

    References:
        "A better measure of relative prediction accuracy for model selection and model estimation".
    """
    v, t = as_operands(pred, target)
    if check:
        require_magnitudes("The log ratio", v, t)
    has_zero = (v == 0) | (t == 0)
    decades = decades_apart(torch.where(has_zero, 1, v), torch.where(has_zero, 1, t))
    return torch.where(has_zero & (v != t), torch.inf, decades)


LOG_RATIO = _built_in(
    "|log10 ratio|",
    log_ratio,
    Formula("abs(log10(v/t))"),
    "violet",
    lambda v, t: ((v - t).sign() / (v * LN10)).masked_fill((v == 0) | (t == 0), 0),
    needs_magnitudes=True,
    name="log-ratio",
    title="Powers of ten apart",
)


def asinh(pred: Operand, target: Operand, *, scale: float = 1.0) -> Tensor:
    """Return |asinh(v / scale) − asinh(t / scale)| / ln 10, for values of either sign and for 0.

    Args:
        pred: Predictions, as a tensor, an array or a number of any shape.
        target: Targets, in the same unit and in a shape that broadcasts with `pred`.
        scale: In the operands' unit. The loss is linear within ± this, and counts decades beyond.

    Returns:
        One loss for each pair, in the broadcast shape.

    Raises:
        InputError: If `scale` is not finite and above 0, or if the shapes do not broadcast.

    Examples:
        >>> round(asinh(-1e6, 1e6).item(), 3)
        12.602

    References:
        "Alternative Transformations to Handle Extreme Values of the Dependent Variable".
    """
    if not (isinstance(scale, Tensor) or 0 < scale < math.inf):
        raise InputError(f"asinh's scale must be a finite number above 0, not {scale!r}.")
    v, t = as_operands(pred, target)
    is_below = v + t < 0
    v, t = torch.where(is_below, -v, v), torch.where(is_below, -t, t)
    low, high = torch.minimum(v, t), torch.maximum(v, t)
    near = (high < 2 * low) & (low > 0)
    # Next to the target the difference would cancel, so it is taken as one logarithm.
    a, b = torch.where(near, low, 0) / scale, torch.where(near, high, 0) / scale
    root_a, root_b = (torch.hypot(x, torch.ones_like(x)) for x in (a, b))
    growth = torch.where(near, high - low, 0) / scale * (1 + (a + b) / (root_a + root_b))
    apart = (high / scale).asinh() - (low / scale).asinh()
    return torch.where(near, torch.log1p(growth / (a + root_a)), apart) / LN10


ASINH = _built_in(
    "asinh",
    asinh,
    Formula("abs(asinh(v/scale) - asinh(t/scale)) / log(10)"),
    "blue",
    lambda v, t, scale=1.0: (v - t).sign() / (torch.hypot(v, torch.zeros_like(v) + scale) * LN10),
    {
        "scale": Constant(
            1.0, 1e-15, 1e18, label="scale", log=True, slider=(1e-9, 1e9),
            help="Within ± this it is linear, and beyond it counts powers of ten.",
        )
    },
    name="asinh",
    title="Signed log error",
)  # fmt: skip

BASELINES = (NTL, MSLE, MSE, HUBER, LOG_RATIO, ASINH)
