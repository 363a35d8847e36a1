"""A comparison of losses in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from numviz.analysis.comparison.contenders import BASELINE, label_of
from numviz.analysis.scoring import in_words
from numviz.losses import LOSSES


def verdict_sentences(
    metrics: Mapping[str, Any], duel: Mapping[str, str | None] | None, losses: int, rows: int
) -> Iterator[str]:
    """`duel` has the winner of MALL and the baseline, or None, under each metric."""
    outcomes: dict[tuple[str, ...], list[str]] = {}
    for key, metric in metrics.items():
        # MALL and MSE name both a loss and a metric.
        score = metric["label"] + " score" * (key in LOSSES)
        outcomes.setdefault(tuple(sorted(metric["best"])), []).append(score)
    yield f"{rows:,} held-out rows were judged."
    for best, scores in sorted(outcomes.items(), key=lambda outcome: len(outcome[0])):
        what = "result by every metric" if len(outcomes) == 1 else in_words(scores)
        names = " or ".join("the baseline" if n == BASELINE else label_of(n) for n in best)
        if len(best) == losses:
            yield f"We cannot tell which loss gives the best {what.replace('every', 'any')}."
        else:
            doubt = "; we cannot tell which" * (len(best) > 1)
            yield f"Training with {names} gives the best {what}{doubt}."

    if duel is not None:
        baseline = "the baseline, squared error on the logarithm,"
        if wins := [*duel.values()].count("mall"):
            yield f"MALL beats {baseline} by {wins} of the {len(duel)} metrics."
        else:
            tie = "" if any(duel.values()) else ", and does not lose to it: no gap is clear"
            yield f"MALL does not beat {baseline} by any metric{tie}."
