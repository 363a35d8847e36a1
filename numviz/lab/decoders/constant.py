"""Baselines that ignore the sentence."""

from collections.abc import Callable, Sequence
from decimal import Decimal

from torch import Tensor

from numviz.lab.decoders.base import Decoder, Facts, Setup


class FixedGuess(Decoder):
    """Always a statistic of the training values."""

    def __init__(self, setup: Setup, statistic: Callable[[list[Decimal]], Decimal]) -> None:
        super().__init__(setup)
        self.statistic = statistic

    def study(self, values: Sequence[Decimal]) -> Facts:
        # Sorted, so that a tie for the mode does not depend on the order of the file.
        return {"value": str(self.statistic(sorted(values)))}

    def build(self, facts: Facts) -> None:
        self.value = Decimal(facts["value"])

    def predict(self, hidden: Tensor) -> list[Decimal | None]:
        return [self.value] * len(hidden)
