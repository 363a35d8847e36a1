"""A chart as CSV, as a DataFrame and as a Plotly figure."""

import io
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest

from numviz.figures import FIGURES, PAPER_FIGURES, get_figure
from numviz.figures.chart import Axis, Chart, Panel, Series
from numviz.render.data import to_csv


def read(chart):
    return pd.read_csv(io.StringIO(to_csv(chart)))


@pytest.mark.parametrize("name", [*PAPER_FIGURES, "boundary", "nogo", "slots"])
def test_a_csv_has_each_point_once_and_gives_back_its_settings(name):
    figure = get_figure(name)
    settings = figure.read({"noise": "0.123"} if name == "fig10" else {"exponent": "1.01"})
    rows = read(figure.for_print(settings))
    assert not rows.drop(columns="settings").duplicated().any()
    assert figure.read(figure.own_parameters(dict(parse_qsl(rows.settings[0])))) == settings


def test_a_dot_on_its_line_is_one_point_but_two_items_are_two():
    line = Series("a", [1, 2], [3, np.nan])
    dots = Series("a", [1, 2], [3, np.nan], kind="points", hover=["one", "two"])
    items = Series("b", [1, 1], [3, 3], kind="points", hover=["one", "two"])
    rows = read(Chart([Panel(Axis(), Axis(), [line, dots, items])]))
    assert list(rows.columns) == ["panel", "series", "x", "y"]
    assert list(rows.series) == ["a", "a", "b", "b"]


@pytest.mark.slow
@pytest.mark.parametrize("name", FIGURES)
def test_a_chart_in_a_notebook(name):
    chart = get_figure(name).chart()
    assert len(repr(chart)) < 300
    frame, rows = chart.to_frame(), read(chart)
    assert list(frame.columns) == list(rows.columns) and len(frame) == len(rows)
    flat = [s for p in chart.panels if not p.grid for s in p.series]
    assert len(chart.to_plotly().data) >= len(flat) + bool(chart.table)


def test_frames_and_plotly_figures_hold_the_charts_numbers():
    chart = get_figure("fig6").chart()
    pd.testing.assert_frame_equal(chart.to_frame(), read(chart))
    figure = chart.to_plotly()
    assert [trace.name for trace in figure.data] == ["MALL", "NTL"]
    assert (figure.data[1].y == chart.panels[0].series[1].y).all()
    assert figure.layout.xaxis.type == "log"
    assert chart._repr_png_()[0].startswith(b"\x89PNG")


@pytest.mark.parametrize(("view", "kind"), [("map", "heatmap"), ("surface", "surface")])
def test_plotly_draws_grids(view, kind):
    assert get_figure("explorer").chart(view=view).to_plotly().data[0].type == kind
