"""The Hessian's two largest eigenvalues against PyHessian, in CPU time on one thread.

    pip install --no-deps pyhessian
    python benchmarks/landscape_hessian.py [part of a model's name, or "held out"]

Each model is trained a little first. The true values come from SciPy's ARPACK. PyHessian's
tolerance is tightened until its error is no more than numviz's, or than 2.5e-6: its vectors are
1e-6 too short, so it gets no closer than 2e-6. A second share lets it stop at an error of 1e-5.
Both get the model and the data, and return two eigenvalues with their vectors. numviz goes on to
draw a 3 × 3 grid, whose time is left out. Each time is the better of two runs, and each cell is the
median over the seeds.
"""

import contextlib
import functools
import statistics
import sys
import time
import warnings
from unittest import mock

import numpy as np
import pyhessian
import torch
from landscape_models import HELD_OUT, OTHERS, built, gru, lenet, mlp, title, transformer
from scipy.sparse.linalg import LinearOperator, eigsh
from torch.nn.attention import SDPBackend, sdpa_kernel

from numviz import loss_landscape
from numviz.analysis.landscape import compute

CASES = {
    "MLP, 400 rows": (mlp, 400, 12, 24, 2),
    "MLP, 5,000 rows": (mlp, 5000, 30, 100, 3),
    "LeNet, 128 images": (lenet, 128),
    "GRU, 64 texts": (gru, 64, 48),
    "Transformer, 32 texts": (transformer, 32, 64),
    "Wide MLP, 256 rows": (mlp, 256, 200, 800, 3),
    **OTHERS,
}
GROUPS = {"tuned to": CASES, "held out": HELD_OUT}
SEEDS, FLOOR, ROUGH = range(3), 2.5e-6, 1e-5
TOLERANCES = np.logspace(-3, -7, 9)


def true_values(model, x, y, loss):
    weights = list(model.parameters())
    slopes = torch.autograd.grad(loss(model(x), y), weights, create_graph=True)
    gradient = torch.cat([slope.flatten() for slope in slopes])

    def times(vector):
        along = torch.from_numpy(vector).float().flatten()
        bends = torch.autograd.grad(gradient, weights, along, retain_graph=True)
        return torch.cat([bend.flatten() for bend in bends]).double().numpy()

    matrix = LinearOperator((len(gradient),) * 2, times, dtype=np.float64)
    start = np.random.default_rng(0).normal(size=len(gradient))
    return np.sort(eigsh(matrix, 2, which="LA", tol=1e-5, v0=start)[0])[::-1]


@contextlib.contextmanager
def timed_grid():
    seconds, draw = [], compute.losses_at

    def timed(*args):
        start = time.process_time()
        values = draw(*args)
        seconds.append(time.process_time() - start)
        return values

    with mock.patch.object(compute, "losses_at", timed):
        yield seconds


def compare(name, *recipe):
    model, x, y, (loss, *_) = built(*recipe)
    optimiser = torch.optim.Adam(model.parameters(), 1e-3)
    for _ in range(30):
        loss(model(x), y).backward()
        optimiser.step()
        optimiser.zero_grad()
    truth = true_values(model, x, y, loss)

    def measured(work, *args):
        start = time.process_time()
        values = work(*args)
        return time.process_time() - start, abs(np.sort(values)[::-1] / truth - 1).max()

    def ours(seed):
        """The time without the grid, and the error."""
        options = {"plane": "hessian", "size": 3, "seed": seed, "pulls": False, "progress": False}
        with timed_grid() as grid:
            took, error = measured(
                lambda: loss_landscape(model, (x, y), [loss], **options).eigenvalues
            )
        return took - sum(grid), error

    def peer(seed, tolerance):
        torch.manual_seed(seed)
        model.zero_grad()
        found = pyhessian.hessian(model, loss, data=(x, y), cuda=False)
        return found.eigenvalues(300, tolerance, top_n=2)[0]

    rows = []
    for seed in SEEDS:
        own, once = ours(seed), functools.cache(functools.partial(measured, peer, seed))
        tight, loose = (
            next((one for one in TOLERANCES if once(one)[1] <= max(own[1], floor)), TOLERANCES[-1])
            for floor in (FLOOR, ROUGH)
        )
        own = min(own, ours(seed))
        equal, rough = (min(once(one), measured(peer, seed, one)) for one in (tight, loose))
        rows.append((*own, *once(TOLERANCES[0]), *equal, own[0] / equal[0], own[0] / rough[0]))
    *cells, share, rough_share = map(statistics.median, zip(*rows, strict=True))
    pairs = (
        f"{took:.3f} s, {error:.0e}" for took, error in zip(cells[::2], cells[1::2], strict=True)
    )
    shares = f"{share:.2f} | {rough_share:.2f}"
    print(f"| {title(name, model)} | {' | '.join(pairs)} | {shares} |", flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore")
    print("| model | numviz | PyHessian's default | at equal accuracy | share | share at 1e-5 |")
    print("| --- |" + " --: |" * 5)
    with sdpa_kernel(SDPBackend.MATH):  # PyHessian fails on the fused kernel of attention.
        for group, cases in GROUPS.items():
            for name, recipe in cases.items():
                if "".join(sys.argv[1:]) in name + group:
                    compare(name, *recipe)
