"""Frames a second under a real mouse, and release to repaint: python -m benchmarks.dragging"""

import statistics
import time
from collections.abc import Callable

from playwright.sync_api import Locator, Page

from benchmarks.servers import numviz_app, plain_app
from tests.support import LiveFigure, chromium

SECONDS, RELEASES = 4, 15
VIEWS = [
    ("Figure 1", "landscape", "fig1", "exponent"),
    ("Figure 5", "aggregation", "fig5", "exponent"),
    ("Boundary", "boundary", "boundary", "coherence"),
    ("Race", "race", "race", "step"),
    ("Heat maps", "explorer?explorer.view=map", "explorer", "exponent"),
    ("3-D surface", "explorer?explorer.view=surface&explorer.losses=mall", "explorer", "exponent"),
]
# Counts the animation frames in which `read` gave something new, and notes when the first
# of them after a release was painted.
WATCH = """read => {
    const value = new Function(`return ${read}`);
    const watch = (window.watch = { changes: 0, delay: null });
    let [last, released] = [value(), null];
    const release = () => ([released, watch.delay] = [performance.now(), null]);
    addEventListener("pointerup", release, true);
    const look = () => {
        const now = value();
        if (now !== last && now) {
            watch.changes++;
            const since = released;
            if (since) setTimeout(() => (watch.delay = performance.now() - since));
            released = null;
        }
        last = now;
        if (window.watch === watch) requestAnimationFrame(look);
    };
    look();
}"""
PLAIN_CURVE = "document.querySelector('.js-line')?.getAttribute('d')"


def mover(page: Page, slider: Locator) -> Callable[[float], None]:
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    assert box
    return lambda share: page.mouse.move(
        box["x"] + share * box["width"], box["y"] + box["height"] / 2
    )


def drag(page: Page, move: Callable[[float], None], read: str) -> tuple[float, int]:
    """Sweep to and fro. Return the changed frames a second, and the messages to the server."""
    move(0.47)
    page.mouse.down()
    page.wait_for_timeout(1000)
    page.evaluate(WATCH, read)
    sent: list[object] = []
    page.on("request", lambda request: sent.append(request))
    start, moves = time.perf_counter(), 0
    while time.perf_counter() - start < SECONDS:
        moves += 1
        move(0.06 + 0.04 * abs(moves % 44 - 22))
    rate, requests = page.evaluate("watch.changes") / (time.perf_counter() - start), len(sent)
    page.mouse.up()
    return rate, requests


def release_ms(page: Page, move: Callable[[float], None], read: str) -> float:
    delays = []
    page.wait_for_timeout(2000)
    page.evaluate(WATCH, read)
    for count in range(RELEASES):
        page.mouse.down()
        move(0.15 + 0.7 * (count * 0.38 % 1))
        page.wait_for_timeout(300)
        page.mouse.up()
        delays.append(page.wait_for_function("watch.delay").json_value())
        page.wait_for_timeout(800)
    return statistics.median(delays)


def main() -> None:
    with chromium() as browser, plain_app() as plain, numviz_app() as app:

        def visit(url: str) -> Page:
            for context in browser.contexts:
                context.close()
            page = browser.new_page(viewport={"width": 1366, "height": 800})
            page.goto(url, timeout=60_000)
            return page

        page = visit(plain.url)
        page.locator(".js-line").first.wait_for(timeout=60_000)
        thumb = page.get_by_role("slider").locator("xpath=ancestor::div[@data-rac][1]/..")
        move = mover(page, thumb)
        print(f"Plain page: {drag(page, move, PLAIN_CURVE)[0]:.0f} frames a second")
        baseline = release_ms(page, move, PLAIN_CURVE)
        print(f"  release to repaint: {baseline:.0f} ms")

        for title, path, key, name in VIEWS:
            page = visit(app.url + path)
            move = mover(page, LiveFigure(page, key).control(name).get_by_role("slider"))
            state = f"document.querySelector('[data-figure={key}]').dataset"
            rate, requests = drag(page, move, f"{state}.frames")
            print(f"{title}: {rate:.0f} frames a second, {requests} requests during the drag")
            if key != "fig1":
                continue
            for event, read in (
                ("repaint", f"['drawn', 'ready'].includes({state}.state)"),
                ("hover and zoom", f"{state}.state === 'ready'"),
            ):
                delay = release_ms(page, move, read)
                print(f"  release to {event}: {delay:.0f} ms, {baseline / delay:.1f}× as fast")


if __name__ == "__main__":
    main()
