"""What holds for all registered figures."""

import contextlib
import io
import random

import numpy as np
import pandas as pd
import pytest

from numviz import InputError
from numviz.figures import FIGURES, get_figure
from numviz.figures.chart import Axis, Chart, Panel, Series, Table
from numviz.figures.lesson import STEPS
from numviz.figures.settings import Choice, Slider, Toggle, controls_of, write_settings
from numviz.live.wire import Packet
from numviz.render.data import to_csv
from numviz.render.image import to_image

VIEWS = ("explorer", "race", "logits")
PRESETS = [
    pytest.param(figure, texts, id=f"{figure.id}: {label}")
    for figure in map(get_figure, FIGURES)
    for label, texts in {"default": {}, **figure.presets}.items()
    # The tuner's script is training code, not the chart's data.
    if figure.id != "tuner" and not (figure.slow and figure.slow(figure.read(texts)))
]


def random_settings(figure, seed):
    chooser, texts = random.Random(seed), {}
    for name, control in controls_of(figure.settings).items():
        if isinstance(control, Slider):
            stops = [*control.stops, *[control.low, control.high] * 5]
            texts[name] = control.write(chooser.choice(stops))
        elif isinstance(control, Choice):
            offline = [o for o in control.options() if not o.startswith("hf:") and o != "model"]
            texts[name] = chooser.choice(offline)
        elif isinstance(control, Toggle):
            texts[name] = chooser.choice(["on", "off"])
    return figure.read(texts)


def assert_script_gives_the_csv(figure, settings, rtol):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(figure.python(settings), {})
    ours = pd.read_csv(io.StringIO(to_csv(figure.build(settings))))
    theirs = pd.read_csv(io.StringIO(printed.getvalue()))
    pd.testing.assert_frame_equal(ours[theirs.columns], theirs, rtol=rtol, atol=1e-14)


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("name", FIGURES)
def test_any_settings_give_a_chart_or_a_message(name):
    figure, built = get_figure(name), 0
    for seed in range(30):
        settings = random_settings(figure, seed)
        assert figure.read(write_settings(settings)) == settings
        with contextlib.suppress(InputError):
            chart = figure.for_print(settings)
            Packet().add(chart)
            built += bool(to_csv(chart))
            if built <= 2:
                assert to_image(chart, dpi=30).startswith(b"\x89PNG")
    assert built >= 5


@pytest.mark.parametrize(("figure", "texts"), PRESETS)
def test_copy_as_python_gives_the_same_numbers(figure, texts):
    assert_script_gives_the_csv(figure, figure.read(texts), 1e-7)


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
    assert any(name.strip("Ġ") == "7" for _, name in chart.panels[0].x.ticks)
    assert_script_gives_the_csv(figure, settings, 1e-7)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_probe_at_the_target_is_left_off_a_log_axis():
    chart = get_figure("fig8").chart(target=1e-12, log_y=True)
    assert to_image(chart, dpi=30) and not chart.panels[0].labels


def test_the_lessons_computed_answers_match_its_morals():
    assert [step.answer()[0] for step in STEPS] == [
        *("MALL", "t = 1e6", "1,000,000", "1999", "Linear", "The decoded loss"),
        *("MALL", "float16", "MALL", "All in one point"),
    ]
    for step in STEPS:
        assert get_figure(step.figure).chart(**step.start).panels


def test_a_users_text_stays_text_in_files():
    texts = ["=1+1", "@a", "-2+3", "-2.5", r"$\frac{$"]
    assert to_csv(Chart(table=Table(["x"], [[text] for text in texts]))).split()[1:] == [
        *("'=1+1", "'@a", "'-2+3", "-2.5", r"$\frac{$"),
    ]
    panel = Panel(Axis(texts[-1]), Axis(), [Series("<b>&", [1, 2], [1, np.nan])])
    assert b"&lt;b&gt;&amp;" in to_image(Chart([panel]), texts[-1], format="svg")
