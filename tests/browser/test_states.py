"""A figure is loading, drawn, or failed with a cause. Nothing is stale, and no text is lost."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import LiveFigure


def bad_gateway(route):
    route.fulfill(status=502, content_type="text/html", body="<h1>Bad Gateway</h1>")


def test_a_failed_script_says_so_and_is_fetched_again(open_page):
    page = open_page(None)
    page.route("**/main.js*", bad_gateway)
    page.route("**/plotly.js*", bad_gateway, times=1)
    page.route("**/chart?*", bad_gateway, times=1)
    page.goto(page.base + "?only=fig6")
    expect(page.get_by_text("script could not be loaded")).to_be_visible()
    page.unroute("**/main.js*")
    page.get_by_role("button", name="Try again").click()
    expect(LiveFigure(page, "fig6").root.locator(".js-plotly-plot")).to_be_visible()


def test_a_failed_chart_keeps_the_text_and_comes_back(open_page):
    page = open_page("?only=table1")
    figure = LiveFigure(page, "table1")
    name = figure.root.locator(".nv-is-text").get_attribute("data-name")
    page.route("**/chart?*", bad_gateway)
    figure.type(name, "1000 : 2234")
    expect(figure.root.get_by_role("status")).to_contain_text("The server answered 502.")
    expect(figure.root.get_by_role("button", name="Try again")).to_be_visible()
    assert figure.value(name) == "1000 : 2234"
    page.unroute("**/chart?*")
    expect(figure.root.locator("table")).to_contain_text(re.compile("2,?234"))
    expect(figure.root.get_by_role("status")).to_be_hidden()


def test_play_says_why_it_fails_and_then_asks_for_nothing_but_its_sweep(open_page):
    page = open_page("?only=race&race.step=0")
    figure = LiveFigure(page, "race")
    page.route("**/sweep/*", bad_gateway)
    figure.root.get_by_role("button", name="Play").click()
    expect(figure.root.get_by_role("status")).to_contain_text("502")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.unroute("**/sweep/*")
    expect(figure.control("step").locator(".nv-value")).to_have_value("100")
    figure.wait().press("Step back").grab("step")(0.3)
    page.mouse.up()
    step = figure.wait().value("step")
    assert 25 < int(step) < 35 and f"race.step={step}" in page.url
    assert {re.search(r"race/(.*)\?", url)[1] for url in requests if "/figures/" in url} == {
        "sweep/exact:step"
    }


def test_a_message_stays_beside_its_field_until_that_is_mended(open_page):
    page = open_page("?only=fig1")
    figure = LiveFigure(page, "fig1").type("exponent", "abc").type("target", 5)
    message = figure.control("exponent").get_by_role("alert")
    expect(message).to_contain_text("'abc' is not a number")
    assert figure.value("exponent") == "abc" and "fig1.target=5" in page.url
    figure.type("exponent", 1)
    expect(message).to_be_hidden()
    held = []
    page.route("**/chart?*", lambda route: held.append(route), times=1)
    box = figure.control("gain").locator(".nv-value")
    with page.expect_request("**/chart?*"):
        box.fill("0.02")
        box.press("Enter")
    box.press_sequentially("5")
    held[0].continue_()
    assert figure.wait().value("gain") == "0.025"
    figure.control("floor").get_by_role("button", name="Explain").click()
    expect(figure.control("floor").locator(".nv-help")).to_be_visible()


def test_reset_gives_back_the_link_or_the_paper(open_page):
    page = open_page("?only=fig6&fig6.target=25")
    figure = LiveFigure(page, "fig6").type("target", 7)
    figure.root.locator("button.nv-key").first.click()
    expect(figure.root.locator("[aria-pressed=false].nv-key")).to_have_count(1)
    figure.root.get_by_role("button", name="Reset", exact=True).click()
    assert figure.wait().value("target") == "25"
    expect(figure.root.locator("[aria-pressed=false].nv-key")).to_have_count(0)
    assert figure.press("Reset to paper").value("target") == "1" and "fig6." not in page.url


def test_presets_and_reset_leave_other_settings_alone(open_page):
    page = open_page("?only=fig1&fig1.floor=0.1&hide=floor")
    figure = LiveFigure(page, "fig1").type("target", 50).type("gain", 0.03)

    def state():
        assert "fig1.floor=0.1" in page.url
        return [figure.value(name) for name in ("target", "gain", "exponent")]

    first, second = figure.root.locator(".nv-presets .nv-button").all()[:2]
    second.click()
    assert figure.wait() and state() == ["50", "0", "1.2"]
    expect(second).to_have_attribute("aria-pressed", "true")
    first.click()
    assert figure.wait() and state() == ["50", "0.03", "1"]
    assert figure.press("Undo") and state() == ["50", "0.03", "1.2"]
    assert figure.press("Reset") and state() == ["1", "0.01", "1.2"]


def test_a_script_goes_with_its_settings_and_files_take_the_options(open_page):
    page = open_page("?only=fig6")
    figure = LiveFigure(page, "fig6").press("Copy as Python")
    expect(figure.root.locator("pre")).to_contain_text("numviz")
    figure.type("target", 5)
    expect(figure.root.locator("pre")).to_have_count(0)
    figure.press("Options").root.get_by_label("Size of an image").select_option("3.25in")
    expect(figure.root.get_by_label("Bare")).to_be_checked()
    width = re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", figure.download("PDF"))[1]
    assert float(width) == pytest.approx(3.25 * 72, abs=1)
    figure.root.get_by_label("Slider in the HTML file").select_option("exponent")
    assert "Target t = 5;" in figure.download("HTML").decode()


def test_a_formula_brings_sliders_and_follows_the_visitor(open_page):
    page = open_page("explorer?explorer.losses=mall&explorer.quantity=loss")
    figure = LiveFigure(page, "explorer").formula("max(q*(t-v), (v-t)*)")
    field = figure.root.get_by_label("Type a formula")
    expect(figure.control("losses").get_by_role("alert")).to_contain_text("▸")
    expect(field).to_have_value("max(q*(t-v), (v-t)*)")
    figure.formula("max(q*(t-v), v-t)")
    expect(field).to_be_focused()
    expect(figure.control("losses").get_by_role("alert")).to_be_hidden()
    expect(figure.control("losses").locator("math")).to_contain_text("q")
    _, x, y = figure.type("q", 3).plotted()[0][1]
    assert y == pytest.approx([max(3 * (1 - v), v - 1) for v in x])
    figure.choose("losses", "formula:max(q*(t-v), v-t)")
    expect(figure.root.locator("[data-name=q]")).to_have_count(0)
    assert figure.choose("losses", "formula:max(q*(t-v), v-t)").value("q") == "3"
    page.locator('[data-testid=stSidebarNavLink][href*="/own_loss"]').click()
    for _ in ("at once", "after a reload"):
        report = LiveFigure(page, "report")
        assert (report.value("loss"), report.value("q")) == ("max(q*(t-v), v-t)", "3")
        link = page.url
        page.reload()
    assert "report.q=3" in link
    guess = LiveFigure(page, "best_guess")
    report.formula("abs(v-t)^w")
    expect(guess.root.locator("[data-name=w]")).to_have_count(1)
    assert "formula.q" not in page.url


def test_a_constant_stays_with_its_own_loss(open_page):
    """MALL has a floor of 0.001 and a power of 3 too."""
    page = open_page("explorer?explorer.losses=ntl&explorer.quantity=loss")
    figure = LiveFigure(page, "explorer").formula("abs(v-t)^power + floor")
    figure.type("floor", 0.001).type("power", 2)
    page.reload()
    figure = LiveFigure(page, "explorer")
    _, x, y = figure.plotted()[0][1]
    assert y == pytest.approx([(v - 1) ** 2 + 0.001 for v in x])
    figure.choose("losses", "mall")
    assert (figure.value("mall.power"), figure.value("formula.power")) == ("3", "2")


def test_a_formulas_constant_changes_wherever_that_formula_is(open_page):
    page = open_page("explorer")
    LiveFigure(page, "explorer").formula("abs(v-t)^w").type("w", 2)
    page.locator('[data-testid=stSidebarNavLink][href*="/own_loss"]').click()
    guess = LiveFigure(page, "best_guess")
    LiveFigure(page, "report").type("w", 0.5)
    page.wait_for_url("**best_guess.w=0.5*")
    assert guess.value("w") == "0.5"
    page = open_page("explorer?" + page.url.partition("?")[2])
    assert LiveFigure(page, "explorer").value("w") == "0.5"
