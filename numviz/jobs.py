"""Visitors' long training runs: a short queue in front of one worker process."""

import enum
import logging
import os
import threading
from collections import deque
from collections.abc import Hashable
from typing import Any, TypeVar, cast

from numviz.errors import InputError
from numviz.processes import Worker, WorkerEnded

SWITCH_VARIABLE, SECONDS_VARIABLE = "NUMVIZ_TRAINING", "NUMVIZ_TRAINING_SECONDS"
DEFAULT_SECONDS = 300
MAX_WAITING = 4
MAX_SHARED = 8
log = logging.getLogger(__name__)


def training_is_on() -> bool:
    return os.environ.get(SWITCH_VARIABLE, "").strip().lower() not in ("off", "0", "false", "no")


def time_limit() -> int:
    """The seconds after which a job is stopped."""
    text = os.environ.get(SECONDS_VARIABLE, "").strip() or str(DEFAULT_SECONDS)
    if not (text.isdecimal() and len(text) < 7 and int(text) > 0):
        raise InputError(f"{SECONDS_VARIABLE} must be a whole number from 1 to 999999.")
    return int(text)


class State(enum.Enum):
    WAITING = enum.auto()
    RUNNING = enum.auto()
    DONE = enum.auto()
    STOPPED = enum.auto()
    FAILED = enum.auto()


class Job:
    """Work on its way through the worker. A subclass has the task, and keeps what comes of it."""

    def __init__(self) -> None:
        if not training_is_on():
            raise InputError("Training is turned off on this server.")
        self.state, self.message = State.WAITING, ""
        self._seconds = time_limit()
        self._worker: Worker | None = None
        self._lock = threading.Lock()

    @property
    def is_active(self) -> bool:
        return self.state in (State.WAITING, State.RUNNING)

    @property
    def shared_as(self) -> Hashable | None:
        """Jobs that agree in this are one job. None if it holds anything of a visitor's."""
        return None

    def task(self) -> tuple[Any, ...]:
        """The function that the worker runs, and then its arguments."""
        raise NotImplementedError

    def take(self, news: Any) -> None:
        """Keep a value that the function has sent. The queue's thread calls this."""
        raise NotImplementedError

    def work(self) -> None:
        """Train, and return once the worker process is gone."""
        with self._lock:
            if self.state is not State.WAITING:
                return
            self.state, self._worker = State.RUNNING, Worker()
        try:
            with self._worker as process:
                for news in process.stream(*self.task(), seconds=self._seconds):
                    self.take(news)
            self.end(State.DONE)
        except InputError as error:
            self.end(State.FAILED, str(error))
        except WorkerEnded as ended:
            if ended.cause == "failed":
                raise
            if ended.cause == "timeout":
                self.end(State.STOPPED, f"Stopped at this server's limit of {self._seconds} s.")
            self.end(State.FAILED, "Training was ended from outside, perhaps for want of memory.")
        finally:
            with self._lock:
                self._worker = None

    def end(self, state: State, message: str = "") -> None:
        """Finish the job, unless it is over already. Finished runs are kept."""
        with self._lock:
            if self.is_active:
                self.message, self.state = message, state
                if self._worker:
                    self._worker.stop()


J = TypeVar("J", bound=Job)


class JobQueue:
    """Runs one job at a time. `visitor` is any text that tells one visitor from the others.

    A class that presses the same button asks for one job, not sixty: an order with no upload is
    shared with all who place it, and stops when the last of them cancels.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._line: deque[Job] = deque()  # The first is running.
        self._visitors: dict[Job, set[str]] = {}
        self._shared: dict[Hashable, Job] = {}

    def submit(self, job: J, visitor: str) -> J:
        """Return this job, or the one that it is shared with. It replaces the visitor's last."""
        with self._lock:
            known = self._shared.get(job.shared_as)
            if known and (known.is_active or known.state is State.DONE):
                job = cast(J, known)
            else:
                self._enqueue(job, visitor)
            if job in self._visitors:
                self._visitors[job].add(visitor)
            self._leave(visitor, but=job)
            return job

    def cancel(self, visitor: str) -> None:
        with self._lock:
            self._leave(visitor)

    def jobs_ahead(self, job: Job) -> int:
        with self._lock:
            return self._line.index(job) if job in self._line else 0

    def visitors(self) -> int:
        """How many are waiting for a job to end."""
        with self._lock:
            return sum(map(len, self._visitors.values()))

    def _enqueue(self, job: Job, visitor: str) -> None:
        others = [other for other in self._line if self._visitors[other] - {visitor}]
        if len(others) > MAX_WAITING:
            raise InputError(f"{MAX_WAITING} jobs are waiting already. Try again in a minute.")
        self._visitors[job] = set()
        self._line.append(job)
        if len(self._line) == 1:
            threading.Thread(target=self._work, args=[job], name="training", daemon=True).start()
        if (key := job.shared_as) is not None:
            self._shared.pop(key, None)
            self._shared = dict([*self._shared.items(), (key, job)][-MAX_SHARED:])

    def _leave(self, visitor: str, but: Job | None = None) -> None:
        for job in [job for job in self._line if job is not but and visitor in self._visitors[job]]:
            self._visitors[job].remove(visitor)
            if not self._visitors[job]:
                job.end(State.STOPPED, "Cancelled.")
                if job is not self._line[0]:
                    self._line.remove(job)
                    del self._visitors[job]

    def _work(self, job: Job | None) -> None:
        while job:
            try:
                job.work()
            except Exception:  # A full disk, say. The jobs behind it must still get their turn.
                log.exception("A training job failed.")
                job.end(State.FAILED, "The server could not run the job. Its log has the cause.")
            with self._lock:
                del self._visitors[self._line.popleft()]
                job = self._line[0] if self._line else None


QUEUE = JobQueue()
