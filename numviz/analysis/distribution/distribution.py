"""A distribution over whole numbers, and the answers that follow from it."""

import functools
import heapq
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from numviz.analysis.distribution.independent import IndependentDigits
from numviz.analysis.distribution.phantoms import Phantoms
from numviz.analysis.guess import best_guess
from numviz.errors import InputError
from numviz.losses import AnyLoss, bind_loss
from numviz.writing.numbers import exact_text, percent_text, short_text

MOST_NEGATIVE = 0.05
_MOST_RANKED = 1000
_ROUGH_STEPS = 2
"""A running sum is off by up to one step of the sample at each depth, and these partly cancel."""


class Distribution:
    """The numbers of a `NumberDistribution`, without its figure."""

    values: NDArray[np.float64]
    """Rising."""
    probabilities: NDArray[np.float64]
    """They add up to 1. A sampled value also carries the probability of its neighbours."""
    number_probability: float
    """That a number comes next at all."""
    exact_share: float
    """The share of `probabilities` that was enumerated rather than sampled."""
    greedy: float | None
    """The number that greedy decoding writes, or None if it writes something else."""
    phantoms: Phantoms | None = None
    """None unless they were asked for."""
    roughness: float
    """About how far sampling may have moved a sum of `probabilities`."""
    follows_space = False
    """Whether the prompt ends in a space."""

    def __init__(
        self,
        masses: Mapping[Decimal, float],
        reached: Mapping[Decimal, float],
        number_probability: float,
        exact_share: float,
        greedy: float | None,
        seed: int,
    ) -> None:
        """`reached` is the part of each value's mass that is its own, and not a neighbour's."""
        self.masses, self._reached, self._seed = dict(masses), dict(reached), seed
        self._total = math.fsum(masses.values())
        self.values, places = np.unique([float(value) for value in masses], return_inverse=True)
        self.probabilities = np.bincount(places, list(masses.values())) / self._total
        self.number_probability, self.exact_share = min(number_probability, 1), min(exact_share, 1)
        self.greedy = greedy
        step = max(mass - reached.get(value, mass) for value, mass in masses.items()) / self._total
        self.roughness = min(_ROUGH_STEPS * max(step, 0), 1 - self.exact_share)

    @property
    def mode(self) -> float:
        """The likeliest value. A sampled value does not count its neighbours' probability here."""
        return self.likeliest(1)[0][0]

    @property
    def median(self) -> float:
        return float(self.quantile(0.5))

    def likeliest(self, count: int) -> list[tuple[float, float]]:
        """The likeliest values, each with the probability of the spellings that were followed."""
        top = heapq.nlargest(count, self._reached.items(), key=lambda pair: (pair[1], -pair[0]))
        return [(float(value), mass / self._total) for value, mass in top]

    def quantile(self, q: ArrayLike) -> float | NDArray[np.float64]:
        """Return the least value at which the probabilities add up to `q`.

        Args:
            q: A level from 0 to 1, or an array of them.

        Returns:
            One of `values` for each level.

        Raises:
            InputError: A level lies outside 0 to 1.

        Examples:
            >>> from decimal import Decimal
            >>> from numviz.hf import NumberDistribution
            >>> even = {Decimal(10): 0.5, Decimal(20): 0.5}
            >>> numbers = NumberDistribution(even, even, 1.0, 1.0, greedy=None, seed=0)
            >>> numbers.quantile([0.25, 0.75]).tolist()
            [10.0, 20.0]
        """
        levels = np.asarray(q, dtype=np.float64)
        if not ((levels >= 0) & (levels <= 1)).all():
            raise InputError(f"A quantile lies between 0 and 1, not at {q!r}.")
        found = np.quantile(self.values, levels, weights=self.probabilities, method="inverted_cdf")
        return found if levels.ndim else float(found)

    def best_guess(self, loss: AnyLoss = "mall", **constants: float) -> float:
        """Return the answer of least expected loss.

        Under a loss whose answer is a mean, such as MSE, a few large sampled values can rule it.

        Args:
            loss: A name, a "formula:…" or a function of prediction and target.
            **constants: The loss's constants.

        Returns:
            What `numviz.best_guess` finds. It need not be one of `values`.

        Raises:
            InputError: The loss has no value below 0, and 5% of the numbers or more are negative.

        Examples:
            >>> from decimal import Decimal
            >>> from numviz.hf import NumberDistribution
            >>> even = {Decimal(10): 0.5, Decimal(20): 0.5}
            >>> numbers = NumberDistribution(even, even, 1.0, 1.0, greedy=None, seed=0)
            >>> round(numbers.best_guess("mse"), 3)
            15.0
        """
        values, shares = self.scorable(loss, **constants)
        return best_guess(values, loss, weights=shares, **constants)

    def expected_loss(self, loss: AnyLoss, target: float, **constants: float) -> float:
        """Return the mean loss of the model's numbers against a target.

        Args:
            loss: A name, a "formula:…" or a function of prediction and target.
            target: The true value.
            **constants: The loss's constants.

        Returns:
            The loss of each value, weighted by its probability.

        Raises:
            InputError: The loss has no value for the target, or for 5% of the numbers or more.

        Examples:
            >>> from decimal import Decimal
            >>> from numviz.hf import NumberDistribution
            >>> even = {Decimal(10): 0.5, Decimal(20): 0.5}
            >>> numbers = NumberDistribution(even, even, 1.0, 1.0, greedy=None, seed=0)
            >>> numbers.expected_loss("ntl", 12)
            5.0
        """
        values, shares = self.scorable(loss, **constants)
        costs = bind_loss(loss, **constants)(torch.tensor(values), float(target))
        return float(costs.numpy(force=True) @ shares)

    def scorable(
        self, loss: AnyLoss, **constants: float
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The values and their probabilities, given that the loss has a value for them.

        A softmax gives every model some chance of a minus sign, where MALL has no value. Under 5%
        the negative numbers are left out, and from there on the loss is refused.
        """
        bound = bind_loss(loss, **constants)
        kept = (self.values >= 0) | (not bound.loss.needs_magnitudes)
        if (negative := float(self.probabilities[~kept].sum())) >= MOST_NEGATIVE:
            raise InputError(
                f"{bound.label} has no value for a negative number, and {percent_text(negative)} "
                "of the model's numbers are negative. Use a loss that has one, such as asinh.",
                setting="loss",
            )
        return self.values[kept], self.probabilities[kept] / (1 - negative)

    def independent_probability(self, value: float) -> float:
        """A value's own probability with independent digits, listed in `independent` or not."""
        return self._digits.probability(Decimal(repr(float(value))))

    @functools.cached_property
    def _digits(self) -> IndependentDigits:
        return IndependentDigits(self.masses)

    @functools.cached_property
    def independent(self) -> Self:
        """The same, if each digit were drawn on its own."""
        digits = self._digits
        masses, listed_share = digits.listed(np.random.default_rng(self._seed))
        heaviest = heapq.nlargest(_MOST_RANKED, masses, key=masses.__getitem__)
        reached = {value: digits.probability(value) for value in [*heaviest, *digits.modes()]}
        exact_share = listed_share * self.exact_share
        mixed = type(self)(masses, reached, self.number_probability, exact_share, None, self._seed)
        mixed.roughness = max(mixed.roughness, self.roughness)
        return mixed

    @property
    def is_unlikely(self) -> bool:
        """Whether something else than a number is likelier to come next."""
        return self.number_probability < 0.5

    @property
    def is_rough(self) -> bool:
        """Whether so much was sampled that the answers move with the seed."""
        return self.exact_share < 0.99 and self.roughness > 0

    @property
    def cautions(self) -> list[str]:
        """What limits the answers, and what to do about it."""
        found = []
        if self.is_unlikely and self.follows_space:
            found.append("The prompt ends in a space: try it without.")
        if self.is_rough:
            levels = max(0.5 - self.roughness, 0), min(0.5 + self.roughness, 1)
            low, high = (exact_text(self.quantile(q)) for q in levels)
            median = f", and the median may lie from {low} to {high}" * (low != high)
            found.append(
                f"This is rough, since {percent_text(1 - self.exact_share)} was sampled: a sum of "
                f"probabilities may be off by about {short_text(100 * self.roughness, 2)} points"
                f"{median}. A larger width narrows that."
            )
        return found

    @property
    def headline(self) -> str:
        """The chance of a number, the median and the spread, and then any `cautions`."""
        low, median, high = (exact_text(self.quantile(q)) for q in (0.05, 0.5, 0.95))
        spread = f"the median is {median}, and 90% lie from {low} to {high}."
        spread = " ".join([spread, *self.cautions])
        chance = percent_text(self.number_probability, 1)
        if self.is_unlikely:
            return f"A number is unlikely to come next: {chance}. If one does, {spread}"
        return f"A number comes next with probability {chance}: {spread}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.headline}>"
