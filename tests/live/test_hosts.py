"""The live file and the notebook widget, without a browser."""

import importlib.util
import json
import re

import nbformat
import pytest
from nbclient import NotebookClient

import numviz
from numviz.errors import InputError
from numviz.figures import PAPER_FIGURES, get_figure
from numviz.live.standalone import to_html
from tests.support import ROOT


def sliders_in(page):
    spec = json.loads(re.search(r'id="spec"[^>]*>(.*?)</script>', page)[1])
    return {control["name"]: control["stops"] for control in spec["controls"]}


@pytest.mark.parametrize("name", PAPER_FIGURES)
def test_each_of_the_papers_figures_is_one_small_file(name):
    figure = get_figure(name)
    page = to_html(figure, figure.settings())
    assert len(page.encode()) < 1_500_000
    assert len(sliders_in(page)) == 1
    assert not re.search(r'(src|href)="(?!data:)', page)


def test_two_sliders_over_a_heat_map_get_fewer_stops_and_keep_their_values():
    figure = get_figure("explorer")
    settings = figure.read({"view": "map", "exponent": "1.234"})
    page = to_html(figure, settings, ["exponent", "high"])
    stops = sliders_in(page)
    assert 500_000 < len(page.encode()) < 1_500_000
    assert {"0.5", "1.234", "2"} <= set(stops["exponent"]) and len(stops["exponent"]) < 31


def test_a_file_names_what_is_fixed_and_keeps_text_as_text():
    figure = get_figure("fig1")
    fixed = re.search(r'id="fixed">(.*?)<', to_html(figure, figure.read({"gain": "0.0123"})))[1]
    assert "gain = 0.0123" in fixed and "target t" not in fixed
    figure = get_figure("logits")
    assert "<b>x" not in to_html(figure, figure.read({"prompt": "</script><b>x"}))


@pytest.mark.parametrize(
    ("sliders", "message"),
    [(["colour"], "no slider 'colour'; there are target"), (["gain", "power", "floor"], "or two")],
)
def test_a_file_refuses_sliders_that_it_cannot_have(sliders, message):
    figure = get_figure("fig1")
    with pytest.raises(InputError, match=message):
        to_html(figure, figure.settings(), sliders)


def test_python_reads_and_moves_a_widgets_settings():
    def scaled(v, t, k=2.0):
        return k * (v - t).abs()

    widget = numviz.show("explorer", losses=[scaled], quantity="loss", k=3)
    assert widget.settings["k"] == 3 and "exponent" not in widget.settings
    widget.update(k=4, target=10)
    [series] = widget.chart().panels[0].series
    assert series.y == pytest.approx(4 * abs(series.x - 10))
    with pytest.raises(InputError, match="not a number"):
        widget.update(target="ten")
    assert widget.settings["target"] == 10


def test_without_anywidget_it_says_what_to_install(monkeypatch):
    show = numviz.show
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install anywidget"):
        show("fig1")


@pytest.mark.slow
def test_the_example_notebook_runs_and_stores_no_output():
    notebook = nbformat.read(ROOT / "examples/losses.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": ROOT}}).execute()
    kinds = {
        kind
        for cell in notebook.cells
        for output in cell.get("outputs", ())
        for kind in output.get("data", ())
    }
    assert {"application/vnd.jupyter.widget-view+json", "image/png", "text/html"} <= kinds
