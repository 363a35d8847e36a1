"""A second process for charts, while a full lecture hall keeps the first one busy.

Python computes on one core at a time. This process holds a torch of its own, so it starts only
when a hall fills. It leaves when it is idle or a large file needs the memory.
"""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from cachetools import TTLCache

from numviz.errors import InputError
from numviz.figures import get_figure
from numviz.figures.figure import Figure
from numviz.live.sweeps import Job, finished
from numviz.processes import Worker, WorkerEnded
from numviz.server import memory
from numviz.server.scheduler import Lane, one_step
from numviz.server.warm_up import warm_up

MakePacket = Callable[[Figure[Any], Any], Job[bytes]]
HALL = 100
"""It starts once this many visitors have asked for a chart within a minute."""
IDLE_SECONDS, MOST_SECONDS, MOST_WAITING = 60, 10, 6


class SecondCore:
    def __init__(self) -> None:
        self._lane = Lane("second-core", MOST_WAITING, MOST_SECONDS)
        self._visitors: TTLCache[str, None] = TTLCache(HALL, IDLE_SECONDS)
        self._worker: Worker | None = None
        self._is_warm, self._used = False, 0.0
        memory.before_large_work.append(self.close)

    @property
    def is_running(self) -> bool:
        return self._worker is not None

    def note_visitor(self, visitor: str) -> None:
        self._visitors[visitor] = None
        is_needed = len(self._visitors) == HALL and not self._worker
        if is_needed and not memory.is_in_use() and _cores() > 1:
            self._visitors.clear()
            self._worker, self._is_warm, self._used = Worker(niceness=0), False, time.monotonic()
            threading.Thread(target=self._warm_up, args=[self._worker], daemon=True).start()

    @property
    def is_free(self) -> bool:
        return bool(self._is_warm and self._worker and self._lane.length < MOST_WAITING)

    async def packet(self, make: MakePacket, name: str, texts: Mapping[str, str]) -> bytes | None:
        """The packet, or None if the first process must make it after all."""
        self._used = time.monotonic()
        return await self._lane.run(one_step(self._ask, self._worker, make, name, texts), "")

    def leave_if_idle(self) -> None:
        if time.monotonic() - self._used > IDLE_SECONDS:
            self.close()

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.stop()

    def _warm_up(self, worker: Worker) -> None:
        with contextlib.suppress(WorkerEnded, InputError):
            worker.call(warm_up)
            self._is_warm = worker is self._worker

    def _ask(self, worker: Worker | None, *request: Any) -> bytes | None:
        try:
            return worker.call(_made, *request, seconds=MOST_SECONDS) if worker else None
        except (WorkerEnded, InputError):
            if worker is self._worker and worker and not worker.is_alive:
                self.close()
            return None


def _made(make: MakePacket, name: str, texts: Mapping[str, str]) -> bytes:
    figure = get_figure(name)
    return finished(make(figure, figure.read(texts)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
