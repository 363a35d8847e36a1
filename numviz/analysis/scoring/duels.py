"""Two models against each other, row by row, by one loss."""

import functools
import math

import numpy as np

from numviz.analysis.scoring.rows import Floats

EXTREME_SHARE = 0.02
"""At each end, this share of the differences (at least one) counts only as much as the next."""
_FEWEST_FOR_T_TEST = 30
_T_TEST_MARGIN = 10  # The t test is only approximate, so it must be this much clearer.
_LARGEST = 1e100  # Its square can still be summed.


class Duel:
    """Compares two models' losses. NaN is a failure to answer, which is worse than any answer."""

    @np.errstate(over="ignore", invalid="ignore")
    def __init__(self, ours: Floats, theirs: Floats) -> None:
        gains = theirs - ours
        if np.isnan(gains).any():
            ours, theirs = (np.where(np.isnan(losses), np.inf, losses) for losses in (ours, theirs))
            gains = np.where(ours == theirs, 0, theirs - ours)
        self.wins = int(np.count_nonzero(gains > 0))
        self.defeats = int(np.count_nonzero(gains < 0))
        self._gains = gains if self.wins + self.defeats == gains.size else gains[gains != 0]

    @functools.cached_property
    @np.errstate(over="ignore", invalid="ignore")
    def lead(self) -> float:
        """Above 0 if our mean loss is lower. Extreme rows cannot overrule the other rows."""
        total = float(self._gains.sum())
        if math.isfinite(total) and total * (self.wins - self.defeats) > 0:
            return total  # The mean and the count of rows agree, so no extreme row decides.
        gains = self._clipped
        if math.isfinite(total := float(gains.sum())):
            return total
        # A failure outweighs any error, so only another failure can make up for it.
        failed = np.isinf(gains)
        return float(np.sign(gains[failed]).sum() or gains[~failed].sum())

    def p_value(self) -> float:
        """How often chance gives as clear a lead, to either side. It is 1 if we have no lead."""
        from scipy import stats

        rows = self.wins + self.defeats
        if not rows or self.lead < 0:
            return 1.0
        return min(1.0, 2 * stats.binomtest(self.wins, rows, alternative="greater").pvalue)

    def p_value_of_mean(self) -> float:
        """The same for a lead that comes from the size of the wins, as under a quantile loss."""
        from scipy import stats

        # A failure may hide an error of any size, so the sizes prove nothing beside it.
        if self._gains.size < _FEWEST_FOR_T_TEST or self.lead <= 0 or self._gains.min() == -np.inf:
            return 1.0
        gains = np.clip(self._clipped, -_LARGEST, _LARGEST)
        # No t below 3 is clear, and this bound on it is much quicker than the test.
        if gains.sum() < 2 * math.sqrt(np.dot(gains, gains)):
            return 1.0
        low, high = gains.min(), gains.max()
        if high - low <= 1e-9 * high:  # All alike, which leaves no spread to test by.
            return 1.0
        gains /= high - low
        return min(1.0, _T_TEST_MARGIN * float(stats.ttest_1samp(gains, 0).pvalue))

    @functools.cached_property
    def _clipped(self) -> Floats:
        size = self._gains.size
        if size < 3:
            return self._gains
        count = math.ceil(EXTREME_SHARE * size)
        # NumPy partitions at one place several times faster than at two.
        gains = np.partition(self._gains, count)
        gains[:count] = gains[count]
        gains[count:].partition(-1 - count)
        gains[-count:] = gains[-1 - count]
        return gains
