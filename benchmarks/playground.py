"""A playground run against a plain torch loop, on one thread: python -m benchmarks.playground"""

import contextlib
import io
import itertools
import statistics
import time
from collections.abc import Callable, Iterator

import torch

from numviz.analysis.playground.figure import PLAYGROUND
from numviz.live.sweeps import chart_packet, sweep_packet

REPEATS = 9
SEEDS = map(str, itertools.count())


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def turns(job: Iterator[None]) -> list[float]:
    """The CPU time between one yield and the next."""
    marks = [time.process_time(), *(time.process_time() for _ in job), time.process_time()]
    return [after - before for before, after in itertools.pairwise(marks)]


def one_round() -> dict[str, float]:
    texts = {"losses": "mall,ntl,msle,mse", "seed": next(SEEDS)}
    fits, maps = PLAYGROUND.read(texts), PLAYGROUND.read(texts | {"view": "map"})
    run, surfaces = (turns(chart_packet(PLAYGROUND, s, {})) for s in (fits, maps))
    sweep = turns(sweep_packet(PLAYGROUND, fits, "step"))
    with contextlib.redirect_stdout(io.StringIO()):
        plain = cpu_seconds(lambda: exec(PLAYGROUND.python(fits), {}))
    return {
        "A new run of four losses, with its chart": sum(run),
        "The same as a plain torch loop": plain,
        "Its four loss surfaces": sum(surfaces),
        "The sweep that scrubbing plays from": sum(sweep),
        "The longest time without yielding": max(*run, *surfaces, *sweep),
    }


def main() -> None:
    torch.set_num_threads(1)
    rounds = [one_round() for _ in range(REPEATS + 1)][1:]
    seconds = {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}
    print(f"CPU time on one thread, median of {REPEATS}")
    for name, spent in seconds.items():
        print(f"  {name}: {1000 * spent:.0f} ms")
    ours, plain, *_ = seconds.values()
    print(f"A new run is {plain / ours:.1f}× as fast as the plain loop; the limit is 300 ms.")


if __name__ == "__main__":
    main()
