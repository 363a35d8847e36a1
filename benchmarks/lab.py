"""Time, memory and scores of `numviz train` with its defaults, each in a fresh process.

The baseline is the `median` decoder, which starts up and reads the corpus but trains nothing.
"""

import argparse
import json
import os
import subprocess
import sys
import time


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
    print("| decoder | E-Acc | LogMAE | seconds | × median | peak MB |")
    print("| --- " * 6 + "|")
    for name, (scores, seconds, memory) in runs.items():
        quality = (
            f"{scores['e_acc']:.1%} | {scores['log_mae']:.3f}" if scores["e_acc"] else "NA | NA"
        )
        cost = f"{seconds:.1f} | {seconds / runs['median'][1]:.1f} | {memory:.0f}"
        print(f"| {name} | {quality} | {cost} |")


if __name__ == "__main__":
    main()
