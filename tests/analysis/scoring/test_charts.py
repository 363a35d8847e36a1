import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numviz import mall
from numviz.analysis.scoring import score_file
from numviz.analysis.scoring.figures import MOST_POINTS, by_decade, example_file, over_landscape
from numviz.live.wire import Packet
from numviz.render.data import to_csv


def scored(pairs, **constants):
    text = "target,pred\n" + "".join(f"{t},{v}\n" for t, v in pairs)
    return score_file(text.encode(), **constants)


def test_points_lie_on_the_landscape_of_the_chosen_constants():
    [panel] = over_landscape(scored([(1000, 999), (2, 200)], exponent=1)).panels
    points, carries = panel.series
    assert (points.x.tolist(), points.y.tolist()) == ([1000, 2], [0.999, 100])
    assert carries.x.tolist() == [1000] and "line 2" in carries.hover[0]
    x, y = panel.grid.x[7], panel.grid.y[60]
    assert panel.grid.z[60, 7] == pytest.approx(float(mall(x * y, x, exponent=1)))


def test_a_long_file_is_sampled_with_its_worst_row_and_says_so():
    chart = over_landscape(scored([*((t, 1.5 * t) for t in range(1, 20_000)), (1, 1e9), (0, 1)]))
    points = chart.panels[0].series[0]
    assert len(points.x) <= MOST_POINTS and points.y.max() == 1e9
    assert "of 20,001 rows" in chart.notes[0] and "no place for 1." in chart.notes[0]


def test_the_example_compares_two_models_by_decade():
    accuracy = by_decade(score_file(example_file())).panels[-1]
    digits, decade = (series for series in accuracy.series if series.kind == "line")
    assert np.mean(digits.y) < 100 == np.mean(decade.y)


def test_the_csv_by_decade_lists_each_point_once():
    rows = to_csv(by_decade(scored([(5, 6), (50, 70)]))).splitlines()[1:]
    assert len(rows) == len(set(rows)) == 3 * 2


any_float = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.slow
@settings(max_examples=80)
@given(st.lists(st.tuples(any_float, any_float), min_size=1, max_size=5))
def test_whatever_is_scored_can_be_drawn(pairs):
    scores, packet = scored(pairs, exponent=2, power=5, keep_totals=True), Packet()
    chart = over_landscape(scores)
    drawn = len(chart.panels[0].series[0].x) if chart.panels else 0
    assert (drawn < len(pairs)) == bool(chart.notes)
    packet.add(chart)
    packet.add(by_decade(scores))
