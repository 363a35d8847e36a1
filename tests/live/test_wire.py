"""Packets, written by Python and read by the browser's own script under node."""

import numpy as np
import pytest

from numviz.errors import InputError
from numviz.figures import get_figure
from numviz.figures.chart import Axis, Chart, Panel, Series
from numviz.figures.settings import controls_of, with_value
from numviz.live.sweeps import chart_packet, finished, sweep_packet
from numviz.live.wire import Packet, summary
from tests.live.packets import read


def curves(frame):
    return [np.array(series["y"], dtype=float) for series in frame["panels"][0]["series"]]


def sent(arrays, axis=None, rough=True):
    packet = Packet()
    packet.add(Chart([Panel(Axis(), axis or Axis(), [Series("a", y, y) for y in arrays])]))
    return curves(read(packet.to_bytes(rough=rough))["frames"][0])


def sweep(figure, settings, slider):
    return finished(sweep_packet(figure, settings, slider))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "texts", "slider", "tolerance"),
    [
        ("fig1", {}, "exponent", 2**-13),
        ("fig1", {"spread": "15"}, "target", 2**-13),
        ("fig10", {}, "seed", 2**-13),
        ("race", {}, "step", 0),
        ("fig6", {}, "exact:target", 0),
        ("report", {"loss": "formula:abs(v-t)^p"}, "p", 2**-13),
    ],
)
def test_a_sweeps_frame_is_the_chart_at_that_stop(name, texts, slider, tolerance):
    figure = get_figure(name)
    settings = figure.read(texts)
    packet = read(sweep(figure, settings, slider))
    control = controls_of(settings)[slider := slider.removeprefix("exact:")]
    assert sorted(packet["stops"]) == list(range(len(control.stops)))
    drawn = zip(packet["stops"], packet["frames"], strict=True)
    for stop, frame in [pair for pair in drawn if pair[0] not in packet["failed"]][::7]:
        value = control.read(control.write(control.stops[stop]))
        expected = figure.build(with_value(settings, slider, value)).panels[0].series
        for found, series in zip(frame["panels"][0]["series"], expected, strict=True):
            y = np.array(found["y"], float)
            if len(y) > len(series.y):  # A batch makes its rows equally long by repeating points.
                y = y[np.unique(np.array(found["x"], float), return_index=True)[1]]
            np.testing.assert_allclose(y, series.y, rtol=tolerance + 1e-12)


def test_rough_values_of_any_size_and_sign_keep_thirteen_bits():
    random = np.random.default_rng(0)
    noise = random.choice([-1, 1], 500) * 10 ** random.uniform(-300, 300, 500)
    special = np.array([0, np.nan, np.inf, -np.inf, 1, 8191, -5])
    smooth = np.geomspace(1e-40, 1e40, 500)
    found = sent([noise, special, smooth, smooth[:100], smooth[:3], np.array([])])
    np.testing.assert_allclose(found[0], noise, rtol=2**-13)
    np.testing.assert_array_equal(found[1], special)
    for array, count in zip(found[2:], (500, 100, 3, 0), strict=True):
        np.testing.assert_allclose(array, smooth[:count], rtol=2**-13)


def test_values_that_a_chart_magnifies_stay_exact():
    close = np.linspace(999.9, 1000.1, 50)
    gap, wide = np.append(-close, np.nan), np.append(close, 1e9)
    for found, expected in zip(sent([close, gap]), [close, gap], strict=True):
        np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(sent([wide], Axis(range=(999, 1001)))[0], wide)
    np.testing.assert_array_equal(sent([wide / 3], rough=False)[0], wide / 3)


def test_arrays_that_begin_alike_are_told_apart():
    arrays = [np.append(np.zeros(20), last) for last in (1.0, 2.0, 1.0, 3.0)]
    arrays += [np.zeros(12), np.append(arrays[0], 4.0)]
    for found, expected in zip(sent(arrays), arrays, strict=True):
        np.testing.assert_array_equal(found, expected)


def test_a_sweep_takes_under_two_bytes_for_each_value():
    figure = get_figure("fig1")
    packet = sweep(figure, figure.settings(), "exponent")
    panels = figure.chart().panels
    values = sum(len(series.y) for panel in panels for series in panel.series)
    assert len(packet) < 2 * values * len(summary(packet)["stops"])


def test_a_chart_carries_the_controls_that_its_formula_brings():
    figure = get_figure("report")
    settings = figure.read({"loss": "formula:max(a*(v-t), t-v)", "a": "2"})
    packet = summary(finished(chart_packet(figure, settings, {})))
    assert [control["name"] for control in packet["controls"] if not control["hidden"]] == ["a"]
    [loss] = packet["losses"].values()
    assert loss["constants"] == {"a": "a"} and "<mi>a</mi>" in loss["mathml"]
    assert packet["values"]["a"] == "2"


def test_only_a_slider_has_a_sweep():
    figure = get_figure("report")
    with pytest.raises(InputError, match="no slider 'loss'"):
        sweep(figure, figure.settings(), "loss")
