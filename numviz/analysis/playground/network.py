"""The network, for many sets of weights at once, and its training under several losses.

It is `Linear(1, 16)`, `Tanh`, `Linear(16, 1)`, and its output z is a place among the data's
decades. Gradients are written out, since autograd's bookkeeping would cost three times the maths.
All of it runs on the CPU: these tensors are too small for a GPU to gain.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from numviz.analysis.comparison import LN10
from numviz.analysis.playground.data import Data
from numviz.losses import BoundLoss
from numviz.numerics.adam import Adam

UNITS = 16
STEPS = 300
SPREADS = (2.0, 1.0, 0.1)
"""Standard deviations of the first weights, the first biases and the second weights."""
ESCAPE = 60
"""A run has diverged once a prediction is this many decades from 1."""
OPTIMISERS = {"adam": "Adam", "sgd": "SGD"}


class Network:
    """Weights are rows of 49: the first layer's weights and biases, then the second's."""

    def __init__(self, data: Data) -> None:
        self.inputs, self.targets = data.inputs(data.x), torch.from_numpy(data.y)
        self.unit = data.scale.unit if data.is_signed else 0
        decades = data.scale.decades(data.y) if self.unit else np.log10(data.y[data.y > 0])
        self.centre = round(float(decades.max() + decades.min()) / 2, 2)
        self.reach = max(round(float(np.ptp(decades)) / 4, 2), 0.1)
        self._features = torch.stack([self.inputs, torch.ones_like(self.inputs)])

    def forward(self, weights: Tensor, inputs: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return the hidden units as (rows, 16, points), and the decades as (rows, points)."""
        w1, b1, w2, b2 = weights[:, :, None].split_with_sizes((UNITS, UNITS, UNITS, 1), 1)
        hidden = torch.addcmul(b1, w1, self.inputs if inputs is None else inputs).tanh_()
        z = torch.baddbmm(b2 * self.reach + self.centre, w2.mT, hidden, alpha=self.reach)
        return hidden, z[:, 0]

    def values(self, decades: Tensor) -> tuple[Tensor, Tensor]:
        """Return the predictions v, and dv/dz."""
        power = (decades * LN10).exp_()
        if not self.unit:
            return power, power * (LN10 * self.reach)
        inverse = power.reciprocal()
        return (power - inverse) * self.unit, (power + inverse) * (self.unit * LN10 * self.reach)

    def predict(self, weights: Tensor, inputs: Tensor | None = None) -> Tensor:
        return self.values(self.forward(weights, inputs)[1])[0]

    def by_output(self, decades: Tensor, losses: Sequence[BoundLoss]) -> Tensor:
        """dL/dz at each point. Each row has its own loss."""
        v, growth = self.values(decades)
        slopes = [loss.slopes(row, self.targets) for loss, row in zip(losses, v, strict=True)]
        return torch.stack(slopes).mul_(growth)

    def gradient(self, weights: Tensor, hidden: Tensor, by_output: Tensor) -> Tensor:
        """The gradient of each row's mean loss."""
        weighted = by_output[:, None] * self._features
        first = torch.bmm(weighted, (1 - hidden * hidden).mT) * weights[:, None, 2 * UNITS : -1]
        second = torch.bmm(weighted[:, 1:], hidden.mT)
        parts = [first.flatten(1), second.flatten(1), by_output.sum(1, keepdim=True)]
        return torch.cat(parts, 1).div_(len(self.inputs))

    def pulls(self, weights: Tensor, losses: Sequence[BoundLoss]) -> Tensor:
        """The length of each point's own gradient, as a share of all of them."""
        hidden, decades = self.forward(weights)
        squares = hidden.square()
        first = ((1 - squares) * weights[:, 2 * UNITS : -1, None]).square().sum(1)
        lengths = (first * (1 + self.inputs.square()) + squares.sum(1) + 1).sqrt()
        pulls = self.by_output(decades, losses).abs() * lengths
        return (pulls / pulls.sum(1, keepdim=True)).nan_to_num(0)


def first_weights(seed: int) -> Tensor:
    generator = torch.Generator().manual_seed(seed)
    parts = [torch.empty(UNITS).normal_(0, spread, generator=generator) for spread in SPREADS]
    return torch.cat([*parts, torch.zeros(1)]).double()


@dataclass(frozen=True)
class Regime:
    optimiser: str = "adam"
    rate: float = 0.02
    """At the first step. It falls in a straight line to 0."""
    seed: int = 0


class Training:
    """One run for each loss that can score the data, all from the same weights."""

    def __init__(self, data: Data, losses: Sequence[BoundLoss], regime: Regime) -> None:
        self.data, self.network, self.regime = data, Network(data), regime
        start = first_weights(regime.seed)
        v, t = self.network.predict(start[None])[0], self.network.targets
        self.losses = [loss for loss in losses if loss.values(v, t).isfinite().all()]
        self.left_out = [loss for loss in losses if loss not in self.losses]
        self.history = start.float().repeat(STEPS + 1, len(self.losses), 1)
        """The weights before each step, and after the last. A run that has diverged stays put."""
        self.diverged: dict[int, int] = {}
        """For the row of each such run, the step."""

    def weights(self, step: int) -> Tensor:
        return self.history[step].double()

    def train(self) -> Iterator[None]:
        """Fill the history, yielding after each step so that a server can attend to others."""
        if not self.losses:
            return
        weights, reached = self.weights(0), []
        adam = Adam([weights])
        for step in range(STEPS):
            reached.append(self._step(step, weights, adam))
            yield
        reached.append(self.network.forward(weights)[1].abs().amax(1))
        for row, escaped in enumerate(~(torch.stack(reached, 1) < ESCAPE)):
            if escaped.any():
                step = self.diverged[row] = int(escaped.int().argmax())
                self.history[step:, row] = self.history[max(step - 1, 0), row].clone()

    @torch.inference_mode()
    def _step(self, step: int, weights: Tensor, adam: Adam) -> Tensor:
        """Move the weights, and return each run's largest size in decades before that."""
        hidden, decades = self.network.forward(weights)
        by_output = self.network.by_output(decades, self.losses)
        gradient = self.network.gradient(weights, hidden, by_output)
        rate = self.regime.rate * (1 - step / STEPS)
        if self.regime.optimiser == "sgd":
            weights.sub_(gradient, alpha=rate)
        else:
            adam.step([gradient], rate)
        # Near a sharp minimum, a difference in the last bit grows to a visible one. Rounding to
        # float32 removes it, so that autograd, or another machine, takes the same path.
        weights.copy_(self.history[step + 1].copy_(weights))
        return decades.abs().amax(1)
