"""The ball on the home page."""

import math

import numpy as np
import pytest

from numviz.figures import get_figure

BALL = get_figure("ball")


def drawn(**values):
    return {series.name: series for series in BALL.chart(**values).panels[0].series}


def results(**values):
    return [result for _, result in BALL.chart(**values).readouts]


def test_the_ball_takes_real_gradient_steps_down_the_slope_that_is_drawn():
    v = 2 * 10**-0.5
    for step in range(4):
        series = drawn(target=2, start=-0.5, rate=0.01, step=step)
        slope = 2 * (v - 2) * v * math.log(10)
        ball, tangent = series["Ball"], series["Slope"]
        assert [*ball.x, *ball.y] == pytest.approx([v, (v - 2) ** 2])
        assert np.diff(tangent.y) / np.diff(np.log10(tangent.x)) == pytest.approx([slope])
        assert np.mean(tangent.y) == pytest.approx(ball.y[0])
        v *= 10 ** (-0.01 * slope)


def test_a_million_either_way_stalls_or_explodes():
    assert results() == ["Stalls", "Gets close in 11 steps", "Explodes"]
    assert [results(target=t)[1] for t in (1e-6, 1, 1e6)] == results()
    assert drawn(target=1e-6, step=60)["Ball"].x == pytest.approx([1e-7])


def test_the_presets_make_their_points():
    tiny, huge, steady = (results(**texts) for texts in BALL.presets.values())
    assert (tiny[1], huge[1]) == ("Stalls", "Explodes")
    assert all(result.startswith("Gets close") for result in steady)


def test_a_thrown_ball_stays_in_the_picture_and_says_so():
    (panel,) = BALL.chart(target=1e6, step=60).panels
    ball = drawn(target=1e6, step=60)["Ball"]
    assert panel.x.range[0] < ball.x[0] < panel.x.range[1]
    assert panel.y.range[0] < ball.y[0] < panel.y.range[1]
    assert [label.text for label in panel.labels] == ["thrown off the chart"]


def test_the_axis_holds_still_under_a_drag():
    assert len({BALL.chart(start=start).panels[0].x.range for start in (-2, 0, 2)}) == 1


@pytest.mark.parametrize("target", [0, -5])
def test_zero_and_negative_true_values(target):
    assert BALL.chart(target=target).panels[0].x.symlog > 0
    ball = drawn(target=target, loss="asinh", step=60)["Ball"]
    assert ball.x[0] == pytest.approx(target, rel=0.3, abs=0.05)
    assert "Has no finite value here" in results(target=target, loss="mall")


def test_a_negative_start_for_a_positive_true_value():
    assert drawn(signed=True, start=-2)["Ball"].x[0] < 0


def test_a_function_or_a_formula_is_a_loss_like_any_other():
    assert results(loss=lambda v, t: (v - t) ** 2) == results()
    assert results(loss="formula:abs(v-t)^p", p=2) == results()


@pytest.mark.parametrize(
    ("figure", "settings"),
    [
        ("ball", {"target": -5, "loss": "msle"}),
        ("race", {"target": -5, "losses": "msle,asinh,ntl"}),
        ("playground", {"signs": "on", "losses": "msle,asinh,ntl"}),
    ],
)
def test_a_loss_that_is_blind_to_signs_is_named_on_signed_data(figure, settings):
    notes = get_figure(figure).chart(**settings).notes
    assert notes == ["MSLE cannot see a sign: it takes −x for x."]
