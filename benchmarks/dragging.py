"""Frames a second under a real mouse, against an empty canvas: python -m benchmarks.dragging

It also times a release until the repaint. Frame rates need a quiet machine; the main thread's CPU
time for a frame does not.
"""

import argparse
import asyncio
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

from playwright.async_api import Locator, Page, async_playwright

from benchmarks.servers import numviz_app, plain_app
from tests.support import launch_options

Place = Callable[[float], tuple[float, float]]
SECONDS, RELEASES, MOUSE_HERTZ = 4, 15, 125
VIEWS = [
    ("Figure 1", "landscape", "fig1", "exponent"),
    ("Figure 3", "aggregation", "fig3", "target"),
    ("Figure 4", "aggregation", "fig4", "target"),
    ("Figure 5", "aggregation", "fig5", "exponent"),
    ("Boundary", "boundary", "boundary", "coherence"),
    ("Race", "race", "race", "step"),
    ("Playground", "playground", "playground", "step"),
    ("Heat maps", "explorer?explorer.view=map", "explorer", "exponent"),
    ("3-D surface", "explorer?explorer.view=surface&explorer.losses=mall", "explorer", "exponent"),
    ("Three 3-D surfaces", "explorer?explorer.view=surface", "explorer", "exponent"),
]
# It has a chart's size. The one dot moves, so that the browser must show a new picture each frame.
EMPTY_CANVAS = """<canvas width="900" height="450"></canvas><script>
    const pen = document.querySelector("canvas").getContext("2d");
    let painted = 0;
    (function paint() {
        pen.clearRect(0, 0, 900, 450);
        pen.fillRect(++painted % 900, 0, 1, 1);
        requestAnimationFrame(paint);
    })();
</script>"""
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


class Drag(NamedTuple):
    rate: float
    """Changed frames a second."""
    frame_ms: float
    """The main thread's CPU time for each."""
    requests: int


async def place_of(slider: Locator) -> Place:
    await slider.scroll_into_view_if_needed()
    box = await slider.bounding_box()
    assert box
    return lambda share: (box["x"] + share * box["width"], box["y"] + box["height"] / 2)


async def drag(page: Page, place: Place, read: str, slowdown: float = 1) -> Drag:
    """Sweep to and fro."""
    tools = await page.context.new_cdp_session(page)
    await tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    async def busy_seconds() -> float:
        metrics = (await tools.send("Performance.getMetrics"))["metrics"]
        return float(next(one["value"] for one in metrics if one["name"] == "TaskDuration"))

    await page.mouse.move(*place(0.47))
    await page.mouse.down()
    await asyncio.sleep(1)
    await page.wait_for_function("!document.querySelector('[data-state=waiting]')")
    await tools.send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
    before = await busy_seconds()
    await page.evaluate(WATCH, read)
    requests: list[object] = []
    page.on("request", lambda request: requests.append(request))
    start, moves = time.perf_counter(), []
    while (elapsed := time.perf_counter() - start) < SECONDS:
        # Like a hand, this does not wait for the page. It crosses the slider in 0.3 s.
        share = 0.05 + 0.9 * abs(elapsed / 0.3 % 2 - 1)
        moves.append(asyncio.create_task(page.mouse.move(*place(share))))
        await asyncio.sleep(1 / MOUSE_HERTZ)
    frames = await page.evaluate("watch.changes")
    rate = frames / (time.perf_counter() - start)
    frame_ms = 1000 * (await busy_seconds() - before) / max(frames, 1)
    await tools.send("Emulation.setCPUThrottlingRate", {"rate": 1})
    await asyncio.gather(*moves)
    during = len(requests)
    await page.mouse.up()
    return Drag(rate, frame_ms, during)


async def release_ms(page: Page, place: Place, read: str) -> float:
    delays = []
    await asyncio.sleep(2)
    await page.evaluate(WATCH, read)
    for count in range(RELEASES):
        await page.mouse.down()
        await page.mouse.move(*place(0.15 + 0.7 * (count * 0.38 % 1)))
        await asyncio.sleep(0.3)
        await page.mouse.up()
        await asyncio.sleep(1)
        delays.append(await (await page.wait_for_function("watch.delay")).json_value())
    return statistics.median(delays)


async def measure(plain_url: str, url: str, slowdown: float) -> None:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(**launch_options())
        page = await browser.new_page(viewport={"width": 1366, "height": 800})
        await page.goto(plain_url)
        await page.locator(".js-line").first.wait_for(timeout=60_000)
        track = page.get_by_role("slider").locator("xpath=ancestor::div[@data-rac][1]/..")
        place = await place_of(track)
        print(f"Plain page: {(await drag(page, place, PLAIN_CURVE)).rate:.0f} frames a second")
        baseline = await release_ms(page, place, PLAIN_CURVE)
        print(f"  release to repaint: {baseline:.0f} ms")

        await page.goto("about:blank")
        await page.set_content(EMPTY_CANVAS)
        empty = await drag(page, await place_of(page.locator("canvas")), "painted", slowdown)
        print(f"Empty canvas: {empty.rate:.1f} frames a second, {empty.frame_ms:.1f} ms each")

        for title, path, key, name in VIEWS:
            await page.goto(url + path)
            figure = page.locator(f"[data-figure={key}][data-state=ready]")
            await figure.wait_for()
            await figure.locator(".nv-group").evaluate_all("all => all.map(g => (g.open = true))")
            await asyncio.sleep(2)
            place = await place_of(figure.locator(f"[data-name={name}] [type=range]"))
            state = f"document.querySelector('[data-figure={key}]').dataset"
            rate, frame_ms, requests = await drag(page, place, f"{state}.frames", slowdown)
            print(
                f"{title}: {rate:.1f} frames a second, {rate / empty.rate:.0%} of the empty "
                f"canvas, {frame_ms:.1f} ms each, {requests} requests during the drag"
            )
            if key != "fig1":
                continue
            for event, read in (
                ("repaint", f"['drawn', 'ready'].includes({state}.state)"),
                ("hover and zoom", f"{state}.state === 'ready'"),
            ):
                delay = await release_ms(page, place, read)
                print(f"  release to {event}: {delay:.0f} ms, {baseline / delay:.1f}× as fast")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slowdown", type=float, default=1, help="of the page's CPU, as in 4")
    slowdown = parser.parse_args().slowdown
    with plain_app() as plain, numviz_app() as app:
        asyncio.run(measure(plain.url, app.url, slowdown))
