"""The ball on the home page and the race, in the real app."""

import pytest
from playwright.sync_api import expect

from tests.support import ROOT, LiveFigure

LAPTOP = {"width": 1366, "height": 768}
AXE = ROOT / "node_modules/axe-core/axe.min.js"


def test_the_ball_is_dragged_and_rolls_when_let_go(open_page):
    page = open_page(viewport=LAPTOP)
    figure = LiveFigure(page, "ball").type("step", 60)
    box = figure.root.locator(".nv-panel").bounding_box()
    page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.75 * box["width"], box["y"] + box["height"] / 2, steps=3)
    expect(figure.root.locator("dd").nth(1)).to_have_text("Explodes")
    start = figure.value("start")
    assert (figure.value("step"), float(start)) == ("0", pytest.approx(1.1, abs=0.2))
    page.mouse.up()
    expect(figure.control("step").locator(".nv-value")).to_have_value("60")
    assert figure.wait().value("start") == start
    assert f"ball.start={start}" in page.url


def test_home_shows_its_chart_its_result_and_the_lesson_on_a_laptop(open_page):
    page = open_page("?ball.target=1e6", viewport=LAPTOP)
    figure = LiveFigure(page, "ball")
    assert figure.readouts()["True value 1e6"] == "Explodes"
    lesson = page.get_by_role("link", name="Learn the ideas")
    for part in (figure.root.locator(".nv-panel"), figure.root.locator(".nv-readouts"), lesson):
        expect(part).to_be_in_viewport(ratio=1)


def test_the_race_shows_every_lane_with_the_history_on_a_laptop(open_page):
    figure = LiveFigure(open_page("race", viewport=LAPTOP), "race")
    panels = figure.root.locator(".nv-panel").all()
    assert len(panels) == 6
    for panel in panels:
        expect(panel).to_be_in_viewport(ratio=0.99)
    expect(figure.root).to_contain_text("Adam changes the winner")


@pytest.mark.skipif(not AXE.exists(), reason="needs `npm ci`")
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_serious_fault_in_a_chart(open_page, scheme):
    faults = """async chart => (await axe.run(chart)).violations
        .filter(({ impact }) => ["serious", "critical"].includes(impact))
        .map(({ id, nodes }) => [id, nodes[0].html])"""
    for key, query in (("race", ""), ("table1", ""), ("explorer", "&explorer.view=surface")):
        page = open_page(f"?only={key}{query}", color_scheme=scheme)
        figure = LiveFigure(page, key)
        if key == "race":
            figure.root.locator(".nv-legend button").first.click()
        page.evaluate(AXE.read_text(encoding="utf-8"))
        assert not figure.root.locator(".nv-chart").evaluate(faults)


def test_a_link_to_the_three_losses_still_shows_them(open_page):
    page = open_page("?home.target=1e6")
    assert LiveFigure(page, "home").value("target") == "1e6"
    assert LiveFigure(page, "ball").value("target") == "1"
