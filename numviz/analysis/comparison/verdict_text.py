"""A comparison of losses in words."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from numviz.analysis.comparison.contenders import BASELINE, label_of
from numviz.analysis.scoring import in_words


def verdict_sentences(
    metrics: Mapping[str, Any], duel: Mapping[str, str | None] | None, losses: int, rows: int
) -> Iterator[str]:
    """`duel` has the winner of MALL and the baseline, or None, under each metric."""

    def under(keys: Iterable[str], all_of_them: str = "every") -> str:
        labels = [metrics[key]["label"] for key in keys]
        return f"{all_of_them} metric" if len(labels) == len(metrics) else in_words(labels)

    outcomes: dict[tuple[str, ...], list[str]] = {}
    for key, metric in metrics.items():
        outcomes.setdefault(tuple(sorted(metric["best"])), []).append(key)
    yield f"{rows:,} held-out rows were judged."
    for best, keys in sorted(outcomes.items(), key=lambda outcome: len(outcome[0])):
        names = in_words("the baseline" if name == BASELINE else label_of(name) for name in best)
        names = names.replace("the", "The", 1) if best[0] == BASELINE else names
        if len(best) == 1:
            yield f"{names} wins by {under(keys)}."
        elif len(best) < losses:
            yield f"{names} lead by {under(keys)}, but we cannot tell which of them is best."
        else:
            yield f"We cannot tell which loss is best by {under(keys, 'any')}."

    if duel is None:
        return
    wins, defeats, ties = (
        [key for key in duel if duel[key] == side] for side in ("mall", BASELINE, None)
    )
    baseline = "the baseline, squared error on the logarithm,"
    loses = f" It loses to it by {under(defeats)}." if defeats else ""
    if wins:
        but = f", but not by {under(ties)}" if ties else ""
        yield f"MALL beats {baseline} by {under(wins)}{but}.{loses}"
    else:
        yield f"MALL does not beat {baseline} by any metric.{loses}"
