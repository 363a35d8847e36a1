"""Scalar losses between a prediction v and a target t, and the Triangle Loss."""

from numviz.losses.baselines import huber, log_ratio, mse, msle, ntl
from numviz.losses.magnitude_aware import mall, mall_terms
from numviz.losses.registry import LOSSES, LossFunction, get_loss

__all__ = [
    "LOSSES",
    "LossFunction",
    "get_loss",
    "huber",
    "log_ratio",
    "mall",
    "mall_terms",
    "mse",
    "msle",
    "ntl",
]
