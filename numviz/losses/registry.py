"""Every loss by name, with the label and colour that it has throughout the product."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.losses import baselines, slopes
from numviz.losses.magnitude_aware import mall, mall_formula

LossFunction: TypeAlias = Callable[..., Tensor]


@dataclass(frozen=True)
class Loss:
    label: str
    function: LossFunction
    formula: LossFunction
    """The same maths with no checks and no promotion, in the dtype that it is given."""
    colour: str
    """A name from the palette in `numviz.render.palette`."""
    slope: LossFunction | None = None
    """dL/dv in closed form. Without it autograd is used, which is slower."""
    constants: tuple[str, ...] = ()
    needs_magnitudes: bool = False
    """Whether it has no value below 0."""


LOSSES = {
    "mall": Loss(
        "MALL",
        mall,
        mall_formula,
        "ink",
        slopes.mall,
        constants=("exponent", "floor", "gain", "power"),
        needs_magnitudes=True,
    ),
    "ntl": Loss("NTL", baselines.ntl, baselines.ntl_formula, "orange", slopes.ntl),
    "msle": Loss("MSLE", baselines.msle, baselines.msle_formula, "green", slopes.msle, ("base",)),
    "mse": Loss("MSE", baselines.mse, baselines.mse_formula, "pink", slopes.mse),
    "huber": Loss(
        "Huber", baselines.huber, baselines.huber_formula, "sky", slopes.huber, ("delta",)
    ),
    "log-ratio": Loss(
        "|log10 ratio|",
        baselines.log_ratio,
        baselines.log_ratio_formula,
        "violet",
        slopes.log_ratio,
        needs_magnitudes=True,
    ),
}


def get_loss(loss: str | LossFunction, **constants: float) -> LossFunction:
    """Return `loss(pred, target)` for a name or a callable, with the given constants bound."""
    if not callable(loss):
        entry = LOSSES.get(str(loss).lower())
        if entry is None:
            raise InputError(f"Unknown loss {quoted(loss)}. Choose from {', '.join(LOSSES)}.")
        known = (*entry.constants, "check") if entry.function is mall else entry.constants
        for name in constants.keys() - known:
            raise InputError(f"{entry.label} has no constant {quoted(name)}.")
        loss = entry.function
    return functools.partial(loss, **constants) if constants else loss
