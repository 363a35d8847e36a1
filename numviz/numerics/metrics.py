"""The metrics of "Estimating Numbers without Regression", and their confidence intervals."""

import functools
import math
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numviz.errors import InputError

Z_99 = 2.58
"""The normal quantile of a 99% interval, rounded as the paper rounds it."""

_LOWEST_DECADE, _HIGHEST_DECADE = -324, 308
_RESAMPLED_AT_ONCE = 1 << 20


def decade(values: Any) -> NDArray[np.int64]:
    """Return floor(log10 x) exactly, for positive floats, integers or Decimals of any shape.

    A float counts as its shortest decimal text, so 1e-7 lies in decade −7.

    >>> decade([999_999_999_999_999, 1e15, 1e-7]).tolist()
    [14, 15, -7]
    """
    array = _exact_array(values)
    floats = _positive(array, "A decade")
    if array.dtype.kind == "f":
        return _float_decade(floats)
    exact = [_as_decimal(value).adjusted() for value in array.ravel().tolist()]
    return np.array(exact, dtype=np.int64).reshape(array.shape)


def power_of_ten(exponents: NDArray[np.int64]) -> NDArray[np.float64]:
    """The float nearest to 10^k for each k, where a decade begins."""
    return _powers_of_ten().take(exponents - _LOWEST_DECADE)


def same_decade(pred: Any, target: Any) -> NDArray[np.bool_]:
    """Which predictions have their target's decade. One that is not a positive number has not."""
    pred = _exact_array(pred)
    floats = pred.astype(np.float64)
    usable = np.isfinite(floats) & (floats > 0)
    return usable & (decade(np.where(usable, pred, 1)) == decade(target))


def e_acc(pred: Any, target: Any) -> float:
    """Exponent accuracy: the share of predictions in their target's decade, in 0…1."""
    return _mean(same_decade(pred, target))


def log_errors(pred: ArrayLike, target: ArrayLike) -> NDArray[np.float64]:
    """|log10 pred − log10 target| for each pair of positive numbers."""
    v, t = _positive(pred, "LogMAE"), _positive(target, "LogMAE")
    # A difference of logarithms cancels next to the target, and a ratio overflows far from it.
    with np.errstate(over="ignore"):
        errors = np.log1p(np.abs(v - t) / np.minimum(v, t)) / math.log(10)
    if np.isinf(errors).any():
        return np.where(np.isinf(errors), np.abs(np.log10(v) - np.log10(t)), errors)
    return errors


def log_mae(pred: ArrayLike, target: ArrayLike) -> float:
    """The mean of `log_errors`."""
    return _mean(log_errors(pred, target))


def wilson_interval(accuracy: float, n: int, *, z: float = Z_99) -> tuple[float, float]:
    """The Wilson score interval of a share observed on `n` rows.

    SciPy's needs a whole number of hits, which a share averaged over seeds does not have.
    """
    _check_share(accuracy, n)
    shrink = 1 + z * z / n
    centre = (accuracy + z * z / (2 * n)) / shrink
    half = z * math.sqrt(accuracy * (1 - accuracy) / n + (z / (2 * n)) ** 2) / shrink
    # At 0 and 1 rounding would leave the observed share just outside.
    return max(0.0, min(accuracy, centre - half)), min(1.0, max(accuracy, centre + half))


def wald_interval(accuracy: float, n: int, *, z: float = Z_99) -> tuple[float, float]:
    """a ± z·√(a(1−a)/n) within 0…1: the formula that the paper prints under Wilson's name."""
    _check_share(accuracy, n)
    half = z * math.sqrt(accuracy * (1 - accuracy) / n)
    return max(0.0, accuracy - half), min(1.0, accuracy + half)


def bootstrap_interval(
    values: ArrayLike, *, confidence: float = 0.99, resamples: int = 1000, seed: int = 0
) -> tuple[float, float]:
    """The percentile bootstrap interval of the mean of `values`, such as `log_errors`."""
    from scipy import stats

    sample = np.asarray(values, dtype=np.float64).ravel()
    if not sample.size:
        raise InputError("An interval needs at least one value.")
    if sample.size == 1:
        return float(sample[0]), float(sample[0])
    low, high = stats.bootstrap(
        [sample],
        np.mean,
        n_resamples=resamples,
        batch=max(1, _RESAMPLED_AT_ONCE // sample.size),
        confidence_level=confidence,
        method="percentile",
        random_state=np.random.default_rng(seed),
    ).confidence_interval
    return float(low), float(high)


@functools.cache
def _powers_of_ten() -> NDArray[np.float64]:
    # Parsed, since 10.0**k can be one unit in the last place off.
    return np.array([float(f"1e{k}") for k in range(_LOWEST_DECADE, _HIGHEST_DECADE + 2)])


def _float_decade(values: NDArray[np.float64]) -> NDArray[np.int64]:
    # The logarithm can only err next to a power of ten, so compare with the nearest one.
    nearest = np.rint(np.log10(values)).astype(np.int64)
    return nearest - (values < power_of_ten(nearest))


def _exact_array(values: Any) -> NDArray[Any]:
    """Make an array without rounding the integers of a mixed list to floats."""
    if isinstance(values, list | tuple):
        return np.array(values, dtype=object)
    array = np.asarray(values)
    if array.dtype.kind == "f" and array.itemsize < 8:
        # Widened as it is, float32's 0.01 would be 0.00999999977.
        return array.astype(str).astype(np.float64)
    return array


def _as_decimal(value: Any) -> Decimal:
    if isinstance(value, Decimal):
        return value
    return Decimal(int(value)) if isinstance(value, Integral) else Decimal(repr(float(value)))


def _positive(values: ArrayLike, what: str) -> NDArray[np.float64]:
    floats = np.asarray(values, dtype=np.float64)
    if floats.size and not (floats.min() > 0 and floats.max() < math.inf):
        first = floats[~(np.isfinite(floats) & (floats > 0))].flat[0]
        raise InputError(f"{what} needs positive, finite numbers, but got {first:g}.")
    return floats


def _mean(values: NDArray[Any]) -> float:
    if not values.size:
        raise InputError("A metric needs at least one prediction.")
    return float(values.mean())


def _check_share(accuracy: float, n: int) -> None:
    if n < 1 or not 0 <= accuracy <= 1:
        raise InputError(f"An interval needs a share in 0…1 of n ≥ 1 rows, not {accuracy} of {n}.")
