"""Every feature through Python, the command and the page, on a small and on a large input.

    python -m benchmarks.features [python] [command] [page] [--only TEXT]

The large input is about ten times the usual size. A row's gap is its time on that input over that
of a floor: the least work that could do the job, or else the small input's time for each item.
Times are CPU time on one thread, and for a page those of the server. The rows with a model need the
hf extra and distilgpt2.
"""

import argparse
import contextlib
import functools
import gc
import os
import pkgutil
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import cross_entropy

import numviz
from benchmarks import feature_inputs as made
from benchmarks.servers import cpu_seconds, numviz_app
from benchmarks.timing import timed
from numviz.figures import FIGURES, get_figure
from tests.support import IS_DRAWN, ROOT, chromium

Work = Callable[[Any], object]
FORMULA = "formula:log10(1 + abs(v-t)^1.2/(min(v,t) + 0.001*max(v,t))) + 0.01*abs(log10(v/t))^3"


class Row(NamedTuple):
    given: Callable[[int], Any]
    """Makes an input of some size."""
    small: int
    large: int
    work: Any
    """A function of the input, a command with `{}` for it, or the page that takes it."""
    floor: str = ""
    """A name in FLOORS or PYTHON."""


def api(name: str) -> Any:
    """Such as "analysis.tuner:tune"."""
    return pkgutil.resolve_name(f"numviz.{name}")


def call(name: str, *arguments: Any, **options: Any) -> Work:
    return lambda given: api(name)(given, *arguments, **options)


def each(work: Work) -> Work:
    return lambda items: [work(item) for item in items]


def on_text(work: Work) -> Work:
    return lambda path: work(path.read_text())


def export(work: Work) -> Work:
    return lambda ids: [work(get_figure(name).chart()) for name in ids.split(",")]


def charts(name: str, moves: list[dict[str, Any]]) -> None:
    for settings in moves:
        with contextlib.suppress(numviz.InputError):
            get_figure(name).chart(**settings)


def aggregated(t: np.ndarray) -> object:
    return api("analysis.aggregation:aggregated_loss")(torch.tensor(t + 1), torch.tensor(t), "nst3")


def boundary(digits: int) -> object:
    pair = [10**digits - 1, 10**digits]
    return api("analysis.boundary:softmax_boundary")(pair, pair[1], scheme="nst1")


def step(name: str, batch: tuple[torch.Tensor, torch.Tensor]) -> None:
    vocabulary = api("nn:NumberVocabulary").from_texts([*"0123456789", *["word"] * 4000])
    api(f"nn:{name}")(vocabulary)(*batch).backward()


def score(path: Path, **options: str) -> object:
    return api("analysis.scoring:summary")(api("analysis.scoring:score_file")(path, **options))


def fit(path: Path) -> object:
    return numviz.compare_losses(path, "price", steps=200, progress=False)


def landscape(network: tuple[Any, Any]) -> object:
    return numviz.loss_landscape(*network, ["mse"], size=21)


def train(path: Path) -> object:
    corpus = api("lab:load_corpus")(path)
    return api("lab:evaluate")(api("lab:train")(corpus, recipe=api("lab:Recipe")(epochs=2)), corpus)


def repair(path: Path) -> None:
    source = api("analysis.embeddings.sources:from_file")(path.name, path.read_bytes())
    for figure in ("table_figure", "rare_figure"):
        api(f"analysis.embeddings.real_figures:{figure}")(source).chart()


@functools.cache
def model() -> tuple[Any, Any]:
    return api("hf.numbers:load_causal")(made.MODEL)


def distributions(path: Path) -> None:
    for prompt in pd.read_csv(path)["prompt"]:
        api("hf:number_distribution")(*model(), prompt)


def generate(path: Path) -> None:
    """As many samples as the tree has branches."""
    options = {"do_sample": True, "num_return_sequences": 40, "max_new_tokens": 5}
    for prompt in pd.read_csv(path)["prompt"]:
        model()[0].generate(**model()[1](prompt, return_tensors="pt"), pad_token_id=0, **options)


def plain_mall(t: np.ndarray) -> np.ndarray:
    v = t[::-1]
    t1 = np.log10(1 + abs(v - t) ** 1.2 / (np.minimum(v, t) + 1e-3 * np.maximum(v, t)))
    return t1 + 0.01 * abs(np.log10(v / t)) ** 3


FLOORS: dict[str, Work] = {
    "NumPy": plain_mall,
    "50 × NumPy": lambda t: [plain_mall(t).sum() for _ in range(50)],
    "cross-entropy": lambda batch: cross_entropy(*batch).backward(),
    "Decimal": each(Decimal),
    "a regex": on_text(lambda text: [*map(Decimal, re.findall("[0-9]+", text))]),
    "read_csv": pd.read_csv,
    "read_json": partial(pd.read_json, lines=True),
    "forward passes": lambda net: [net[0](net[1][0]).sum().item() for _ in range(21 * 21)],
    "30 copies": lambda path: [table.copy().size for table in [np.load(path)] * 30],
    "generate": generate,
    "Figure 6": lambda moves: charts("fig6", [{"target": x} for x in made.shares(len(moves))]),
}
PYTHON = {
    "mall": Row(made.numbers, 1000, 10**7, lambda t: numviz.mall(t + 1, t), "NumPy"),
    "a formula": Row(
        made.numbers, 1000, 10**7, lambda t: api("losses:get_loss")(FORMULA)(t + 1, t), "NumPy"
    ),
    "aggregated loss": Row(made.numbers, 1000, 10**6, aggregated, "NumPy"),
    "best guess": Row(made.numbers, 1000, 10**6, numviz.best_guess, "50 × NumPy"),
    "fused loss": Row(
        made.batch, 100, 10**4, partial(step, "CrossEntropyWithNumberLoss"), "cross-entropy"
    ),
    "deferred": Row(made.batch, 100, 10**4, partial(step, "DeferredNumberLoss"), "cross-entropy"),
    "read_number": Row(made.texts, 100, 10**5, each(numviz.read_number), "Decimal"),
    "tokenize": Row(made.texts, 100, 10**4, each(numviz.get_tokenizer("nst3").tokenize), "Decimal"),
    "find_numbers": Row(
        made.text, 100, 20_000, on_text(lambda text: [*numviz.find_numbers(text)]), "a regex"
    ),
    "audit": Row(made.text, 100, 20_000, on_text(call("analysis.audit:audit_text")), "a regex"),
    "compare": Row(made.texts, 10, 100, each(call("analysis.aggregation:compare", 1000))),
    "boundary": Row(int, 3, 12, boundary),
    "report card": Row(made.formulas, 1, 10, each(call("analysis.report_card:report_card"))),
    "tuner": Row(made.shares, 1, 10, each(lambda x: api("analysis.tuner:tune")(1, 1e6, x))),
    "claims": Row(made.shares, 1, 3, each(lambda x: api("analysis.claims:check_claims")(gain=x))),
    "score": Row(made.predictions, 1000, 10**6, score, "read_csv"),
    "extract": Row(made.answers, 100, 10**5, partial(score, extract="last"), "read_json"),
    "fit": Row(made.table, 200, 20_000, fit),
    "landscape": Row(made.network, 100, 10**4, landscape, "forward passes"),
    "distribution": Row(made.prompts, 1, 4, distributions, "generate"),
    "embeddings": Row(made.embeddings, 100, 10**4, repair, "30 copies"),
    "lab": Row(made.corpus, 300, 30_000, train),
    "PNG": Row(made.figure_ids, 1, 10, export(call("render.image:to_image"))),
    "CSV": Row(made.figure_ids, 1, 10, export(call("render.data:to_csv"))),
    "Plotly": Row(made.figure_ids, 1, 10, export(lambda chart: chart.to_plotly())),
} | {
    f"figure {name}": Row(partial(made.moves, name), 1, 10, partial(charts, name), "Figure 6")
    for name in FIGURES
    if name != "numbers"
}
COMMANDS = {
    **{
        name: Row(int, 0, 0, name)
        for name in ("table", "report", "claims", "lesson", "losses", "decoders")
    },
    "compare": Row(int, 0, 0, "compare 999 1000"),
    "boundary": Row(int, 0, 0, "boundary 1999 2000 --target 2000"),
    "figures": Row(made.figure_ids, 1, 10, "figures --only {}"),
    "figures as HTML": Row(made.figure_ids, 1, 10, "figures --format html --only {}"),
    "site": Row(int, 0, 0, "site"),
    "tokenize": Row(made.text, 100, 20_000, "tokenize --text {}", "audit"),
    "score": Row(made.predictions, 1000, 10**6, "score {}", "score"),
    "score --out": Row(made.predictions, 1000, 10**6, "score {} --out rows.csv", "score"),
    "fit": Row(made.table, 200, 20_000, "fit {} --target price --steps 200", "fit"),
    "inspect": Row(
        made.prompts, 1, 4, f"inspect {made.MODEL} --prompts {{}} --out a.csv", "distribution"
    ),
    "train": Row(made.corpus, 300, 30_000, "train {} --epochs 2", "lab"),
    "bench": Row(made.corpus, 300, 3000, "bench {} --epochs 2 --seeds 2 --decoders vocab-gm,dexp"),
    "train, to save": Row(int, 0, 0, "train synthetic --epochs 1 --save ../run.safetensors"),
    "predict": Row(int, 0, 0, "predict ../run.safetensors 'It costs [MASK] cents.'"),
}
PAGES = {
    **{path.stem: Row(int, 0, 0, path.stem) for path in sorted(ROOT.glob("pages/*.py"))},
    "score, uploading": Row(made.predictions, 1000, 10**6, "score", "score"),
    "audit, uploading": Row(made.text, 100, 20_000, "your_text", "audit"),
    "fit, uploading": Row(made.table, 200, 20_000, "your_table", "read_csv"),
    "embeddings, uploading": Row(
        made.embeddings, 100, 10**4, "embeddings?table.source=upload", "embeddings"
    ),
}


def in_python(name: str, given: Any) -> float:
    torch.set_num_threads(1)
    gc.freeze()  # A collection would charge this row for what the others have loaded.
    return timed(FLOORS.get(name) or PYTHON[name].work, given)[0]


def as_command(*words: str) -> float:
    with tempfile.TemporaryDirectory(dir=made.FOLDER.name) as folder:
        before = sum(os.times()[2:4])
        env = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(ROOT)}
        subprocess.run(
            [sys.executable, *words], check=True, capture_output=True, cwd=folder, env=env
        )
        return sum(os.times()[2:4]) - before


@contextlib.contextmanager
def visitor() -> Iterator[Callable[[str, Any], float]]:
    """Yield a function that times the opening of a page, or an upload to it."""
    with numviz_app() as app, chromium() as browser:

        def visit(name: str, file: Any) -> float:
            with browser.new_page() as page:
                page.set_default_timeout(120_000)
                start = cpu_seconds(app)
                page.goto(app.url + PAGES[name].work.removeprefix("home"))
                page.wait_for_function(IS_DRAWN)
                if file:
                    start = cpu_seconds(app)
                    page.locator("input[type=file]").first.set_input_files(file)
                    page.get_by_role("button", name="Remove").wait_for(state="attached")
                    # An example's chart is drawn already, so only a resting server shows the end.
                    before = start - 1
                    while cpu_seconds(app) > before + 0.02:
                        before = cpu_seconds(app)
                        page.wait_for_timeout(500)
                    page.wait_for_function(IS_DRAWN)
                return cpu_seconds(app) - start

        yield visit


def measure(
    rows: dict[str, Row],
    seconds: Callable[[str, Any], float],
    start: tuple[str, float] = ("", 0),
) -> None:
    """Print a table. `start` names and times what each row must pay before its work."""
    print("\n| feature | sizes | small, ms | large, ms | floor | gap |")
    print("| --- | --- | --: | --: | --- | --: |")
    for name, row in rows.items():
        if not start[1]:  # In one process, only the first call pays for the imports.
            seconds(name, row.given(row.small + 1))
        small, given = seconds(name, row.given(row.small)), row.given(row.large)
        large = seconds(name, given) if row.large else small
        floor, least = start
        if row.floor:
            in_python(row.floor, row.given(row.small))
            floor = " + ".join(filter(None, [floor, row.floor]))
            least += in_python(row.floor, given)
        elif not floor:
            floor, least = "linear growth", small * row.large / row.small
        sizes = f"{row.small:,} and {row.large:,}" if row.large else ""
        times = f"{small * 1e3:,.1f} | {large * 1e3:,.0f}"
        print(f"| {name} | {sizes} | {times} | {floor} | {large / least:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ways", nargs="*", default=["python", "command", "page"])
    parser.add_argument("--only", action="append", help="the features whose name has this text")
    args = parser.parse_args()

    def chosen(rows: dict[str, Row]) -> dict[str, Row]:
        return {
            name: rows[name] for name in rows if any(part in name for part in args.only or [""])
        }

    def command(name: str, given: Any) -> float:
        return as_command(
            "-m", "numviz", *(word.format(given) for word in shlex.split(COMMANDS[name].work))
        )

    if "python" in args.ways:
        measure(chosen(PYTHON), in_python)
    if "command" in args.ways:
        measure(chosen(COMMANDS), command, ("import torch", as_command("-c", "import torch")))
    if "page" in args.ways:
        with visitor() as visit:
            visit("home", None)
            measure(chosen(PAGES), visit, ("Table 1's page", visit("table", None)))


if __name__ == "__main__":
    main()
