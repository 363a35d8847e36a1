"""WebKit and Firefox as a system has them. Playwright drives only its own builds of these."""

import contextlib
import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time

import pytest
from selenium import webdriver
from selenium.webdriver.common.options import ArgOptions
from selenium.webdriver.remote.command import Command
from websockets.sync.client import connect

from tests.support import PATIENCE, free_port


def until(condition):
    deadline = time.monotonic() + 2 * PATIENCE / 1000
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


@contextlib.contextmanager
def listening(command, port, **variables):
    if os.name != "posix" or not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]} and process groups")
    process = subprocess.Popen(command, start_new_session=True, env=os.environ | variables)

    def is_open():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        until(is_open)
        yield
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def mouse(actions):
    return [{"type": "pointer", "id": "mouse", "actions": actions}]


class WebKit:
    """Safari's engine, through WebDriver."""

    def __init__(self, stack):
        if not shutil.which("WebKitWebDriver"):
            pytest.skip("needs WebKitWebDriver")
        port = free_port()
        screen = ["xvfb-run", "-a", "-s", "-screen 0 1400x1000x24"]
        stack.enter_context(listening([*screen, "WebKitWebDriver", f"--port={port}"], port))
        self.driver = webdriver.Remote(f"http://127.0.0.1:{port}", options=ArgOptions())
        stack.callback(self.driver.quit)
        self.driver.set_window_size(1366, 900)

    def open(self, address):
        self.driver.get(address)

    def evaluate(self, expression):
        return self.driver.execute_script(f"return ({expression})")

    def act(self, *actions):
        self.driver.execute(Command.W3C_ACTIONS, {"actions": mouse(actions)})


class Firefox:
    """Through WebDriver BiDi, which it speaks with no driver between."""

    def __init__(self, stack):
        port, profile = free_port(), stack.enter_context(tempfile.TemporaryDirectory())
        program = shutil.which("firefox-esr") or "firefox"
        flags = ["--headless", "--profile", profile, f"--remote-debugging-port={port}"]
        stack.enter_context(listening([program, *flags], port))
        self.socket = stack.enter_context(connect(f"ws://127.0.0.1:{port}/session", proxy=None))
        self.numbers = itertools.count()
        self.call("session.new", capabilities={})
        self.tab = {"context": self.call("browsingContext.create", type="tab")["context"]}
        self.call(
            "browsingContext.setViewport", **self.tab, viewport={"width": 1366, "height": 800}
        )

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.numbers), "method": method, "params": params}))
        answer = json.loads(self.socket.recv(2 * PATIENCE / 1000))
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, address):
        self.call("browsingContext.navigate", **self.tab, url=address, wait="interactive")

    def evaluate(self, expression):
        source = f"JSON.stringify(({expression}) ?? null)"
        done = self.call("script.evaluate", expression=source, target=self.tab, awaitPromise=False)
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"])

    def act(self, *actions):
        self.call("input.performActions", **self.tab, actions=mouse(actions))
