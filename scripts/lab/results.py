"""Repeat docs/lab-results.md: train what is missing, write its CSV and chart, print its tables.

    python -m scripts.lab.results PUBLISHED_FOLDER

The folder holds the files that scripts/lab/corpora.py names, and GSM8K's train.jsonl as
gsm8k_train.jsonl. Finished runs are kept, so the same command resumes.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from numviz import lab
from numviz.errors import InputError
from numviz.files import write_atomically
from numviz.lab.results import Result
from numviz.render.image import to_image
from numviz.writing.tables import csv_table, markdown_table
from scripts.lab import causal, corpora, masked, summary
from scripts.lab.tuning import Trial, best_weight

COLUMNS = (
    "corpus method split weight seed readout numbers n e_acc log_mae exact invalid cpu_seconds"
)


def run_studies(published: Path, runs: Path) -> summary.Studies:
    torch.set_num_threads(1)
    steps = causal.calculations(corpora.read_published(published / "gsm8k_train.jsonl").decode())
    built = {path.stem: lab.load_corpus(path) for path in corpora.build(published, runs)}
    pending = {summary.CAUSAL: causal.trials(steps, runs / "causal")} | {
        name: masked.trials(corpus, runs / "masked") for name, corpus in built.items()
    }
    studies: summary.Studies = {name: {} for name in pending}
    for name, trials in pending.items():
        for trial in trials:
            studies[name][trial.method] = trial
            print(f"{name}: {trial.method} is done.", file=sys.stderr)
    return studies


def raw_rows(corpus: str, trial: Trial) -> Iterator[list[Any]]:
    """A row for each weight tried on dev, and for each seed and read-out on test."""
    chosen = best_weight(trial.tried) if trial.tried else None
    for weight, whole in [*trial.tried.items(), *((chosen, result) for result in trial.results)]:
        parts = {"all": whole} | ({"quantities": whole.quantities()} if whole.calendar else {})
        for numbers, result in parts.items():
            run = [corpus, trial.method, result.split, weight, result.seed, result.readout]
            yield [*run, numbers, len(result.targets), *_figures(result)]


def _figures(result: Result) -> list[float]:
    means = result.hits(), result.log_errors(), result.is_exact(), ~result.valid()
    return [*(round(float(each.mean()), 5) for each in means), round(result.cpu_seconds, 1)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("published", type=Path)
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="(default runs)")
    parser.add_argument("--out", type=Path, default=Path("docs"), help="(default docs)")
    args = parser.parse_args()
    try:
        studies = run_studies(args.published, args.runs)
    except InputError as error:
        sys.exit(str(error))
    rows = [row for name, s in studies.items() for t in s.values() for row in raw_rows(name, t)]
    write_atomically(args.out / "lab-results.csv", csv_table([COLUMNS.split(), *rows]).encode())
    image = to_image(summary.chart(studies), "Does a number loss help?", format="png", dpi=110)
    write_atomically(args.out / "images" / "lab-results.png", image)
    print(*map(markdown_table, summary.tables(studies)), sep="\n\n")


if __name__ == "__main__":
    main()
