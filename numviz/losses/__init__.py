"""Scalar losses between a prediction v and a target t, and the Triangle Loss."""

from numviz.losses.baselines import asinh, huber, log_ratio, mse, msle, ntl
from numviz.losses.declaration import BoundLoss, Constant, Loss, LossFunction
from numviz.losses.magnitude_aware import mall, mall_terms
from numviz.losses.registry import (
    LOSSES,
    AnyLoss,
    all_losses,
    bind_loss,
    find_loss,
    get_loss,
    register_loss,
    split_losses,
)

__all__ = [
    "LOSSES",
    "AnyLoss",
    "BoundLoss",
    "Constant",
    "Loss",
    "LossFunction",
    "all_losses",
    "asinh",
    "bind_loss",
    "find_loss",
    "get_loss",
    "huber",
    "log_ratio",
    "mall",
    "mall_terms",
    "mse",
    "msle",
    "ntl",
    "register_loss",
    "split_losses",
]
