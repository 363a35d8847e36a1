"""MALL and the aggregated loss against their plain forms: python -m benchmarks.core"""

import argparse
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import psutil
import torch

from benchmarks.timing import median_seconds
from numviz import mall
from numviz.analysis.aggregation.sums import aggregated_loss, compare
from numviz.devices import choose_device

PAIRS, NUMBERS, SAMPLE = 10**7, 10**6, 10**4


def plain_mall(xp: Any, v: Any, t: Any) -> Any:
    """The formula as printed, in torch or NumPy."""
    t1 = xp.log10(1 + abs(v - t) ** 1.2 / (xp.minimum(v, t) + 1e-3 * xp.maximum(v, t)))
    return t1 + 0.01 * abs(xp.log10(v) - xp.log10(t)) ** 3


def peak_bytes(work: Callable[[], object]) -> int:
    """How far the resident memory rises while the work runs."""
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.0005):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    result = work()
    sizes.append(process.memory_info().rss)
    done.set()
    watcher.join()
    del result
    return max(sizes) - sizes[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = choose_device(parser.parse_args().device)
    random = np.random.default_rng(0)
    arrays = 10 ** random.uniform(-15, 18, (2, PAIRS))
    v, t = torch.from_numpy(arrays).to(device)
    print(f"{device}, {torch.get_num_threads()} threads")

    # Reading one value waits for the device.
    seconds = median_seconds(
        {
            "numviz": lambda: mall(v, t)[0].item(),
            "plain torch": lambda: plain_mall(torch, v, t)[0].item(),
            "NumPy": lambda: plain_mall(np, *arrays),
            "a tenth": lambda: mall(v[: PAIRS // 10], t[: PAIRS // 10])[0].item(),
        },
        repeats=9,
    )
    print(f"MALL on {PAIRS:.0e} pairs: {seconds['numviz'] * 1e3:.0f} ms")
    for name in ("plain torch", "NumPy"):
        print(f"  {seconds[name] / seconds['numviz']:.1f}× as fast as {name}")
    print(f"  ten times the pairs take {seconds['numviz'] / seconds['a tenth']:.1f}× the time")
    if device.type == "cpu":
        for name, work in (("numviz", mall), ("plain torch", lambda *x: plain_mall(torch, *x))):
            extra = peak_bytes(lambda work=work: work(v, t)) - v.nbytes
            print(f"  {name}: {extra / (3 * v.nbytes):.1%} more memory than inputs and output")

    numbers = torch.from_numpy(np.round(10 ** random.uniform(0, 9, NUMBERS))).to(device)
    target, some = torch.tensor(1.0, dtype=torch.float64), numbers[:SAMPLE].tolist()
    seconds = median_seconds(
        {
            "batched": lambda: aggregated_loss(numbers, target)[0].item(),
            "a tenth": lambda: aggregated_loss(numbers[: NUMBERS // 10], target)[0].item(),
            "one by one": lambda: [compare(number, 1).aggregated for number in some],
        }
    )
    speedup = seconds["one by one"] * NUMBERS / SAMPLE / seconds["batched"]
    print(f"Aggregated nst3 + MALL on {NUMBERS:.0e} numbers: {seconds['batched'] * 1e3:.0f} ms")
    print(f"  {speedup:.0f}× as fast as one by one (timed on {SAMPLE:,} and scaled)")
    print(f"  ten times the numbers take {seconds['batched'] / seconds['a tenth']:.1f}× the time")


if __name__ == "__main__":
    main()
