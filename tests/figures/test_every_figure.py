"""What holds for all registered figures."""

import contextlib
import io
import random
import re

import numpy as np
import pandas as pd
import pytest

from numviz import InputError
from numviz.figures import FIGURES, get_figure
from numviz.figures.chart import Axis, Chart, Panel, Series, Table
from numviz.figures.settings import (
    Choice,
    Slider,
    Toggle,
    controls_of,
    read_settings,
    write_settings,
)
from numviz.live.wire import Packet
from numviz.render.data import to_csv
from numviz.render.image import to_image

VIEWS = ("explorer", "race", "logits")
# Their scripts are training code, and have tests of their own.
NOT_THE_DATA = ("tuner", "report", "playground")
PRESETS = [
    pytest.param(figure, texts, id=f"{figure.id}: {label}")
    for figure in map(get_figure, FIGURES)
    for label, texts in {"default": {}, **figure.presets}.items()
    if figure.id not in NOT_THE_DATA and not (figure.slow and figure.slow(figure.read(texts)))
]
# The only refusals that random settings may meet.
REFUSALS = "must run upward|at least double|has no finite value|cannot score the negative"


def random_settings(figure, seed):
    chooser, texts = random.Random(seed), {}
    for name, control in controls_of(figure.settings).items():
        if isinstance(control, Slider):
            stops = [*control.stops, *[control.low, control.high] * 5]
            texts[name] = control.write(chooser.choice(stops))
        elif isinstance(control, Choice):
            offline = [o for o in control.options() if not re.search("^hf:|^model$|/", o)]
            texts[name] = chooser.choice(offline or [control.default])
        elif isinstance(control, Toggle):
            texts[name] = chooser.choice(["on", "off"])
    if {"low", "high"} <= texts.keys():
        texts["low"], texts["high"] = sorted([texts["low"], texts["high"]], key=float)
    # Another loss leaves out the constants of the formula that it replaces.
    settings, rejected = read_settings(figure.settings, texts)
    assert all(text.startswith("There is no setting") for text in rejected.values())
    return settings


def printed_by_script(figure, settings):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(figure.python(settings), {})
    return pd.read_csv(io.StringIO(printed.getvalue()))


def assert_script_gives_the_csv(figure, settings, rtol):
    ours = pd.read_csv(io.StringIO(to_csv(figure.build(settings))))
    theirs = printed_by_script(figure, settings)
    pd.testing.assert_frame_equal(
        ours[theirs.columns], theirs, rtol=rtol, atol=1e-14, check_dtype=False
    )


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("name", FIGURES)
def test_any_settings_give_a_chart_or_a_message(name):
    figure, charts, refusals = get_figure(name), [], []
    for seed in range(30):
        settings = random_settings(figure, seed)
        assert figure.read(write_settings(settings)) == settings
        try:
            charts.append(figure.for_print(settings))
            Packet().add(charts[-1])
            assert to_csv(charts[-1]) and figure.caption(settings)
        except InputError as error:
            refusals.append(str(error))
    assert len(charts) >= 26 and all(re.search(REFUSALS, text) for text in refusals), refusals
    assert all(to_image(chart, dpi=30).startswith(b"\x89PNG") for chart in charts[:2])


@pytest.mark.slow
@pytest.mark.parametrize(("figure", "texts"), PRESETS)
def test_copy_as_python_gives_the_same_numbers(figure, texts):
    settings = figure.read(texts)
    chart, printed = figure.build(settings), printed_by_script(figure, settings)
    if figure.script:
        assert_script_gives_the_csv(figure, settings, 1e-7)
    elif chart.data or not chart.panels:
        table = (chart.data() if callable(chart.data) else chart.data) or chart.table
        assert list(printed) == list(table.columns) and len(printed) == len(table.rows)
        cells = {cell for row in table.rows for cell in row if isinstance(cell, float)}
        assert set(filter(np.isfinite, cells)) <= set(printed.to_numpy(object).ravel())
    else:
        # Against the arrays that are drawn, and not through the writer that the script calls.
        drawn = [zip(s.x, s.y, strict=True) for panel in chart.panels for s in panel.series]
        points = {(x, y) for pairs in drawn for x, y in pairs if np.isfinite([x, y]).all()}
        assert points and points <= set(zip(printed.x, printed.y, strict=True))


@pytest.mark.parametrize("name", VIEWS)
def test_copy_as_python_at_any_settings(name):
    figure = get_figure(name)
    for seed in range(16):
        settings = random_settings(figure, seed)
        if name != "explorer" or settings.low < settings.high:
            assert_script_gives_the_csv(figure, settings, 1e-6)


@pytest.mark.models
def test_a_real_models_logits():
    pytest.importorskip("transformers")
    figure = get_figure("logits")
    settings = figure.read({"source": "model"})
    try:
        chart = figure.build(settings)
    except InputError as error:
        pytest.skip(str(error))
    assert any(name == "␣7" for _, name in chart.panels[0].x.ticks)
    assert_script_gives_the_csv(figure, settings, 1e-7)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_probe_at_the_target_is_left_off_a_log_axis():
    chart = get_figure("fig8").chart(target=1e-12, log_y=True)
    assert to_image(chart, dpi=30) and not chart.panels[0].labels


def test_a_users_text_stays_text_in_files():
    texts = ["=1+1", "@a", "-2+3", "-2.5", r"$\frac{$"]
    assert to_csv(Chart(table=Table(["x"], [[text] for text in texts]))).split()[1:] == [
        *("'=1+1", "'@a", "'-2+3", "-2.5", r"$\frac{$"),
    ]
    panel = Panel(Axis(texts[-1]), Axis(), [Series("<b>&", [1, 2], [1, np.nan])])
    assert b"&lt;b&gt;&amp;" in to_image(Chart([panel]), texts[-1], format="svg")


ODD_LOSSES = [
    "formula:abs(v-t)-1000",
    "formula:-abs(v-t)",
    "formula:abs(v-t)/(t-t)",
    "formula:log(-1-abs(v-t))",
    "formula:0*v*t+1",
    "formula:abs(log(v/t))",
    "formula:exp(abs(v-t))",
]
WITH_LOSSES = [name for name in FIGURES if "losses" in controls_of(get_figure(name).settings)]


def csv_cells(chart):
    return {cell for line in to_csv(chart).splitlines() for cell in line.split(",")}


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("name", WITH_LOSSES)
def test_an_odd_loss_leaves_the_numbers_of_the_others(name):
    figure = get_figure(name)
    for seed, odd in enumerate(ODD_LOSSES * 2):
        chosen = figure.changes(random_settings(figure, seed)) if seed % 2 else {}
        texts = {k: v for k, v in chosen.items() if k in controls_of(figure.settings)}
        try:
            alone = figure.chart(**texts | {"losses": "asinh"})
        except InputError:
            continue
        settings = figure.read(texts | {"losses": f"asinh,{odd}"})
        beside = figure.build(settings)
        Packet().add(beside)
        assert csv_cells(alone) <= csv_cells(beside), (odd, texts)
        assert set(alone.readouts) <= set(beside.readouts), (odd, texts)
        words = [*figure.caption(settings), *beside.notes, *(text for _, text in beside.readouts)]
        assert not re.search(r"\b(nan|inf)\b", " ".join(words)), (odd, texts, words)
