"""Sweeps with MALL typed as a formula, against the same sweeps with the built-in one.

python -m benchmarks.formula
"""

import statistics
import time

import torch

from numviz.figures import get_figure
from numviz.live import sweeps

TYPED = "formula:log10(1+abs(v-t)^a/(min(v,t)+f*max(v,t))) + g*abs(log10(v)-log10(t))^p"
CONSTANTS = {"a": "1.2", "f": "0.001", "g": "0.01", "p": "3"}
# Each repeat moves the last setting a little, so that no cache answers.
CASES = {
    "explorer, slopes": ("explorer", "target", {}, "high"),
    "explorer, losses": ("explorer", "target", {"quantity": "loss"}, "high"),
    "race": ("race", "target", {}, "start"),
}


def sweep_seconds(name: str, slider: str, texts: dict[str, str]) -> float:
    figure = get_figure(name)
    start = time.process_time()
    for _ in sweeps.sweep_packet(figure, figure.read(texts), slider):
        pass
    return time.process_time() - start


def main() -> None:
    torch.set_num_threads(1)
    for label, (name, slider, texts, moved) in CASES.items():
        built_in, typed = [], []
        for repeat in range(9):
            for times, loss in ((built_in, {"losses": "mall"}), (typed, {"losses": TYPED})):
                fresh = {moved: repr(1e9 + 2 * repeat + (times is typed))}
                own = CONSTANTS if times is typed else {}
                times.append(sweep_seconds(name, slider, texts | loss | own | fresh))
        ours, theirs = statistics.median(typed), statistics.median(built_in)
        print(f"{label}: {1000 * ours:.0f} ms typed, {ours / theirs:.2f}× the built-in's time")


if __name__ == "__main__":
    main()
