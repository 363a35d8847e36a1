"""The No-Go theorem in numbers: a per-token sum is continuous only if it is linear.

F(x) = Σ f(value of each token of x). Just below 10^k a number is all nines, at 10^k one token.
"""

import math
from dataclasses import dataclass
from decimal import Decimal

import torch
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.losses import LossFunction, mall
from numviz.tokenizers import NSTTokenizer
from numviz.tokenizers.digits import PLACES, WHOLE_DIGITS

FLOAT_TYPES = {"float16": torch.float16, "bfloat16": torch.bfloat16, "float32": torch.float32}
# The nines go on for this many places, where the slowest tail here (x^0.1) is down to 1e-20.
TAIL_PLACES = 240


@dataclass(frozen=True)
class Jumps:
    """F at the powers of ten 10^k, and its limit from below."""

    k: Tensor
    below: Tensor
    at: Tensor
    has_limit: bool = True
    """False if endless nines were still adding to the sum, so that `below` is a lower bound."""

    @property
    def size(self) -> Tensor:
        return self.at - self.below

    @property
    def relative(self) -> Tensor:
        """The jump as a share of the larger side: 0 is continuous, and ±1 the most there can be."""
        return self.size / torch.maximum(self.at, self.below)


@dataclass(frozen=True)
class FloatRange:
    name: str
    smallest: float
    """The smallest normal number."""
    largest: float
    decades: float
    digits: float
    """Decimal digits of precision: the decades that one sum can hold."""
    holds_linear: bool
    """Whether every value of f(x) = slope · x is a finite normal number in this type."""


def token_function(
    name: str, *, degree: float = 0.5, slope: float = 1.0, **constants: float
) -> LossFunction:
    """Return a per-token loss f, for `jumps`.

    Args:
        name: "linear" is slope · x, "power" is x^degree, "log" is log10(1 + x), and "mall" is
            MALL(x, 0).
        degree: The exponent of "power".
        slope: The factor of "linear".
        **constants: MALL's constants.

    Returns:
        An elementwise function of a tensor of token values.

    Raises:
        InputError: If the name is unknown.

    Examples:
        >>> token_function("power", degree=0.5)(torch.tensor([4.0, 9.0])).tolist()
        [2.0, 3.0]
    """
    functions: dict[str, LossFunction] = {
        "linear": lambda x: slope * x,
        "power": lambda x: x**degree,
        "log": lambda x: torch.log1p(x) / math.log(10),
        "mall": lambda x: mall(x, 0, **constants),  # type: ignore[arg-type]
    }
    if name not in functions:
        raise InputError(f"Unknown function {quoted(name)}. Choose from {', '.join(functions)}.")
    return functions[name]


def additive_loss(numbers: Tensor, f: LossFunction, group_size: int = 1) -> Tensor:
    """Return F(x) over NST tokens."""
    return f(NSTTokenizer(group_size).tokenize_batch(numbers).values).sum(1)


def jumps(f: LossFunction, group_size: int = 1, *, endless: bool = True) -> Jumps:
    """Compare F(10^k) with F(0.999… · 10^k) for every power of ten in NST's range.

    F(x) is the sum of f over the values of the NST tokens of x.

    Args:
        f: An elementwise function of a float64 tensor of token values.
        group_size: The number of digits in a token.
        endless: Whether the nines go on, as in the proof, or stop at NST's 15th decimal place.

    Returns:
        A `Jumps` with the exponents `k` from −14 to 17, and for each of them F `at` 10^k, its
        limit from `below`, the jump's `size`, and its size `relative` to the larger side.

    Examples:
        >>> found = [jumps(token_function(name)) for name in ("linear", "log")]
        >>> [bool(each.relative.abs().max() < 1e-12) for each in found]
        [True, False]

    References:
        "Number Value Loss in LLMs and N-adic Tokenization", §3.2.
    """
    k = torch.arange(1 - PLACES, WHOLE_DIGITS, dtype=torch.float64)
    lowest = -TAIL_PLACES if endless else -PLACES
    starts = torch.arange(lowest // group_size * group_size, WHOLE_DIGITS, group_size).double()
    # A slot holds nines from its own lowest place up to the next slot's, or up to place k.
    ends = torch.minimum(starts + group_size, k[:, None])
    nines = (10**ends - 10 ** starts.clamp(min=lowest)).clamp(min=0)
    costs = f(nines)
    below = costs.sum(1)
    return Jumps(k, below, f(10**k), not endless or bool((costs[:, 0] <= 1e-6 * below).all()))


def linear_range(slope: float = 1.0) -> tuple[float, float]:
    """Return the ends of f(x) = slope · x over NST's range. They are always 33 decades apart."""
    exact = Decimal(str(slope))
    return float(exact.scaleb(-PLACES)), float(exact.scaleb(WHOLE_DIGITS))


def float_ranges(slope: float = 1.0) -> list[FloatRange]:
    """Try a linear f in float16, bfloat16 and float32."""
    ends = torch.tensor(linear_range(slope), dtype=torch.float64)
    ranges = []
    for name, dtype in FLOAT_TYPES.items():
        info, cast = torch.finfo(dtype), ends.to(dtype)
        holds = bool(cast.isfinite().all() and cast[0] >= info.tiny)
        decades = math.log10(info.max / info.tiny)
        ranges.append(FloatRange(name, info.tiny, info.max, decades, -math.log10(info.eps), holds))
    return ranges
