"""Timing shared by the benchmarks."""

import contextlib
import multiprocessing
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock


def median_seconds(
    contenders: dict[str, Callable[[], object]], repeats: int = 5
) -> dict[str, float]:
    """Time each contender in turn, after a warm-up, so that drift affects all of them alike."""
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for round_number in range(repeats + 1):
        for name, contender in contenders.items():
            start = time.perf_counter()
            contender()
            if round_number:
                samples[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in samples.items()}


def timed(work: Callable[..., Any], *arguments: object) -> tuple[float, Any]:
    """The CPU time of one call, and its result."""
    start = time.process_time()
    result = work(*arguments)
    return time.process_time() - start, result


@contextlib.contextmanager
def checkout(folder: Path) -> Iterator[Executor]:
    """A process that runs these benchmarks' functions on the numviz of another checkout."""
    with tempfile.TemporaryDirectory() as package:
        # The package alone, so that the other checkout's benchmarks do not replace these.
        shutil.copytree(folder / "numviz", Path(package, "numviz"))
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            with mock.patch.object(sys, "path", [package, *sys.path]):
                process.submit(int).result()
            yield process


def against(
    baseline: Executor, work: Callable[..., Any], *arguments: object
) -> tuple[tuple[float, Any], tuple[float, Any]]:
    """A `timed` call here, and the same in the baseline."""
    return timed(work, *arguments), baseline.submit(timed, work, *arguments).result()
