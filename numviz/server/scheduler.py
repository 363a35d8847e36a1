"""Sharing the processor fairly between visitors.

Work is a generator that yields between small steps. Each lane is one thread, a job runs for one
short turn and then queues again, and a visitor has at most one turn in a lane's queue.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from numviz.live.sweeps import Job

T = TypeVar("T")

TURN_SECONDS = 0.01
MOST_JOBS_EACH = 8


class Busy(Exception):
    """The work was refused or given up. The message is for the visitor."""


class Lane:
    def __init__(self, name: str, most_jobs: int, most_seconds: float) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=f"numviz-{name}")
        self._most_jobs, self._most_seconds = most_jobs, most_seconds
        self._jobs: Counter[str] = Counter()
        self._turns: dict[str, asyncio.Lock] = {}

    def is_crowded(self) -> bool:
        return len(self._jobs) > 1

    async def run(self, job: Job[T], visitor: str) -> T:
        """Return the job's result. Cancelling this drops the job, even from the queue."""
        if self._jobs[visitor] >= MOST_JOBS_EACH or self._jobs.total() >= self._most_jobs:
            raise Busy("The server is busy. Try again in a moment.")
        self._jobs[visitor] += 1
        turn = self._turns.setdefault(visitor, asyncio.Lock())
        try:
            spent = 0.0
            while spent < self._most_seconds:
                async with turn:
                    result, seconds = await asyncio.wrap_future(self._thread.submit(_one_turn, job))
                if result:
                    return result[0]
                spent += seconds
            raise Busy(f"This would take more than {self._most_seconds:g} seconds to compute.")
        finally:
            self._jobs[visitor] -= 1
            if not self._jobs[visitor]:
                del self._jobs[visitor], self._turns[visitor]


def _one_turn(job: Job[T]) -> tuple[list[T], float]:
    start = time.perf_counter()
    try:
        while time.perf_counter() - start < TURN_SECONDS:
            next(job)
    except StopIteration as finished:
        return [finished.value], 0
    return [], time.perf_counter() - start


def one_step(function: Callable[..., T], *arguments: Any) -> Job[T]:
    """A job that cannot be split."""
    yield
    return function(*arguments)
