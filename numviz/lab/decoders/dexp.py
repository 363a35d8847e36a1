"""DExp: a softmax over decades, and a truncated log-normal mantissa within each."""

import math
from collections.abc import Sequence
from decimal import Decimal

import torch
from torch import Tensor, nn
from torch.special import ndtr, ndtri

from numviz.lab.bins import DECADES, decade_index
from numviz.lab.decoders.base import Facts, TrainedDecoder, log_frequencies

# Without a floor, a decade full of "2019" would have an unbounded likelihood.
_LEAST_SPREAD = 0.05
_LAST_FRACTION = 1 - 1e-12


class DExp(TrainedDecoder):
    """Writes log10 of a value as decade + fraction. The fraction is normal, cut to [0, 1).

    The model predicts each decade's mean. Each decade's spread is one learned constant.
    """

    def build(self, facts: Facts) -> None:
        self.decades = nn.Linear(self.setup.width, len(DECADES))
        self.means = nn.Linear(self.setup.width, len(DECADES))
        self.spreads = nn.Parameter(torch.full((len(DECADES),), math.log(0.25)))

    def targets(self, values: Sequence[Decimal]) -> Tensor:
        rows = [(decade_index(v), math.log10(v.scaleb(-v.adjusted()))) for v in values]
        return torch.tensor(rows, dtype=torch.float64)

    def start_from(self, targets: Tensor) -> None:
        self.decades.bias.data.copy_(log_frequencies(targets[:, 0].long(), len(DECADES)))

    def loss(self, hidden: Tensor, targets: Tensor) -> Tensor:
        return -self._log_likelihood(hidden, targets).mean()

    def density(self, hidden: Tensor, values: Sequence[Decimal]) -> Tensor:
        """p(value | row), per unit of value."""
        per_decade = self._log_likelihood(hidden, self.targets(values).to(hidden.device)).exp()
        return per_decade / per_decade.new_tensor([float(v) * math.log(10) for v in values])

    def predict(self, hidden: Tensor) -> list[Decimal | None]:
        return self.mode(hidden)

    def mode(self, hidden: Tensor) -> list[Decimal | None]:
        """The likeliest decade, times the likeliest mantissa in it."""
        index = self.decades(hidden).argmax(-1)
        return _numbers(index, self._mantissa(hidden, index)[0])

    def median(self, hidden: Tensor) -> list[Decimal | None]:
        shares = self.decades(hidden).double().softmax(-1)
        reached = shares.cumsum(-1)
        index = (reached < 0.5).sum(-1)
        quantile = (1 - (reached - 0.5) / shares).gather(-1, index[:, None])[:, 0]
        mean, spread, below, inside = self._mantissa(hidden, index)
        return _numbers(index, mean + spread * ndtri(below + quantile * inside))

    def _mantissa(self, hidden: Tensor, index: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Mean, spread, and the normal's mass below the decade and inside it."""
        mean = self.means(hidden).gather(-1, index[:, None])[:, 0].double().sigmoid()
        spread = _LEAST_SPREAD + self.spreads[index].double().exp()
        below = ndtr(-mean / spread)
        return mean, spread, below, ndtr((1 - mean) / spread) - below

    def _log_likelihood(self, hidden: Tensor, targets: Tensor) -> Tensor:
        index, fraction = targets[:, 0].long(), targets[:, 1]
        mean, spread, _, inside = self._mantissa(hidden, index)
        surprise = nn.functional.cross_entropy(self.decades(hidden), index, reduction="none")
        norm = spread * inside * math.sqrt(2 * math.pi)
        return -surprise - ((fraction - mean) / spread) ** 2 / 2 - norm.log()


class DExpMedian(DExp):
    """DExp whose own read-out is the median."""

    def predict(self, hidden: Tensor) -> list[Decimal | None]:
        return self.median(hidden)


def _numbers(index: Tensor, fraction: Tensor) -> list[Decimal | None]:
    mantissas = 10 ** fraction.clamp(0, _LAST_FRACTION)
    return [
        Decimal(repr(mantissa)).scaleb(DECADES[position]) if math.isfinite(mantissa) else None
        for position, mantissa in zip(index.tolist(), mantissas.tolist(), strict=True)
    ]
