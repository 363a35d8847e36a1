"""The object that `number_distribution` returns: a distribution that can show itself."""

from typing import Any

from numviz.analysis.distribution.chart import distribution_figure
from numviz.analysis.distribution.distribution import Distribution
from numviz.figures.chart import Chart
from numviz.figures.figure import Figure


class NumberDistribution(Distribution):
    """A model's distribution over the next number, given that a number comes.

    `number_distribution` makes it from what its search found.

    Args:
        masses: The model's probability of each value, with that of the neighbours it stands for.
        reached: The part of each mass that is the value's own.
        seed: Fixes the sample in `independent`.

    Attributes:
        values: The values, rising, as float64 of shape (N,).
        probabilities: Of shape (N,), adding up to 1. A sampled value also carries the probability
            of the neighbours that it stands for.
        number_probability: That a number comes next at all.
        exact_share: The share of `probabilities` that was enumerated rather than sampled.
        roughness: About how far sampling may have moved a sum of `probabilities`.
        greedy: The number that greedy decoding writes, or None if it writes something else.
        phantoms: With `phantoms=True`, their `probability` under independent digits, their
            `model_probability`, and `examples`. Otherwise None.

    Examples:
        >>> from decimal import Decimal
        >>> torn = {Decimal(1999): 0.5, Decimal(2000): 0.5}
        >>> numbers = NumberDistribution(torn, torn, 1.0, 1.0, greedy=None, seed=0)
        >>> numbers.median, numbers.independent.quantile([0, 1]).tolist()
        (1999.0, [1000.0, 2999.0])
    """

    @property
    def figure(self) -> Figure[Any]:
        """The figure with its controls, a target and a loss, as `numviz.show` draws it."""
        return distribution_figure(self)

    def chart(self, **settings: Any) -> Chart:
        """Return the chart, to export like any other.

        Args:
            **settings: A `target` to mark, and the `loss` of the best guess, with its constants.

        Returns:
            The distribution on the number line, beside that of independent digits.

        Examples:
            >>> from decimal import Decimal
            >>> even = {Decimal(10): 0.5, Decimal(20): 0.5}
            >>> numbers = NumberDistribution(even, even, 1.0, 1.0, greedy=None, seed=0)
            >>> dict(numbers.chart(target=12, loss="ntl").readouts)["Expected NTL"]
            '5'
        """
        return self.figure.chart(**settings)

    def _repr_png_(self) -> Any:
        return self.chart()._repr_png_()
