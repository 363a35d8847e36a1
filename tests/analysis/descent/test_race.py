"""The descent race, and the descents behind it."""

import contextlib
import io
import itertools
import math

import numpy as np
import pytest
import torch

from numviz import Constant, InputError
from numviz.analysis.descent.outcomes import outcome_of
from numviz.analysis.descent.runs import OPTIMISERS, Path, Run, descend
from numviz.analysis.descent.shared_paths import SharedPaths
from numviz.figures import get_figure
from numviz.figures.settings import controls_of, with_value
from numviz.losses import get_loss
from numviz.render.data import to_csv

RACE = get_figure("race")
TORCH = {
    "sgd": lambda x, rate: torch.optim.SGD(x, rate),
    "momentum": lambda x, rate: torch.optim.SGD(x, rate, momentum=0.9),
    "rmsprop": torch.optim.RMSprop,
    "adam": torch.optim.Adam,
}


def last_values(chart):
    return {name: v for name, _, v in chart.data().rows}


def finding(**values):
    return RACE.caption(RACE.read({name: str(value) for name, value in values.items()}))[0]


@pytest.mark.parametrize("optimiser", OPTIMISERS)
@pytest.mark.parametrize("loss", ["asinh", "formula:log(1+(v-t)^2)", lambda v, t: (v - t).abs()])
def test_a_descent_through_zero_equals_an_ordinary_torch_loop(loss, optimiser):
    run = Run(loss, 0.5, -3, 0.02, symlog=0.1)
    x = torch.tensor(math.asinh(5) / math.log(10), dtype=torch.float64, requires_grad=True)
    stepper, steps = TORCH[optimiser]([x], run.rate), []
    for _ in range(31):
        v = 0.1 * (x * math.log(10)).sinh()
        stepper.zero_grad()
        (cost := get_loss(loss)(v, v.new_tensor(-3))).backward()
        steps.append((v.item(), cost.item(), x.grad.item()))
        stepper.step()
    path = descend([run], optimiser, steps=30)[run]
    assert np.stack([path.values, path.losses, path.slopes], 1) == pytest.approx(np.array(steps))


@pytest.mark.parametrize(
    ("runs", "optimiser", "message"),
    [
        ([Run("ntl", 0, 1, 0.1)], "sgd", "needs a start above 0"),
        ([Run("ntl", 1, 1, 0.1, (("delta", 2),))], "sgd", "no constant 'delta'"),
        ([Run("ntl", 1, 1, 0.1)], "lion", "Choose from sgd, momentum"),
    ],
)
def test_a_run_that_cannot_start_says_why(runs, optimiser, message):
    with pytest.raises(InputError, match=message):
        descend(runs, optimiser)


def test_a_formula_leaves_its_domain_where_it_has_no_value():
    run = Run("formula:abs(log(v/t))", 0.01, 1e-4, 0.001)
    path = descend([run], in_logs=False)[run]
    assert (path.failure, path.values.tolist()) == ("left the domain", pytest.approx([0.01, -0.09]))


@pytest.mark.parametrize(
    ("decades", "kind", "step"),
    [
        (np.maximum(2 - np.arange(101) / 10, 0.1), "arrives", 17),
        ([0] * 50 + [1] + [0] * 50, "arrives", 51),
        ([1] * 90 + np.linspace(1, 0, 11).tolist(), "rolls on", 100),
        ([0.5, -0.5] * 50 + [0.5], "bounces", 100),
        (np.linspace(2, 1.9, 101), "stalls", 100),
        ([1, 1] + [-9] * 99, "explodes", 2),
    ],
)
def test_what_became_of_a_run(decades, kind, step):
    outcome = outcome_of(Run("ntl", 1, 100, 1), Path(100 * 10.0 ** np.array(decades), None))
    assert (outcome.kind, outcome.step) == (kind, step)


def test_visitors_share_batches_and_one_may_leave():
    shared = SharedPaths("sgd", True)
    runs = [Run("ntl", 1, 5, 0.001 * (n + 1)) for n in range(6)]
    leaver, *jobs = (shared.compute({run}) for run in runs)
    next(leaver)
    turns = sum(len(row) for row in itertools.zip_longest(*jobs))
    assert 101 <= turns < 3 * 101
    assert all((shared.of([r])[r].values == descend([r])[r].values).all() for r in runs)


@pytest.mark.parametrize(
    "texts",
    [
        {"rate": "5"},
        {"losses": "mall,asinh,formula:max(k*(v-t),t-v)", "k": "3", "target": "-7", "step": "9"},
    ],
)
def test_the_script_repeats_even_a_chaotic_race(texts):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(RACE.python(RACE.read(texts)), {})
    assert printed.getvalue().splitlines() == to_csv(RACE.chart(**texts)).splitlines()


def test_the_presets_make_their_points():
    def outcome(label=None):
        return dict(RACE.chart(**RACE.presets.get(label, {})).readouts)

    def reached(text):
        return 30 < float(text.removeprefix("v = ")) < 300

    assert reached(outcome()["MALL"]) and outcome()["MSE"].startswith("diverged")
    far = outcome("From far below, only MALL moves")
    assert [name for name, text in far.items() if reached(text)] == ["MALL"]
    assert outcome("From above, NTL and MSE overshoot")["MSE"] == "diverged at step 1"
    assert sum(map(reached, outcome("Adam hides the slope's size").values())) >= 3
    assert outcome("On v itself, MALL overshoots")["MALL"].startswith("left the domain")
    assert all(map(reached, outcome("The log ratio keeps up").values()))
    signed = last_values(RACE.chart(**RACE.presets["Through zero, to a negative target"]))
    assert [signed["msle"], signed["asinh"]] == pytest.approx([1000, -1000], rel=0.2)


def test_it_says_where_the_optimiser_changes_the_winner():
    def arrivals(optimiser):
        near = {}
        for name, step, v in RACE.chart(optimiser=optimiser, rate=0.3).data().rows:
            near[name] = near.get(name, 0) if 50 <= v <= 200 else step + 1
        return near

    adam, sgd = arrivals("adam"), arrivals("sgd")
    assert adam["ntl"] == adam["mse"] < min(adam["mall"], adam["msle"])
    assert finding(optimiser="adam", rate=0.3) == (
        f"With Adam, NTL and MSE tie at step {adam['ntl']}. Adam changes the winner: with SGD, "
        f"MSLE arrives first, at step {sgd['msle']}."
    )
    assert "Adam changes the winner" in finding()
    assert "With SGD too, MALL arrives first" in finding(optimiser="adam", losses="mall,msle")
    assert finding(rate=1e-6) == "With SGD, no loss arrives in 100 steps."


def test_each_ball_lies_on_its_own_loss():
    chart = RACE.chart(step=20, losses="mall,msle,huber", delta=3)
    lanes = [panel for panel in chart.panels if panel.small]
    for lane, (name, v) in zip(lanes, last_values(chart).items(), strict=True):
        loss = get_loss(name, **({"delta": 3} if name == "huber" else {}))
        hill, ball = lane.series
        assert hill.y == pytest.approx(loss(torch.tensor(hill.x), 100).numpy())
        assert [*ball.x, *ball.y] == pytest.approx([v, float(loss(v, 100))])


@pytest.mark.parametrize(("start", "target"), [(5, -1000), (-1, 1000), (-2, 0), (0, -1e-9)])
def test_a_loss_with_no_value_is_shown_as_such_while_the_others_run(start, target):
    chart = RACE.chart(losses="mall,ntl", start=start, target=target)
    assert chart.panels[0].y.symlog > 0
    low, high = chart.panels[0].y.range
    assert low < min(start, target) and max(start, target) < high
    assert {series.name for series in chart.panels[0].series} == {"NTL"}
    assert dict(chart.readouts)["MALL"] == "no finite value here"
    assert "no finite" in chart.panels[2].labels[0].text


def test_a_plugged_in_loss_races_with_its_own_slider(register):
    def own(v, t, *, k):
        return (k if k > 1 else 1) * (v.log10() - t.log10()).abs()

    register(own, constants={"k": Constant(1, low=1, high=3, step=1)})
    settings = RACE.read({"losses": "own", "step": "5"})
    every = [with_value(settings, "k", k) for k in controls_of(settings)["k"].stops]
    list(RACE.prepare(every))
    ends = [last_values(RACE.build(each))["own"] for each in every]
    assert ends == pytest.approx([10 ** (-2 + 0.5 * k) for k in (1, 2, 3)])
    register(lambda v, t: 0 * (v - t))
    assert last_values(RACE.chart(losses="own")) == {"own": 0.01}


@pytest.mark.parametrize(("figure", "name"), [("race", "start"), ("ball", "target")])
def test_a_number_too_small_to_descend_from_is_refused_beside_its_field(figure, name):
    with pytest.raises(InputError, match="size 1e-15 or more") as refusal:
        get_figure(figure).chart(**{name: 1e-40})
    assert refusal.value.setting == name


@pytest.mark.parametrize("optimiser", OPTIMISERS)
@pytest.mark.parametrize("parameter", ["v", "log"])
@pytest.mark.parametrize("rate", [0.1, 3, 1000])
def test_marks_stand_only_where_a_run_was(optimiser, parameter, rate):
    losses = "mall,mse,formula:-abs(v-t),formula:exp(v-t)"
    chart = RACE.chart(losses=losses, optimiser=optimiser, parameter=parameter, rate=rate)
    rows = chart.data().rows
    names = dict(zip(dict(chart.readouts), dict.fromkeys(row[0] for row in rows), strict=True))
    history, _, *lanes = chart.panels
    low, high = history.y.range
    for series in history.series:
        for step, v in zip(series.x, series.y, strict=True):
            assert (names[series.name], step, v) in rows or not low <= v <= high
    for lane, name in zip(lanes, names.values(), strict=True):
        for mark in lane.series[1:]:
            assert mark.x[0] in [v for own, _, v in rows if own == name]
            assert mark.y == pytest.approx([float(get_loss(name)(mark.x[0], 100))])


@pytest.mark.parametrize("loss", ["sqrt((v-t)^2)", "(v-t)^2/abs(v-t)"])
def test_a_run_that_lands_on_the_target_has_arrived(loss):
    course = {"losses": f"formula:{loss}", "parameter": "v", "rate": 1, "start": 1, "target": 5}
    assert RACE.chart(**course).readouts[0][1] == "v = 5"
    assert "arrives at step 2" in finding(**course)


def test_a_run_without_a_slope_has_not_diverged():
    loss = "formula:2*sqrt((v-3)^2) - abs(v-t)"
    chart = RACE.chart(losses=loss, parameter="v", rate=1, start=1, target=5)
    assert chart.readouts[0][1] == "has no slope at step 2"
