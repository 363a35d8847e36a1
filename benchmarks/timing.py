"""Timing shared by the benchmarks."""

import statistics
import time
from collections.abc import Callable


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
