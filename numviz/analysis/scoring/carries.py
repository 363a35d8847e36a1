"""Errors at a token boundary: near misses across a carry, as 999 for 1000 or 41.99 for 42."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numviz.numerics.metrics import power_of_ten
from numviz.tokenizers.digits import PLACES, WHOLE_DIGITS

REACH = 0.1
"""The two numbers must be closer than this share of the unit of the token that flips."""


class Carries(NamedTuple):
    rows: NDArray[np.intp]
    boundaries: NDArray[np.float64]
    """The round number that each pair straddles."""
    gaps: NDArray[np.float64]
    """How far apart each pair is, as a share of the larger."""


def find_carries(pred: np.ndarray, target: np.ndarray, group_size: int) -> Carries:
    """Find the pairs within NST's range that lie close to either side of a token's multiple."""
    low, high = np.minimum(pred, target), np.maximum(pred, target)
    rows = np.flatnonzero((low < high) & (low > (1 - 2 * REACH) * high))
    rows = rows[(low[rows] >= 10.0**-PLACES) & (high[rows] < 10.0**WHOLE_DIGITS)]
    low, high = low[rows], high[rows]
    # The smallest unit within reach. The margin keeps out a gap of exactly the reach.
    smallest = np.log10((high - low) * (1 + 1e-9) / REACH)
    power = np.ceil(smallest / group_size).astype(np.int64) * group_size
    unit, scale = power_of_ten(power), power_of_ten(np.abs(power))
    count = np.rint(high / unit)
    # Dividing by 1000 gives the float that "0.003" reads as; multiplying by 0.001 may not.
    boundaries = np.where(power < 0, count / scale, count * scale)
    crossed = (low < boundaries) & (boundaries <= high) & (power > -PLACES)
    return Carries(rows[crossed], boundaries[crossed], ((high - low) / high)[crossed])
