"""Made-up inputs of any size, for the benchmark of all features."""

import functools
import itertools
import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from benchmarks.audit import made_up_lines
from benchmarks.scoring import write_answers, write_sample
from numviz.figures import get_figure
from numviz.figures.settings import controls_of
from numviz.live.recording import sliders_of

FOLDER = tempfile.TemporaryDirectory()
MODEL = "distilbert/distilgpt2"
RANDOM = random.Random(0)


def _file(suffix: str) -> Callable[[Callable[[Path, int], object]], Callable[[int], Path]]:
    """Turn `write(path, size)` into a function from a size to a file."""

    def decorate(write: Callable[[Path, int], object]) -> Callable[[int], Path]:
        @functools.cache
        def made(size: int) -> Path:
            path = Path(FOLDER.name, f"{write.__name__}-{size}{suffix}")
            write(path, size)
            return path

        return made

    return decorate


answers = _file(".jsonl")(write_answers)


@_file(".csv")
def predictions(path: Path, rows: int) -> None:
    write_sample(path, rows, labels=True, digits=6)


@_file(".txt")
def text(path: Path, lines: int) -> None:
    path.write_text("".join(itertools.islice(made_up_lines(), lines)))


@_file(".csv")
def table(path: Path, rows: int) -> None:
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 5)), columns=[*"abcde"])
    frame.assign(price=10 ** (3 + frame.a + frame.b / 2)).to_csv(path, index=False)


@_file(".csv")
def corpus(path: Path, rows: int) -> None:
    texts = [f"Shop {row} sold [MASK] items of kind {row % 9} last year." for row in range(rows)]
    values = numbers(rows) ** 0.1 * 10.0 ** (np.arange(rows) % 9)
    pd.DataFrame({"text": texts, "value": values}).to_csv(path, index=False)


@_file(".csv")
def prompts(path: Path, rows: int) -> None:
    asked = [f"In {1950 + row} the town had a population of" for row in range(rows)]
    pd.DataFrame({"prompt": asked, "target": 1000}).to_csv(path, index=False)


@_file(".npy")
def embeddings(path: Path, rows: int) -> None:
    np.save(path, np.random.default_rng(0).standard_normal((rows, 768), np.float32))


def numbers(count: int) -> np.ndarray:
    return np.round(10 ** np.random.default_rng(0).uniform(0, 9, count), 2)


def formulas(count: int) -> list[str]:
    """Each is new, so that no result comes from a cache."""
    return [f"formula:log(1 + abs(v - t)^{RANDOM.uniform(1, 2)})" for _ in range(count)]


def batch(rows: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Logits and labels for digits and 4,000 words."""
    return torch.randn(rows, 4010, requires_grad=True), torch.randint(20, (rows,))


def network(rows: int) -> tuple[torch.nn.Module, tuple[torch.Tensor, torch.Tensor]]:
    layers = torch.nn.Linear(8, 64), torch.nn.ReLU(), torch.nn.Linear(64, 1)
    return torch.nn.Sequential(*layers), (torch.randn(rows, 8), torch.rand(rows, 1))


def moves(name: str, count: int) -> list[dict[str, Any]]:
    """A figure's settings after each of several moves of one slider from its start."""
    figure = get_figure(name)
    controls = controls_of(figure.settings())
    stops = [
        {slider: controls[slider].write(stop)}
        for slider in sliders_of(figure, figure.settings())
        for stop in controls[slider].stops
    ]
    return RANDOM.choices(stops or [{}], k=count)


def texts(count: int) -> list[str]:
    return [f"{number:.2f}" for number in numbers(count)]


def shares(count: int) -> list[float]:
    return [RANDOM.uniform(0.1, 0.6) for _ in range(count)]


def figure_ids(count: int) -> str:
    return ",".join(f"fig{1 + place % 10}" for place in range(count))
