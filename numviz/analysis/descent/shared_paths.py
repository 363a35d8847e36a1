"""Descents of many visitors in one batch, which takes hardly longer than a single one."""

import functools
import itertools
from collections.abc import Collection, Iterator

from cachetools import LRUCache

from numviz.analysis.descent.runs import Path, Run, descend_by_steps

LARGEST_BATCH = 1500
# One store for all optimisers, of about 3 kB a path.
_KNOWN: LRUCache[tuple[tuple[str, bool], Run], Path] = LRUCache(4 * LARGEST_BATCH)


class SharedPaths:
    """For one thread. Whoever waits advances the batch under way, then starts the next."""

    def __init__(self, optimiser: str, in_logs: bool) -> None:
        self._method = optimiser, in_logs
        self._waiting: dict[Run, None] = {}
        self._batch: Iterator[bool] = iter(())
        self._is_running = False

    def compute(self, runs: set[Run]) -> Iterator[None]:
        """Yield between steps, until all these runs are known."""
        while missing := [run for run in runs if _KNOWN.get((self._method, run)) is None]:
            self._waiting.update(dict.fromkeys(missing))
            if not self._is_running:
                self._is_running, self._batch = True, self._next_batch()
            batch = self._batch
            while next(batch, False):
                yield

    def known(self, run: Run) -> Path:
        return _KNOWN[self._method, run]

    def of(self, runs: Collection[Run]) -> list[Path]:
        """Wait for these runs' paths."""
        try:
            return [_KNOWN[self._method, run] for run in runs]
        except KeyError:
            for _ in self.compute(set(runs)):
                pass
        return [_KNOWN[self._method, run] for run in runs]

    def _next_batch(self) -> Iterator[bool]:
        runs = list(itertools.islice(self._waiting, LARGEST_BATCH))
        job = descend_by_steps(runs, *self._method)
        try:
            while True:
                next(job)
                yield True
        except StopIteration as finished:
            _KNOWN.update(((self._method, run), path) for run, path in finished.value.items())
        finally:
            self._is_running = False
            for run in runs:
                del self._waiting[run]


shared_paths = functools.cache(SharedPaths)
