"""Every page of figures, as a visitor meets it."""

import io
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from numviz.figures import get_figure
from numviz.render.image import to_image
from tests.support import LiveFigure

# Each page's figures, and a slider that changes each.
PAGES = {
    "": {"ball": "target"},
    "landscape": {"fig1": "exponent", "fig2": "gain"},
    "aggregation": {"fig3": "target", "fig4": "high", "fig5": "window", "slots": "floor"},
    "no_go": {"nogo": "k"},
    "baselines": {"fig6": "target", "fig7": "target", "fig8": "power", "fig9": "window"},
    "table": {"table1": "exponent"},
    "boundary": {"boundary": "coherence"},
    "triangle": {"triple": "x", "fig10": "noise"},
    "explorer": {"explorer": "target"},
    "race": {"race": "rate"},
    "logits": {"logits": "peak"},
    "playground": {"playground": "step"},
}


def content(figure):
    return figure.plotted(), figure.root.locator(".nv-chart").inner_text()


@pytest.mark.parametrize("path", PAGES)
def test_open_drag_and_download(open_page, server, path):
    page = open_page(path)
    for key, slider in PAGES[path].items():
        figure = LiveFigure(page, key)
        before = content(figure)
        figure.grab(slider)(0.9)
        page.mouse.up()
        page.wait_for_url(f"**{key}.{slider}=*")
        assert content(figure.wait()) != before
    assert figure.download("PNG").startswith(b"\x89PNG")
    addresses = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert all(address.startswith((server.url, "blob:", "data:")) for address in addresses)


def test_the_log_is_clean(open_page, server):
    LiveFigure(open_page(), "ball")
    assert not any(word in server.log() for word in ("Warning", "Error", "External"))


def test_downloads_hold_the_present_settings(open_page):
    page = open_page("baselines?fig8.exponent=1")
    figure, declared = LiveFigure(page, "fig8"), get_figure("fig8")
    expected = to_image(declared.for_print(declared.read({"exponent": "1"})), declared.heading)
    assert figure.download("PNG") == expected
    assert b"exponent = 1" in figure.download("SVG")
    with page.expect_download() as started:
        page.get_by_role("button", name="All figures as ZIP").click()
    bundle = zipfile.ZipFile(io.BytesIO(Path(started.value.path()).read_bytes()))
    assert len(bundle.namelist()) == 22
    assert bundle.read("figure-08.png") == expected
    assert bundle.read("figure-08.csv") == figure.download("CSV")
    figure.press("Copy as Python")
    expect(figure.root.locator("pre")).to_contain_text("chart(exponent='1')")


def test_tokenizer_chips(open_page):
    page = open_page("tokenizers?tokens.number=1999")
    chips = page.locator('[data-scheme="nst3"] .nv-token b')
    expect(chips).to_have_text(["1K", "999"])
    form = LiveFigure(page, "tokens").type("number", "3 million")
    expect(chips).to_have_text(["3M", "000K", "000"])
    page.get_by_role("link", name="Figures and table").click()
    LiveFigure(page, "fig1")
    page.get_by_role("link", name="Numbers as tokens").click()
    expect(chips).to_have_text(["3M", "000K", "000"])
    form.wait().type("number", "1e20")
    expect(page.locator('[data-scheme="nst3"]')).to_contain_text("outside NST's range")
    expect(page.locator('[data-scheme="bpe-r2l"] .nv-token')).to_have_count(7)
    form.type("number", "<b>**x**</b> [a](b)")
    expect(page.get_by_test_id("stAlert")).to_contain_text("'<b>**x**</b> [a](b)' is not a number")


def test_a_click_moves_x(open_page):
    figure = LiveFigure(open_page("triangle"), "triple")
    panel = figure.root.locator(".nv-panel")
    panel.click(position={"x": panel.bounding_box()["width"] - 30, "y": 60})
    expect(figure.root).to_contain_text("(4.00, 1.00)")


def test_link_options_hide_the_rest(open_page):
    page = open_page("?only=fig1&hide=text,downloads,presets,gain,fig1.floor")
    figure = LiveFigure(page, "fig1")
    assert figure.root.get_by_role("slider").count() == 5
    assert figure.root.get_by_role("button").all_inner_texts()[-1] == "Reset to paper"
    assert not page.get_by_test_id("stSidebar").count() + page.get_by_role("heading").count()
    page = open_page("landscape?hide=nav,controls")
    LiveFigure(page, "fig2")
    assert not page.get_by_role("slider").count() + page.get_by_test_id("stSidebar").count()


def test_mall_is_dark_on_light_and_light_on_dark(open_page):
    page = open_page("?only=fig6", color_scheme="light")
    curve = LiveFigure(page, "fig6").root.locator(".js-line").first
    expect(curve).to_have_css("stroke", "rgb(22, 24, 29)")
    page.emulate_media(color_scheme="dark")
    expect(curve).to_have_css("stroke", "rgb(242, 243, 245)")
