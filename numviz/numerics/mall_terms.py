"""MALL's two terms on NumPy arrays, and the distance at which the second takes over."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from numviz.losses import LOSSES, BoundLoss, mall_terms
from numviz.numerics.search import Floats
from numviz.tokenizers.digits import PLACES, WHOLE_DIGITS

LOWEST, HIGHEST = -PLACES, WHOLE_DIGITS
"""The paper's range, as powers of ten."""
PAPER = LOSSES["mall"].bind()
"""MALL with the paper's constants."""


def terms_of(mall: BoundLoss, v: ArrayLike, t: ArrayLike) -> tuple[Floats, Floats]:
    t1, t2 = mall_terms(v, t, check=True, **mall.constants)
    return t1.numpy(), t2.numpy()


def takeover_distance(mall: BoundLoss, target: float, side: int) -> float:
    """How many decades above (`side` 1) or below (−1) the target T2 passes T1 for good.

    Infinite if T1 is still the larger across the paper's whole range.
    """

    def lead(decades: ArrayLike) -> Floats:
        t1, t2 = terms_of(mall, target * 10.0 ** (side * np.asarray(decades)), target)
        return t2 - t1

    steps = np.linspace(0, HIGHEST - LOWEST, 1000)
    last = np.flatnonzero(lead(steps) <= 0)[-1]
    if last == len(steps) - 1:
        return math.inf
    return float(brentq(lead, steps[last], steps[last + 1], xtol=1e-4))
