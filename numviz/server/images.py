"""Drawing images in a second process, so that matplotlib never holds up the server's threads."""

import dataclasses
import io
import logging
import threading
import zipfile
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numviz.figures.chart import Chart
from numviz.figures.figure import Figure
from numviz.live.sweeps import Job
from numviz.processes import Worker, WorkerEnded
from numviz.render.data import to_csv
from numviz.server.drawing import draw
from numviz.server.scheduler import Busy

IDLE_SECONDS, MOST_SECONDS = 60, 120
_CAUSES = {
    "killed": "The process that draws images was killed, perhaps for want of memory. Try again.",
    "timeout": f"The image would take more than {MOST_SECONDS} seconds to draw.",
    "failed": "The image could not be drawn. The server's log says why.",
    "stopped": "The server is stopping.",
}
log = logging.getLogger(__name__)


class ImageWorker:
    """Starts on first use, draws one image at a time, and leaves when idle to free its memory."""

    def __init__(self) -> None:
        self._worker: Worker | None = None
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def draw(self, chart: Chart, format: str, **options: Any) -> bytes:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            if not (self._worker and self._worker.is_alive):
                self._worker = Worker(niceness=5)
            shown = dataclasses.replace(chart, data=None)
            try:
                return self._worker.call(draw, shown, format, options, seconds=MOST_SECONDS)
            except WorkerEnded as ended:
                log.warning("%s", _CAUSES[ended.cause])
                raise Busy(_CAUSES[ended.cause]) from None
            finally:
                self._timer = threading.Timer(IDLE_SECONDS, self._leave)
                self._timer.daemon = True
                self._timer.start()

    def close(self) -> None:
        if self._worker:
            self._worker.stop()

    def _leave(self) -> None:
        with self._lock:
            self.close()


def archive(
    built: Sequence[tuple[Figure[Any], Any, Chart]],
    texts: Mapping[str, str],
    draw: Callable[[Chart, str], bytes],
) -> Job[bytes]:
    """A ZIP with each figure's chart as PNG and as CSV, and some files of text."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        for figure, _, chart in built:
            bundle.writestr(f"{figure.file_stem}.png", draw(chart, "png"))
            bundle.writestr(f"{figure.file_stem}.csv", to_csv(chart))
            yield
        for name, text in texts.items():
            bundle.writestr(name, text)
    return file.getvalue()
