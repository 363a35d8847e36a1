"""Descents of many visitors in one batch, which takes hardly longer than a single one."""

import functools
import itertools
from collections.abc import Collection, Iterator

from numviz.analysis.descent.runs import Path, Run, descend_by_steps
from numviz.live.sweeps import Job, finished

LARGEST_BATCH = 1500
KEPT = 2000
"""Paths of about 3 kB each, for one optimiser. The oldest go first."""


class SharedPaths:
    """For one thread. Whoever waits advances the batch under way, then starts the next."""

    def __init__(self, optimiser: str, in_logs: bool) -> None:
        self._method = optimiser, in_logs
        self._known: dict[Run, Path] = {}
        self._waiting: dict[Run, None] = {}
        self._batch: Iterator[None] = iter(())
        self._is_running = False

    def compute(self, runs: Collection[Run]) -> Job[dict[Run, Path]]:
        """These runs' paths. It yields between the steps of those that are not yet known."""
        found: dict[Run, Path] = {}
        while True:
            found |= {run: path for run in runs if (path := self._known.get(run))}
            if not (missing := [run for run in runs if run not in found]):
                return found
            self._waiting.update(dict.fromkeys(missing))
            if not self._is_running:
                self._is_running, self._batch = True, self._next_batch()
            # Not `yield from`, which would close the others' batch when this visitor leaves.
            for _ in self._batch:
                yield

    def of(self, runs: Collection[Run]) -> dict[Run, Path]:
        return finished(self.compute(runs))

    def _next_batch(self) -> Iterator[None]:
        runs = list(itertools.islice(self._waiting, LARGEST_BATCH))
        try:
            self._known.update((yield from descend_by_steps(runs, *self._method)))
            for old in [*itertools.islice(self._known, max(len(self._known) - KEPT, 0))]:
                del self._known[old]
        finally:
            self._is_running = False
            for run in runs:
                del self._waiting[run]


shared_paths = functools.cache(SharedPaths)
