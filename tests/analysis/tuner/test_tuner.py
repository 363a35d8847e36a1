import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate

from numviz.analysis.tuner.tuning import SEARCH_RANGES, magnitude_share, solve, tune
from numviz.errors import InputError
from numviz.figures import get_figure
from numviz.losses import bind_loss


@pytest.mark.parametrize(("first", "last"), [(0, 1), (0, 9), (-15, -9), (-15, 18), (12, 18)])
def test_the_share_matches_adaptive_quadrature(first, last):
    def t1(a, b):
        v, t = 10**a, 10**b
        return math.log10(1 + (v - t) ** 1.2 / (t + 1e-3 * v))

    width = last - first
    precision = integrate.dblquad(t1, first, last, lambda b: b, last, epsabs=1e-6)[0] * 2 / width**2
    magnitude = 0.01 * width**3 / 10  # The mean cubed distance of two uniform points.
    expected = magnitude / (magnitude + precision)
    assert magnitude_share(10.0**first, 10.0**last) == pytest.approx(expected, rel=1e-3)


@settings(max_examples=40)
@given(
    st.integers(-15, 17),
    st.integers(1, 33),
    st.floats(0.05, 0.95),
    st.sampled_from([*SEARCH_RANGES]),
)
def test_a_solution_gives_the_share_and_the_gain_always_has_one(first, width, share, name):
    low, high = float(f"1e{first}"), float(f"1e{min(first + width, 18)}")
    value = solve(low, high, share, bind_loss("mall"), name)
    if value is None:
        assert name != "gain"
    else:
        assert magnitude_share(low, high, bind_loss("mall", **{name: value})) == pytest.approx(
            share, abs=0.01
        )


@pytest.mark.parametrize(
    ("arguments", "by", "cause"),
    [
        ((5, 5, 0.5), "gain", "upward"),
        ((0, 5, 0.5), "gain", "upward"),
        ((1, 1e9, 0.5), "floor", "cannot give.*reaches"),
        ((1, 1e9, 1.5), "gain", "cannot give"),
        ((1, 1e9, 0.5), "base", "no constant"),
    ],
)
def test_refusals(arguments, by, cause):
    with pytest.raises(InputError, match=cause):
        tune(*arguments, by=by)


def test_the_code_runs_with_the_values_on_the_page():
    figure = get_figure("tuner")
    chosen = figure.read({"low": "0.01", "high": "1e12", "share": "80", "by": "power"})
    shown, names = dict(figure.build(chosen).readouts), {}
    exec(figure.python(chosen), names)
    assert names["mall"].keywords == {name: float(shown[name.title()]) for name in SEARCH_RANGES}
    assert magnitude_share(0.01, 1e12, bind_loss(names["mall"])) == pytest.approx(0.8, abs=0.01)


def test_a_balance_out_of_reach_is_said():
    chart = get_figure("tuner").chart(by="floor")
    assert "cannot reach" in chart.notes[0] and dict(chart.readouts)["Floor"] == "0.001"
