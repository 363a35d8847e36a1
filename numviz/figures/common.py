"""Settings and small pieces that many figures share."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from numviz.devices import choose_device
from numviz.figures.chart import Rule
from numviz.figures.settings import Slider, setting, slider, slider_stops
from numviz.losses import BoundLoss
from numviz.writing.numbers import exact_text

SMALLEST, LARGEST = 1e-15, 1e18
MALL_FORMULA = (
    r"\mathrm{MALL} = \underbrace{\log_{10}\!\Big(1 + \frac{|v-t|^{\,\mathrm{exponent}}}"
    r"{\min(v,t) + \mathrm{floor}\cdot\max(v,t)}\Big)}_{T_1} + \underbrace{\mathrm{gain}\cdot"
    r"|\log_{10} v - \log_{10} t|^{\,\mathrm{power}}}_{T_2}"
)


def magnitude(default: float, label: str, **common: Any) -> Any:
    """A logarithmic slider over the paper's 33 decades."""
    return slider(default, SMALLEST, LARGEST, label, log=True, **common)


def signed_magnitude(default: float, label: str, *, thumb: bool = True, **common: Any) -> Any:
    """The same, with 0 and negative values too. Without `thumb` those can only be typed."""
    below = (*(-float(f"1e{power}") for power in range(18, -16, -3)), 0.0) if thumb else ()
    stops = tuple(sorted({*below, *slider_stops(default, SMALLEST, LARGEST, 1, log=True)}))
    shape: dict[str, Any] = {"log": True, "whole": False, "playable": False}
    return setting(
        default, Slider(label=label, low=-LARGEST, high=LARGEST, stops=stops, **shape | common)
    )


def sign_notes(losses: Iterable[BoundLoss]) -> list[str]:
    """For a chart with values of both signs."""
    return [
        f"{loss.label} cannot see a sign: it takes −x for x." for loss in losses if _is_blind(loss)
    ]


@functools.lru_cache(maxsize=64)
def _is_blind(loss: BoundLoss) -> bool:
    return bool((loss.values([-2, -1000], [2, 1000]) == loss.values([2, 1000], [2, 1000])).all())


def target_rule(target: float) -> Rule:
    return Rule("x", target, f"t = {exact_text(target)}")


def categories(names: Iterable[str]) -> list[tuple[float, str]]:
    """Ticks that put the names at 0, 1, 2, …"""
    return list(enumerate(names))


def preset(**values: object) -> Mapping[str, str]:
    return {name: str(value) for name, value in values.items()}


def on_device(values: ArrayLike) -> Tensor:
    """Copy numbers to the chosen device as float64."""
    return torch.from_numpy(np.array(values, dtype=np.float64)).to(choose_device())


def array(values: Tensor) -> NDArray[Any]:
    return values.numpy(force=True)
