"""The static site, from a disk and under a path, in Chromium and in WebKit."""

import contextlib
import functools
import http.server
import re
import threading
from urllib.parse import parse_qsl, urlsplit

import pytest

from numviz.cli import main
from numviz.figures import get_figure
from numviz.lesson import END, ORDER, STEPS, find_step, linked_step
from tests.browser.engines import WebKit, until
from tests.support import PATIENCE

pytestmark = pytest.mark.browser
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}
STATE = "document.querySelector('[data-figure]')?.dataset.state"
TEXTS = """[...document.querySelectorAll("%s")]
    .filter(one => one.getClientRects().length).map(one => one.textContent)"""


class Chromium:
    """A tab of Playwright's, with the methods of the other engines."""

    def __init__(self, stack, browser, **options):
        context = stack.enter_context(browser.new_context(**options))
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE)
        self.open, self.evaluate = self.page.goto, self.page.evaluate

    def act(self, *actions):
        mouse = self.page.mouse
        for action in actions:
            if action["type"] == "pointerMove":
                mouse.move(action["x"], action["y"])
            else:
                {"pointerDown": mouse.down, "pointerUp": mouse.up}[action["type"]]()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("host") / "my course"
    assert main(["site", "--out", str(out)]) == 0
    return out


@pytest.fixture(scope="module")
def roots(folder):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        threading.Thread(target=host.serve_forever).start()
        yield {
            "disk": f"{folder.as_uri()}/",
            "path": f"http://127.0.0.1:{host.server_port}/my%20course/",
        }
        host.shutdown()


@pytest.fixture(scope="module", params=["chromium", "webkit"])
def tab(request, browser):
    with contextlib.ExitStack() as stack:
        yield WebKit(stack) if request.param == "webkit" else Chromium(stack, browser)


@pytest.fixture
def phone(browser):
    with contextlib.ExitStack() as stack:
        tab, errors = Chromium(stack, browser, **PHONE), []
        tab.page.on("pageerror", lambda error: errors.append(str(error)))
        yield tab
        assert not errors


def wait(tab):
    until(lambda: tab.evaluate(STATE) == "ready")


def visit(tab, address):
    tab.open("about:blank")
    tab.open(address)
    wait(tab)


def click(tab, selector):
    tab.evaluate(f"document.querySelector(`{selector}`).click()")


def texts(tab, selector):
    return tab.evaluate(TEXTS % selector)


def query(tab):
    return dict(parse_qsl(urlsplit(tab.evaluate("location.href")).query))


def drag(tab, share):
    box = tab.evaluate("document.querySelector('[type=range]').getBoundingClientRect().toJSON()")
    y = round(box["y"] + box["height"] / 2)
    start, end = (
        {"type": "pointerMove", "x": round(box["x"] + part * box["width"]), "y": y}
        for part in (0.5, share)
    )
    tab.act(start, {"type": "pointerDown", "button": 0}, end | {"duration": 100})
    until(lambda: tab.evaluate(STATE) == "dragging")
    tab.act({"type": "pointerUp", "button": 0})
    wait(tab)


@pytest.mark.parametrize("place", ["disk", "path"])
def test_the_whole_lesson_gives_pythons_answers_and_they_outlast_a_reload(tab, roots, place):
    visit(tab, roots[place] + "lesson.html")
    for at in ORDER:
        if at == END:
            click(tab, "#lesson [data-step]")
            continue
        step = find_step(at)
        right, evidence = step.answer()
        assert texts(tab, "h1") == [f"{STEPS.index(step) + 1}. {step.title}"]
        assert texts(tab, ".options button") == list(evidence) and not texts(tab, ".verdict, td")
        click(tab, "[data-answer='1']")
        wait(tab)
        assert texts(tab, ".verdict strong:first-child") == [right]
        assert texts(tab, ".question td") == [cell for row in evidence.items() for cell in row]
        assert texts(tab, "dd") == [value for _, value in step.figure(True).chart().readouts]
        click(tab, ".first")

    address = tab.evaluate("location.href")
    tab.open("about:blank")
    tab.open(address)
    count = sum(step.answer()[0] == next(iter(step.values)) for step in STEPS)
    assert until(lambda: texts(tab, "#score"))[0].startswith(f"You answered {count} of 16 rightly.")
    click(tab, "#clear")
    assert query(tab) == {"step": END} and not texts(tab, "#score")


@pytest.mark.parametrize("place", ["disk", "path"])
def test_a_drag_shows_pythons_values_and_its_link_brings_them_back(tab, roots, place):
    visit(tab, roots[place] + "lesson.html")
    drag(tab, 0.2)
    miss = 10 - float(query(tab)["step-loss.start"])
    assert miss > 2 and [*map(float, texts(tab, "dd"))] == [miss, miss**2]

    visit(tab, roots[place] + "playground-2.html")
    drag(tab, 0.2)
    playground, step = get_figure("playground"), query(tab)["playground.step"]
    chart = playground.chart(**[*playground.presets.values()][1], step=step)
    assert int(step) < 100 and texts(tab, "dd") == [value for _, value in chart.readouts]

    visit(tab, roots[place] + "figure-01.html")
    drag(tab, 0.8)
    visit(tab, tab.evaluate("location.href"))
    middle = get_figure("fig1").chart(target=query(tab)["fig1.target"]).panels[1]
    said = tab.evaluate("document.querySelectorAll('.nv-panel > canvas')[1].ariaLabel")
    assert middle.title != "Target t = 1" and said.startswith(middle.title)
    ends = re.search(r"MALL: from (?:about )?([\d.]+) at .*? to (?:about )?([\d.]+) at", said)
    [curve] = (series.y for series in middle.series if series.name == "MALL")
    assert [*map(float, ends.groups())] == pytest.approx([curve[0], curve[-1]], rel=0.005)


def test_each_page_draws_on_a_phone_from_under_300_kb_of_its_own_files(phone, folder, roots):
    page, asked = phone.page, []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(roots["path"] + "index.html")
    names = ["Lesson", *(f"Figure {n}" for n in range(1, 11)), "Table 1", "Playground"]
    for name in [*names, *get_figure("playground").presets]:
        address = page.get_by_role("link", name=name, exact=True).get_attribute("href")
        page.goto(roots["path"] + address)
        wait(phone)
        assert page.locator(".nv-panel > canvas, .nv-table td").count() and len(page.frames) == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, name
        needed = [address, "assets/site.js", "assets/site.css"]
        needed += ["assets/lesson-loss.js"] * (name == "Lesson")
        assert sum((folder / path).stat().st_size for path in needed) < 300_000
        page.goto(roots["path"] + "index.html")
    assert all(address.startswith(roots["path"]) for address in asked)
    assert sum(path.stat().st_size for path in folder.rglob("*")) < 25e6


@pytest.mark.parametrize("size", [(1366, 768), (390, 844)])
def test_a_first_screen_has_one_heading_one_sentence_the_chart_and_its_control(phone, folder, size):
    page = phone.page
    page.set_viewport_size({"width": size[0], "height": size[1]})
    pages = [path.as_uri() for path in folder.glob("*.html") if path.stem != "index"]
    steps = [f"{(folder / 'lesson.html').as_uri()}?step={step.id}" for step in STEPS]
    for address in [*pages, *steps]:
        page.goto(address)
        page.locator("[data-state=ready]").wait_for()
        [_], [lead] = texts(phone, "h1, h2"), texts(phone, "h1 + p")
        assert lead.endswith(".") and ". " not in lead and page.evaluate("scrollY") == 0, address
        parts = page.locator(".nv-panel").all() or [page.locator(".nv-table tbody tr").first]
        for part in [*parts, page.locator(".nv-control").first]:
            box = part.bounding_box()
            assert box["y"] + box["height"] <= size[1], (address, part)


def test_a_steps_fixed_number_opens_the_step_that_the_app_opens(phone, roots):
    for number in map(str, range(1, 11)):
        visit(phone, f"{roots['disk']}lesson.html?step={number}")
        assert texts(phone, "h1")[0].endswith(f". {find_step(linked_step(number)).title}")


def test_the_first_chart_needs_no_recording_and_a_lost_one_is_asked_for_again(phone, roots):
    page = phone.page
    page.route("**/assets/figure-*", lambda route: route.abort())
    visit(phone, roots["path"] + "figure-01.html")
    assert "lowest 0 at about 1,000,000." in page.locator(".nv-panel > canvas").last.get_attribute(
        "aria-label"
    )
    page.get_by_role("slider").press("End")
    retry = page.get_by_role("button", name="Try again")
    retry.wait_for()
    page.unroute("**/assets/figure-*")
    retry.click()
    until(lambda: not page.locator("[data-failed]").count())


def test_a_link_says_what_the_site_cannot_change(phone, roots):
    visit(phone, roots["disk"] + "figure-01.html?fig1.exponent=1&fig1.target=1000")
    assert "“exponent” cannot be changed on this site" in texts(phone, ".nv-notice")[0]
    assert "MALL exponent = 1.2" in texts(phone, "#fixed")[0]
    assert query(phone) == {"fig1.target": "1000"}


def test_a_choice_and_a_questions_own_number_move_the_lessons_chart(phone, roots):
    page = phone.page
    visit(phone, roots["disk"] + "lesson.html?step=carry&step4.pred=1999")
    assert texts(phone, "dd")[-1] == find_step("carry").answer()[1]["1999"]

    visit(phone, roots["disk"] + "lesson.html?step=phantoms&lesson.answers=phantoms3")
    page.get_by_text("10% and 90%").tap()
    page.get_by_text("Neither 18").wait_for(state="attached")  # 2 × 10% × 90%
    page.get_by_role("button", name="Ask again").tap()
    page.get_by_role("button", name="2000").tap()
    wait(phone)
    assert query(phone) == {"step": "phantoms", "lesson.answers": "phantoms2"}


def test_answers_outlast_going_back_and_a_visit_to_another_page(phone, roots):
    page = phone.page
    visit(phone, roots["disk"] + "lesson.html")
    page.get_by_role("button", name="v = 6").tap()
    page.get_by_role("link", name="Next step").tap()
    page.get_by_role("button", name="NTL at 15").tap()
    page.go_back()
    page.get_by_role("heading", name="1. A loss").wait_for()
    for name in ("← Contents", "Figure 2", "← Contents", "Lesson"):
        with page.expect_navigation():
            page.get_by_role("link", name=name).tap()
    wait(phone)
    assert texts(phone, "#steps a")[:3] == ["1 ✓", "2 ✕", "3"]
