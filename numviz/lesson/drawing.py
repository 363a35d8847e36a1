"""Curves and dots that several steps share."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numviz.figures.chart import Series
from numviz.figures.common import array, on_device
from numviz.figures.grids import Points
from numviz.losses import find_loss

NAMES = {
    "ntl": "Absolute error (NTL)",
    "mse": "Squared error (MSE)",
    "msle": "MSLE",
    "mall": "MALL",
}


def cost(loss: str, v: ArrayLike, t: ArrayLike, **constants: float) -> Points:
    return array(find_loss(loss).bind(**constants)(on_device(v), on_device(t)))


def slope(loss: str, v: ArrayLike, t: ArrayLike) -> Points:
    return array(find_loss(loss).bind().slopes(on_device(v), on_device(t)))


def slope_per_decade(loss: str, v: ArrayLike, t: ArrayLike) -> Points:
    """|dL/dlog10 v|."""
    return np.abs(slope(loss, v, t) * v * math.log(10))


def curve(loss: str, x: ArrayLike, y: ArrayLike, **style: Any) -> Series:
    return Series(NAMES[loss], x, y, find_loss(loss).colour, **style)


def dot(loss: str, x: ArrayLike, y: ArrayLike) -> Series:
    return curve(loss, np.atleast_1d(x), np.atleast_1d(y), kind="points", size=11, legend=False)
