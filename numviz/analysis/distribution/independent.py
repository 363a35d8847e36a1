"""Paper A's assumption, applied to a model's numbers: each digit is drawn on its own."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numviz.hf.numbers import thin
from numviz.writing.numbers import plain_text

MOST_LISTED = 10_000
"""A shape with more values than this is sampled."""
_FEWEST_SAMPLED = 100


class Shape(NamedTuple):
    sign: str
    whole_digits: int
    decimals: int

    def value(self, digits: str) -> Decimal:
        return Decimal(f"{self.sign}{digits}e-{self.decimals}")


class IndependentDigits:
    """Keeps each shape's probability, and within a shape each place's distribution over 0 to 9."""

    def __init__(self, masses: Mapping[Decimal, float]) -> None:
        total = math.fsum(masses.values())
        self._counts: dict[Shape, NDArray[np.float64]] = {}
        for value, mass in masses.items():
            shape, digits = _shape_and_digits(value)
            counts = self._counts.setdefault(shape, np.zeros((len(digits), 10)))
            counts[range(len(digits)), digits] += mass / total

    def probability(self, value: Decimal) -> float:
        shape, digits = _shape_and_digits(value)
        if shape not in self._counts:
            return 0.0
        share, marginals = self._marginals(shape)
        return share * float(marginals[range(len(digits)), digits].prod())

    def modes(self) -> list[Decimal]:
        """The likeliest value of each shape."""
        return [
            shape.value("".join(map(str, counts.argmax(1))))
            for shape, counts in self._counts.items()
        ]

    def listed(self, rng: np.random.Generator) -> tuple[dict[Decimal, float], float]:
        """Return values with probabilities that add up to 1, and the share that is not sampled."""
        masses: dict[Decimal, float] = {}
        exact_share = 0.0
        for shape in sorted(self._counts):
            share, marginals = self._marginals(shape)
            fits = math.prod(np.count_nonzero(marginals, axis=1).tolist()) <= MOST_LISTED
            most = MOST_LISTED if fits else max(int(share * MOST_LISTED), _FEWEST_SAMPLED)
            texts, weights, is_exact = [""], np.array([share]), np.array([True])
            for marginal in marginals:
                products = np.outer(weights, marginal).ravel()
                possible = np.flatnonzero(products)
                places, weights = thin(products[possible], most, rng)
                places = possible[places]
                is_exact = is_exact[places // 10] & (weights == products[places])
                texts = [f"{texts[place // 10]}{place % 10}" for place in places.tolist()]
            masses.update(zip(map(shape.value, texts), weights.tolist(), strict=True))
            exact_share += float(weights[is_exact].sum())
        return masses, exact_share

    def _marginals(self, shape: Shape) -> tuple[float, NDArray[np.float64]]:
        share = float(self._counts[shape][0].sum())
        return share, self._counts[shape] / share


def _shape_and_digits(value: Decimal) -> tuple[Shape, list[int]]:
    whole, _, fraction = plain_text(value.copy_abs()).partition(".")
    return Shape("-" * (value < 0), len(whole), len(fraction)), list(map(int, whole + fraction))
