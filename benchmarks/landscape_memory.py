"""The peak memory of a random plane, above that of the model, its data and one forward pass.

    pip install --no-deps loss-landscapes
    python benchmarks/landscape_memory.py

Each row is a process of its own, on Linux. The unit is one copy of the weights.
"""

import re
import subprocess
import sys
from pathlib import Path

import torch
from landscape_models import built, distilgpt2, mlp

from numviz import loss_landscape

MODELS = {"MLP": (mlp, 16, 4000, 4000, 3), "distilgpt2's shape": (distilgpt2, 2)}
# The tool, the grid's size and the number of batches.
RUNS = (("numviz", 3, 1), ("numviz", 7, 1), ("numviz", 3, 6), ("loss-landscapes", 3, 1))


def peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure(name, tool, size, batches):
    torch.set_num_threads(1)
    model, x, y, losses = built(*MODELS[name])
    weights = sum(weight.nbytes for weight in model.parameters())
    Path("/proc/self/clear_refs").write_text("5")  # Forget the peak of building the model.
    with torch.no_grad():
        losses[0](model(x), y)
    before = peak_bytes()
    if tool == "numviz":
        stream = ((x.clone(), y.clone()) for _ in range(batches))
        loss_landscape(model, stream, losses, size=size, progress=False)
    else:
        import loss_landscapes.metrics

        metric = loss_landscapes.metrics.Loss(losses[0], x, y)
        loss_landscapes.random_plane(model, metric, 1, size, "filter", True)
    copies = (peak_bytes() - before) / weights
    print(f"| {name}, {weights / 1e6:.0f} MB | {tool} | {size}² | {batches} | {copies:.2f} |")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(*sys.argv[1:3], *map(int, sys.argv[3:]))
    else:
        print("| model | tool | grid | batches | copies of the weights |")
        print("| --- | --- | --: | --: | --: |", flush=True)
        for name in MODELS:
            for run in RUNS:
                subprocess.run([sys.executable, __file__, name, *map(str, run)], check=True)
