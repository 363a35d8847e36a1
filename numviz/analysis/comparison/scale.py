"""Counting decades, also where some values are zero or negative."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from numviz.numerics.search import Floats

LN10 = math.log(10)


@dataclass(frozen=True)
class Scale:
    """Counts decades: log10 y or, with a `unit`, on both sides of 0 from that size up."""

    unit: float = 0

    @classmethod
    def of(cls, y: Floats) -> "Scale":
        """Signed values and zeros take the decade of their smallest tenth as the unit."""
        if y.min() > 0:
            return cls()
        return cls(float(f"1e{math.floor(math.log10(np.quantile(abs(y[y != 0]), 0.1)))}"))

    def decades(self, y: ArrayLike) -> Floats:
        return np.arcsinh(np.divide(y, 2 * self.unit)) / LN10 if self.unit else np.log10(y)

    def values(self, decades: ArrayLike) -> Floats:
        power = np.power(10.0, decades)
        return self.unit * (power - 1 / power) if self.unit else power
