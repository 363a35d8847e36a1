"""Made-up inputs, which a page shows until the visitor brings their own."""

import functools
import io

import numpy as np
import torch
from torch import nn

from numviz.analysis.embeddings import Source, from_file
from numviz.analysis.landscape import Landscape, loss_landscape
from numviz.losses import mall

TEXT = (
    "The town was founded in 1847 by 12 families. It now has 48,300 people on 21.5 square "
    "kilometres, and 3 schools for 6,150 pupils. Its budget for 2024 is $96,500,000, of which "
    "$7,250,000 goes to 310 kilometres of road. Water costs $0.004 a litre and holds 0.02 "
    "milligrams of iron. The 2 reservoirs store 1,800,000,000 litres, 85% of it from rain, and "
    "the 140,000 trees around them grow 0.3 metres a year."
)


def table() -> bytes:
    """Cells that multiply and then die off, as a CSV."""
    days = np.arange(60)
    noise = np.random.default_rng(0).normal(0, 0.1, len(days))
    cells = 10 ** (1.5 + 7 * np.exp(-(((days - 34) / 16) ** 2)) + noise)
    rows = (f"{day},{count:.0f}" for day, count in zip(days, cells, strict=True))
    return "\n".join(["day,cells", *rows]).encode()


@functools.cache
def embeddings() -> Source:
    """A random walk with noise on it, so that near numbers have similar rows."""
    steps, noise = np.random.default_rng(0).normal(size=(2, 200, 16))
    np.save(file := io.BytesIO(), steps.cumsum(0) + 2 * noise)
    return from_file("a made-up table", file.getvalue())


@functools.cache
def landscape() -> Landscape:
    """A small network that MALL has trained on a curve through four decades, with its path."""
    x = torch.linspace(-1, 1, 64)[:, None]
    y = 10 ** (2 * x + 0.5 * torch.sin(3 * x))
    model, chance = _PowerOfTen(), torch.Generator().manual_seed(0)
    for weights in model.parameters():
        nn.init.normal_(weights, std=0.5, generator=chance)
    path = []
    for step in range(300):
        model.zero_grad()
        mall(model(x), y).mean().backward()
        for weights in model.parameters():
            weights.data.sub_(0.05 * (1 - step / 300) * torch.as_tensor(weights.grad))
        if step % 5 == 4:
            path.append({name: value.clone() for name, value in model.state_dict().items()})
    return loss_landscape(
        model, (x, y), ["mall", "mse"], plane="paths", paths={"training": path}, progress=False
    )


class _PowerOfTen(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.exponent = nn.Sequential(nn.Linear(1, 8), nn.Tanh(), nn.Linear(8, 1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.pow(10, self.exponent(x))
