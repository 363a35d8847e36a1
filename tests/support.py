"""A real server and a real browser, for the tests and the benchmarks."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[1]
APP = (sys.executable, "-m", "numviz", "app", "--no-browser", "--port={port}")
PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)
# A figure's place is on the page before the figure is, so each place is asked, not each figure.
IS_DRAWN = """Boolean(document.querySelector("[data-test-script-state=notRunning] h1"))
    && !document.querySelector("[data-testid=stMain] [data-testid=stSkeleton]")
    && [...document.querySelectorAll("[data-testid=stBidiComponentRegular]")]
        .filter(place => !place.closest(".st-key-numviz-shell"))
        .every(place => place.querySelector("[data-figure][data-state=ready], .nv-download"))"""


@dataclass
class App:
    url: str
    process: subprocess.Popen
    log_file: Path

    def log(self):
        return self.log_file.read_text()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        return response.read()


@contextlib.contextmanager
def running_app(command=APP, *, base="", port=None, env=None, cwd=ROOT):
    """Start a server and wait for its health check. `{port}` in the command is filled in."""
    port = port or free_port()
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        process = subprocess.Popen(
            [str(word).replace("{port}", str(port)) for word in command],
            stdout=log,
            stderr=log,
            cwd=cwd,
            env=os.environ | (env or {}),
        )
        app = App(f"http://127.0.0.1:{port}/{base}", process, Path(log.name))
        try:
            _wait_until_healthy(app)
            yield app
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()


def _wait_until_healthy(app):
    deadline = time.monotonic() + 180
    while app.process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            return fetch(app.url + "_stcore/health")
        time.sleep(0.2)
    raise RuntimeError(f"The server did not start:\n{app.log()}")


def launch_options():
    """The Chromium or Chrome on PATH, or else Playwright's own."""
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    flags = ["--disable-background-networking", "--disable-quic", "--enable-unsafe-swiftshader"]
    return {"executable_path": path, "args": flags}


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(**launch_options())


class LiveFigure:
    """One figure, chart or set of controls on a page, found by its key."""

    def __init__(self, page, key):
        self.page = page
        self.root = page.locator(f'[data-figure="{key}"]')
        self.wait()

    def wait(self):
        expect(self.root).to_have_attribute("data-state", "ready")
        return self

    def control(self, name):
        control = self.root.locator(f'[data-name="{name}"]')
        control.evaluate("control => { (control.closest('details') ?? {}).open = true }")
        return control

    def value(self, name):
        return self.control(name).locator("input[type=text], select, textarea").input_value()

    def type(self, name, text):
        field = self.control(name).locator("input[type=text], textarea")
        field.fill(str(text))
        field.press("Enter") if field.get_attribute("type") else field.blur()
        return self.wait()

    def choose(self, name, value):
        control = self.control(name)
        if control.locator("select").count():
            control.locator("select").select_option(value)
        else:
            control.locator(f'input[value="{value}"], .nv-toggle input').click()
        return self.wait()

    def press(self, label):
        self.root.get_by_role("button", name=label).click()
        return self.wait()

    def grab(self, name):
        """Press the mouse on a slider's middle. Returns a function that drags it to a share."""
        slider = self.control(name).get_by_role("slider")
        slider.hover()
        box = slider.bounding_box()
        self.page.mouse.down()
        return lambda share: self.page.mouse.move(
            box["x"] + 8 + share * (box["width"] - 16), box["y"] + box["height"] / 2
        )

    def formula(self, text):
        field = self.root.get_by_label("Type a formula")
        field.fill(text)
        field.press("Enter")
        return self.wait()

    def plotted(self):
        """Each panel's traces as Plotly holds them, as [name, x, y]."""
        return self.root.locator(".js-plotly-plot").evaluate_all(
            "plots => plots.map(p => p.data.map(t => [t.name, [...t.x], [...t.y]]))"
        )

    def readouts(self):
        labels, values = (self.root.locator(tag).all_inner_texts() for tag in ("dt", "dd"))
        return dict(zip(labels, values, strict=True))

    def download(self, format):
        with self.page.expect_download() as started:
            self.root.get_by_role("button", name=format).click()
        return Path(started.value.path()).read_bytes()
