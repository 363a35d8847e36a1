"""An author's own words in the download menu."""

import io
import re
import zipfile
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support import LiveFigure, fetch


def test_typed_words_reach_the_image_the_link_and_the_archive(open_page):
    page = open_page("?only=fig5")
    figure = LiveFigure(page, "fig5")
    figure.press("Options")
    second = page.get_by_label("Vertical axis 2")
    expect(second).to_have_attribute("placeholder", "Aggregated MALL")
    second.fill("$5 or $6")
    page.get_by_label("Title", exact=True).fill(" ")
    page.get_by_label("Series TST + MALL, raw").fill("Ours")
    words = re.findall(r"<!-- (.*?) -->", figure.download("svg").decode())
    assert {"$5 or $6", "Ours", "Aggregated NTL"} <= {*words}
    assert not any("Figure 5" in text for text in words)
    assert b"Ours" not in figure.download("csv")

    page.reload()
    figure.wait()
    figure.press("Options")
    expect(second).to_have_value("$5 or $6")
    bundle = fetch(f"{page.base}numviz/figures.zip?{urlsplit(page.url).query}")
    assert zipfile.ZipFile(io.BytesIO(bundle)).read("figure-05.png") == figure.download("png")

    page.get_by_label("Series BPE (R2L) + NTL, raw").fill("Ours")
    figure.press("↓ PNG")
    expect(page.locator(".nv-files .nv-message")).to_contain_text("would both be named 'Ours'")


def test_a_typed_title_is_drawn_at_a_papers_size(open_page):
    page = open_page("?only=fig6")
    figure = LiveFigure(page, "fig6")
    figure.press("Options")
    size, bare = page.get_by_label("Size of an image"), page.get_by_label("Bare")
    size.select_option(index=1)
    expect(bare).to_be_checked()
    page.get_by_label("Title", exact=True).fill("Two losses")
    assert b"<!-- Two losses -->" in figure.download("svg")
    size.select_option(index=2)
    expect(bare).not_to_be_checked()
