"""Choosing MALL's constants for a range of data."""

import functools
import math

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from numviz.errors import InputError, quoted
from numviz.losses import BoundLoss, bind_loss
from numviz.losses.magnitude_aware import mall_formula
from numviz.numerics.mall_terms import HIGHEST, LOWEST, PAPER, terms_of
from numviz.numerics.search import Floats
from numviz.writing.numbers import exact_text, percent_text

SEARCH_RANGES = {"exponent": (0.5, 2), "floor": (1e-9, 1), "gain": (1e-6, 1000), "power": (1, 4)}
LOGARITHMIC = ("floor", "gain")


def magnitude_share(low: float, high: float, mall: BoundLoss = PAPER) -> float:
    """Return the share of the magnitude term T2 in MALL's mean loss over a range of data.

    Target and prediction are taken as independent and log-uniform, as they are early in training.

    Args:
        low: The data's smallest value, 1e-15 or more.
        high: Its largest value, up to 1e18.
        mall: MALL with its constants, as `tune` returns it. By default they are the paper's.

    Returns:
        The share, from 0 to 1.

    Raises:
        InputError: If the range does not run upward within 1e-15 to 1e18.

    Examples:
        >>> round(magnitude_share(1, 1e6), 2)
        0.08
    """
    v, t, weights = _pairs(low, high)
    t1, t2 = (float(term @ weights) for term in terms_of(mall, v, t))
    return t2 / (t1 + t2)


@functools.lru_cache(maxsize=256)
def share_curve(low: float, high: float, mall: BoundLoss, name: str) -> tuple[Floats, Floats]:
    """Values across the search range of one constant, and the magnitude share at each."""
    values = (np.geomspace if name in LOGARITHMIC else np.linspace)(*SEARCH_RANGES[name], 46)
    return values, _shares(low, high, mall, name, values)


@functools.lru_cache(maxsize=256)
def solve(low: float, high: float, share: float, mall: BoundLoss, name: str) -> float | None:
    """The value of one constant that gives this share, to three digits, or None if none does.

    Of several, the one nearest to the present value is returned.
    """
    values, shares = share_curve(low, high, mall, name)
    crossings = np.flatnonzero(np.diff(np.sign(shares - share)))
    if not crossings.size:
        return None
    at = crossings[np.abs(values[crossings] - mall.constants[name]).argmin()]

    def excess(value: float) -> float:
        return float(_shares(low, high, mall, name, [value])[0]) - share

    return float(f"{brentq(excess, values[at], values[at + 1], rtol=1e-5):.3g}")


def tune(
    low: float, high: float, share: float, *, by: str = "gain", start: BoundLoss = PAPER
) -> BoundLoss:
    """Move one of MALL's constants until the magnitude term has a given share of the mean loss.

    Args:
        low: The data's smallest value, 1e-15 or more.
        high: Its largest value, up to 1e18.
        share: The wanted `magnitude_share`, from 0 to 1.
        by: The constant to move: "gain", "power", "exponent" or "floor".
        start: MALL with the constants to start from. By default they are the paper's.

    Returns:
        MALL with the new constant, to three digits. It can be used wherever a loss is taken, and
        its `constants` are a dict.

    Raises:
        InputError: If the range or the constant is not allowed, or if that constant alone cannot
            reach the share.

    Examples:
        >>> tuned = tune(1, 1e6, 0.5)
        >>> tuned.constants["gain"], round(magnitude_share(1, 1e6, tuned), 2)
        (0.113, 0.5)
    """
    if by not in SEARCH_RANGES:
        raise InputError(f"MALL has no constant {quoted(by)}, only {', '.join(SEARCH_RANGES)}.")
    value = solve(low, high, share, start, by)
    if value is None:
        shares = share_curve(low, high, start, by)[1]
        raise InputError(
            f"The {by} alone cannot give a magnitude share of {percent_text(share)} on this range: "
            f"it reaches {percent_text(shares.min(), 1)} to {percent_text(shares.max(), 1)}."
        )
    return bind_loss(start, **{by: value})


def _shares(low: float, high: float, mall: BoundLoss, name: str, values: ArrayLike) -> Floats:
    v, t, weights = map(torch.from_numpy, _pairs(low, high))
    constants = {**mall.constants, name: torch.tensor(values, dtype=torch.float64)[:, None]}
    total, precision = (
        mall_formula(v, t, **chosen) @ weights  # type: ignore[arg-type]
        for chosen in (constants, {**constants, "gain": 0})
    )
    return (1 - precision / total).numpy()


@functools.lru_cache(maxsize=256)
def _pairs(low: float, high: float) -> tuple[Floats, Floats, Floats]:
    """Gauss-Legendre points and weights over the pairs with v > t. MALL is symmetric."""
    if not 10.0**LOWEST <= low < high <= 10.0**HIGHEST:
        raise InputError(
            f"The range must run upward within 1e-15 to 1e18, but goes from "
            f"{exact_text(low)} to {exact_text(high)}."
        )
    nodes, weights = np.polynomial.legendre.leggauss(16)
    nodes, weights = (nodes + 1) / 2, weights / 2
    # Squaring puts more points at small errors, where T1 bends.
    gap, place = nodes[:, None] ** 2, nodes[None, :]
    decades = math.log10(high / low)
    t = low * 10 ** (decades * (1 - gap) * place)
    density = 4 * nodes[:, None] * (1 - gap) * np.outer(weights, weights)
    return (t * 10 ** (decades * gap)).ravel(), t.ravel(), density.ravel()
