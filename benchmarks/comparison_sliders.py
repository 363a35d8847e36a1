"""Other visitors' sliders while a table is compared: python -m benchmarks.comparison_sliders

A simulated class moves sliders, in turns without and with a comparison that a browser has just
started on the playground. The load comes from this process, over loopback.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from benchmarks.classroom import PAGES, hold_class
from benchmarks.comparison import made_up_table
from benchmarks.servers import numviz_app
from benchmarks.students import LiveStudent
from tests.support import chromium

STUDENTS, SECONDS, TURNS = 30, 10, 3
PATIENCE = 120_000


def main() -> None:
    # Playwright has this thread's event loop, so the class gets another thread.
    with numviz_app() as app, chromium() as browser, ThreadPoolExecutor(1) as pool:

        def measure(title: str) -> None:
            print(title)
            lesson = hold_class(LiveStudent, app, STUDENTS, SECONDS, PAGES.split(","))
            pool.submit(asyncio.run, lesson).result()

        page = browser.new_page()
        page.set_default_timeout(PATIENCE)
        page.goto(app.url + "playground?data=Your+own+data")
        table = {"name": "prices.csv", "mimeType": "text/csv", "buffer": made_up_table()}
        page.locator("input[type=file]").set_input_files(table)
        compare = page.get_by_role("button", name="Compare", exact=True)
        compare.wait_for()
        measure("To fill the caches")
        for _ in range(TURNS):
            measure("Without a comparison")
            compare.click()
            measure("With one")
            if not page.get_by_role("progressbar").count():
                raise SystemExit("The comparison ended before the class did. Lower SECONDS.")
            page.get_by_role("button", name="Cancel").click()
            page.get_by_text("Cancelled.").wait_for()


if __name__ == "__main__":
    main()
