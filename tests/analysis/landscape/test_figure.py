"""A landscape as a figure and as a file."""

import contextlib
import csv
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import numviz
from numviz import InputError, loss_landscape, open_landscape
from numviz.analysis.landscape import MOST_BYTES
from tests.analysis.landscape.models import table_model

RECORDED = Path(__file__).with_name("version-1.json")
VIEWS = ("map", "3d", "cut", "paths", "pulls")


@pytest.fixture(scope="module")
def surface():
    model, x, y = table_model()
    losses = {
        "mall": "mall",
        "=max(v,t)": "max(v,t)",
        "below 0": lambda v, t: (v - t).abs() - 1000,
        "nowhere": "log(-v*t)",
    }
    path = [{k: v * s for k, v in model.state_dict().items()} for s in (0.3, 0.6, 1)]
    return loss_landscape(model, (x, y), losses, size=5, plane="hessian", paths={"a": path})


def test_a_saved_landscape_opens_whole_and_holds_no_weights(surface, tmp_path):
    surface.save(tmp_path / "surface.json")
    opened = open_landscape(tmp_path / "surface.json")
    for view in VIEWS:
        assert opened.chart(view).to_frame().equals(surface.chart(view).to_frame())
        assert opened.chart(view).readouts == surface.chart(view).readouts
    np.testing.assert_equal(opened.values, surface.values)
    assert "weight" not in (tmp_path / "surface.json").read_text()
    with pytest.raises(InputError, match="holds no weights"):
        opened.weights_at(0, 0)


def test_a_file_of_version_1_opens():
    opened, stored = open_landscape(RECORDED), json.loads(RECORDED.read_text())
    np.testing.assert_equal(opened.values["mall"], np.array(stored["values"]["mall"], dtype=float))
    assert np.isnan(opened.values["mall"]).any()
    assert list(opened.eigenvalues) == stored["eigenvalues"]
    assert list(opened.paths["sgd"].values["mse"]) == stored["paths"]["sgd"]["values"]["mse"]
    assert opened.pulls.decades == (None, 0, 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: b"PK\x03\x04", "no saved landscape"),
        (lambda text: b"[" * 10**5, "no saved landscape"),
        (lambda text: text[:300], "cut short"),
        (lambda text: text + b" " * MOST_BYTES, "20 MB at most"),
        (lambda text: text.replace(b'"version":1', b'"version":2'), "version '2'.*Upgrade"),
        (lambda text: text.replace(b'"centre"', b'"middle"'), "lacks 'centre'"),
        (lambda text: text.replace(b'"x":[', b'"x":[5,', 1), "even steps"),
        (lambda text: text.replace(b'"x":[', b'"x":[' + b"1," * 201, 1), "1 to 201 numbers"),
        (lambda text: text.replace(b'"mse":[[', b'"mse":[[1,'), r"shape \(5, 5\)"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(change, message):
    with pytest.raises(InputError, match=message):
        open_landscape(change(RECORDED.read_bytes()))


@settings(max_examples=150)
@given(st.data(), st.sampled_from([None, "a", -1, 1e300, True, [], {}, [[1]], [None, None]]))
def test_a_damaged_file_is_refused_or_can_be_drawn(data, wrong):
    contents = holder = json.loads(RECORDED.read_text())
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else [0, -1]))
        if not isinstance(holder[key], dict | list) or data.draw(st.integers(0, 3)) == 3:
            break
        holder = holder[key]
    holder[key] = wrong
    with contextlib.suppress(InputError):
        opened = open_landscape(json.dumps(contents).encode())
        assert all(opened.chart(view).panels for view in VIEWS)


def test_losses_share_a_scale_that_rises_with_each_also_below_zero(surface):
    *panels, nowhere = (panel for panel in surface.chart().panels if panel.grid)
    for panel, values in zip(panels, surface.values.values(), strict=False):
        assert panel.grid.z[2, 2] == 0 and abs(panel.grid.z).max() <= 1
        assert (np.diff(panel.grid.z.ravel()[values.argsort(None)]) >= 0).all()
    assert np.isnan(nowhere.grid.z).all()
    assert any("nowhere has no value on 100%" in note for note in surface.chart().notes)


def test_one_loss_is_drawn_as_it_is_with_its_path_at_its_true_height(surface):
    name = "=max(v,t)"
    (panel,) = surface.chart("3d", losses=[name]).panels
    assert panel.grid.surface and (panel.grid.z == surface.values[name]).all()
    assert (panel.series[0].z == surface.paths["a"].values[name]).all()
    assert len(surface.chart("3d", progress=0.5).panels[0].series[0].x) == 2


def test_a_cut_is_a_line_of_the_grid(surface):
    values = surface.values["mall"]
    for along, line in (("x", values[3]), ("y", values[:, 3])):
        chart = surface.chart("cut", losses="mall", along=along, at=0.4)
        assert list(chart.panels[0].series[0].y) == list(chart.to_frame().value) == list(line)


def test_the_csv_holds_the_losses_themselves_and_names_as_text(surface, tmp_path):
    surface.save(tmp_path / "a.csv")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    found = [float(row["value"]) for row in rows if row["loss"] == "mall"]
    assert found == [*surface.values["mall"].ravel(), *surface.paths["a"].values["mall"]]
    assert not any(row["loss"].startswith("=") for row in rows)


@pytest.mark.slow
@pytest.mark.parametrize("view", VIEWS)
def test_every_view_is_an_image_a_plotly_figure_and_a_live_file(surface, view, tmp_path):
    for name, start in (("a.svg", b"<?xml"), ("a.html", b"<!doctype html>")):
        surface.save(tmp_path / name, view=view)
        assert (tmp_path / name).read_bytes().lower().startswith(start)
    assert surface.chart(view).to_plotly().data


def test_it_is_live_in_a_notebook(surface):
    pytest.importorskip("anywidget")
    widget = numviz.show(surface, view="cut")
    widget.update(losses=["mall"], at=1)
    assert list(widget.chart().panels[0].series[0].y) == list(surface.values["mall"][4])


@pytest.mark.parametrize("name", ["a.landscape", "a.json", "a", "run-0.5"])
def test_a_landscape_replaces_a_landscape_and_nothing_else(surface, tmp_path, name):
    file = tmp_path / name
    file.touch()
    surface.save(file)
    surface.save(file)
    assert open_landscape(file).notes == surface.notes != {}
    file.write_text('{"about": "numviz-landscape"}')
    with pytest.raises(InputError, match="other than a landscape"):
        surface.save(file)
    assert file.read_text() == '{"about": "numviz-landscape"}'


@pytest.mark.parametrize("name", ["model.pt", "s.JPG", "s.npz", "s.json.gz", "m.safetensors"])
def test_a_name_of_another_format_is_refused(surface, tmp_path, name):
    with pytest.raises(InputError, match="cannot be saved as"):
        surface.save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_title_tells_the_ends_of_its_scale_apart():
    model, x, y = table_model()
    surface = loss_landscape(model, (x, y), ["mse", "2.25e8+abs(v-t)*100"], size=3)
    key = surface.chart().panels[1].title.rpartition(": ")[2]
    low, high = map(float, key.split(" to "))
    assert low < high and low == pytest.approx([*surface.centre.values()][1], abs=high - low)


def test_a_path_has_a_bright_edge_on_a_map(surface):
    edge, path = surface.chart().panels[0].series[1:3]
    assert (edge.x == path.x).all() and edge.colour != path.colour and not edge.legend
