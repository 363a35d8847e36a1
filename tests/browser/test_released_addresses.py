"""The pages and download routes of releases 7051da7 and d90683b."""

import io
import zipfile

import pytest
from playwright.sync_api import expect

from tests.support import LiveFigure, fetch

PAGES = {
    "": "ball", "?home.target=5": "home",
    "landscape": "fig2", "aggregation": "slots", "no_go": "nogo", "baselines": "fig9",
    "table": "table1", "boundary": "boundary", "triangle": "fig10", "explorer": "explorer",
    "race": "race", "logits": "logits", "claims": "turns", "tuner": "tuner", "number_line": "line",
    "tokenizers": "tokens", "?only=fig1&hide=text,gain&embed=true&v=1": "fig1",
    "own_loss": "best_guess", "playground": "playground", "lab": "reported",
    "lab?lab.seeds=2": "lab",
    "triangle?view=The+idea": "triple", "playground?data=Made-up+data": "playground",
}  # fmt: skip
STARTS = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF", "csv": b"panel,series,x,y"}


def test_every_page_shows_its_figure(open_page, server):
    page = open_page()
    for path, key in PAGES.items():
        page.goto(server.url + path)
        assert LiveFigure(page, key).root.is_visible(), path


def test_a_tab_that_became_a_page_opens_with_its_settings(open_page):
    page = open_page("triangle?view=Real+embeddings&table.source=upload")
    assert LiveFigure(page, "table").control("source").locator("select").input_value() == "upload"
    page.get_by_role("link", name="Figures and table").click()
    page.get_by_role("link", name="Triangle Loss").click()
    LiveFigure(page, "fig10")

    page.goto(f"{page.base}playground?data=Your+own+data&own.step=7")
    rows = b"x,y\n1,2\n2,30\n3,400\n4,5000\n"
    file = {"name": "rows.csv", "mimeType": "text/csv", "buffer": rows}
    page.locator("input[type=file]").set_input_files(file)
    assert LiveFigure(page, "own").value("step") == "7"
    page.get_by_role("link", name="Playground").click()
    LiveFigure(page, "playground")
    page.go_back()
    LiveFigure(page, "own")
    page.go_back()
    LiveFigure(page, "fig10")


@pytest.mark.parametrize("path", ["baselines#fig8", "aggregation#fig3", "own_loss#best_guess"])
def test_an_anchor_brings_its_figure_onto_the_screen(open_page, path):
    figure = LiveFigure(open_page(path), path.partition("#")[2])
    expect(figure.root.locator(".nv-panels")).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("format", STARTS)
def test_downloads(server, format):
    address = f"{server.url}numviz/figures/fig1/download.{format}?exponent=1&_visitor=a"
    assert fetch(address).startswith(STARTS[format])


def test_the_script_and_the_archive(server):
    assert b"exponent='1'" in fetch(f"{server.url}numviz/figures/fig1/download.py?exponent=1")
    archive = zipfile.ZipFile(io.BytesIO(fetch(f"{server.url}numviz/figures.zip?fig1.gain=0")))
    assert {"figure-01.png", "figure-10.csv", "table-1.csv"} <= set(archive.namelist())
