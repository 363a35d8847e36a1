"""Time, memory and scores of `numviz train` with its defaults, each in a fresh process.

The baseline is the `median` decoder, which starts up and reads the corpus but trains nothing.
"""

import argparse
import json
import os
import subprocess
import sys
import time

from numviz.writing.numbers import fixed_text, percent_text
from numviz.writing.tables import markdown_table


def measure(corpus: str, decoder: str) -> tuple[dict, float, float]:
    """The scores, the seconds from start to exit, and the peak memory in MB."""
    command = [sys.executable, "-m", "numviz", "train", corpus, "--decoder", decoder, "--json"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{decoder} failed.")
    megabyte = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    return json.loads(output), time.perf_counter() - started, usage.ru_maxrss / megabyte


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", default="synthetic")
    parser.add_argument("--decoders", default="vocab-gm,dexp-median")
    args = parser.parse_args()
    runs = {name: measure(args.corpus, name) for name in ["median", *args.decoders.split(",")]}
    rows = [["decoder", "E-Acc", "LogMAE", "seconds", "× median", "peak MB"]]
    for name, (scores, seconds, memory) in runs.items():
        quality = percent_text(scores["e_acc"], 1), fixed_text(scores["log_mae"])
        times = (fixed_text(x, 1) for x in (seconds, seconds / runs["median"][1]))
        rows.append([name, *quality, *times, fixed_text(memory, 0)])
    print(markdown_table(rows))


if __name__ == "__main__":
    main()
