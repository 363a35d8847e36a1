"""`compare_losses` against a plain torch loop, on one thread: python -m benchmarks.comparison"""

import contextlib
import io
import time
from typing import Any

import numpy as np
import pandas as pd
import torch

from numviz import compare_losses

ROWS, STEPS = 20_000, 300


def made_up_table() -> bytes:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(ROWS, 10))).add_prefix("x")
    table["kind"] = random.choice(list("abcdefghijklmnopqrst"), ROWS)
    table["price"] = 10 ** (4 + table.x0 + np.sin(table.x1) + random.normal(0, 0.2, ROWS))
    return str(table.to_csv(index=False)).encode()


def main() -> None:
    torch.set_num_threads(1)
    table = made_up_table()
    options: dict[str, Any] = {"device": "cpu", "progress": False}
    # A short run loads the libraries, and its script has the plain loop.
    script = compare_losses(table, "price", steps=100, **options).python(table)
    plain: dict[str, Any] = {}
    with contextlib.redirect_stdout(io.StringIO()):
        exec(script, plain)
    plain["STEPS"] = STEPS

    start = time.process_time()
    report = compare_losses(table, "price", steps=STEPS, **options).report
    middle = time.process_time()
    runs = [(n, r, s) for n in report["losses"] for r in report["rates"] for s in report["seeds"]]
    for run in runs:
        plain["train"](*run)
    ours, theirs = middle - start, time.process_time() - middle
    print(f"{len(runs)} networks, {STEPS} steps, {ROWS:,} rows; CPU time on one thread")
    print(f"  compare_losses, with reading and judging: {ours:.1f} s")
    print(f"  The training alone, as a plain loop: {theirs:.1f} s, {theirs / ours:.1f}× as long")


if __name__ == "__main__":
    main()
