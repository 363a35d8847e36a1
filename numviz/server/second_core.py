"""A second process for sweeps, while a full lecture hall keeps the first one busy.

Python computes on one core at a time. This process holds a torch of its own, so it starts only
when a hall fills or sweeps keep being cut short. It leaves when it is idle or a large file needs
the memory.
"""

import contextlib
import os
import threading
import time
from collections import deque
from collections.abc import Mapping
from typing import Any

from cachetools import TTLCache

from numviz.errors import InputError
from numviz.figures import get_figure
from numviz.figures.figure import Figure
from numviz.figures.settings import Slider, controls_of
from numviz.live.sweeps import finished, sweep_packet
from numviz.processes import Worker, WorkerEnded
from numviz.server import memory
from numviz.server.scheduler import Lane, one_step
from numviz.server.warm_up import warm_up

CUT_SWEEPS, CUT_SECONDS = 40, 5
"""It starts once this many sweeps were cut short in this time."""
HALL = 100
"""Or once this many visitors have come within a minute, so that it is warm when they begin."""
IDLE_SECONDS, MOST_SECONDS, MOST_WAITING = 60, 10, 4


class SecondCore:
    def __init__(self) -> None:
        self._lane = Lane("second-core", MOST_WAITING, MOST_SECONDS)
        self._cuts: deque[float] = deque(maxlen=CUT_SWEEPS)
        self._visitors: TTLCache[str, None] = TTLCache(HALL, IDLE_SECONDS)
        self._worker: Worker | None = None
        self._is_warm, self._used = False, 0.0
        memory.before_large_work.append(self.close)

    @property
    def is_running(self) -> bool:
        return self._worker is not None

    def note_visitor(self, visitor: str) -> None:
        self._visitors[visitor] = None
        if len(self._visitors) == HALL:
            self._start()

    def note_cut_sweep(self) -> None:
        self._cuts.append(now := time.monotonic())
        if len(self._cuts) == CUT_SWEEPS and now - self._cuts[0] < CUT_SECONDS:
            self._start()

    def can_take(self, figure: Figure[Any]) -> bool:
        is_free = self._is_warm and self._worker and self._lane.length < MOST_WAITING
        return bool(is_free) and not _keeps_its_runs(figure)

    async def sweep(
        self, name: str, texts: Mapping[str, str], slider: str
    ) -> tuple[bytes, bool] | None:
        """As `sweep_packet`, or None if the first process must do it after all."""
        self._used = time.monotonic()
        return await self._lane.run(one_step(self._ask, self._worker, name, texts, slider), "")

    def leave_if_idle(self) -> None:
        if time.monotonic() - self._used > IDLE_SECONDS:
            self.close()

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.stop()

    def _start(self) -> None:
        if not self._worker and not memory.is_in_use() and _cores() > 1:
            self._cuts.clear()
            self._visitors.clear()
            self._worker, self._is_warm, self._used = Worker(niceness=0), False, time.monotonic()
            threading.Thread(target=self._warm_up, args=[self._worker], daemon=True).start()

    def _warm_up(self, worker: Worker) -> None:
        with contextlib.suppress(WorkerEnded, InputError):
            worker.call(warm_up)
            self._is_warm = worker is self._worker

    def _ask(self, worker: Worker | None, *request: Any) -> tuple[bytes, bool] | None:
        try:
            return worker.call(_sweep, *request, seconds=MOST_SECONDS) if worker else None
        except (WorkerEnded, InputError):
            if worker is self._worker and worker and not worker.is_alive:
                self.close()
            return None


def _keeps_its_runs(figure: Figure[Any]) -> bool:
    """What such a sweep prepares, the release and Play would have to compute again here."""
    controls = controls_of(figure.settings).values()
    return bool(figure.prepare) and any(isinstance(c, Slider) and c.playable for c in controls)


def _sweep(name: str, texts: Mapping[str, str], slider: str) -> tuple[bytes, bool]:
    figure = get_figure(name)
    return finished(sweep_packet(figure, figure.read(texts), slider, lambda: True))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
