"""What the decoders that write several tokens share: their read-outs, and their number loss."""

import functools
import math
from abc import abstractmethod
from collections.abc import Sequence
from decimal import Decimal

import torch
from torch import Tensor

from numviz.lab.decoders.base import Setup, TrainedDecoder
from numviz.nn import CrossEntropyWithNumberLoss, NumberVocabulary

DRAWS = 255
_BALANCING_ROWS = 512


class TokenDecoder(TrainedDecoder):
    """Predicts all positions at once and independently, so phantoms can arise.

    The mode and the median are those of the outputs that are positive numbers. They are taken from
    `DRAWS` quasi-random draws, the same for every sentence, and the likeliest token at each step.
    """

    writes_tokens = True
    end: int
    """The token that ends a number."""
    vocabulary: NumberVocabulary

    def __init__(self, setup: Setup, loss: str = "", extras: Sequence[str] = ()) -> None:
        super().__init__(setup)
        self.loss_name, self.extras = loss, extras

    @abstractmethod
    def logits(self, hidden: Tensor) -> Tensor:
        """(rows, positions, tokens)."""

    @abstractmethod
    def read(self, ids: Sequence[int]) -> Decimal | None:
        """The number that these tokens write."""

    @abstractmethod
    def sizes(self, ids: Tensor) -> Tensor:
        """`read` for many outputs at once, as floats, with 0 for None."""

    def steps(self, hidden: Tensor) -> Tensor:
        """Each token's probability at each position, given that the number has not ended."""
        return self.logits(hidden).softmax(-1)

    def predict(self, hidden: Tensor) -> list[Decimal | None]:
        return self._read_all(self._ended(self.logits(hidden).argmax(-1)))

    def mode(self, hidden: Tensor) -> list[Decimal | None]:
        steps = self.steps(hidden)
        ids = torch.cat([self._ended(steps.argmax(-1))[:, None], self._draw(steps)], 1)
        is_end = ids == self.end
        surprise = -steps.gather(2, ids.mT).mT.log().masked_fill(is_end.cumsum(-1) > 1, 0).sum(-1)
        best = surprise.masked_fill(self.sizes(ids) == 0, math.inf).argmin(1)
        return self._read_all(ids[torch.arange(len(ids)), best])

    def median(self, hidden: Tensor) -> list[Decimal | None]:
        ids = self._draw(self.steps(hidden))
        sizes = self.sizes(ids)
        middle = sizes.masked_fill(sizes == 0, math.nan).cpu().nanmedian(1).indices
        return self._read_all(ids[torch.arange(len(ids)), middle])

    @functools.cached_property
    def criterion(self) -> CrossEntropyWithNumberLoss:
        """Made on first use, so that a saved run opens without the plugin that trained it."""
        loss, values = self.setup.recipe.bind(self.loss_name), self.vocabulary.values
        if not loss.loss.finite_at_zero:  # Such tokens are left to cross-entropy.
            values = values.masked_fill(values == 0, math.nan)
        numbers = self.vocabulary if "place" in self.extras else values
        return CrossEntropyWithNumberLoss(numbers, loss, 1.0, whole_texts=True, distributed=False)

    def token_loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Mean cross-entropy + λ·mean number loss."""
        entropy, number = self.criterion.terms(logits, labels)
        return entropy + self.loss_weight * number

    @torch.no_grad()
    def balance(self, prior: Tensor, targets: Tensor) -> None:
        """Where the recipe gives no λ, choose it so that λ·number loss starts at 1."""
        if self.loss_name and self.loss_weight is None:
            labels = targets[:: -(-len(targets) // _BALANCING_ROWS)]
            _, start = self.criterion.terms(prior.expand(len(labels), -1, -1), labels).tolist()
            self.loss_weight = 1 / (abs(start) or 1)

    def _draw(self, steps: Tensor) -> Tensor:
        """(rows, DRAWS, positions)."""
        rows, positions, tokens = steps.shape
        sobol = torch.quasirandom.SobolEngine(positions, scramble=True, seed=0)
        chances = sobol.draw(DRAWS).T.to(steps).expand(rows, -1, -1).contiguous()
        ids = torch.searchsorted(steps.cumsum(-1), chances).clamp_(max=tokens - 1)
        return self._ended(ids.mT)

    def _ended(self, ids: Tensor) -> Tensor:
        return ids.masked_fill((ids == self.end).cumsum(-1) > 0, self.end)

    def _read_all(self, ids: Tensor) -> list[Decimal | None]:
        return [self.read(row) for row in ids.tolist()]
