"""A random plane against loss-landscapes, in CPU time on one thread.

    pip install --no-deps loss-landscapes
    python benchmarks/landscape.py [part of a model's name, or "held out"]

The peer draws one loss in a call, so for three it is called three times. Both get the same torch
modules as losses, and numviz keeps its defaults, so its time includes who pulls.
"""

import functools
import statistics
import sys
import time

import loss_landscapes
import torch
from landscape_models import (
    HELD_OUT,
    OTHERS,
    built,
    distilgpt2,
    gru,
    lenet,
    mlp,
    resnet18,
    title,
    transformer,
)
from loss_landscapes.metrics import Loss

from numviz import loss_landscape

# The grid's size, the number of rounds, and the model. A large one gets a small grid to save time.
CASES = {
    "MLP, 400 rows": (41, 5, mlp, 400, 12, 24, 2),
    "MLP, 5,000 rows": (21, 1, mlp, 5000, 30, 100, 3),
    "LeNet, 128 images": (21, 1, lenet, 128),
    "GRU, 64 texts": (21, 2, gru, 64, 48),
    "Transformer, 32 texts": (15, 1, transformer, 32, 64),
    "Wide MLP, 256 rows": (11, 1, mlp, 256, 200, 1500, 3),
    "ResNet-18, 8 images": (9, 1, resnet18, 8),
    "distilgpt2's shape, 32 tokens": (5, 1, distilgpt2, 2),
    **{name: (15, 3, *one) for name, one in OTHERS.items()},
}
GROUPS = {"tuned to": CASES, "held out": {name: (15, 2, *one) for name, one in HELD_OUT.items()}}


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(name, size, rounds, *recipe):
    model, x, y, losses = built(*recipe)

    def peer(loss):
        loss_landscapes.random_plane(model, Loss(loss, x, y), 1, size, "filter", True)

    def ours(some):
        loss_landscape(model, (x, y), some, size=size, progress=False)

    works = [functools.partial(peer, loss) for loss in losses]
    works.insert(1, functools.partial(ours, losses[:1]))
    works.insert(3, functools.partial(ours, losses))
    samples = [[seconds(work) for work in works] for _ in range(rounds)]
    first, one, second, three, third = map(min, zip(*samples, strict=True))
    total = first + second + third
    print(
        f"| {title(name, model)} | {size}² | {first:.2f} s | {one:.2f} s | {first / one:.2f}× "
        f"| {total:.2f} s | {three:.2f} s | {total / three:.2f}× |",
        flush=True,
    )
    return first / one, total / three


if __name__ == "__main__":
    torch.set_num_threads(1)
    print("| model | grid | one loss: peer | numviz | ratio | three: peer | numviz | ratio |")
    print("| --- |" + " --: |" * 7)
    wanted = "".join(sys.argv[1:])
    for group, cases in GROUPS.items():
        if ratios := [compare(name, *one) for name, one in cases.items() if wanted in name + group]:
            one, three = map(statistics.geometric_mean, zip(*ratios, strict=True))
            print(f"| geometric mean, {group} | | | | {one:.2f}× | | | {three:.2f}× |")
