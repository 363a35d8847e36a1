"""Settings and small pieces that many figures share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from numviz.devices import choose_device
from numviz.figures.chart import Rule
from numviz.figures.settings import slider
from numviz.losses import LOSSES, LossFunction, get_loss
from numviz.losses.magnitude_aware import EXPONENT, FLOOR, GAIN, POWER
from numviz.writing.numbers import short_text

SMALLEST, LARGEST = 1e-15, 1e18
CONSTANTS = "MALL's constants"
LOSS_LABELS = {name: loss.label for name, loss in LOSSES.items()}
# The log ratio is infinite against a 000 token, so it cannot score tokens.
TOKEN_LOSS_LABELS = {name: label for name, label in LOSS_LABELS.items() if name != "log-ratio"}
MALL_FORMULA = (
    r"\mathrm{MALL} = \underbrace{\log_{10}\!\Big(1 + \frac{|v-t|^{\,\mathrm{exponent}}}"
    r"{\min(v,t) + \mathrm{floor}\cdot\max(v,t)}\Big)}_{T_1} + \underbrace{\mathrm{gain}\cdot"
    r"|\log_{10} v - \log_{10} t|^{\,\mathrm{power}}}_{T_2}"
)


@dataclass(frozen=True)
class MallConstants:
    """Inherit from this to give a figure MALL's four sliders."""

    exponent: float = slider(
        EXPONENT, 0.5, 2, "Exponent", step=0.05, group=CONSTANTS,
        help="Of |v − t| in T1. At 1 only the ratio matters; above 1 large numbers weigh more.",
    )  # fmt: skip
    floor: float = slider(
        FLOOR, 1e-9, 1, "Floor", log=True, group=CONSTANTS,
        help="The share of the larger value in T1's denominator. It sets where T1 flattens.",
    )  # fmt: skip
    gain: float = slider(
        GAIN,
        0,
        0.05,
        "Gain",
        step=0.002,
        typed_up_to=1000,
        group=CONSTANTS,
        help="The weight of T2.",
    )
    power: float = slider(
        POWER, 1, 4, "Power", step=0.1, typed_up_to=8, group=CONSTANTS,
        help="How fast T2 grows with the number of decades between v and t.",
    )  # fmt: skip

    @property
    def constants(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in LOSSES["mall"].constants}

    def constants_of(self, loss: str) -> dict[str, Any]:
        """These constants for MALL, and none for any other loss."""
        return self.constants if loss == "mall" else {}

    def loss_function(self, name: str) -> LossFunction:
        return get_loss(name, **self.constants_of(name))

    def losses_as_python(self, names: Sequence[str]) -> str:
        """The line of a script that defines `losses`, with these constants."""
        entries = (
            ", ".join([repr(name), *(f"{k}={v!r}" for k, v in self.constants_of(name).items())])
            for name in names
        )
        lines = [
            f"    {n!r}: get_loss({entry}),\n" for n, entry in zip(names, entries, strict=True)
        ]
        return f"losses = {{\n{''.join(lines)}}}"


def magnitude(default: float, label: str, **common: Any) -> Any:
    """A logarithmic slider over the paper's 33 decades."""
    return slider(default, SMALLEST, LARGEST, label, log=True, **common)


def target_rule(target: float) -> Rule:
    return Rule("x", target, f"t = {short_text(target)}")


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
