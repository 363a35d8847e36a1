"""What a run predicted on held-out sentences, and the scores of one run or of several seeds."""

import itertools
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from numviz.errors import InputError
from numviz.lab.corpus import Corpus, Example
from numviz.lab.model import Epoch, TrainedRun
from numviz.lab.recipe import OWN
from numviz.lab.text import is_calendar
from numviz.losses import mall
from numviz.numerics import metrics

NA_FROM = 0.5
"""From this share of invalid output, a result has no scores."""

Interval = tuple[float, float]


@dataclass(frozen=True)
class Result:
    corpus: str
    test_corpus: str
    split: str
    decoder: str
    seed: int
    targets: list[Decimal]
    predictions: list[Decimal | None]
    fallback: Decimal
    """The training median, which stands in for an invalid output in LogMAE and MALL."""
    phantoms: int | None
    """Outputs that are neither the target nor any training value. None if there are no tokens."""
    seconds: float
    cpu_seconds: float
    curve: list[Epoch]
    best_epoch: int
    readout: str = OWN
    calendar: list[bool] | None = None
    """Which targets are years or days of a month."""

    def to_json(self) -> dict[str, Any]:
        """Plain data, with each number as exact text."""
        texts = [None if value is None else str(value) for value in self.predictions]
        targets, fallback = [*map(str, self.targets)], str(self.fallback)
        return {**vars(self), "targets": targets, "predictions": texts, "fallback": fallback}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        exact: dict[str, Any] = {
            "targets": [*map(Decimal, data["targets"])],
            "predictions": [text and Decimal(text) for text in data["predictions"]],
            "fallback": Decimal(data["fallback"]),
            "curve": [Epoch(*epoch) for epoch in data["curve"]],
        }
        return cls(**(data | exact))

    def quantities(self) -> Self:
        """The result on the sentences whose target is no calendar number."""
        kept = [not dated for dated in self.calendar or [False] * len(self.targets)]
        targets = [*itertools.compress(self.targets, kept)]
        predictions = [*itertools.compress(self.predictions, kept)]
        return replace(self, targets=targets, predictions=predictions, phantoms=None, calendar=None)

    def valid(self) -> NDArray[np.bool_]:
        return np.array([value is not None for value in self.predictions])

    def floats(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Predictions, with the fallback for an invalid one, and targets."""
        guesses = [value or self.fallback for value in self.predictions]
        return np.array(guesses, dtype=float), np.array(self.targets, dtype=float)

    def hits(self) -> NDArray[np.bool_]:
        return metrics.same_decade([value or 0 for value in self.predictions], self.targets)

    def is_exact(self) -> NDArray[np.bool_]:
        return np.array([v == t for v, t in zip(self.predictions, self.targets, strict=True)])

    def log_errors(self) -> NDArray[np.float64]:
        return metrics.log_errors(*self.floats())


@dataclass(frozen=True, kw_only=True)
class Score:
    """Means over seeds. Shares lie in 0…1, intervals are at 99%, and None reads NA."""

    corpus: str
    test_corpus: str
    split: str
    decoder: str
    seeds: list[int]
    n_test: int
    e_acc: float | None = None
    e_acc_interval: Interval | None = None
    e_acc_wald_interval: Interval | None = None
    e_acc_sd: float | None = None
    log_mae: float | None = None
    log_mae_interval: Interval | None = None
    log_mae_sd: float | None = None
    log_mae_of_valid: float | None = None
    mall: float | None = None
    exact: float
    invalid: float
    phantom: float | None
    seconds: float
    cpu_seconds: float
    readout: str = OWN
    n_quantities: int | None = None
    """The test sentences whose target is no year and no day of a month."""
    e_acc_of_quantities: float | None = None
    log_mae_of_quantities: float | None = None
    exact_of_quantities: float | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def held_out(corpus: Corpus, split: str = "test") -> Sequence[Example]:
    if split not in ("dev", "test") or not getattr(corpus, split):
        raise InputError(f"{corpus.name} has no {split} rows to score.")
    return corpus.dev if split == "dev" else corpus.test


def evaluate(
    run: TrainedRun,
    corpus: Corpus,
    test: Corpus | None = None,
    split: str = "test",
    readout: str | None = None,
) -> Result:
    """Predict the sentences of a held-out split.

    Args:
        run: What `train` or `load_run` gave.
        corpus: The corpus that the run was trained on.
        test: Another corpus whose sentences to predict instead.
        split: "test", or "dev" while you are tuning.
        readout: "own", "mode" or "median". By default it is the recipe's.

    Returns:
        The `targets` and `predictions`, one for each sentence, which `score` takes.

    Raises:
        InputError: If the split is empty, or the read-out is unknown.

    Examples:
        >>> from numviz import lab
        >>> corpus = lab.load_corpus("synthetic")
        >>> len(lab.evaluate(lab.train(corpus, "median"), corpus).predictions)
        600
    """
    test = test or corpus
    examples = held_out(test, split)
    targets = [example.value for example in examples]
    predictions = run.predict([example.text for example in examples], readout)
    candidates = {None, *(example.value for example in corpus.train)}
    phantoms = sum(
        v not in candidates and v != t for v, t in zip(predictions, targets, strict=True)
    )
    return Result(
        corpus=corpus.name,
        test_corpus=test.name,
        split=split,
        decoder=run.decoder_name,
        seed=run.seed,
        targets=targets,
        predictions=predictions,
        fallback=statistics.median(example.value for example in corpus.train),
        phantoms=phantoms if run.decoder.writes_tokens else None,
        seconds=run.seconds,
        cpu_seconds=run.cpu_seconds,
        curve=run.curve,
        best_epoch=run.best_epoch,
        readout=readout or run.recipe.readout,
        calendar=[is_calendar(*example) for example in examples],
    )


def score(*results: Result) -> Score:
    """Score one decoder's results on the same sentences.

    An invalid output is a miss for E-Acc. In LogMAE and MALL it counts as the training median,
    because leaving it out would reward failing on the hard sentences. The intervals are over
    sentences, so more seeds do not narrow them as more sentences would.

    Args:
        *results: What `evaluate` or `compare` gave, one result for each seed.

    Returns:
        Means over the seeds, with 99% intervals. `e_acc` is a share from 0 to 1, and `log_mae`
        is in decades. Both are None if half of the outputs or more are invalid.

    Examples:
        >>> from numviz import lab
        >>> corpus = lab.load_corpus("synthetic")
        >>> lab.score(lab.evaluate(lab.train(corpus, "median"), corpus)).invalid
        0.0
    """
    first, n = results[0], len(results[0].targets)
    invalid = float(np.mean([~result.valid() for result in results]))
    phantoms = [result.phantoms / n for result in results if result.phantoms is not None]
    return Score(
        corpus=first.corpus,
        test_corpus=first.test_corpus,
        split=first.split,
        decoder=first.decoder,
        seeds=[result.seed for result in results],
        n_test=n,
        exact=float(np.mean([result.is_exact() for result in results])),
        invalid=invalid,
        phantom=float(np.mean(phantoms)) if phantoms else None,
        seconds=float(np.mean([result.seconds for result in results])),
        cpu_seconds=float(np.mean([result.cpu_seconds for result in results])),
        readout=first.readout,
        n_quantities=len(first.quantities().targets),
        **(_accuracy(results) | _of_quantities(results) if invalid < NA_FROM else {}),
    )


def _of_quantities(results: Sequence[Result]) -> dict[str, Any]:
    results = [result.quantities() for result in results]
    if not results[0].targets:
        return {}
    hits, errors = _by_seed_and_sentence(results).mean((1, 2)).tolist()
    return {
        "e_acc_of_quantities": hits,
        "log_mae_of_quantities": errors,
        "exact_of_quantities": float(np.mean([result.is_exact() for result in results])),
    }


def _accuracy(results: Sequence[Result]) -> dict[str, Any]:
    hits, errors = _by_seed_and_sentence(results)
    e_acc, n, several = float(hits.mean()), hits.shape[1], len(results) > 1
    return {
        "e_acc": e_acc,
        "e_acc_interval": metrics.wilson_interval(e_acc, n),
        "e_acc_wald_interval": metrics.wald_interval(e_acc, n),
        "e_acc_sd": float(hits.mean(1).std(ddof=1)) if several else None,
        "log_mae": float(errors.mean()),
        "log_mae_interval": metrics.bootstrap_interval(errors.mean(0)),
        "log_mae_sd": float(errors.mean(1).std(ddof=1)) if several else None,
        "log_mae_of_valid": float(errors[np.array([r.valid() for r in results])].mean()),
        "mall": float(np.mean([float(mall(*result.floats()).mean()) for result in results])),
    }


class Difference(NamedTuple):
    e_acc: float
    e_acc_interval: Interval
    log_mae: float
    log_mae_interval: Interval


def difference(results: Sequence[Result], others: Sequence[Result]) -> Difference:
    """`results` minus `others`, sentence by sentence, with 99% bootstrap intervals.

    Pairing removes the difficulty that both share, so it shows gaps that two separate intervals
    would hide.
    """
    hits, errors = _by_seed_and_sentence(results).mean(1) - _by_seed_and_sentence(others).mean(1)
    interval = metrics.bootstrap_interval
    return Difference(float(hits.mean()), interval(hits), float(errors.mean()), interval(errors))


def _by_seed_and_sentence(results: Sequence[Result]) -> NDArray[np.float64]:
    """Hits and log errors, as (2, seeds, sentences)."""
    return np.array([[r.hits() for r in results], [r.log_errors() for r in results]], dtype=float)
