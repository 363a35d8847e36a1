from decimal import Decimal

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from numviz.errors import InputError
from numviz.numerics import metrics

POSITIVE = st.floats(min_value=5e-324, allow_infinity=False)


def test_decades_are_exact_next_to_every_power_of_ten():
    exponents = np.arange(-307, 309)
    powers = np.array([float(f"1e{k}") for k in exponents])
    assert (metrics.decade(powers) == exponents).all()
    assert (metrics.decade(np.nextafter(powers, 0)) == exponents - 1).all()
    assert metrics.decade([10**18 - 1, Decimal("0." + "9" * 40), 1e-7]).tolist() == [17, -1, -7]
    assert metrics.decade(np.array([10**18 - 1])) == 17
    assert metrics.decade(np.float32(0.01)) == -2


@given(POSITIVE)
def test_a_float_has_the_decade_of_its_text(value):
    assert metrics.decade(value) == Decimal(repr(value)).adjusted()


@given(POSITIVE, POSITIVE)
def test_log_errors_match_mpmath(pred, target):
    with mpmath.workdps(60):
        expected = float(abs(mpmath.log10(mpmath.mpf(pred) / target)))
    assert metrics.log_mae([pred], [target]) == pytest.approx(expected, rel=1e-12, abs=0)


def test_a_prediction_that_is_no_positive_number_is_a_miss():
    assert metrics.e_acc([5, 0, -5, np.nan], [1, 1, 1, 1]) == 0.25


@pytest.mark.parametrize(("hits", "n"), [(0, 5), (5, 5), (163, 510), (1, 1000)])
def test_wilson_matches_scipy(hits, n):
    expected = stats.binomtest(hits, n).proportion_ci(0.99, method="wilson")
    ours = metrics.wilson_interval(hits / n, n, z=stats.norm.ppf(0.995))
    assert ours == pytest.approx(tuple(expected), abs=1e-12)


def test_reference_intervals():
    assert metrics.wilson_interval(0.32, 510) == pytest.approx((0.269, 0.375), abs=5e-4)
    assert metrics.wald_interval(0.32, 510) == pytest.approx((0.267, 0.373), abs=5e-4)


def test_bootstrap_is_seeded_and_agrees_with_the_normal_interval():
    sample = np.random.default_rng(1).exponential(size=400)
    expected = stats.norm.interval(0.99, sample.mean(), stats.sem(sample))
    assert metrics.bootstrap_interval(sample) == metrics.bootstrap_interval(sample)
    assert metrics.bootstrap_interval(sample) == pytest.approx(expected, abs=0.04)
    assert metrics.bootstrap_interval([3]) == metrics.bootstrap_interval([3, 3]) == (3, 3)


@pytest.mark.parametrize(
    "call",
    [
        lambda: metrics.decade([0]),
        lambda: metrics.log_mae([-1], [1]),
        lambda: metrics.e_acc([], []),
        lambda: metrics.wilson_interval(0.5, 0),
        lambda: metrics.bootstrap_interval([]),
    ],
)
def test_refusals(call):
    with pytest.raises(InputError):
        call()
