"""Three ways to turn a pointwise loss L into a loss on p, the softmax over numeric tokens."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.nn.tables import working_dtype
from numviz.nn.values import NumericTokens, finite_logits

FORMS = ("expected", "soft", "mean")


@dataclass(frozen=True)
class Form:
    """expected: Σ p·L(v, t). soft: −Σ q·ln p, with q ∝ exp(−L(v, t)/τ). mean: L(Σ p·v, t)."""

    name: str = "expected"
    temperature: float = 1.0

    def __post_init__(self) -> None:
        if self.name not in FORMS:
            raise InputError(f"Unknown form {quoted(self.name)}. Use expected, soft or mean.")
        if not 0 < self.temperature < math.inf:
            raise InputError(f"temperature must be finite and above 0, not {self.temperature}.")
        if self.temperature != 1 and self.name != "soft":
            raise InputError('temperature belongs to form="soft".')

    def reduce(
        self, logits: Tensor, tokens: NumericTokens, targets: Tensor, slopes: Tensor | None = None
    ) -> Tensor:
        """Return one sum for each row of numeric logits, and put its gradient into `slopes`."""
        if self.name == "mean":
            table, usable = tokens.numbers(targets)
        else:
            table, usable = tokens.costs(targets, working_dtype(logits))
        logits = finite_logits(logits, table.dtype)
        if usable is not None:
            logits = torch.where(usable, logits, -math.inf)
        if self.name == "soft":
            return self._soft(logits, table, usable, slopes)
        return self.average(logits.softmax(-1), table, slopes)

    def average(self, p: Tensor, table: Tensor, slopes: Tensor | None) -> Tensor:
        """Return Σ p·table for each row, and put its gradient for p's logits into `slopes`."""
        weighted = p * table if slopes is None or self.name == "mean" else table.mul_(p)
        total = weighted.sum(-1)
        if slopes is not None:
            torch.addcmul(weighted, p, -total[:, None], out=slopes)
        return total

    def finish(self, sums: Tensor, tokens: NumericTokens, targets: Tensor) -> Tensor:
        """Return the loss of each position from the sums of `reduce`, and 0 where it has none."""
        scored = targets[:, 0] >= 0
        if self.name == "mean":
            truths = tokens.truths(targets)
            sums = tokens.loss.unchecked(torch.where(scored, sums, truths), truths)
        return torch.where(scored, sums, 0)

    def _soft(
        self, logits: Tensor, costs: Tensor, usable: Tensor | None, slopes: Tensor | None
    ) -> Tensor:
        if usable is not None:
            costs = torch.where(usable, costs, math.inf)
        # From the least cost, or a small temperature would overflow every entry.
        q = ((costs.amin(-1, keepdim=True) - costs) / self.temperature).softmax(-1)
        log_p = logits.log_softmax(-1)
        if slopes is not None:
            torch.sub(log_p.exp(), q, out=slopes)
        return -(q * torch.where(q > 0, log_p, 0)).sum(-1)
