"""Sharing the processor fairly between visitors.

Work is a generator that yields between small steps, and a lane gives its jobs short turns, one at a
time. A new job gets its first turn at once, and most need no other. After that the oldest goes
first, but a visitor whose work is long falls behind those who came later.
"""

import asyncio
import functools
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from numviz.live.sweeps import Job

T = TypeVar("T")

TURN_SECONDS = 0.003
LONG_SECONDS = 0.05
MOST_JOBS_EACH = 8


class Busy(Exception):
    """The work was refused or given up. The message is for the visitor."""


@dataclass(eq=False)
class _Ticket:
    job: Job[Any]
    visitor: str
    is_light: bool
    result: asyncio.Future[Any] = field(default_factory=asyncio.Future)
    arrived: float = field(default_factory=time.monotonic)
    spent: float = 0.0


class Lane:
    def __init__(self, name: str, most_jobs: int, most_seconds: float) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=f"numviz-{name}")
        self._most_jobs, self._most_seconds = most_jobs, most_seconds
        self._tickets: list[_Ticket] = []
        self._spent: dict[str, float] = {}
        self._jobs: Counter[str] = Counter()

    @property
    def length(self) -> int:
        return len(self._tickets)

    async def run(self, job: Job[T], visitor: str, *, is_light: bool = False) -> T:
        """Return the job's result. Cancelling this drops the job, even from the queue.

        A light job has only short steps, so it runs in the event loop. That saves the handover to
        the lane's thread, which would be a third of its cost.
        """
        waiting = [other for other in self._tickets if not other.result.cancelled()]
        own = sum(other.visitor == visitor for other in waiting)
        if own >= MOST_JOBS_EACH or len(waiting) >= self._most_jobs:
            raise Busy("The server is busy. Try again in a moment.")
        self._tickets.append(ticket := _Ticket(job, visitor, is_light))
        self._jobs[visitor] += 1
        self._spent.setdefault(visitor, 0.0)
        if len(self._tickets) == 1:
            self._working = asyncio.create_task(self._work())
        result: T = await ticket.result
        return result

    async def _work(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            ticket = min(self._tickets, key=self._place)
            if ticket.is_light:
                settle = self._one_turn(ticket)
            else:
                settle = await loop.run_in_executor(self._thread, self._one_turn, ticket)
            if settle:
                self._tickets.remove(ticket)
                self._jobs[ticket.visitor] -= 1
                if not self._jobs[ticket.visitor]:
                    del self._jobs[ticket.visitor], self._spent[ticket.visitor]
                if not ticket.result.cancelled():
                    settle()
            if not self._tickets:
                return
            await asyncio.sleep(0)

    def _place(self, ticket: _Ticket) -> tuple[bool, float]:
        spent = self._spent[ticket.visitor]
        has_begun = ticket.spent > 0 and not ticket.result.cancelled()
        return has_begun, ticket.arrived + spent * (1 + spent / LONG_SECONDS)

    def _one_turn(self, ticket: _Ticket) -> Callable[[], object] | None:
        """If the job is over, return what tells its visitor so."""
        start = time.perf_counter()
        try:
            if ticket.result.cancelled() or ticket.spent >= self._most_seconds:
                ticket.job.close()
                raise Busy(f"This would take more than {self._most_seconds:g} seconds to compute.")
            while time.perf_counter() - start < TURN_SECONDS:
                next(ticket.job)
        except StopIteration as finished:
            return functools.partial(ticket.result.set_result, finished.value)
        except Exception as error:
            return functools.partial(ticket.result.set_exception, error)
        finally:
            seconds = time.perf_counter() - start
            ticket.spent += seconds
            self._spent[ticket.visitor] += seconds
        return None


def one_step(function: Callable[..., T], *arguments: Any) -> Job[T]:
    """A job that cannot be split."""
    yield from ()
    return function(*arguments)
