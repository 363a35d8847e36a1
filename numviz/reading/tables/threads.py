"""Spreading work on long columns over the cores. NumPy, torch and pyarrow release the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Part = TypeVar("Part")
Result = TypeVar("Result")

_MOST_THREADS = 4  # More would only queue for the GIL between the short array operations.


def map_in_threads(work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    """Return `work(part)` for each part, in order. OMP_NUM_THREADS limits the threads."""
    threads = min(len(parts), pa.cpu_count(), _MOST_THREADS)
    if threads < 2:
        return [work(part) for part in parts]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, parts))
