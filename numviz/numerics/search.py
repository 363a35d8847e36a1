"""Searching for extremes and counterexamples."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

Floats = NDArray[np.float64]
_GRID_POINTS = 2000
_STEP = 1e-6


def maximise(
    function: Callable[..., Floats], bounds: Sequence[tuple[float, float]]
) -> tuple[float, Floats]:
    """Return the largest value found in a box, and where. `function` takes an array for each axis.

    A grid with the corners finds the highest hill, and L-BFGS-B climbs it.
    """
    steps = round(_GRID_POINTS ** (1 / len(bounds)))
    grid = np.stack(np.meshgrid(*(np.linspace(*ends, steps) for ends in bounds)))
    points = grid.reshape(len(bounds), -1)
    start = points[:, function(*points).argmax()]
    upper = np.array(bounds)[:, 1]

    def negated(point: Floats) -> tuple[float, Floats]:
        # One batch gives the value and every difference, each taken toward the inside of the box.
        nudges = np.where(point + _STEP > upper, -_STEP, _STEP)
        values = -function(*np.vstack([point, point + np.diag(nudges)]).T)
        return values[0], (values[1:] - values[0]) / nudges

    options = {"maxfun": 20, "ftol": 1e-12}
    best = minimize(negated, start, jac=True, bounds=bounds, method="L-BFGS-B", options=options)
    return float(function(*best.x[:, None])[0]), best.x


def minimise(
    function: Callable[..., Floats], bounds: Sequence[tuple[float, float]]
) -> tuple[float, Floats]:
    """Return the smallest value found in a box, and where."""
    value, point = maximise(lambda *axes: -function(*axes), bounds)
    return -value, point
