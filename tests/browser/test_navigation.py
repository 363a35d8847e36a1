"""What holds for the app as a whole: its sidebar, its tabs, and its abbreviations."""

import re

import pytest
from playwright.sync_api import expect

from numviz.figures import FIGURES, get_figure
from numviz.writing.terms import TERM, TERMS
from tests.support import IS_DRAWN, ROOT, LiveFigure

PATHS = [
    *(path.stem.replace("home", "") for path in sorted((ROOT / "pages").glob("*.py"))),
    *("lesson?step=pull", "lesson?step=jump", "lesson?step=summary"),
]
WELL_KNOWN = {
    "PNG",
    "SVG",
    "PDF",
    "CSV",
    "TSV",
    "JSON",
    "ZIP",
    "HTML",
    "URL",
    "BERT",
    "GPT",
    "MASK",
}


def blocks(page):
    """The visible text of each of the page's elements, once all are there."""
    page.wait_for_function(IS_DRAWN)
    elements = page.get_by_test_id("stMain").get_by_test_id("stElementContainer")
    return [text for text in elements.all_inner_texts() if text.strip()]


@pytest.mark.parametrize("path", PATHS)
def test_a_page_spells_out_an_abbreviation_where_it_first_uses_it(open_page, path):
    page = open_page(path)
    texts, late = blocks(page), set()
    for place, text in enumerate(texts):
        # A heading is followed by its text, and a figure by its formula and its caption.
        so_far = " ".join(texts[: place + 3]).lower()
        late |= {term for term in TERM.findall(text) if TERMS[term].lower() not in so_far}
    unknown = set(re.findall(r"\b[A-Z]{3,}\b", TERM.sub("", " ".join(texts)))) - WELL_KNOWN
    assert (late, unknown) == (set(), set())


def test_every_page_is_an_entry_or_one_of_its_tabs(open_page):
    page = open_page()
    LiveFigure(page, "ball")
    paths = "all => all.map(a => a.pathname.slice(1))"
    reached = set(entries := page.get_by_test_id("stSidebarNavLink").evaluate_all(paths))
    for entry in entries:
        page.goto(page.base + entry)
        page.wait_for_function(IS_DRAWN)
        reached.update(page.locator(".st-key-numviz_tabs a").evaluate_all(paths))
    assert reached == {path for path in PATHS if "?" not in path}
    assert {get_figure(name).page for name in FIGURES} <= reached


def test_tabs_lead_between_pages_and_keep_the_settings(open_page):
    page = open_page("race?explorer.target=5")
    LiveFigure(page, "race")
    page.get_by_test_id("stMain").get_by_role("link", name="Explorer").click()
    assert LiveFigure(page, "explorer").value("target") == "5"
    page.goto(f"{page.base}no_go?hide=nav")
    LiveFigure(page, "nogo")
    expect(page.get_by_role("link", name="Phantoms")).to_have_count(0)
