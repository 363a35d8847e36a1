"""What each decoder makes of a number at best: its tokens, and the number that they decode to."""

import math
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numviz.errors import InputError, quoted
from numviz.lab import bins
from numviz.lab.spelling import SPELLINGS, read_spelled
from numviz.tokenizers import NSTTokenizer

BENFORD = np.log10(1 + 1 / np.arange(1, 10))
"""The share of numbers that begin with each digit from 1 to 9, by Benford's law."""


class Bin(NamedTuple):
    low: Decimal
    high: Decimal
    decoded: Decimal


class Writing(NamedTuple):
    decoder: str
    tokens: list[str]
    decoded: Decimal | None
    """None if too few tokens are left to spell a positive number."""


def _decade_bins(mantissa: Decimal) -> list[Bin]:
    ends = (Decimal(1), Decimal(10), mantissa)
    return [Bin(*(end.scaleb(decade) for end in ends)) for decade in bins.DECADES]


def _paper_bins() -> list[Bin]:
    """The outer two reach the ends of the range."""
    lowest, highest = (Decimal(1).scaleb(k) for k in (bins.DECADES.start, bins.DECADES.stop))
    inner = bins.PAPER_EDGES[:-1]
    return [*map(Bin, (lowest, *inner), (*inner, highest), bins.bin_values(bins.PAPER_EDGES))]


VOCABULARIES = {
    "vocab-am": _decade_bins(bins.ARITHMETIC_MANTISSA),
    "vocab-gm": _decade_bins(bins.GEOMETRIC_MANTISSA),
    "vocab-21-paper": _paper_bins(),
}


def bin_of(vocabulary: str, value: Decimal) -> Bin:
    by_decade = vocabulary != "vocab-21-paper"
    index = bins.decade_index(value) if by_decade else bins.bin_index(bins.PAPER_EDGES, value)
    return VOCABULARIES[vocabulary][index]


def writings(value: Decimal) -> list[Writing]:
    """The number as each decoder that writes tokens would write it."""
    if not bins.in_range(value):
        raise InputError(
            f"{quoted(value)} has no decade in the lab's range, 1e-15 up to but not including 1e18."
        )
    spelled = {name: spelling.write(value) for name, spelling in SPELLINGS.items()}
    nst = NSTTokenizer(3)
    triads = nst.tokenize(value)
    mantissa = value.scaleb(-value.adjusted()).normalize()
    return [
        *(Writing(name, tokens, read_spelled(tokens)) for name, tokens in spelled.items()),
        Writing("nst", [token.text for token in triads], nst.decode(triads)),
        Writing("dexp", [f"decade {value.adjusted()}", f"mantissa {mantissa:.7g}"], value),
        *(_binned(name, bin_of(name, value)) for name in VOCABULARIES),
    ]


def leading_digit_shares(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The share of the values whose mantissa lies in 1…2, 2…3, and so on. NaN is left out."""
    digits = [Decimal(repr(v)).as_tuple().digits[0] for v in values.tolist() if math.isfinite(v)]
    return np.bincount(np.array(digits, dtype=int), minlength=10)[1:] / max(len(digits), 1)


def _binned(name: str, found: Bin) -> Writing:
    low, high = (format(end, ",f" if -5 < end.adjusted() < 10 else "e") for end in found[:2])
    return Writing(name, [f"{low} to {high}"], found.decoded)
