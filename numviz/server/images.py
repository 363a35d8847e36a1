"""Drawing images in a second process, so that matplotlib never holds up the server's threads."""

import dataclasses
import os
import pickle
import signal
import sys
import threading
from subprocess import Popen
from typing import Any

from numviz.errors import InputError
from numviz.figures.chart import Chart
from numviz.processes import start_module

IDLE_SECONDS = 60


class ImageWorker:
    """Starts on first use, draws one image at a time, and leaves when idle to free its memory."""

    def __init__(self) -> None:
        self._process: Popen[bytes] | None = None
        self._timer: threading.Timer | None = None
        self._lock = threading.RLock()

    def draw(self, chart: Chart, title: str, format: str) -> bytes:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            if self._process is None or self._process.poll() is not None:
                self._process = start_module(__name__)
            assert self._process.stdin and self._process.stdout
            # Both ends of this pipe are ours, so pickle never meets a stranger's bytes.
            try:
                _send((dataclasses.replace(chart, data=None), title, format), self._process.stdin)
                image: bytes = pickle.load(self._process.stdout)
            except (EOFError, OSError):
                self.close()
                raise InputError(
                    "The image could not be drawn. The server's log says why."
                ) from None
            self._timer = threading.Timer(IDLE_SECONDS, self.close)
            self._timer.daemon = True
            self._timer.start()
            return image

    def close(self) -> None:
        with self._lock:
            if self._process:
                self._process.communicate()
                self._process = None


def _send(value: object, pipe: Any) -> None:
    pipe.write(pickle.dumps(value))
    pipe.flush()


def _serve() -> None:
    from numviz.render.image import to_image

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl+C the server closes the pipe.
    if hasattr(os, "nice"):
        os.nice(5)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        chart, title, format = pickle.load(sys.stdin.buffer)
        _send(to_image(chart, title, format=format), sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
