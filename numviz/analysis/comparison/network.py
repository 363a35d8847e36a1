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


def run_together(weights: list[Tensor], x: Tensor) -> Tensor:
    """The outputs z (seeds, networks, rows) of many networks, whose weights begin with those two.

    `x` is (seeds, rows, inputs). A seed's networks see the same rows, so their first layers are
    one product.
    """
    w1, b1, w2, b2, w3, b3 = (weight.flatten(0, 1) for weight in weights)
    seeds, rows, inputs = x.shape
    hidden = torch.baddbmm(b1.view(seeds, -1, 1), w1.view(seeds, -1, inputs), x.mT).relu_()
    hidden = torch.baddbmm(b2[..., None], w2, hidden.view(-1, UNITS, rows)).relu_()
    return torch.baddbmm(b3[..., None], w3, hidden).view(seeds, -1, rows)
