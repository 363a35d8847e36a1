"""Phantoms: the values that independent digits make far likelier than the model does."""

import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numviz.analysis.distribution.independent import IndependentDigits
from numviz.hf.numbers import Search, thin

PHANTOM_RATIO = 100
MOST_SCORED = 32
Scorer = Callable[[Sequence[Decimal], Sequence[float]], NDArray[np.float64]]
"""The model's probability for each value, given a probability that is negligible for each."""


class Phantom(NamedTuple):
    value: float
    independent: float
    """Its probability with independent digits."""
    model: float
    """Its probability under the model, given that a number comes next."""


class Phantoms(NamedTuple):
    probability: float
    """Of all phantoms together, with independent digits."""
    model_probability: float
    """Of all phantoms together, under the model."""
    examples: tuple[Phantom, ...]
    """The ones that were scored, the likeliest first."""


def find_phantoms(
    found: Search,
    independent: Mapping[Decimal, float],
    second_search: Search,
    score: Scorer,
    rng: np.random.Generator,
) -> Phantoms:
    """Score a sample of the `independent` values that the search has not shown to be likely.

    Digit frequencies from a sample are uneven by chance, which makes the values that are drawn
    from them look too likely. So a second search must find a phantom likely enough as well.
    """
    digits, second_digits = IndependentDigits(found.masses), IndependentDigits(second_search.masses)
    total = math.fsum(found.masses.values())
    suspects = [
        value
        for value, weight in sorted(independent.items())
        if weight >= PHANTOM_RATIO * found.reached.get(value, 0) / total
    ]
    places, weights = thin(np.array([independent[value] for value in suspects]), MOST_SCORED, rng)
    values = [suspects[place] for place in places]
    chances = np.array([digits.probability(value) for value in values])
    limits = np.minimum(chances, [second_digits.probability(v) for v in values]) / PHANTOM_RATIO
    # Nothing needs to be scored for a value whose limit is 0.
    negligible = np.where(limits > 0, limits * total / 100, math.inf)
    scores = score(values, negligible.tolist()) / total
    scores = np.maximum(scores, [found.reached.get(value, 0) / total for value in values])
    is_phantom = scores < limits
    examples = [
        Phantom(float(values[at]), float(chances[at]), float(scores[at]))
        for at in np.flatnonzero(is_phantom)
    ]
    return Phantoms(
        float(weights[is_phantom].sum()),
        float((weights * scores / chances)[is_phantom].sum()),
        tuple(sorted(examples, key=lambda phantom: -phantom.independent)),
    )
