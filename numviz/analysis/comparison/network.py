"""The network that every loss trains, and how its output becomes a prediction."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from numviz.analysis.comparison.scale import Scale
from numviz.numerics.search import Floats

UNITS = 32
OUTPUTS = {"log": "Logarithmic", "linear": "Linear"}


@dataclass(frozen=True)
class Output:
    """The prediction for the network's output z is `factor · function(centre + spread · z)`."""

    function: str
    """The name of a function of torch."""
    centre: float
    spread: float
    factor: float = 1.0

    @classmethod
    def for_targets(cls, kind: str, y: Floats) -> "Output":
        """Unless a target is negative, no prediction is: many losses would have no value there."""
        factor = 1.0
        if kind == "linear":
            function, places = "positive" if y.min() < 0 else "abs", y
        elif y.min() < 0:
            factor = 2 * Scale.of(y).unit
            function, places = "sinh", np.arcsinh(y / factor)
        else:
            function, places = "exp", np.log(y[y > 0])
        return cls(function, float(places.mean()), float(places.std() or 1), factor)

    def __call__(self, z: Tensor) -> Tensor:
        prediction: Tensor = getattr(torch, self.function)(z * self.spread + self.centre)
        return prediction * self.factor

    def python(self) -> str:
        place = f"z * {self.spread!r} + {self.centre!r}"
        prediction = place if self.function == "positive" else f"torch.{self.function}({place})"
        return f"lambda z: {prediction}{f' * {self.factor!r}' * (self.factor != 1)}"


class Network(nn.Module):
    """Maps (N, inputs) to predictions (N,), in float64."""

    def __init__(self, weights: list[Tensor], output: Output) -> None:
        super().__init__()
        self.weights, self.output = nn.ParameterList(weights), output

    def forward(self, x: Tensor) -> Tensor:
        w1, b1, w2, b2, w3, b3 = self.weights
        linear = nn.functional.linear
        hidden = linear(linear(x, w1, b1).relu(), w2, b2).relu()
        return self.output(linear(hidden, w3, b3)).flatten()


def first_weights(inputs: int, generator: torch.Generator) -> list[Tensor]:
    """Each layer's weights and then its biases, distributed as `nn.Linear` draws them."""
    return [
        torch.empty(shape, dtype=torch.float32, device="cpu")
        .uniform_(-(wide**-0.5), wide**-0.5, generator=generator)
        .double()
        for wide, units in ((inputs, UNITS), (UNITS, UNITS), (UNITS, 1))
        for shape in ((units, wide), (units,))
    ]


class Together:
    """Many networks, whose weights begin with (seeds, networks), on batches of `rows` rows.

    The layers keep their memory between steps. Under autograd each step took fresh pages, and
    their faults cost as much as the arithmetic.
    """

    def __init__(self, weights: list[Tensor], rows: int) -> None:
        self._weights = [weight.flatten(0, 1) for weight in weights]
        self._layers = weights[0].new_empty(3, len(self._weights[0]), UNITS, rows).unbind()

    def outputs(self, x: Tensor) -> Tensor:
        """The outputs z (seeds, networks, rows) for x (seeds, rows, inputs).

        A seed's networks see the same rows, so their first layers are one product.
        """
        w1, b1, w2, b2, w3, b3 = self._weights
        first, second, _ = self._layers
        seeds, rows, inputs = x.shape
        by_seed = first.view(seeds, -1, rows)
        torch.baddbmm(b1.view(seeds, -1, 1), w1.view(seeds, -1, inputs), x.mT, out=by_seed).relu_()
        torch.baddbmm(b2[..., None], w2, first, out=second).relu_()
        return torch.baddbmm(b3[..., None], w3, second).view(seeds, -1, rows)

    def gradients(self, x: Tensor, by_output: Tensor) -> list[Tensor]:
        """Each weight's gradient, given dL/dz for the last `outputs`, whose layers it spends."""
        _, _, w2, _, w3, _ = self._weights
        first, second, by_first = self._layers
        by_output = by_output.flatten(0, 1)[:, None]
        third = [by_output @ second.mT, by_output.sum(-1)]
        # The sign of a ReLU's output is its slope.
        by_second = second.sign_().mul_(by_output).mul_(w3.mT)
        middle = [by_second @ first.mT, by_second.sum(-1)]
        torch.bmm(w2.mT, by_second, out=by_first).mul_(first.sign_())
        return [by_first.view(len(x), -1, x.shape[1]) @ x, by_first.sum(-1), *middle, *third]
