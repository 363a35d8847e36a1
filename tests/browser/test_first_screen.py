"""Every page opens on one heading, one sentence, its chart and its main control."""

import re

import pytest
from playwright.sync_api import expect

from numviz.lesson import STEPS, link_prefix
from tests.support import IS_DRAWN, ROOT, LiveFigure

LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
PATHS = [
    *(path.stem.replace("home", "") for path in sorted((ROOT / "pages").glob("*.py"))),
    *(f"lesson?step={step.id}" for step in STEPS[1:]),
]
# A list or a table is longer than a phone, so its first rows stand for it.
CHARTS = {
    "claims": ".nv-tally",
    "table": ".nv-table tbody tr:nth-child(-n + 3)",
    "tokenizers": '[data-scheme="nst3"], [data-scheme="bpe-r2l"]',
}
UPLOAD = "[data-testid=stFileUploaderDropzone] button"
CONTROLS = {
    "lab": "[data-testid=stBaseButton-primary]",
    "own_loss": ".nv-formula",
    **dict.fromkeys(("score", "your_model", "your_table", "your_text"), UPLOAD),
}
MEASURE = """([chart, control]) => {
    const main = document.querySelector("[data-testid=stMain]");
    const all = (selector, root = main) =>
        [...root.querySelectorAll(selector)].filter(part => part.checkVisibility());
    const isWhole = part => {
        const { left, right, top, bottom } = part.getBoundingClientRect();
        const isUncovered = y => part.contains(document.elementFromPoint((left + right) / 2, y));
        return left >= 0 && right <= innerWidth && [top + 3, bottom - 3].every(isUncovered);
    };
    const parts = chart ? all(chart) : all(".nv-panel", all(".nv-panels")[0]);
    const chartTop = parts[0].getBoundingClientRect().top;
    return {
        headings: all("h1, h2, h3, h4")
            .filter(heading => heading.getBoundingClientRect().top < innerHeight)
            .map(heading => heading.tagName),
        words: all("[data-testid=stMarkdown] p")
            .filter(p => p.getBoundingClientRect().top < chartTop)
            .filter(p => !p.closest("[data-testid=stCaptionContainer], .st-key-lesson_question"))
            .map(p => p.innerText),
        isChartWhole: parts.every(isWhole),
        isControlWhole: isWhole(all(control || ".nv-chief")[0]),
        overflow: Math.max(main.scrollWidth, document.body.scrollWidth) - innerWidth,
    };
}"""


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_every_first_screen(open_page, screen):
    page, faults = open_page(None, **screen), {}
    for path in PATHS:
        page.goto(page.base + path)
        page.wait_for_function(IS_DRAWN)
        # A chart makes room in the frame after something above it has grown.
        page.evaluate(
            "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )
        found = page.evaluate(MEASURE, [CHARTS.get(path), CONTROLS.get(path)])
        sentences = re.findall(r"[.?!](?: |$)", " ".join(found["words"]))
        is_plain = found["headings"] == ["H1"] and len(sentences) == 1
        is_whole = found["isChartWhole"] and found["isControlWhole"] and found["overflow"] <= 0
        if not (is_plain and is_whole):
            faults[path] = found
    assert faults == {}


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_home_names_the_product_and_leads_to_its_three_jobs(open_page, screen):
    page = open_page(**screen)
    jobs = {"Learn the": link_prefix(STEPS[0].id), "Examine your": "report", "Make the": "fig1"}
    for job, key in jobs.items():
        expect(page.get_by_role("heading", level=1)).to_contain_text("numviz")
        link = page.get_by_test_id("stMain").get_by_role("link", name=job)
        expect(link).to_be_in_viewport(ratio=1)
        link.click()
        LiveFigure(page, key)
        page.go_back()


def test_the_sidebar_follows_the_jobs_and_fits_a_laptop_under_a_browsers_bars(open_page):
    page = open_page("table", viewport={"width": 1366, "height": 620})
    LiveFigure(page, "table1")
    sections = page.get_by_test_id("stNavSectionHeader").locator("p")
    expect(sections).to_have_text(
        ["Learn the ideas", "Examine your own", "Make the paper's figures"]
    )
    assert sections.evaluate_all("all => all.every(p => p.scrollWidth <= p.clientWidth)")
    expect(page.get_by_role("button", name="All figures as ZIP")).to_be_in_viewport(ratio=1)


def test_on_a_phone_the_open_tab_is_in_view(open_page):
    page = open_page("table", **PHONE)
    LiveFigure(page, "table1")
    expect(page.get_by_role("link", name="Table 1")).to_be_in_viewport(ratio=0.95)


def test_on_a_phone_more_shows_the_other_controls(open_page):
    figure = LiveFigure(open_page("race", **PHONE), "race")
    rate = figure.root.locator('[data-name="rate"]')
    expect(figure.root.get_by_role("button", name="Play")).to_be_in_viewport(ratio=1)
    expect(rate).to_be_hidden()
    figure.press("More").type("rate", "0.5").press("Less")
    expect(rate).to_be_hidden()
    assert "race.rate=0.5" in figure.page.url
