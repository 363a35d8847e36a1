"""A first visit on a slow link, beside a plain Streamlit page: python -m benchmarks.first_visit

Chromium opens each page with an empty cache, throttled to 10 Mbit/s and 20 ms.
"""

import argparse
import statistics
import time
from typing import Any

from playwright.sync_api import Browser

from benchmarks.servers import numviz_app, plain_app
from tests.support import PATIENCE, chromium

LINK = {"offline": False, "latency": 20, "downloadThroughput": 1.25e6, "uploadThroughput": 1.25e6}
OUR_CHART = "[data-figure]:is([data-state=drawn], [data-state=ready])"
PLAIN_CHART = ".js-plotly-plot .scatterlayer .trace"


def visit(browser: Browser, url: str, chart: str) -> tuple[float, float, float]:
    """Seconds until the chart shows, and the megabytes fetched without and with Plotly."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    addresses: dict[str, str] = {}
    sizes: list[tuple[str, int]] = []

    def asked(event: dict[str, Any]) -> None:
        addresses[event["requestId"]] = event["request"]["url"]

    def loaded(event: dict[str, Any]) -> None:
        sizes.append((addresses.get(event["requestId"], ""), event["encodedDataLength"]))

    page.on("websocket", lambda ws: ws.on("framereceived", lambda f: sizes.append(("", len(f)))))
    network = page.context.new_cdp_session(page)
    network.on("Network.requestWillBeSent", asked)
    network.on("Network.loadingFinished", loaded)
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", LINK)
    start = time.monotonic()
    page.goto(url, wait_until="commit")
    page.wait_for_function("chart => document.querySelector(chart)", arg=chart, timeout=PATIENCE)
    seconds = time.monotonic() - start
    page.wait_for_timeout(3000)  # What loads after the chart counts too.
    page.context.close()
    apart = sum(size for address, size in sizes if "plotly" not in address.lower())
    return seconds, apart / 1e6, sum(size for _, size in sizes) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", nargs="+", default=["", "landscape"])
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    with plain_app() as plain, numviz_app() as app, chromium() as browser:
        pages = {"Plain page": (plain.url, PLAIN_CHART)}
        pages |= {f"/{page}": (app.url + page, OUR_CHART) for page in args.pages}
        # The first round warms the servers.
        rounds = [
            [visit(browser, *page) for page in pages.values()] for _ in range(args.repeats + 1)
        ]
    for name, *visits in zip(pages, *rounds[1:], strict=True):
        seconds, apart, total = map(statistics.median, zip(*visits, strict=True))
        fetched = f"{apart:.2f} MB apart from Plotly, {total:.2f} MB in all"
        print(f"{name}: chart after {seconds:.2f} s, {fetched}")


if __name__ == "__main__":
    main()
