"""Which loss wins under which metric, by the code of `numviz score` and by every seed."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numviz.analysis.comparison.contenders import BASELINE
from numviz.analysis.comparison.scale import Scale
from numviz.analysis.comparison.verdict_text import verdict_sentences
from numviz.analysis.scoring import (
    SHARES,
    ModelScores,
    Record,
    Scores,
    compare,
    score_file,
    score_models,
)
from numviz.errors import InputError
from numviz.losses import LOSSES, bind_loss
from numviz.numerics.search import Floats
from numviz.writing.tables import csv_table

METRICS = ("log_mae", "mall", "msle", "e_acc", "mae", "mse")
SIGNED_METRICS = ("asinh", "mae", "mse")


def columns_for(names: Sequence[str]) -> dict[str, str]:
    """Each loss's column in the predictions. In a formula's name `score` might see another role."""
    plain = [BASELINE, *(name for name, loss in LOSSES.items() if loss.is_built_in)]
    own = [name for name in names if name not in plain]
    return {
        name: f"pred_{name}" if name in plain else f"pred_own{own.index(name) + 1}"
        for name in names
    }


def predictions_csv(
    targets: Floats, predictions: Mapping[str, Floats], lines: ArrayLike | None = None
) -> str:
    columns = {} if lines is None else {"line": np.asarray(lines)}
    columns["target"] = targets
    columns |= dict(zip(columns_for([*predictions]).values(), predictions.values(), strict=True))
    return csv_table([columns, *zip(*(x.tolist() for x in columns.values()), strict=True)])


def judge_losses(targets: ArrayLike, predictions: Mapping[str, ArrayLike]) -> Record:
    """Say which loss wins under which metric, given what networks trained under each predict.

    One loss beats another if `numviz score` finds the median of its seeds' predictions clearly
    better, and its worst seed is better than the other's best.

    Args:
        targets: (N,), of rows that no network has seen.
        predictions: For each of two or more losses, by its name or as "baseline": (seeds, N).

    Returns:
        The `verdict` in words; for each of the `metrics` its `winner` or None, and the losses that
        are `best` or cannot be told from the best; and each loss's means and errors by decade.

    Raises:
        InputError: If the shapes do not fit, or a name is no loss.

    Examples:
        >>> import numpy as np, numviz
        >>> y = np.geomspace(1, 1e6, 50)
        >>> found = numviz.judge_losses(y, {"mall": [y * 1.1] * 3, "baseline": [y * 3] * 3})
        >>> found["metrics"]["log_mae"]["winner"]
        'mall'
    """
    y = np.asarray(targets, dtype=float)
    runs = {name: np.asarray(v, dtype=float) for name, v in predictions.items()}
    shapes = {v.shape for v in runs.values()}
    if len(runs) < 2 or y.ndim != 1 or len(shapes) > 1 or min(shapes)[1:] != y.shape:
        raise InputError("Give targets (N,), and predictions (seeds, N) for two losses or more.")
    trial = _Trial(y, runs)
    metrics = {}
    for key in trial.keys:
        best = trial.best(key, [*runs])
        winner = None if best[1:] else best[0]
        label = trial.models[best[0]].scorer.labels[key]
        metrics[key] = {"label": label, "rows": trial.rows[key], "winner": winner, "best": best}
    duel = None
    if {"mall", BASELINE} <= runs.keys():
        pairs = {key: trial.best(key, ["mall", BASELINE]) for key in trial.keys}
        duel = {key: None if best[1:] else best[0] for key, best in pairs.items()}
    return {
        "verdict": " ".join(verdict_sentences(metrics, duel, len(runs), len(y))),
        "metrics": metrics,
        "mall_against_baseline": duel,
        "losses": {name: trial.record(name) for name in runs},
    }


class _Trial:
    """Every loss's scores: of the median of its seeds' predictions, and of each seed."""

    def __init__(self, y: Floats, runs: Mapping[str, Floats]) -> None:
        self.columns = columns_for([*runs])
        keys = SIGNED_METRICS if y.min() < 0 else METRICS
        added = [bind_loss("asinh", scale=max(Scale.of(y).unit, 1e-15))] if y.min() < 0 else []

        def scored(predictions: Any) -> Scores:
            file = predictions_csv(y, dict(zip(runs, predictions, strict=True))).encode()
            names = [*self.columns.values()]
            return score_file(file, predictions=names, loss=added, keep_totals=True, device="cpu")

        median = scored([np.median(v, axis=0) for v in runs.values()])
        # A verdict by any metric needs that metric's value in each row.
        models, self.rows = score_models([model.scorer for model in median.models], 3, keys)
        self.models: dict[str, ModelScores] = dict(zip(runs, models, strict=True))
        self.keys = [key for key in keys if self.rows[key]]
        self.seeds = [scored(one).comparison or {} for one in zip(*runs.values(), strict=True)]

    def best(self, key: str, names: Sequence[str]) -> list[str]:
        """Of these losses, those that no other beats, and then those that none of them beats."""
        unbeaten = [a for a in names if not any(self._beats(b, a, key) for b in names)]
        close = [a for a in names if not any(self._beats(b, a, key) for b in unbeaten)]
        return sorted(close, key=lambda name: (name not in unbeaten, sum(self._costs(name, key))))

    def _beats(self, ours: str, theirs: str, key: str) -> bool:
        if not max(self._costs(ours, key)) < min(self._costs(theirs, key)):
            return False
        pair = [self.models[ours], self.models[theirs]]
        return bool(compare(pair, self.rows, [key], len(self.models))["better"] == pair[0].name)

    def _costs(self, name: str, key: str) -> list[float]:
        """Each seed's mean, signed so that lower is better. A seed that fails rows is the worst."""
        means = self._seed_means(name, key)
        return [math.inf if x is None else -x if key in SHARES else x for x in means]

    def record(self, name: str) -> Record:
        model = self.models[name]
        return {
            "column": model.name,
            "means": {
                key: model.means[key] if model.used[key] == self.rows[key] else None
                for key in self.keys
            },
            "means_of_seeds": {key: self._seed_means(name, key) for key in self.keys},
            "by_decade": [
                {
                    "decade": decade,
                    "rows": part.used["accuracy"],
                    "means": {key: part.means[key] for key in self.keys},
                }
                for decade, part in model.by_decade.items()
            ],
        }

    def _seed_means(self, name: str, key: str) -> list[float | None]:
        return [seed["metrics"][key]["means"][self.columns[name]] for seed in self.seeds]
