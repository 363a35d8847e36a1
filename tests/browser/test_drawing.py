"""How a chart is drawn: axes, surfaces, phones, and what it says when there is nothing to see."""

import math

import numpy as np
import pytest
from playwright.sync_api import expect

from numviz.figures.chart import OVERFLOWS, VANISHES, Axis, Chart, Grid, Panel, Series, Table
from tests.browser.drawing import Drawing

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
RED = (0xD1, 0x41, 0x0C)
U = np.linspace(-1, 1, 21)
TEXTS_DRAWN = """() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    const drawn = [];
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        drawn.push([text, x, y, this.measureText(text).width, this.getTransform().b !== 0]);
    };
    chart.draw(chart.frame);
    CanvasRenderingContext2D.prototype.fillText = fillText;
    return drawn;
}"""


@pytest.fixture
def drawing(browser):
    pages, errors = [], []

    def open_(*, plotly=True, **options):
        pages.append(browser.new_page(**{"viewport": {"width": 900, "height": 900}} | options))
        pages[-1].on("pageerror", lambda error: errors.append(str(error)))
        return Drawing(pages[-1], plotly=plotly)

    yield open_
    for page in pages:
        page.close()
    assert not errors


def line(title="", name="a"):
    return Panel(Axis("x"), Axis("y"), [Series(name, U, U**2)], title)


def bowl(title="", *, surface=True, top=3, marks=None, series=()):
    names = ["Vanishes", "Overflows"] if marks is not None else []
    scale = Axis("Height", range=(0, top))
    grid = Grid(U, U, U**2 + U[:, None] ** 2, scale, "diverging", surface, marks, names)
    return Panel(Axis("Across"), Axis("Along"), series, title, grid=grid)


def where(picture, colour):
    """The (x, y) of every pixel of about this colour."""
    return np.argwhere(abs(picture - colour).max(2) < 25)[:, ::-1]


def texts(page):
    return [text for text, *_ in page.evaluate(TEXTS_DRAWN)]


@pytest.mark.parametrize("plotly", [False, True])
def test_a_symmetric_log_axis_places_a_value_by_its_asinh(drawing, plotly):
    dot = Series("dot", [-1234.5], [0], "red", "points", size=12, legend=False)
    axis = Axis("v", range=(-1e6, 1e6), symlog=10)
    shown = drawing(plotly=plotly).draw(Chart([Panel(axis, Axis("y", range=(-1, 1)), [dot])]))
    (left, middle), (right, _) = shown.pixel(-1e6, 0), shown.pixel(1e6, 0)
    x = left + (right - left) * (1 - math.asinh(123.45) / math.asinh(1e5)) / 2
    assert where(shown.picture(), RED).mean(0) == pytest.approx([x, middle], abs=1.5)
    if plotly:
        shown.page.mouse.move(x, middle)
        expect(shown.page.locator(".hovertext")).to_have_text("dotv = −1234.5y = 0")


def test_hover_marks_a_rounded_number(drawing):
    dot = Series("dot", [999_999_999], [0.99999999], kind="points")
    shown = drawing().draw(Chart([Panel(Axis("v", True), Axis("Loss"), [dot])]))
    shown.page.mouse.move(*shown.pixel(999_999_999, 0.99999999))
    expect(shown.page.locator(".hovertext")).to_have_text("dotv = 999,999,999Loss ≈ 1")


def test_a_pick_is_a_true_value_or_a_distance_in_decades(drawing):
    signed = Panel(Axis(range=(-1e6, 1e6), symlog=1), Axis(), picks=["v"], plays="step")
    relative = Panel(Axis(log=True, range=(1, 1e6)), Axis(), picks=["off"], picks_from=1000)
    shown = drawing(plotly=False).draw(Chart([signed, relative]))
    shown.drag(shown.pixel(5, 0.5), shown.pixel(-300, 0.5))
    picks = shown.page.evaluate("picks.splice(0)")
    assert [phase for _, phase, _ in picks] == ["hover", *["move"] * 4, "release"]
    assert picks[-1] == [[["v", pytest.approx(-300, rel=0.1)]], "release", "step"]
    shown.page.mouse.click(*shown.pixel(10, 0.5, panel=1))
    assert shown.page.evaluate("picks.at(-1)[0]") == [["off", pytest.approx(-2, abs=0.03)]]


def test_a_finger_that_scrolls_picks_nothing_and_a_tap_does(drawing):
    panel = Panel(Axis(range=(0, 1)), Axis(), picks=["v"])
    shown = drawing(plotly=False, **PHONE).draw(Chart([panel], notes=["A long page."] * 60))
    x, y = shown.pixel(0.5, 0.2)
    shown.page.touchscreen.tap(x, y)
    assert shown.page.evaluate("picks.splice(0).at(-1)[1]") == "release"
    screen = shown.page.context.new_cdp_session(shown.page)
    for kind, up in (("touchStart", 0), ("touchMove", 40), ("touchMove", 120)):
        screen.send(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y - up}]}
        )
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    shown.page.wait_for_function("scrollY > 0")
    assert {phase for _, phase, _ in shown.page.evaluate("picks")} <= {"hover"}


def test_an_empty_chart_says_why(drawing):
    def said(*series):
        panel = Panel(Axis("x", range=(-1, 1)), Axis("y", True, (0.1, 10)), series)
        return texts(shown.draw(Chart([panel])).page)

    shown = drawing(plotly=False)
    seen, high = Series("Seen", U, U + 2), Series("MSE", U, U + 1e9)
    assert "MSE lies above this chart" in said(high)
    assert "Zero lies below this chart" in said(Series("Zero", U, 0 * U))
    assert "MALL has no value here" in said(seen, Series("MALL", U, U * np.nan))
    assert "Nothing to draw" in said()
    assert not [text for text in said(Series("Steep", [-1, 1], [1e-9, 1e9])) if "Steep" in text]
    said(seen)
    shown.page.get_by_role("button", name="Seen").click()
    assert any(text.startswith("All hidden") for text in texts(shown.page))


@pytest.mark.parametrize(
    "axis",
    [
        Axis(range=(4.9999e17, 5.0001e17)),
        Axis(log=True, range=(1.1e17, 9.9e17)),
        Axis(range=(-3e-7, 8e-7), symlog=1e-7),
        Axis(
            range=(0, 10), ticks=[(0, "0"), (9, "500,000,000"), (9.1, "510,000,000"), (10, "end")]
        ),
    ],
)
def test_ticks_never_touch(drawing, axis):
    shown = drawing(plotly=False, **PHONE).draw(Chart([Panel(axis, Axis())]))
    ticks, is_tilted = shown.page.evaluate(
        """() => {
            const { box, pen } = chart.panels[0];
            const measured = ([at, text]) => [box.xAt(at), pen.measureText(text).width];
            return [box.xTicks.map(measured), box.tilted];
        }"""
    )
    x, widths = np.array(ticks).T
    assert len(x) >= 2
    assert all(np.diff(x) > (14 if is_tilted else (widths[1:] + widths[:-1]) / 2))


def test_each_panel_keeps_its_zoom_until_a_reset(drawing):
    ranges = "chart.panels.map(({ box }) => box.ranges.x[1] - box.ranges.x[0])"
    shown = drawing().draw(Chart([line("MALL"), line("NTL", "b")]))
    shown.drag(shown.pixel(-0.5, 0.9, 1), shown.pixel(0.5, 0.1, 1))
    assert shown.page.evaluate(ranges) == pytest.approx([2, 1], abs=0.02)
    for panels, spans in (
        ([line("NTL")], [1]),
        ([bowl("NTL", surface=False)], [2.1]),
        ([line("NTL"), line("MSE")], [1, 2]),
        ([line("A title that follows a slider"), line("MSE", "b")], [1, 2]),
    ):
        assert shown.draw(Chart(panels)).page.evaluate(ranges) == pytest.approx(spans, abs=0.02)
    shown.page.get_by_role("button", name="b", exact=True).click()
    shown.page.evaluate("chart.reset()")
    assert shown.page.evaluate(ranges) == [2, 2]
    expect(shown.page.get_by_role("button", pressed=True)).to_have_count(2)


def test_surfaces_turn_together_and_keep_their_view(drawing):
    eyes = "chart.panels.map(({ plot }) => plot.layout.scene.camera.eye)"
    both = Chart([bowl("MALL"), bowl("NTL")])
    shown = drawing().draw(both)
    first = shown.page.evaluate(eyes)
    shown.drag((200, 200), (300, 230))
    shown.page.wait_for_function("chart.panels.every(panel => panel.isSettled)")
    turned = shown.page.evaluate(eyes)
    assert turned[0] == turned[1] != pytest.approx(first[0], abs=0.3)
    assert shown.draw(Chart([line()])).draw(both).page.evaluate(eyes) == turned
    shown.page.evaluate("chart.reset()")
    shown.rest()
    assert shown.page.evaluate(eyes) == first


def test_without_webgl_the_canvas_draws_the_same_labelled_surface(drawing):
    chart = Chart([bowl("MALL")])
    with_webgl = drawing().draw(chart)
    assert with_webgl.page.locator(".nv-plot canvas").first.is_visible()
    without = drawing()
    without.page.evaluate(
        """() => {
            const { getContext } = HTMLCanvasElement.prototype;
            HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
                return kind === "2d" ? getContext.call(this, kind, ...rest) : null;
            };
        }"""
    )
    assert "WebGL" not in without.draw(chart).page.locator("body").inner_text()
    coloured = [np.ptp(each.picture(), axis=2) > 15 for each in (with_webgl, without)]
    assert coloured[0].sum() > 20_000
    assert (coloured[0] != coloured[1]).sum() < 0.1 * coloured[0].sum()
    assert {"Across", "Along", "Height", "MALL"} <= set(texts(without.page))


def test_plotly_takes_over_once_it_arrives(drawing):
    shown = drawing(plotly=False).draw(Chart([line()]))
    assert not shown.page.locator(".js-line").count()
    shown.add_plotly()
    shown.rest()
    expect(shown.page.locator(".js-line")).to_be_visible()


def test_clipped_heights_and_both_failures_look_different(drawing):
    shown = drawing(plotly=False).draw(Chart([bowl()]))
    assert "Cut off" not in shown.page.locator(".nv-legend").inner_text()
    assert len(where(shown.picture(), (210, 167, 159))) < 500
    shown.draw(Chart([bowl(top=0.5)]))
    assert "Cut off at the scale's end" in shown.page.locator(".nv-legend").inner_text()
    assert len(where(shown.picture(), (210, 167, 159))) > 3000
    marks = np.where(U > 0.3, VANISHES, np.where(U < -0.3, OVERFLOWS, 0)) + 0 * U[:, None]
    picture = shown.draw(Chart([bowl(marks=marks)])).picture()
    assert min(len(where(picture, colour)) for colour in [(125, 125, 125), (150, 16, 110)]) > 3000


@pytest.mark.parametrize("surface", [False, True])
def test_a_path_is_seen_over_a_grid(drawing, surface):
    def seen(z):
        path = Series("Path", [0], [0], "green", "points", size=14, legend=False, z=[z])
        shown.draw(Chart([bowl(surface=surface, series=[path])]))
        return where(shown.picture(), (0x00, 0x9E, 0x73))

    shown = drawing()
    low, high = seen(0), seen(2)
    assert min(len(low), len(high)) > 100
    assert (low.mean(0) - high.mean(0))[1] > 50 if surface else (low == high).all()


def test_a_phone_shows_every_panel_and_every_cell(drawing):
    columns = [f"Column {n}" for n in range(9)]
    table = Table(columns, [[f"1.2345e-{n}{row}" for n in range(9)] for row in range(2)])
    shown = drawing(plotly=False, **PHONE).draw(Chart([line(t) for t in "abc"], table))
    boxes = [part.bounding_box() for part in shown.page.locator(".nv-panel, td").all()]
    assert len(boxes) == 21
    assert all(box["x"] >= 0 and box["x"] + box["width"] <= 390 for box in boxes)
    assert boxes[2]["y"] + boxes[2]["height"] - boxes[0]["y"] < 0.75 * 844
    heading = "cell => getComputedStyle(cell, '::before').content"
    assert shown.page.locator("td").last.evaluate(heading) == '"Column 8"'


def test_a_chart_has_a_text_alternative(drawing):
    shown = drawing(plotly=False).draw(Chart([line("Bowl")], description="It dips."))
    expect(shown.page.get_by_role("img")).to_have_accessible_name(
        "Bowl. y against x. a: from 1 at −1 to 1 at 1, lowest 0 at 0."
    )
    expect(shown.page.get_by_text("It dips.")).to_be_attached()
