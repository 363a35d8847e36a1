"""Which model is better, on every row, and where the metrics disagree."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from numviz.analysis.scoring.duels import Duel
from numviz.analysis.scoring.model import ModelScores
from numviz.analysis.scoring.rows import SHARES, Floats
from numviz.analysis.scoring.verdict_text import verdict_sentences

CONFIDENCE = 0.99
_NOT_NAMED = ("mall_t1", "mall_t2", "accuracy")
"""Left out where a verdict lists the metrics for and against, unless one of them decides."""

Record = dict[str, Any]


def compare(
    models: Sequence[ModelScores], rows: Mapping[str, int], deciding: Sequence[str], among: int = 0
) -> Record:
    """The `comparison` of the JSON.

    `rows` counts, for each metric, the rows in which any model has a value. A model must lead
    clearly by the first metric of `deciding`, and trail by none of the others. If these are only
    some of the models that are compared, `among` counts all of them.
    """
    headline = deciding[0]
    metrics = {key: _compare_means(models, key, count) for key, count in rows.items()}
    groups = _identical_groups(models)
    distinct = [group[0] for group in groups]

    # Starting from the best mean, the leader seldom changes, and its duels are run once.
    leader, *others = sorted(distinct, key=lambda model: model.name != metrics[headline]["best"])
    limit = (1 - CONFIDENCE) / max(math.comb(among or len(distinct), 2), 1)  # Bonferroni's rule.
    rivals: dict[str, Record] = {}
    for model in others:
        duel = _duel(leader, model, headline)
        if duel.lead < 0:
            leader, rivals = model, {}
        else:
            rivals[model.name] = _judge(leader, model, duel, metrics, deciding, limit)
    rivals = {
        model.name: rivals.get(model.name)
        or _judge(leader, model, _duel(leader, model, headline), metrics, deciding, limit)
        for model in distinct
        if model is not leader
    }

    identical = [[model.name for model in group] for group in groups if len(group) > 1]
    beats_all = all(rival["outcome"] == "beaten" for rival in rivals.values())
    has_twin = any(leader.name in group for group in identical)
    comparison = {
        "metric": headline,
        "better": leader.name if beats_all and not has_twin else None,
        "confidence": CONFIDENCE,
        "leader": leader.name,
        "rivals": rivals,
        "identical": identical,
        "metrics": metrics,
    }
    sentences = verdict_sentences(comparison, leader.scorer.labels, leader.used["accuracy"])
    return comparison | {"verdict": " ".join(sentences)}


def _judge(
    leader: ModelScores,
    rival: ModelScores,
    duel: Duel,
    metrics: Record,
    deciding: Sequence[str],
    limit: float,
) -> Record:
    """The leader against one other model. `duel` is by the first metric of `deciding`."""

    @functools.cache
    def clipped_lead(key: str) -> float:
        return (duel if key == deciding[0] else _duel(leader, rival, key)).lead

    def lead(key: str) -> float:
        ours, theirs = (metrics[key]["means"][model.name] for model in (leader, rival))
        if ours is None or theirs is None:
            return clipped_lead(key) if key in deciding else 0
        return float(ours - theirs if key in SHARES else theirs - ours)

    p_value = duel.p_value()
    if p_value > limit:
        p_value = min(p_value, duel.p_value_of_mean())
    named = [key for key in metrics if key in deciding or key not in _NOT_NAMED]
    against = [key for key in named if lead(key) < 0]
    objections = [key for key in deciding if key in against]
    by_extremes = [key for key in objections if p_value <= limit and clipped_lead(key) >= 0]
    outcome = "beaten" if objections == by_extremes else "disagree"
    return {
        "outcome": "unclear" if p_value > limit else outcome,
        "wins": duel.wins,
        "defeats": duel.defeats,
        "p_value": float(p_value),
        "metrics_for": [key for key in named if lead(key) > 0],
        "metrics_against": against,
        "against_by_extremes": by_extremes,
    }


def _duel(ours: ModelScores, theirs: ModelScores, key: str) -> Duel:
    return Duel(_losses(ours, key), _losses(theirs, key))


@np.errstate(over="ignore")
def _losses(model: ModelScores, key: str) -> Floats:
    if key in model.kept:
        return -model.kept[key] if key in SHARES else model.kept[key]
    # MAE and MSE are seldom needed beside the headline, and quicker to redo than to keep.
    errors = np.abs(model.scorer.pred.floats - model.scorer.target.floats)
    return errors * errors if key == "mse" else errors


def _compare_means(models: Sequence[ModelScores], key: str, rows: int) -> Record:
    """A model that fails in some of the rows has no mean here, since the rest may flatter it."""
    means = {model.name: model.means[key] if model.used[key] == rows else None for model in models}
    known = {name: mean for name, mean in means.items() if mean is not None}
    best = None
    if len(known) == len(means):
        best = (max if key in SHARES else min)(known, key=known.__getitem__)
    return {
        "rows": rows,
        "means": means,
        "failures": {model.name: rows - model.used[key] for model in models},
        "best": best,
        "differences": {
            name: {"mean": mean - known[best]}
            for name, mean in known.items()
            if best is not None and name != best
        },
    }


def _identical_groups(models: Sequence[ModelScores]) -> list[list[ModelScores]]:
    """The models, with those that give the same answer in every row in one group."""
    groups: list[list[ModelScores]] = []
    for model in models:
        for group in groups:
            answers = group[0].scorer.pred.floats, model.scorer.pred.floats
            # The means also see the digits that a float has no room for.
            if group[0].means == model.means and np.array_equal(*answers, equal_nan=True):
                group.append(model)
                break
        else:
            groups.append([model])
    return groups
