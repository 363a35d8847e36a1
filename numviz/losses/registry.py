"""Every loss by name, with the label and colour that it has throughout the product."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.losses import baselines
from numviz.losses.magnitude_aware import mall, mall_formula

LossFunction: TypeAlias = Callable[..., Tensor]


@dataclass(frozen=True)
class Loss:
    label: str
    function: LossFunction
    formula: LossFunction
    """The same maths with no checks and no promotion, in the dtype that it is given."""
    latex: str
    colour: str
    """A name from the palette in `numviz.render.palette`."""
    constants: tuple[str, ...] = ()


LOSSES = {
    "mall": Loss(
        "MALL",
        mall,
        mall_formula,
        r"T_1 + T_2",
        "ink",
        ("exponent", "floor", "gain", "power"),
    ),
    "ntl": Loss("NTL", baselines.ntl, baselines.ntl_formula, r"|v - t|", "orange"),
    "msle": Loss(
        "MSLE",
        baselines.msle,
        baselines.msle_formula,
        r"(\log(1 + v) - \log(1 + t))^2",
        "green",
        ("base",),
    ),
    "mse": Loss("MSE", baselines.mse, baselines.mse_formula, r"(v - t)^2", "pink"),
    "huber": Loss(
        "Huber",
        baselines.huber,
        baselines.huber_formula,
        r"\tfrac12 (v - t)^2 \text{ near } t,\ |v - t| - \tfrac12 \text{ beyond } 1",
        "sky",
        ("delta",),
    ),
    "log-ratio": Loss(
        "|log10 ratio|",
        baselines.log_ratio,
        baselines.log_ratio_formula,
        r"|\log_{10}(v / t)|",
        "violet",
    ),
}


def get_loss(loss: str | LossFunction, **constants: float) -> LossFunction:
    """Return `loss(pred, target)` for a name or a callable, with the given constants bound."""
    if not callable(loss):
        entry = LOSSES.get(str(loss).lower())
        if entry is None:
            raise InputError(f"Unknown loss {quoted(loss)}. Choose from {', '.join(LOSSES)}.")
        for name in constants.keys() - {*entry.constants, "check"}:
            raise InputError(f"{entry.label} has no constant {quoted(name)}.")
        loss = entry.function
    return functools.partial(loss, **constants) if constants else loss
