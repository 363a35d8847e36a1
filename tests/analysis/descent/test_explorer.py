import io

import numpy as np
import pandas as pd
import pytest

from numviz.figures import get_figure
from numviz.render.data import to_csv

EXPLORER = get_figure("explorer")


def table(**settings):
    return pd.read_csv(io.StringIO(to_csv(EXPLORER.chart(**settings))))


@pytest.mark.parametrize(("quantity", "target"), [("loss", 1000), ("dv", 1)])
def test_float16_overflows_where_the_printed_formula_does(quantity, target):
    rows = table(losses="mall", quantity=quantity, precision="float16", target=target, high=1e6)
    first = target + 65504 ** (1 / 1.2)
    above = rows[rows.v > 1.1 * target]
    assert (above.failure.eq("Overflows float16") == (above.v > first)).all()
    assert above.failure[above.v < first].isna().all()


def test_a_share_is_of_the_axis_and_not_of_the_points():
    chart = EXPLORER.chart(losses="mall", quantity="loss", precision="float16", target=2)
    # It works from half of float16's least number up to where |v − t|^1.2 overflows.
    expected = 100 * np.log10(65504 ** (1 / 1.2) / 2**-25) / 33
    assert float(chart.readouts[0][1].split("%")[0]) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("target", [0, -1000])
def test_a_loss_with_no_value_is_named_while_the_others_draw(target):
    chart = EXPLORER.chart(losses="mall,asinh,log-ratio", quantity="loss", target=target)
    mall, ratio, asinh = chart.panels[0].series
    assert chart.panels[0].x.symlog and asinh.y[asinh.x == target] == 0
    assert np.isfinite(asinh.y).all() and asinh.x[0] == -1e18
    assert (np.isfinite(mall.y) == ((mall.x >= 0) & (target == 0))).all()
    assert np.isfinite(ratio.y).sum() == (target == 0)
    lacking = [note.split(" has no value")[0] for note in chart.notes if "no value" in note]
    assert lacking == ["MALL", "|log10 ratio|"]


@pytest.mark.parametrize("quantity", ["loss", "dv", "dlog"])
@pytest.mark.parametrize(
    ("loss", "target", "share"),
    [("log-ratio", 0, "50%"), ("formula:abs(v-t)/abs(t-1)", 1, "> 99%")],
)
def test_an_infinite_loss_is_called_so(loss, target, share, quantity):
    chart = EXPLORER.chart(losses=loss, target=target, quantity=quantity)
    assert any("is infinite" in note and share in note for note in chart.notes), chart.notes
    assert np.isposinf(chart.panels[0].series[0].y[-1])


def test_a_formula_has_no_slope_where_it_has_no_value():
    chart = EXPLORER.chart(losses="formula:abs(log(v)-t)", signed=True)
    (curve,) = chart.panels[0].series
    assert np.isnan(curve.y[curve.x < 0]).all() and "on 50% of the range" in chart.notes[0]


def test_a_slope_that_points_the_wrong_way_is_noted():
    assert not EXPLORER.chart().notes and not EXPLORER.chart(losses="ntl", target=-5).notes
    assert "points away" in EXPLORER.chart(exponent=0.8, gain=0).notes[0]


def test_hubers_delta_is_a_setting():
    rows = table(losses="huber", quantity="dv", delta=30)
    assert rows.dv.max() == 30
