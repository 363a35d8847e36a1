"""Settings and small pieces that many figures share."""

from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from numviz.devices import choose_device
from numviz.figures.chart import Rule
from numviz.figures.settings import Slider, setting, slider, slider_stops
from numviz.figures.stops import cached, each, listed
from numviz.losses import BoundLoss
from numviz.writing.numbers import exact_text

SMALLEST, LARGEST = 1e-15, 1e18
BATCH_VALUES = 400_000
"""A batch cannot be interrupted. This many values of a loss take about 10 ms."""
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
    blind = {loss.label: _is_blind(loss) for loss in losses}

    def notes(*is_blind: bool) -> list[str]:
        return [f"{x} cannot see a sign: it takes −x for x." for x in compress(blind, is_blind)]

    return each(notes)(*blind.values())


@cached(64)
def _is_blind(loss: BoundLoss) -> bool:
    mirrored, right = (loss.values(v, [2, 1000]) for v in ([-2, -1000], [2, 1000]))
    is_blind: bool = listed((mirrored == right).all(-1))
    return is_blind


def target_rule(target: float, axis: Literal["x", "y"] = "x") -> Rule:
    return Rule(axis, target, each(_target_text)(target))


def _target_text(target: float) -> str:
    return f"t = {exact_text(target)}"


def batch_of(values: float) -> int:
    """How many stops to build together, if each needs so many values of a loss."""
    return int(BATCH_VALUES // values)


def categories(names: Iterable[str]) -> list[tuple[float, str]]:
    """Ticks that put the names at 0, 1, 2, …"""
    return list(enumerate(names))


def preset(**values: object) -> Mapping[str, str]:
    return {name: str(value) for name, value in values.items()}


def on_device(values: ArrayLike) -> Tensor:
    """Copy numbers to the chosen device as float64."""
    device = choose_device(values=BATCH_VALUES)
    return torch.from_numpy(np.array(values, dtype=np.float64)).to(device)


def array(values: Tensor) -> NDArray[Any]:
    return values.numpy(force=True)
