"""Phones, embeds and screen readers."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from numviz.figures import FIGURES
from tests.support import ROOT, LiveFigure

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
AXE = ROOT / "node_modules/axe-core/axe.min.js"
FAULTS = """async () => {
    const { violations } = await axe.run(".nv-figure, .nv-shell");
    return violations
        .filter(({ impact }) => ["serious", "critical"].includes(impact))
        .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}"""


def test_on_a_phone_the_last_slider_moves_in_view_of_the_chart(open_page):
    page = open_page("landscape", **PHONE)
    figure = LiveFigure(page, "fig1")
    figure.root.evaluate("figure => figure.scrollIntoView({ block: 'end' })")
    figure.press("More")
    slider = figure.control("power").get_by_role("slider")
    slider.tap(position={"x": 30, "y": 15})
    assert float(figure.wait().value("power")) < 2
    expect(slider).to_be_in_viewport(ratio=0.9)
    chart, side = (figure.root.locator(part).bounding_box() for part in (".nv-panels", ".nv-side"))
    assert min(chart["y"] + chart["height"], side["y"]) - max(chart["y"], 42) > 180

    page.get_by_test_id("stExpandSidebarButton").tap()
    page.locator('[data-testid=stSidebarNavLink][href*="/tokenizers"]').tap()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")


def bottom(part):
    box = part.bounding_box()
    return box["y"] + box["height"]


@pytest.mark.parametrize(("path", "key"), [("", "ball"), ("no_go", "nogo")])
def test_on_a_small_phone_the_controls_stay_off_the_first_axis(open_page, path, key):
    page = open_page(path, **PHONE | {"viewport": {"width": 360, "height": 640}})
    figure = LiveFigure(page, key)
    panel, side = figure.root.locator(".nv-panel").first, figure.root.locator(".nv-side")
    for _ in range(3):
        assert side.bounding_box()["y"] >= bottom(panel) - 1
        page.get_by_test_id("stMain").evaluate("main => main.scrollBy(0, 200)")
    expect(side).to_be_in_viewport(ratio=0.99)


def test_labels_at_one_place_do_not_cover_each_other(open_page):
    page = open_page(None, **PHONE)
    page.add_init_script("""const { fillText } = CanvasRenderingContext2D.prototype;
        window.written = {};
        CanvasRenderingContext2D.prototype.fillText = function (text, x, y, ...rest) {
            written[text] = [x, x + this.measureText(text).width, y];
            fillText.call(this, text, x, y, ...rest);
        };""")
    page.goto(page.base + "lesson?step=exponent&lesson.answers=exponent3&step2.exponent=1")
    LiveFigure(page, "step2")
    marks = [place for text, place in page.evaluate("written").items() if " costs " in text]
    assert len(marks) == 3
    for (left, right, y), (other_left, other_right, other_y) in combinations(marks, 2):
        assert right <= other_left or other_right <= left or abs(y - other_y) > 11


def test_tab_passes_over_a_hidden_sidebar(open_page):
    page = open_page("no_go", **PHONE)
    LiveFigure(page, "nogo")
    for _ in range(6):
        page.keyboard.press("Tab")
        expect(page.locator(":focus")).to_be_in_viewport()


def test_a_small_frame_shows_every_panel(open_page):
    page = open_page("?only=fig1&hide=text,presets,downloads&embed=true")
    figure = LiveFigure(page, "fig1")
    is_clear = """() => [...document.querySelectorAll(".nv-panel")].every(panel => {
        const { left, right, bottom } = panel.getBoundingClientRect();
        return panel.contains(document.elementFromPoint((left + right) / 2, bottom - 3));
    })"""
    for width, height in ((800, 450), (640, 420), (480, 400)):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(is_clear)
    assert figure.root.locator(".nv-panel").count() == 3


def test_the_documented_embed_size_holds_each_figure(open_page):
    manual = (ROOT / "docs/app.md").read_text("utf-8")
    frame = re.search(r'<iframe width="(\d+)" height="(\d+)"\s+src="[^?]+\?only=fig1(.*?)"', manual)
    page = open_page(None, viewport={"width": int(frame[1]), "height": int(frame[2])})
    page.route("**/plotly.js*", lambda route: route.abort())  # It has no part in the layout.
    page.goto(f"{page.base}?only=fig1{frame[3]}")
    LiveFigure(page, "fig1")
    # Streamlit follows its history without a reload, which is quicker.
    go = """id => {
        history.pushState({}, "", location.href.replace(/only=\\w+/, `only=${id}`));
        dispatchEvent(new PopStateEvent("popstate"));
    }"""
    beyond = "main => Math.max(main.scrollHeight - innerHeight, main.scrollWidth - innerWidth)"
    too_large = {}
    # The report comes last, because its formula follows to the figures after it.
    for name in sorted(FIGURES, key=lambda name: name == "report"):
        if name == "report":
            height = re.search(r"needs a height\s+of (\d+)", manual)[1]
            page.set_viewport_size({"width": int(frame[1]), "height": int(height)})
        page.evaluate(go, name)
        LiveFigure(page, name)
        if (pixels := page.get_by_test_id("stMain").evaluate(beyond)) > 0:
            too_large[name] = pixels
    assert too_large == {}


@pytest.mark.skipif(not AXE.exists(), reason="needs `npm ci`")
@pytest.mark.parametrize(
    ("path", "key", "scheme"),
    [
        ("own_loss?report.low=abc", "report", "light"),
        ("race", "race", "dark"),
        ("boundary?boundary.candidates=x", "boundary", "light"),
        ("table", "table1", "dark"),
    ],
)
def test_axe_finds_no_serious_fault_in_our_markup(open_page, path, key, scheme):
    page = open_page(path, color_scheme=scheme)
    figure = LiveFigure(page, key).press("Options")
    figure.root.evaluate("root => root.querySelectorAll('details').forEach(d => d.open = true)")
    page.add_script_tag(path=AXE)
    assert page.evaluate(FAULTS) == []
