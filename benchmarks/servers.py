"""The two servers that the app's benchmarks compare, and what they use."""

import sys
import threading
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Self

import psutil

from tests.support import App, running_app

HERE = Path(__file__).parent
MALLOC = {"MALLOC_ARENA_MAX": "2"}


def numviz_app(checkout: Path | None = None) -> AbstractContextManager[App]:
    """With the Dockerfile's malloc setting, and time for a training job to outlast a class."""
    env = MALLOC | {"NUMVIZ_TRAINING_SECONDS": "3600"}
    if not checkout:
        return running_app(env=env)
    program = str(checkout.resolve() / ".venv/bin/numviz")
    return running_app([program, "app", "--no-browser", "--port={port}"], env=env, cwd=checkout)


def plain_app() -> AbstractContextManager[App]:
    """Started away from the project's .streamlit folder, so that its options do not apply."""
    flags = ["server.port={port}", "server.address=127.0.0.1", "server.headless=true"]
    flags.append("browser.gatherUsageStats=false")
    command = [sys.executable, "-m", "streamlit", "run", "plain_page.py"]
    return running_app([*command, *(f"--{flag}" for flag in flags)], cwd=HERE)


def cpu_seconds(app: App) -> float:
    """Of the server, its workers, and those that have ended."""
    server = psutil.Process(app.process.pid)
    return sum(sum(one.cpu_times()[:4]) for one in (server, *server.children()))


def megabytes(app: App) -> int:
    """The resident memory of the server and its workers, with their shared libraries once."""
    server, parts = psutil.Process(app.process.pid), []
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            parts.append(process.memory_info())
    own = sum(part.rss - part.shared for part in parts)
    return round((own + max(part.shared for part in parts)) / 1e6)


class MemoryWatch:
    """Samples the memory 50 times a second."""

    def __init__(self, app: App) -> None:
        self._app, self._ended, self.peak = app, threading.Event(), 0

    def __enter__(self) -> Self:
        threading.Thread(target=self._sample, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()

    def __str__(self) -> str:
        return f"with a peak of {self.peak} MB"

    def _sample(self) -> None:
        while not self._ended.wait(0.02):
            self.peak = max(self.peak, megabytes(self._app))
