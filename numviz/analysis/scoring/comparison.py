"""Models against each other, on the rows that all of them have, with paired intervals."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from numviz.analysis.scoring.rows import SHARES, Floats
from numviz.errors import quoted

CONFIDENCE = 0.99
FEWEST_DIFFERING = 8
"""With fewer rows that differ, even winning them all happens by chance more than once in 100."""


@np.errstate(over="ignore", invalid="ignore")
def paired_sums(models: Sequence[Mapping[str, Floats]]) -> np.ndarray:
    """For some rows, (metric, kind, model, model). These add up over the parts of a table.

    The kinds are the number of common rows, the first model's sum, and the sum of the differences
    and of their squares.
    """
    count = len(models)
    sums = np.zeros((len(models[0]), 4, count, count))
    for own, key in zip(sums, models[0], strict=True):
        values = np.stack([model[key] for model in models])
        if np.isnan(totals := values.sum(axis=1)).any():
            values = values[:, ~np.isnan(values).any(axis=0)]
            totals = values.sum(axis=1)
        own[0], own[1] = values.shape[1], totals[:, None]
        for first in range(count - 1):
            gaps = values[first] - values[first + 1 :]
            own[2:, first, first + 1 :] = gaps.sum(axis=1), np.einsum("ij,ij->i", gaps, gaps)
        own[2:] = own[2] - own[2].T, own[3] + own[3].T
    return sums


def compare_metric(key: str, sums: np.ndarray, names: Sequence[str]) -> dict[str, Any]:
    """Each model's mean on the common rows, and its difference from the best model."""
    rows = int(sums[0, 0, 0])
    means = sums[1, :, 0] / rows if rows else np.full(len(names), np.nan)
    best = int(np.argmin(-means if key in SHARES else means))
    differences = {
        name: {
            "mean": _finite(sums[2, at, best] / rows) if rows else None,
            "interval": _interval(
                rows, float(sums[2, at, best]), float(sums[3, at, best]), len(names)
            ),
        }
        for at, name in enumerate(names)
        if at != best
    }
    return {
        "rows": rows,
        "means": {name: _finite(mean) for name, mean in zip(names, means, strict=True)},
        "best": names[best] if rows else None,
        "differences": differences if rows else {},
    }


@np.errstate(over="ignore", invalid="ignore")
def verdict(label: str, losses: Mapping[str, Floats], best: str | None) -> tuple[str | None, str]:
    """The model that beats every other, if there is one, and a sentence. Lower losses are better.

    A lead must also hold when each row that only the leader leaves out costs it the worst loss
    that any model has.
    """
    if best is None:
        return None, f"Cannot tell which is better: the models have no row in common for {label}."
    common = ~np.any([np.isnan(own) for own in losses.values()], axis=0)
    ours, beaten, level, hollow = losses[best], [], [], []
    worst = max(np.nanmax(own) for own in losses.values())
    for name, theirs in losses.items():
        if name == best:
            continue
        gaps, spared = (theirs - ours)[common], theirs[np.isnan(ours) & ~np.isnan(theirs)]
        if not _is_clear(gaps, len(losses)):
            level.append(name)
        elif spared.size and not _is_clear(np.append(gaps, spared - worst), len(losses)):
            hollow.append(name)
        else:
            beaten.append(name)
    rows = f"{common.sum():,} common row{'s' * int(common.sum() != 1)}"
    parts = [f"{quoted(best)} is better than {_listed(beaten)}"] if beaten else []
    if level:
        parts.append(f"cannot tell whether {quoted(best)} is better than {_listed(level)}")
    if hollow:
        parts.append(
            f"cannot tell whether {quoted(best)} is better than {_listed(hollow)}, since its lead "
            "may come from the rows that it leaves out"
        )
    return None if level or hollow else best, f"By {label}, on {rows}: {'; '.join(parts)}."


def _is_clear(gaps: Floats, models: int) -> bool:
    bounds = _interval(gaps.size, float(gaps.sum()), float(np.dot(gaps, gaps)), models)
    return bool(bounds and bounds[0] > 0 and np.count_nonzero(gaps) >= FEWEST_DIFFERING)


def _interval(rows: int, total: float, squares: float, models: int) -> list[float] | None:
    """Student's interval of a mean difference, widened for the number of pairs (Bonferroni)."""
    from scipy.special import stdtrit

    if rows < 2 or not math.isfinite(squares):
        return None
    mean, pairs = total / rows, models * (models - 1) / 2
    error = math.sqrt(max(squares - total * mean, 0) / (rows - 1) / rows)
    half = float(stdtrit(rows - 1, 1 - (1 - CONFIDENCE) / 2 / pairs)) * error
    return [mean - half, mean + half]


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _listed(names: list[str]) -> str:
    *others, last = map(quoted, names)
    return f"{', '.join(others)} and {last}" if others else last
