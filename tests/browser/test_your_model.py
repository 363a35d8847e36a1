"""The page that opens a saved landscape, and its live file."""

import csv
import io

from playwright.sync_api import expect

from numviz import open_landscape
from tests.support import ROOT, LiveFigure

SAVED = ROOT / "tests/analysis/landscape/version-1.json"


def upload(page, contents):
    file = {"name": "surface.json", "mimeType": "application/json", "buffer": contents}
    page.locator("input[type=file]").set_input_files(file)


def test_a_saved_landscape_opens_and_a_bad_file_leaves_it(open_page, tmp_path):
    page = open_page("your_model")
    expect(page.get_by_text("numviz.loss_landscape")).to_be_visible()
    assert "MALL of the model" in LiveFigure(page, "example").readouts()
    upload(page, SAVED.read_bytes().replace(b'"sgd"', b'"<b>sgd</b>"'))
    figure = LiveFigure(page, "surface")
    assert "Share of <b>sgd</b> in the plane" in figure.readouts()
    figure.choose("view", "cut").type("at", 1)
    rows = csv.DictReader(io.StringIO(figure.download("CSV").decode("utf-8-sig")))
    shown = [float(row["value"]) for row in rows if row["loss"] == "mse"]
    assert shown == list(open_landscape(SAVED).values["mse"][4])

    upload(page, b"PK\x03\x04")
    expect(page.get_by_text("This is no saved landscape")).to_be_visible()
    assert LiveFigure(page, "surface").readouts()

    open_landscape(SAVED).save(tmp_path / "live.html", view="cut", losses="mse")
    page.goto((tmp_path / "live.html").as_uri())
    LiveFigure(page, "surface").grab("at")(1)
    page.mouse.up()
    expect(page.get_by_role("img", name="MSE at y = 1")).to_be_visible()
