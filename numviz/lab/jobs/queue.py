"""The short queue in front of the one worker."""

import logging
import threading
from collections import deque

from numviz.errors import InputError
from numviz.lab.jobs.job import Job, State
from numviz.lab.jobs.order import Order

MAX_WAITING = 4
MAX_SHARED = 8
log = logging.getLogger(__name__)


class JobQueue:
    """Runs one job at a time. `visitor` is any text that tells one visitor from the others.

    A class that presses the same button asks for one job, not sixty: an order with no upload is
    shared with all who place it, and stops when the last of them cancels.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._line: deque[Job] = deque()  # The first is running.
        self._visitors: dict[Job, set[str]] = {}
        self._shared: dict[Order, Job] = {}

    def submit(self, order: Order, visitor: str) -> Job:
        """Return the order's job, which replaces the visitor's earlier one."""
        order.check()
        with self._lock:
            job = self._shared.get(order)
            if job is None or not (job.is_active or job.state is State.DONE):
                job = self._enqueue(order, visitor)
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

    def _enqueue(self, order: Order, visitor: str) -> Job:
        others = [job for job in self._line if self._visitors[job] - {visitor}]
        if len(others) > MAX_WAITING:
            raise InputError(f"{MAX_WAITING} jobs are waiting already. Try again in a minute.")
        try:
            job = Job(order)
        except OSError:
            raise InputError("Training needs a temporary folder that can be written.") from None
        self._visitors[job] = set()
        self._line.append(job)
        if len(self._line) == 1:
            threading.Thread(target=self._work, args=[job], name="training", daemon=True).start()
        if order.is_public:
            self._shared.pop(order, None)
            self._shared = dict([*self._shared.items(), (order, job)][-MAX_SHARED:])
        return job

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
