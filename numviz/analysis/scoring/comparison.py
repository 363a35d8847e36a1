"""Which model is better, on every row, and where the metrics disagree."""

import functools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from numviz.analysis.scoring.duels import Duel
from numviz.analysis.scoring.model import ModelScores
from numviz.analysis.scoring.rows import SHARES, Floats
from numviz.errors import quoted

CONFIDENCE = 0.99
_NOT_NAMED = ("mall_t1", "mall_t2", "accuracy")
"""Left out where a verdict lists the metrics for and against, unless one of them decides."""

Record = dict[str, Any]


def compare(
    models: Sequence[ModelScores], rows: Mapping[str, int], deciding: Sequence[str]
) -> Record:
    """The `comparison` of the JSON.

    `rows` counts, for each metric, the rows in which any model has a value. A model must lead
    clearly by the first metric of `deciding`, and trail by none of the others.
    """
    headline = deciding[0]
    metrics = {key: _compare_means(models, key, count) for key, count in rows.items()}
    twins = _identical_groups(models)
    distinct = {group[0].name: group[0] for group in twins}

    @functools.cache
    def duel(ours: str, theirs: str, key: str) -> Duel:
        return Duel(_losses(distinct[ours], key), _losses(distinct[theirs], key))

    def ahead(ours: str, theirs: str) -> str:
        return ours if duel(ours, theirs, headline).lead >= 0 else theirs

    def favoured(ours: str, theirs: str, key: str) -> str | None:
        means = metrics[key]["means"]
        if means[ours] is not None and means[theirs] is not None:
            lead = (means[theirs] - means[ours]) * (-1 if key in SHARES else 1)
        else:
            lead = duel(ours, theirs, key).lead if key in deciding else 0
        return ours if lead > 0 else theirs if lead < 0 else None

    # Starting from the best mean, the leader seldom changes, and no duel is run twice.
    by_mean = sorted(distinct, key=lambda name: name != metrics[headline]["best"])
    leader = functools.reduce(ahead, by_mean)
    named = [key for key in rows if key in deciding or key not in _NOT_NAMED]
    limit = (1 - CONFIDENCE) / max(math.comb(len(distinct), 2), 1)  # Bonferroni's rule.
    rivals = {}
    for name in (name for name in distinct if name != leader):
        main = duel(leader, name, headline)
        p_value = main.p_value()
        if p_value > limit:
            p_value = min(p_value, main.p_value_of_mean())
        sides = {key: favoured(leader, name, key) for key in named}
        against = [key for key, side in sides.items() if side == name]
        disagree = any(duel(leader, name, key).lead < 0 for key in deciding if key in against)
        rivals[name] = {
            "outcome": "unclear" if p_value > limit else "disagree" if disagree else "beaten",
            "wins": main.wins,
            "defeats": main.defeats,
            "p_value": float(p_value),
            "metrics_for": [key for key, side in sides.items() if side == leader],
            "metrics_against": against,
        }
        duel.cache_clear()  # Each duel holds an array as long as the file.

    identical = [[model.name for model in group] for group in twins if len(group) > 1]
    beats_all = all(rival["outcome"] == "beaten" for rival in rivals.values())
    comparison = {
        "metric": headline,
        "better": leader if beats_all and not any(leader in group for group in identical) else None,
        "confidence": CONFIDENCE,
        "leader": leader,
        "rivals": rivals,
        "identical": identical,
        "metrics": metrics,
    }
    return comparison | {"verdict": " ".join(_sentences(comparison, models))}


def _losses(model: ModelScores, key: str) -> Floats:
    return -model.kept[key] if key in SHARES else model.kept[key]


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


def _sentences(comparison: Record, models: Sequence[ModelScores]) -> Iterator[str]:
    labels, key, rivals = models[0].scorer.labels, comparison["metric"], comparison["rivals"]
    leader, rows = quoted(comparison["leader"]), models[0].used["accuracy"]
    for group in comparison["identical"]:
        yield f"{_listed(map(quoted, group))} are identical: their answers agree in every row."
    if not rivals:
        return

    claims = {
        "beaten": f"{leader} is better than",
        "disagree": f"{leader} is ahead of",
        "unclear": f"we cannot tell whether {leader} is better than",
    }
    parts = [
        f"{claim} {_listed(names)}"
        for outcome, claim in claims.items()
        if (names := [quoted(name) for name in rivals if rivals[name]["outcome"] == outcome])
    ]
    first, *others = rivals.values()
    tally = "" if others else f": it wins {first['wins']:,} and loses {first['defeats']:,}"
    yield f"By {labels[key]}, on {_rows(rows)}, {'; '.join(parts)}{tally}."

    for name, rival in rivals.items():
        if rival["metrics_against"]:
            ours, theirs = (
                _listed(labels[key] for key in rival[side])
                for side in ("metrics_for", "metrics_against")
            )
            yield _disagreement(leader, quoted(name), ours, theirs, rival["outcome"])

    failures = comparison["metrics"][key]["failures"]
    if failed := [f"{quoted(name)} in {_rows(count)}" for name, count in failures.items() if count]:
        yield f"An answer that is missing or has no {labels[key]} loses its row: {_listed(failed)}."


def _disagreement(leader: str, rival: str, ours: str, theirs: str, outcome: str) -> str:
    if not ours:
        return f"A few extreme rows give {rival} the better mean by {theirs}."
    split = f"{ours} for {leader}, but {theirs} for {rival}"
    if outcome == "disagree":
        return f"The metrics disagree, so neither is better outright: {split}."
    return f"The means disagree: {split}."


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _listed(words: Iterable[str]) -> str:
    *others, last = list(words) or [""]
    return f"{', '.join(others)} and {last}" if others else last
