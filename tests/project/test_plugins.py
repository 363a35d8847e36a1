"""A loss of ten lines, in a file outside the package, appears wherever a loss is taken."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch

import numviz
from numviz import InputError
from numviz.figures import FIGURES, get_figure
from numviz.figures.loss_settings import LossChoice
from numviz.figures.settings import Slider, controls_of, read_settings, write_settings
from numviz.live.spec import describe
from numviz.losses import LOSSES, all_losses, find_loss, plugins
from numviz.render.data import to_csv

PLUGIN = """\
import torch

import numviz


def lopsided(v, t, *, q):
    gap = torch.asinh(t) - torch.asinh(v)
    return torch.maximum(float(q) * gap, (q - 1) * gap)

numviz.register_loss("lopsided", lopsided, constants={"q": numviz.Constant(0.9, low=0, high=1)})
"""
FORMULA = "formula:max(q*(asinh(t)-asinh(v)), (q-1)*(asinh(t)-asinh(v)))"
LOSS_FIELDS = [
    (name, field)
    for name in FIGURES
    for field, control in controls_of(get_figure(name).settings).items()
    if isinstance(control, LossChoice)
]


def expected(v, t, q):
    gap = np.arcsinh(t) - np.arcsinh(v)
    return max(q * gap, (q - 1) * gap)


@pytest.fixture(autouse=True)
def plugin(tmp_path, monkeypatch):
    path = tmp_path / "my_losses.py"
    path.write_text(PLUGIN)
    monkeypatch.setenv("NUMVIZ_PLUGINS", str(path))
    monkeypatch.setattr(plugins, "_loaded", set())
    monkeypatch.chdir(tmp_path)
    yield path
    for name in [name for name, loss in LOSSES.items() if not loss.is_built_in]:
        del LOSSES[name]


def test_the_figures_that_offer_a_loss():
    offering = {name for name, _ in LOSS_FIELDS}
    assert offering >= {"fig5", "fig6", "fig7", "fig8", "fig9", "slots", "boundary", "ball"}
    assert offering >= {"explorer", "race", "logits", "report", "best_guess", "playground"}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "field"), LOSS_FIELDS)
def test_it_is_in_every_figure_with_its_slider(name, field):
    def function(v, t, q=0.9):
        return LOSSES["lopsided"].function(v, t, q=q)

    def numbers(loss, q):
        cells = to_csv(figure.chart(**{field: loss, "q": q})).replace("\n", ",").split(",")
        return [float(cell) for cell in cells if cell.lstrip("-")[:1].isdigit() and "." in cell]

    figure = get_figure(name)
    controls = controls_of(figure.read({field: "lopsided"}))
    assert "lopsided" in controls[field].options() and controls_of(figure.settings)["q"].hidden
    slider = controls["q"]
    assert isinstance(slider, Slider) and (slider.low, slider.high, slider.hidden) == (0, 1, False)
    registered = numbers("lopsided", 0.25)
    assert registered != numbers("lopsided", 0.8)
    assert numbers(FORMULA, 0.25) == pytest.approx(registered, rel=1e-4, abs=1e-6)
    assert numbers(function, 0.25) == pytest.approx(registered, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("loss", ["lopsided", FORMULA])
def test_it_is_in_every_command(cli, tmp_path, loss):
    def run(*words):
        status, out, err = cli(*words, "--loss", loss, "--set", "q=0.25", "--json")
        assert not status, err
        return json.loads(out)

    assert run("compare", 5, 7)["decoded"] == pytest.approx(expected(5, 7, 0.25))
    boundary = run("boundary", 5, 9, "--target", 7)
    assert boundary["decoded_loss"] == pytest.approx(
        np.mean([expected(v, 7, 0.25) for v in (5, 9)])
    )
    assert {c["id"]: c["verdict"] for c in run("report")["checks"]}["symmetric"] == "fails"
    (tmp_path / "p.csv").write_text("target,prediction\n7,5\n-3,2\n")
    (model,) = run("score", "p.csv")["predictions"]
    mean = np.mean([expected(5, 7, 0.25), expected(2, -3, 0.25)])
    assert model["metrics"][loss] == pytest.approx(mean)
    assert "lopsided" in cli("losses")[1]


def test_it_trains():
    criterion = numviz.nn.NumberLoss([torch.nan, 1, 10], loss="lopsided", constants={"q": 0.25})
    value = criterion(torch.zeros(1, 3), torch.tensor([2]))
    assert float(value) == pytest.approx(expected(1, 10, 0.25) / 2)


@pytest.mark.slow
@pytest.mark.parametrize("decoder", ["nst-lopsided", "xval-lopsided"])
def test_it_is_in_the_lab_of_a_new_process(tmp_path, decoder):
    rows = [{"text": f"It weighs [MASK] kg, says {n}.", "value": str(n + 1)} for n in range(60)]
    (tmp_path / "c.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    command = f"train c.jsonl --decoder {decoder} --set q=0.25 --epochs 1 --json".split()
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-m", "numviz", *command], capture_output=True, env=os.environ | paths
    )
    assert json.loads(done.stdout)["decoder"] == decoder, done.stderr


def test_a_changed_function_has_another_fingerprint():
    def weighted(weight):
        return numviz.register_loss("mine", lambda v, t: weight * (v - t).abs()).fingerprint

    assert weighted(1) == weighted(1) != weighted(2)


def test_a_shared_constant_is_told_apart():
    numviz.register_loss("soft", "sqrt((v-t)^2 + delta^2) - delta", constants={"delta": 0.5})
    explorer, formula = get_figure("explorer"), "formula:span*abs(v-t)"
    alone = explorer.read({"losses": "soft", "delta": "3"})
    assert (alone.bound("soft").constants, alone.bound("huber").constants) == (
        {"delta": 3},
        {"delta": 1},
    )
    texts = {"losses": f"huber,soft,{formula}", "delta": "3", "soft.delta": "4", "span": "7"}
    both = explorer.read(texts | {"formula.span": "2"})
    assert [both.bound(name).settings[0][1] for name in both.losses] == [3, 4, 2]
    assert both.span == 7 and read_settings(type(both), write_settings(both)) == (both, {})


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import numviz\n1 / 0\n", "at line 2: ZeroDivisionError"),
        ("def (", "SyntaxError"),
        ("import numviz\nnumviz.register_loss('mall', abs)\n", "built-in"),
        ("import numviz\nnumviz.register_loss('a,b', abs)\n", "cannot name a loss"),
        ("import numviz\nnumviz.register_loss('a', lambda v: v)\n", "must take"),
        ("import numviz\nnumviz.Constant(2, low=0, high=1)\n", "must lie in its range"),
    ],
)
def test_a_broken_plugin_is_named(cli, plugin, source, message):
    plugin.write_text(source)
    status, _, error = cli("compare", 1, 2)
    assert status == 2 and "my_losses.py" in error and message in error


def test_a_module_is_a_plugin_too(monkeypatch, plugin):
    monkeypatch.syspath_prepend(plugin.parent)
    monkeypatch.setenv("NUMVIZ_PLUGINS", " my_losses, ")
    assert "lopsided" in all_losses()
    del sys.modules["my_losses"]


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda v, t: (v - t).abs().mean(), "no mean or sum"), (lambda v, t: v.nope, "failed")],
)
def test_a_faulty_function_gets_a_message(function, message):
    with pytest.raises(InputError, match=message):
        get_figure("explorer").chart(losses=[function])
    with pytest.raises(InputError, match="must lie in 0 to 1"):
        find_loss("lopsided").function(1, 2, q=5)


def test_a_plugin_that_raises_fails_only_where_it_is_chosen(plugin):
    plugin.write_text("import numviz\nnumviz.register_loss('broken', lambda v, t: 1 / 0)\n")
    for name, field in LOSS_FIELDS:
        figure = get_figure(name)
        assert "broken" in controls_of(figure.settings)[field].options()
        assert describe(figure) and figure.chart()
        try:
            said = figure.chart(**{field: "broken"}).notes
        except InputError as error:
            said = error
        assert "broken failed: ZeroDivisionError" in str(said)
