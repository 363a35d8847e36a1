"""Scoring a clean CSV against pandas' `read_csv` plus the NumPy formulas, and how it scales.

python -m benchmarks.scoring [--baseline CHECKOUT]
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import against, checkout, median_seconds, timed

ROWS = 1_000_000


def baseline(path: Path) -> list[float]:
    """The means alone, with no checks, breakdown, worst rows or boundary errors."""
    frame = pd.read_csv(path)
    v, t = frame["prediction"].to_numpy(), frame["target"].to_numpy()
    gap, log_v, log_t = np.abs(v - t), np.log10(v), np.log10(t)
    t1 = np.log10(1 + gap**1.2 / (np.minimum(v, t) + 1e-3 * np.maximum(v, t)))
    t2 = 0.01 * np.abs(log_v - log_t) ** 3
    msle = (np.log10(1 + v) - np.log10(1 + t)) ** 2
    hits = np.floor(log_v) == np.floor(log_t)
    return [x.mean() for x in (t1 + t2, t1, t2, gap, gap**2, msle, hits, np.abs(log_v - log_t))]


def product(path: Path) -> list[float]:
    """All that `numviz score --json` computes."""
    from numviz.analysis.scoring import score_file, summary

    metrics = summary(score_file(path, device="cpu"))["metrics"]
    return [mean for name, mean in metrics.items() if name != "accuracy"]


def write_sample(path: Path, rows: int, *, labels: bool, digits: int, **dialect: str) -> Path:
    random = np.random.default_rng(0)
    target = 10 ** random.uniform(-6, 12, rows)
    frame = pd.DataFrame({"target": target, "prediction": target * random.lognormal(0, 1, rows)})
    if labels:
        frame.insert(0, "item", [f"item {row}" for row in range(rows)])
    frame.to_csv(path, index=False, float_format=f"%.{digits}g", **dialect)
    return path


def extra_megabytes(path: Path, warm_up: Path) -> float:
    """The rise of a fresh process's peak memory over that of scoring a tiny file. Linux only."""
    script = (
        "import re, sys, pathlib; from benchmarks.scoring import product\n"
        "for name in sys.argv[1:]:\n"
        "    product(name); status = pathlib.Path('/proc/self/status').read_text()\n"
        "    print(re.search(r'VmHWM:\\s*(\\d+)', status)[1])"
    )
    before, after = subprocess.check_output([sys.executable, "-c", script, warm_up, path]).split()
    return (int(after) - int(before)) / 1024


def compare(title: str, path: Path, reference: Path | None = None) -> None:
    reference = reference or path
    np.testing.assert_allclose(product(path), baseline(reference), rtol=1e-5)
    print_row(title, lambda: product(path), lambda: baseline(reference))


def print_row(title: str, numviz: Callable[[], object], pandas: Callable[[], object]) -> None:
    ours, base = median_seconds({"ours": numviz, "base": pandas}).values()
    work = min(timed(numviz)[0] for _ in range(5)) / min(timed(pandas)[0] for _ in range(5))
    print(f"| {title} | {ours:.2f} s | {base:.2f} s | {ours / base:.2f}× | {work:.2f}× |")


def compare_join(title: str, folder: Path, ids: np.ndarray) -> None:
    """All of `score --truth`, against pandas' reading and merging alone."""
    from numviz.analysis.scoring import score_file, summary

    random = np.random.default_rng(0)
    target = 10 ** random.uniform(-6, 12, ROWS)
    frame = pd.DataFrame({"id": ids, "target": target})
    frame["prediction"] = target * random.lognormal(0, 1, ROWS)
    truth, path = folder / "truth.csv", folder / "shuffled.csv"
    frame[["id", "target"]].to_csv(truth, index=False, float_format="%.6g")
    shuffled = frame[["id", "prediction"]].sample(frac=1, random_state=0)
    shuffled.to_csv(path, index=False, float_format="%.6g")

    def joined() -> float:
        return float(summary(score_file(path, truth=truth, device="cpu"))["metrics"]["mae"])

    def merged() -> pd.DataFrame:
        return pd.read_csv(path).merge(pd.read_csv(truth), on="id")

    np.testing.assert_allclose(joined(), merged().eval("abs(prediction - target)").mean())
    print_row(title, joined, merged)


def compare_joins(folder: Path) -> None:
    print("\n| --truth in another order | numviz | pandas' read and merge | ratio | of CPU time |")
    print("| --- | --- | --- | --- | --- |")
    scattered = np.random.default_rng(0).choice(10**12, ROWS, replace=False)
    compare_join("ids that count the rows", folder, np.arange(ROWS))
    compare_join("scattered ids of 12 digits", folder, scattered)
    compare_join("ids of text", folder, np.array([f"item-{row}" for row in range(ROWS)]))


def write_answers(path: Path, rows: int) -> Path:
    """Worked answers of about 300 characters and 13 numbers. A third of them end wrongly."""
    random = np.random.default_rng(0)
    boxes, each, price = random.integers(2, 500, (3, rows)).tolist()
    slips = random.choice([0, 0, 10], rows).tolist()
    answers = [
        f"Let us work this out step by step. There are {a} boxes with {b} pens in each, so there "
        f"are {a} * {b} = {a * b:,} pens in all.\nEach pen is sold for ${c}, and so the shop takes "
        f"{a * b} * {c} = ${a * b * c:,}.\nStep 3 is to check this against the {a} boxes of the "
        f"question. The answer is ${a * b * c + slip:,}."
        for a, b, c, slip in zip(boxes, each, price, slips, strict=True)
    ]
    frame = pd.DataFrame({"target": np.prod([boxes, each, price], 0), "output": answers})
    if path.suffix == ".csv":
        frame.to_csv(path, index=False)
    else:
        frame.to_json(path, orient="records", lines=True)
    return path


def extracted(path: Path) -> list[float]:
    """All of `score --extract last`."""
    from numviz.analysis.scoring import score_file, summary

    metrics = summary(score_file(path, extract="last", device="cpu"))["metrics"]
    return [metrics[name] for name in ("accuracy", "mae", "mall")]


def compare_extraction(folder: Path, other: Path) -> None:
    print("| --extract last, 100,000 answers | CPU time | the baseline's | ratio |")
    print("| --- | --- | --- | --- |")
    with checkout(other) as process:
        against(process, extracted, write_answers(folder / "few.csv", 9))  # Pays for the imports.
        for name in ("answers.jsonl", "answers.csv"):
            path = write_answers(folder / name, ROWS // 10)
            (seconds, ours), (old_seconds, old) = against(process, extracted, path)
            np.testing.assert_allclose(ours, old)
            print(
                f"| {name} | {seconds:.2f} s | {old_seconds:.2f} s | {seconds / old_seconds:.2f}× |"
            )
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="another checkout, for --extract last")
    other = parser.parse_args().baseline
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if other:
            compare_extraction(folder, other)
        print("| 1,000,000 rows | numviz | pandas + NumPy | ratio | of CPU time |")
        print("| --- | --- | --- | --- | --- |")
        large = write_sample(folder / "large.csv", ROWS, labels=True, digits=6)
        compare("a label and two numbers of 6 digits", large)
        for digits in (6, 17):
            bare = write_sample(folder / "bare.csv", ROWS, labels=False, digits=digits)
            compare(f"two numbers of {digits} digits", bare)
        commas = write_sample(folder / "de.csv", ROWS, labels=True, digits=6, sep=";", decimal=",")
        compare("the first with decimal commas, against the clean file", commas, large)
        compare_joins(folder)

        small = write_sample(folder / "small.csv", ROWS // 10, labels=True, digits=6)
        tiny = write_sample(folder / "tiny.csv", 100, labels=True, digits=6)
        print("\n| | 100,000 rows | 1,000,000 rows | ratio |\n| --- | --- | --- | --- |")
        few, many = median_seconds(
            {"small": lambda: product(small), "large": lambda: product(large)}
        ).values()
        print(f"| time | {few:.3f} s | {many:.3f} s | {many / few:.1f}× |")
        if sys.platform == "linux":
            few, many = (extra_megabytes(path, tiny) for path in (small, large))
            print(f"| extra peak memory | {few:.0f} MB | {many:.0f} MB | {many / few:.1f}× |")

        command = [sys.executable, "-m", "numviz", "score", "--json", str(large)]
        whole = median_seconds({"command": lambda: subprocess.check_output(command)}, repeats=3)
        print(f"\nThe whole command, start-up and imports included: {whole['command']:.1f} s")


if __name__ == "__main__":
    main()
