"""A comparison of models in words."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from numviz.errors import quoted


def verdict_sentences(
    comparison: Mapping[str, Any], labels: Mapping[str, str], rows: int
) -> Iterator[str]:
    """Which models are identical, which is better, where metrics disagree, and who failed."""
    for group in comparison["identical"]:
        yield f"{in_words(map(quoted, group))} are identical: their answers agree in every row."
    if not (rivals := comparison["rivals"]):
        return

    label, leader = labels[comparison["metric"]], quoted(comparison["leader"])
    claims = {
        "beaten": f"{leader} is better than",
        "disagree": f"{leader} is ahead of",
        "unclear": f"we cannot tell whether {leader} is better than",
    }
    parts = [
        f"{claim} {in_words(names)}"
        for outcome, claim in claims.items()
        if (names := [quoted(name) for name in rivals if rivals[name]["outcome"] == outcome])
    ]
    first, *others = rivals.values()
    tally = "" if others else f": it wins {first['wins']:,} and loses {first['defeats']:,}"
    if tally and first["wins"] < first["defeats"]:
        tally += ", but its wins weigh more"
    yield f"By {label}, on {_rows(rows)}, {'; '.join(parts)}{tally}."

    for name, rival in rivals.items():
        if rival["metrics_against"]:
            yield from _disagreement(leader, quoted(name), rival, labels)

    failures = comparison["metrics"][comparison["metric"]]["failures"]
    if failed := [f"{quoted(name)} in {_rows(count)}" for name, count in failures.items() if count]:
        yield f"An answer that is missing or has no {label} loses its row: {in_words(failed)}."


def _disagreement(
    leader: str, name: str, rival: Mapping[str, Any], labels: Mapping[str, str]
) -> Iterator[str]:
    ours, theirs, by_extremes = (
        in_words(labels[key] for key in rival[side])
        for side in ("metrics_for", "metrics_against", "against_by_extremes")
    )
    if ours:
        result = ", so neither is better outright" * (rival["outcome"] == "disagree")
        yield f"The metrics disagree{result}: {ours} for {leader}, but {theirs} for {name}."
    else:
        yield f"{name} has the better mean by {theirs}."
    if by_extremes:
        yield f"The latter's lead by {by_extremes} comes from a few extreme rows."


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def in_words(words: Iterable[str]) -> str:
    *others, last = list(words) or [""]
    return f"{', '.join(others)} and {last}" if others else last
