"""MALL's best guess on a million samples, counted in passes of the loss over those samples.

python -m benchmarks.best_guess
"""

import time

import numpy as np
import torch

import numviz


def main() -> None:
    torch.set_num_threads(1)
    samples = 10 ** np.random.default_rng(0).normal(2, 1, 1_000_000)
    numviz.best_guess(samples[:10])
    start = time.process_time()
    guess = numviz.best_guess(samples)
    middle = time.process_time()
    for _ in range(50):
        numviz.mall(guess, samples).mean()
    search, one_pass = middle - start, (time.process_time() - middle) / 50
    print(f"best guess {guess:.7g}: {search:.2f} s, or {search / one_pass:.0f} passes of the loss")


if __name__ == "__main__":
    main()
