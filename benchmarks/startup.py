"""How long each command takes to answer, against `import torch`. Each run is a fresh process."""

import functools
import os
import subprocess
import sys

from numviz.cli import COMMANDS

REPEATS = 3


def cpu_seconds(*arguments: str) -> float:
    """The least of several runs. CPU time leaves out the wait for a busy machine."""
    run = functools.partial(subprocess.run, check=True, capture_output=True)
    samples = []
    for _ in range(REPEATS):
        before = os.times()
        run([sys.executable, *arguments])
        after = os.times()
        user = after.children_user - before.children_user
        samples.append(user + after.children_system - before.children_system)
    return min(samples)


def main() -> None:
    torch = cpu_seconds("-c", "import torch")
    print("| Command | CPU time | of `import torch` |\n| --- | --- | --- |")
    print(f"| `import torch` | {torch:.2f} s | 1.00× |")
    for words in (["tokenize", "5"], ["--help"], *([name, "--help"] for name in COMMANDS)):
        seconds = cpu_seconds("-m", "numviz", *words)
        print(f"| `numviz {' '.join(words)}` | {seconds:.2f} s | {seconds / torch:.2f}× |")


if __name__ == "__main__":
    main()
