"""MALL's best guess on a million samples: python -m benchmarks.best_guess [--baseline CHECKOUT]

The time is also counted in passes of the loss over those samples.
"""

import argparse
from pathlib import Path

import numpy as np
import torch

import numviz
from benchmarks.timing import against, checkout, timed

SIZE = 1_000_000


def guess(samples: np.ndarray) -> float:
    torch.set_num_threads(1)
    return numviz.best_guess(samples)


def mean_loss(samples: np.ndarray, prediction: float) -> float:
    return numviz.mall(prediction, samples).mean().item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="another checkout")
    folder = parser.parse_args().baseline
    random = np.random.default_rng(0)
    cases = {
        "log-normal": 10 ** random.normal(2, 1, SIZE),
        "two peaks": 10 ** random.normal(random.choice([1, 5], SIZE), 0.3),
        "uniform": random.uniform(0, 1000, SIZE),
    }
    guess(np.ones(1))
    for name, samples in cases.items():
        seconds, ours = timed(guess, samples)
        one_pass = min(timed(mean_loss, samples, ours)[0] for _ in range(10))
        print(f"{name}: {ours:.8g} in {seconds:.2f} s, or {seconds / one_pass:.0f} passes")
    if folder:
        with checkout(folder) as baseline:
            against(baseline, guess, np.ones(1))  # Pays for the imports.
            for name, samples in cases.items():
                (seconds, ours), (old_seconds, old) = against(baseline, guess, samples)
                excess = mean_loss(samples, ours) / mean_loss(samples, old) - 1
                print(
                    f"{name}: {seconds / old_seconds:.2f}× the baseline's {old_seconds:.2f} s. "
                    f"The guesses differ by {ours / old - 1:.0e}, and their losses by {excess:.0e}"
                )


if __name__ == "__main__":
    main()
