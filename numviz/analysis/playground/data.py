"""The points that the network learns."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from numviz.analysis.comparison import Scale
from numviz.numerics.search import Floats

POINTS = 128
OUTLIER_DECADES = 4
WIDE_INPUTS = 1000
"""Positive inputs whose largest is this many times their smallest are taken in logarithms."""
SHAPES: dict[str, Callable[[Floats], Floats]] = {
    "growth": lambda x: 6 * x + 0.8 * np.sin(6 * x),
    "peak": lambda x: np.exp(-4 * x**2),
    "stairs": lambda x: np.tanh(9 * (x + 0.4)) + np.tanh(9 * (x - 0.4)),
    "waves": lambda x: np.sin(4.5 * x) + 0.6 * x,
}


@dataclass(frozen=True, eq=False)
class Data:
    x: Floats
    """In rising order."""
    y: Floats
    truth: Floats
    """y without its noise and outliers, where that is known."""
    names: tuple[str, str] = ("Input x", "Value")

    @functools.cached_property
    def scale(self) -> Scale:
        return Scale.of(self.y)

    @property
    def is_signed(self) -> bool:
        return bool(self.y.min() < 0)

    @property
    def has_wide_inputs(self) -> bool:
        return bool(0 < WIDE_INPUTS * self.x[0] <= self.x[-1])

    def inputs(self, x: Floats) -> Tensor:
        """The network sees the data's inputs spread from −1 to 1."""
        spread, ends = x, self.x[[0, -1]]
        if self.has_wide_inputs:
            spread, ends = np.log10(x), np.log10(ends)
        return torch.from_numpy(2 * (spread - ends[0]) / (ends[1] - ends[0]) - 1)


@functools.lru_cache(maxsize=256)
def make_data(
    shape: str = "growth",
    span: float = 12,
    middle: float = 1,
    noise: float = 0.1,
    outliers: float = 0,
    signs: bool = False,
    seed: int = 0,
) -> Data:
    """A curve over `span` decades around `middle`, or over that many on each side of 0.

    `noise` is a standard deviation in decades. The share `outliers` is `OUTLIER_DECADES` too high.
    """
    random = np.random.default_rng(seed)
    x = np.linspace(-1, 1, POINTS).round(3)
    curve = SHAPES[shape](x)
    curve = (curve - curve.min()) / np.ptp(curve) - 0.5
    scale = Scale(middle / 10 ** (span / 2) if signs else 0)
    clean = 2 * span * curve if signs else math.log10(middle) + span * curve
    noisy = clean + noise * random.standard_normal(POINTS)
    noisy[random.permutation(POINTS)[: round(outliers * POINTS)]] += OUTLIER_DECADES
    # Four digits, so that a script can list them.
    y, truth = (np.array([float(f"{v:.4g}") for v in scale.values(d)]) for d in (noisy, clean))
    return Data(x, y, truth)
