"""Sliders, views and the state in the URL."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support import LiveFigure, free_port, running_app


def pixels(figure):
    shot = figure.root.locator(".nv-panels").screenshot()
    return np.asarray(Image.open(io.BytesIO(shot)).convert("L"), dtype=float)


def share_differing(first, second):
    return np.mean(abs(first - second) > 100)


def hold(figure, slider, share):
    drag = figure.grab(slider)
    drag(share)
    expect(figure.root).to_have_attribute("data-state", "dragging")
    return drag


@pytest.mark.parametrize(
    ("path", "key", "slider"),
    [
        ("landscape", "fig1", "gain"),
        ("logits", "logits", "peak"),
        ("explorer?explorer.view=map&explorer.precision=float16", "explorer", "high"),
    ],
)
def test_the_drag_draws_what_the_release_draws(open_page, path, key, slider):
    page = open_page(path, viewport={"width": 1366, "height": 1200})
    figure = LiveFigure(page, key)
    before = pixels(figure)
    drag = hold(figure, slider, 0.6)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    labels = {figure.value(slider)}
    for share in (0.3, 0.7, 0.95 if key != "explorer" else 0.62):
        drag(share)
        expect(figure.control(slider).locator(".nv-value")).not_to_have_value(
            re.compile(f"^({'|'.join(labels)})$")
        )
        labels.add(label := figure.value(slider))
    during = pixels(figure)
    assert not requests
    page.mouse.up()
    after = pixels(figure.wait())
    assert figure.value(slider) == label
    assert share_differing(during, after) < share_differing(before, after) / 5


def test_the_label_agrees_with_the_chart_while_held(open_page):
    figure = LiveFigure(open_page(), "ball")
    hold(figure, "target", 0.8)
    target = float(figure.value("target"))
    assert target > 1e9
    assert figure.readouts()[f"True value {figure.value('target')}"] == "Explodes"


def test_keyboard_and_typed_values(open_page):
    page = open_page("baselines")
    figure = LiveFigure(page, "fig6")
    slider = figure.root.get_by_role("slider", name="Target t")
    slider.press("ArrowRight")
    expect(slider).to_have_attribute("aria-valuetext", "3")
    figure.wait().type("target", 7)
    slider.press("ArrowRight")
    expect(slider).to_have_attribute("aria-valuetext", "10")
    figure.wait().type("target", "1.234,5")
    _, x, y = figure.plotted()[0][0]
    assert (figure.value("target"), y[x.index(1234.5)]) == ("1234.5", 0)
    figure.type("target", "1e99")
    expect(figure.control("target")).to_contain_text("outside the range 1e-15 to 1e18")
    assert figure.value("target") == "1e99" and "fig6.target=1234.5" in page.url
    figure.type("target", "1e-15")
    page.reload()
    assert figure.wait().value("target") == "1e-15"
    assert figure.press("Reset to paper").value("target") == "1"
    assert page.url.endswith("/baselines")


def test_touch_on_a_phone(open_page):
    page = open_page(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True)
    figure = LiveFigure(page, "ball").press("More")
    box = figure.control("target").get_by_role("slider").bounding_box()
    screen = page.context.new_cdp_session(page)
    for kind, share in (("touchStart", 0.46), ("touchMove", 0.6), ("touchMove", 0.8)):
        point = {"x": box["x"] + share * box["width"], "y": box["y"] + box["height"] / 2}
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    expect(figure.root).to_have_attribute("data-state", "dragging")
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert float(figure.wait().value("target")) > 1e6
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_state_survives_pages_and_a_restart(open_page):
    port = free_port()
    with running_app(port=port) as app:
        page = open_page("landscape", app=app)
        LiveFigure(page, "fig1").type("exponent", "1.05")
        page.get_by_role("link", name="Triangle Loss").click()
        LiveFigure(page, "fig10").type("seed", 7)
        page.get_by_role("link", name="Table 1").click()
        LiveFigure(page, "table1")
        page.get_by_role("link", name="Figures 1–2").click()
        assert LiveFigure(page, "fig1").value("exponent") == "1.05"
        link = page.url.removeprefix(app.url)
        page.goto("about:blank")
    assert link == "landscape?fig1.exponent=1.05&fig10.seed=7&v=1"
    assert app.process.returncode == 0
    with running_app(port=port) as app:
        page = open_page(link, app=app)
        assert LiveFigure(page, "fig1").value("exponent") == "1.05"
        expect(page.get_by_test_id("stSidebarNav")).to_contain_text("Make the paper's figures")


def test_bad_url_values_give_way_with_a_notice(open_page):
    page = open_page("landscape?fig1.gain=0.0123&fig1.power=99&fig1.floor=<i>x&fig1.colour=red")
    figure = LiveFigure(page, "fig1")
    assert [figure.value(name) for name in ("gain", "power", "floor")] == ["0.0123", "3", "0.001"]
    notice = figure.root.get_by_role("status").inner_text()
    assert all(part in notice for part in ("'99' is outside", "'<i>x' is not a number", "'colour'"))


def test_a_chart_that_cannot_be_drawn_says_why(open_page):
    figure = LiveFigure(open_page("boundary"), "boundary").type("candidates", "1999; twenty")
    expect(figure.root.locator(".nv-error")).to_have_text("'twenty' is not a number.")
    assert figure.value("candidates") == "1999; twenty"
    assert figure.type("candidates", "5; 6").readouts()["Phantom probability"] == "0.000"


def drag_across(page, element):
    box = element.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.4, box["y"] + box["height"] * 0.3)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.7, box["y"] + box["height"] * 0.7, steps=4)
    page.mouse.up()


def test_zoom_and_hidden_series_survive_a_control(open_page):
    page = open_page("baselines")
    figure = LiveFigure(page, "fig6")
    plot, view = figure.root.locator(".js-plotly-plot"), "plot => plot.layout.xaxis.range"
    drag_across(page, plot)
    expect(figure.root.get_by_role("button", name="Reset zoom")).to_be_visible()
    zoomed = plot.evaluate(view)
    figure.press("NTL").type("target", 50)
    assert -15 < zoomed[0] < zoomed[1] < 18
    assert plot.evaluate(view) == pytest.approx(zoomed)
    assert [name for name, _, _ in figure.plotted()[0]] == ["MALL"]
    figure.press("Reset zoom")
    page.wait_for_function(f"({view})(document.querySelector('.js-plotly-plot'))[0] === -15")


def test_the_camera_survives_a_drag(open_page):
    page = open_page("explorer?explorer.view=surface&explorer.losses=mall")
    figure = LiveFigure(page, "explorer")
    plot = figure.root.locator(".js-plotly-plot")
    eye = """async plot => {
        for (let frame = 0; frame < 10; frame++) await new Promise(requestAnimationFrame);
        return plot._fullLayout.scene._scene.getCamera().eye;
    }"""
    heights = "plot => plot.data[0].z[0][5]"
    first, height = plot.evaluate(eye), plot.evaluate(heights)
    drag_across(page, plot)
    expect(plot).to_be_visible()
    turned = plot.evaluate(eye)
    assert turned != pytest.approx(first, abs=0.2)
    hold(figure, "span", 0.9)
    page.mouse.up()
    figure.wait()
    assert plot.evaluate(heights) != height
    assert plot.evaluate(eye) == pytest.approx(turned, abs=0.02)


def test_a_labelled_line_on_a_log_axis_stands_at_its_value(open_page):
    figure = LiveFigure(open_page("baselines?fig6.target=25"), "fig6").press("MALL").press("NTL")
    picture = pixels(figure.type("low", 1).type("high", 625))
    area = figure.root.locator(".nsewdrag")
    left, width = (float(area.get_attribute(name)) for name in ("x", "width"))
    darkest = picture[40:-60, int(left) :].mean(0).argmin()
    assert darkest == pytest.approx(width / 2, abs=2)


def test_the_race_plays_pauses_and_steps(open_page):
    figure = LiveFigure(open_page("race?race.step=0"), "race")
    assert figure.press("Step forward").value("step") == "1"
    figure.root.get_by_role("button", name="Play").click()
    expect(figure.root).to_contain_text("diverged at step 4")
    paused = int(figure.press("Pause").value("step"))
    assert 4 <= paused < 100
    assert len(figure.plotted()[0][0][1]) == paused + 1


def test_another_control_stops_the_playback(open_page):
    page = open_page("race?race.step=0")
    figure = LiveFigure(page, "race")
    figure.root.get_by_role("button", name="Play").click()
    expect(figure.root).to_contain_text("diverged at step 4")
    figure.choose("optimiser", "adam")
    expect(figure.root.get_by_role("button", name="Play")).to_be_visible()
    assert "race.optimiser=adam" in page.url


def test_a_download_holds_a_value_typed_just_before(open_page):
    figure = LiveFigure(open_page("?only=fig6"), "fig6")
    figure.control("target").locator(".nv-value").fill("500")
    assert b"MALL,500.0,0.0" in figure.download("CSV")


def test_a_refused_entry_keeps_a_change_still_on_its_way(open_page):
    page = open_page("?only=race")
    figure = LiveFigure(page, "race")
    page.route("**/chart?*", lambda route: None, times=1)
    figure.control("optimiser").locator("[value=adam]").click()
    figure.type("rate", "abc")
    expect(figure.control("rate")).to_contain_text("'abc' is not a number")
    assert figure.value("rate") == "abc" and "race.optimiser=adam" in page.url
