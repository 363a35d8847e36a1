"""What a visitor keeps on the server."""

import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.support import free_port, running_app

SITE = Path(__file__).parent / "sites" / "keeping.py"
COMMAND = [sys.executable, "-m", "streamlit", "run", SITE, "--server.headless=true"]


def site(port=None, idle_seconds=600):
    command = [*COMMAND, "--server.port={port}"]
    env = {"NUMVIZ_KEPT_MB": "1", "IDLE_SECONDS": str(idle_seconds)}
    return running_app(command, port=port, env=env)


def upload(page, name, data):
    file = {"name": name, "mimeType": "text/plain", "buffer": data}
    page.locator("input[type=file]").set_input_files(file)


def holds(page, text):
    expect(page.get_by_text("Holds:")).to_have_text([f"Holds: {text}"])


def test_an_upload_stays_with_its_tab_until_the_server_says_that_it_is_lost(open_page):
    port = free_port()
    with site(port) as app:
        page = open_page(app=app)
        holds(page, "the example")
        upload(page, "mine.txt", b"abc")
        holds(page, "abc")
        page.get_by_text("Shout").click()
        holds(page, "ABC")
        page.get_by_role("link", name="other").click()
        page.get_by_text("Another page").wait_for()
        page.get_by_role("link", name="files").click()
        holds(page, "ABC")
        page.set_viewport_size({"width": 390, "height": 844})  # The sidebar starts closed.
        page.reload()
        holds(page, "ABC")
        with page.expect_download() as download:
            page.get_by_role("button", name="Twice").click()
        assert Path(download.value.path()).read_bytes() == b"abcabc"

        copied = page.context.new_page()
        copied.goto(page.url)
        holds(copied, "the example")
        copied.close()

        for data, cause in ((b"bad", "That is no good"), (bytes(6 * 10**6), "no room for 6.0 MB")):
            upload(page, "refused.txt", data)
            page.get_by_text(cause).wait_for()
            holds(page, "ABC")
        upload(page, "next.txt", b"def")
        holds(page, "def")

    with site(port):
        lost = page.get_by_text("Your upload next.txt was lost")
        lost.wait_for()
        page.reload()
        lost.wait_for()
        expect(page.get_by_text("Holds:")).to_have_count(0)
        page.get_by_role("button", name="Remove").click()
        holds(page, "the example")


def test_an_idle_tab_says_when_its_upload_has_made_way(open_page):
    with site(idle_seconds=0) as app:
        idle, busy = open_page(app=app), open_page(app=app)
        for page in (idle, busy):
            upload(page, "large.txt", b"large" + b" " * 3 * 10**6)
            page.get_by_text("large.txt · 3.0 MB").wait_for()
        idle.get_by_text("Your upload large.txt was lost").wait_for()
        expect(idle.get_by_text("Holds:")).to_have_count(0)
        holds(busy, "large")
