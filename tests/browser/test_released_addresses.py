"""The pages and download routes of release 7051da7."""

import io
import zipfile

import pytest

from tests.support import LiveFigure, fetch

PAGES = {
    "": "ball", "?home.target=5": "home",
    "landscape": "fig2", "aggregation": "slots", "no_go": "nogo", "baselines": "fig9",
    "table": "table1", "boundary": "boundary", "triangle": "fig10", "explorer": "explorer",
    "race": "race", "logits": "logits", "claims": "turns", "tuner": "tuner", "number_line": "line",
    "tokenizers": "tokens", "lab": "lab", "?only=fig1&hide=text,gain&embed=true&v=1": "fig1",
}  # fmt: skip
STARTS = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF", "csv": b"panel,series,x,y"}


def test_every_page_shows_its_figure(open_page, server):
    page = open_page()
    for path, key in PAGES.items():
        page.goto(server.url + path)
        assert LiveFigure(page, key).root.is_visible(), path


@pytest.mark.parametrize("format", STARTS)
def test_downloads(server, format):
    address = f"{server.url}numviz/figures/fig1/download.{format}?exponent=1&_visitor=a"
    assert fetch(address).startswith(STARTS[format])


def test_the_script_and_the_archive(server):
    assert b"exponent='1'" in fetch(f"{server.url}numviz/figures/fig1/download.py?exponent=1")
    archive = zipfile.ZipFile(io.BytesIO(fetch(f"{server.url}numviz/figures.zip?fig1.gain=0")))
    assert {"figure-01.png", "figure-10.csv", "table-1.csv"} <= set(archive.namelist())
