"""Every page in WebKit and in Firefox."""

import contextlib

import pytest

from tests.browser.engines import Firefox, WebKit, until
from tests.support import IS_DRAWN, ROOT

pytestmark = pytest.mark.browser
PAGES = sorted(path.stem for path in (ROOT / "pages").glob("*.py"))
FIGURE = "document.querySelector('[data-figure=fig1]')"
# Streamlit follows its history without a reload, which is quicker.
GO = """(document.title = "", history.pushState({}, "", "%s"),
    dispatchEvent(new PopStateEvent("popstate")))"""
IS_DONE = f"""document.title.includes("numviz") && {IS_DRAWN}
    && [...document.querySelectorAll("[data-figure]")].map(figure => figure.dataset.figure).join()
        + "."
"""
# A browser also reports as an error that it put a resize off by a frame. That is a fault only if
# it goes on, as it does when a layout never comes to rest.
WATCH = """window.errors = [], window.lateResizes = [], addEventListener("error", ({ message }) =>
    (message.startsWith("ResizeObserver loop") ? lateResizes : errors).push(message))"""
FAULTS = """[...errors, ...[...document.querySelectorAll(
    "[data-testid=stException], [data-failed], .nv-error:not(:empty)")].map(one => one.textContent),
    ...[...document.querySelectorAll(".nv-panel > canvas")].filter(canvas => canvas.offsetWidth
        && !canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
            .some(Boolean)
    ).map(canvas => `blank: ${canvas.ariaLabel}`)]"""


@pytest.mark.parametrize("engine", [WebKit, Firefox])
def test_every_page_draws_and_a_slider_drags(server, engine):
    with contextlib.ExitStack() as stack:
        browser = engine(stack)
        browser.open(server.url + "landscape")
        until(lambda: browser.evaluate(IS_DONE) == "fig1,fig2.")
        browser.evaluate(WATCH)

        box = browser.evaluate(f"{FIGURE}.querySelector('[type=range]').getBoundingClientRect()")
        y = round(box["y"] + box["height"] / 2)
        start, end = (
            {"type": "pointerMove", "x": round(box["x"] + share * box["width"]), "y": y}
            for share in (0.46, 0.8)
        )
        browser.act(start, {"type": "pointerDown", "button": 0}, end | {"duration": 200})
        until(lambda: browser.evaluate(f"{FIGURE}.dataset.state") == "dragging")
        browser.act({"type": "pointerUp", "button": 0})
        until(lambda: browser.evaluate(f"{FIGURE}.dataset.state") == "ready")
        target = browser.evaluate("new URLSearchParams(location.search).get('fig1.target')")
        assert float(target) > 1e9
        assert browser.evaluate(f"{FIGURE}.querySelector('.js-plotly-plot').data.length")

        figures = set()
        for page in PAGES:
            browser.evaluate(GO % page.replace("home", "./"))
            figures.update(until(lambda: browser.evaluate(IS_DONE))[:-1].split(","))
            until(lambda: not browser.evaluate("lateResizes.splice(0).length"))
            assert browser.evaluate(FAULTS) == [], page
        assert figures >= {"ball", "explorer", "race", *(f"fig{n}" for n in range(1, 11))}
