"""A batched sweep gives the charts that the same figure builds one stop at a time."""

import dataclasses
import random

import numpy as np
import pytest
from torch.overrides import TorchFunctionMode

from numviz.errors import InputError
from numviz.figures import FIGURES, get_figure
from numviz.figures.chart import Axis, Chart, Panel, Series
from numviz.figures.figure import Figure
from numviz.figures.loss_settings import LossChoice, LossChoices
from numviz.figures.settings import Choice, Several, Slider, Toggle, controls_of, slider
from numviz.figures.stops import column, each, first, only_if
from numviz.live.recording import sliders_of
from numviz.live.sweeps import finished, sweep_packet
from numviz.losses import Constant
from tests.live.packets import read, read_all

BATCHED = [*(f"fig{n}" for n in range(1, 11)), "home", "boundary", "race", "ball"]
BATCHED += ["explorer", "logits", "slots", "table1", "triple"]
LOSSES = ["mall", "huber", "asinh", "log-ratio", "formula:k*log(v/t)", "formula:abs(v-t)^p", "own"]
TYPED = {
    "boundary": [
        {"candidates": "1999; 2000; 123456; 77.5", "weights": "1; 2; 3; 4"},
        {"edits": "2 = 0.9 : 0.1"},
        {"candidates": "999999999; 1000000000; 5; 123123123"},
    ],
    "table1": [{"rows": "1 : 2; -3 : 4; 1e17 : 100000000000000001; 0 : 5"}],
    "slots": [{"pred": "-12.5", "target": "0"}, {"pred": "100000000000000001", "target": "1e17"}],
    "logits": [{"source": "places", "target": "1234.5"}],
}


def own(v, t, *, k):
    """It needs a plain number, and has no slope in closed form."""
    return (k if k > 1 else 1) * (v.asinh() - t.asinh()).abs()


def random_texts(figure, chance):
    texts = dict(chance.choice([{}, *TYPED.get(figure.id, [])]))
    for name, control in controls_of(figure.settings).items():
        if control.hidden or chance.random() < 0.6:
            continue
        if isinstance(control, LossChoice):
            texts[name] = ",".join(chance.sample(LOSSES, 1 + isinstance(control, LossChoices)))
        elif isinstance(control, Choice):
            local = [o for o in control.options() if not o.startswith(("hf:", "model"))]
            texts[name] = ",".join(chance.sample(local, 1 + isinstance(control, Several)))
        elif isinstance(control, Toggle):
            texts[name] = control.write(not control.default)
        elif isinstance(control, Slider):
            texts[name] = control.write(chance.choice(control.stops))
    return texts


def with_few_stops(settings, name, chance, monkeypatch):
    """Seven, so that the single charts do not take long."""
    controls = dict(controls_of(settings))
    stops = controls[name].stops
    some = {stops[0], stops[-1], *chance.sample(stops, min(5, len(stops)))}
    controls[name] = dataclasses.replace(controls[name], stops=tuple(sorted(some)))
    monkeypatch.setattr("numviz.live.sweeps.controls_of", lambda _: controls)


def drawn(series):
    """Its points, without one that only repeats the point before it."""
    points = np.array([series.pop("x"), series.pop("y")], float)
    is_new = np.append(True, np.diff(points[0]) != 0)[: points.shape[1]]
    return points[:, is_new]


def assert_same(found, expected, where):
    if isinstance(expected, dict):
        if "kind" in expected:
            points = drawn(found), drawn(expected)
            np.testing.assert_allclose(*points, rtol=1e-9, atol=1e-14, err_msg=where)
        if "colours" in expected:
            for part in ("x", "y", "z"):
                cells = (np.array(grid.pop(part), float) for grid in (found, expected))
                np.testing.assert_allclose(*cells, rtol=1e-9, atol=1e-14, err_msg=where)
        assert found.keys() == expected.keys(), where
        for key in expected:
            assert_same(found[key], expected[key], f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-9, abs=0, nan_ok=True), where
    else:
        assert found == expected, where


def test_every_figure_with_a_batch_is_checked_here():
    assert {name for name in FIGURES if get_figure(name).batch} == set(BATCHED)


@pytest.mark.slow
@pytest.mark.parametrize("name", BATCHED)
def test_a_batch_has_the_frames_of_single_charts(name, register, monkeypatch, rounds=4):
    register(own, constants={"k": Constant(1, low=0.5, high=3, step=0.5)})
    figure, chance = get_figure(name), random.Random(name)
    cases, packets = [], []
    for texts in [{}, *(random_texts(figure, chance) for _ in range(rounds))]:
        settings = figure.read(texts)
        for moved in sliders_of(figure, settings):
            with_few_stops(settings, moved, chance, monkeypatch)
            cases.append(f"{texts}, moving {moved}: ")
            for way in (figure, dataclasses.replace(figure, batch=None)):
                packets.append(finished(sweep_packet(way, settings, f"exact:{moved}")))
    sweeps = read_all(packets)
    for case, batched, single in zip(cases, sweeps[::2], sweeps[1::2], strict=True):
        assert sorted(batched["stops"]) == single["stops"], case
        assert sorted(batched["failed"]) == single["failed"], case
        for stop, frame in zip(batched["stops"], batched["frames"], strict=True):
            assert_same(frame, single["frames"][stop], f"{case}stop {stop}")


class Counting(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.calls.append(function.__name__)
        return function(*args, **kwargs or {})


@pytest.mark.parametrize("moved", ["target", "spread", "decades", "exponent", "floor", "gain"])
def test_the_first_figures_sweep_is_one_computation(moved, monkeypatch):
    monkeypatch.setattr("numviz.losses.in_place.applies", lambda *_: False)  # As on a GPU.
    figure = get_figure("fig1")
    with Counting() as counting:
        finished(sweep_packet(figure, figure.settings(), moved))
    waits = [name for name in counting.calls if name in ("item", "numpy", "tolist", "__bool__")]
    assert len(counting.calls) < 200 and len(waits) <= 2


@dataclasses.dataclass(frozen=True)
class Small:
    n: int = slider(1, 0, 5, "n", whole=True)


def test_stops_that_branch_or_fail_are_built_apart_from_the_others():
    calls = []

    def checked(n):
        if n == 3:
            raise InputError("Not three.")
        return n

    def build(s):
        calls.append(s)
        n, x = each(checked)(s.n), np.arange(6.0)
        name = "odd" if each(lambda n: n % 2)(n) else "even"
        line = Series(name, first(x, n), first(x * column(n), n))
        notes = ["always", *only_if(each(lambda n: n > 3)(n), "large")]
        return Chart([Panel(Axis(), Axis(), [line])], notes=notes)

    figure = Figure(id="small", title="", settings=Small, build=build, batch=lambda _: 10)
    packet = read(finished(sweep_packet(figure, Small(), "n")))
    frames = dict(zip(packet["stops"], packet["frames"], strict=True))
    assert packet["failed"] == [3] and frames.pop(3)["error"] == "Not three."
    assert sorted(frames) == [0, 1, 2, 4, 5] and len(calls) == 5
    for n, frame in frames.items():
        (line,) = frame["panels"][0]["series"]
        assert line["name"] == ("odd" if n % 2 else "even")
        assert list(map(float, line["y"])) == [n * x for x in range(n)]
        assert frame["notes"] == ["always", *["large"] * (n > 3)]
