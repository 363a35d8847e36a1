"""The prediction columns' rows summed up, in one pass over blocks that fit the CPU's cache."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from numviz.analysis.scoring.carries import Carries, find_carries
from numviz.analysis.scoring.rows import METRICS, NO_DECADE, Floats, RowScorer

_BLOCK_ROWS = 1 << 16
_MOST_THREADS = 4  # More would only queue for the GIL between the short array operations.
_LOWEST_DECADE = -324
_ROUNDING = 1e-9
_BINS = NO_DECADE - _LOWEST_DECADE + 1


@dataclass(frozen=True)
class Means:
    means: dict[str, float | None]
    """For each metric. None where no row can be used, or the sum overflows a float."""
    used: dict[str, int]


@dataclass(frozen=True)
class ModelScores(Means):
    """One prediction column against the target."""

    scorer: RowScorer
    by_decade: dict[int | None, Means]
    """By the target's decade. None collects the targets that are zero or negative."""
    kept: dict[str, Floats]
    """Each row's value, or NaN, for MALL and the metric that decides between models."""
    at_boundary: NDArray[np.intp]
    """The rows whose error lies at a token boundary, the nearest miss first."""
    boundaries: Floats
    """The round number that each of those rows straddles."""
    below_zero: dict[str, int] = field(default_factory=dict)
    """For each added loss, the rows in which it is negative."""

    @property
    def name(self) -> str:
        return self.scorer.pred.name

    @property
    def mall(self) -> Floats:
        return self.kept["mall"]

    @property
    def wrong_signs(self) -> int:
        """How many predictions are above 0 where the target is below, or the other way round."""
        v, t = self.scorer.pred.floats, self.scorer.target.floats
        if self.used["log_mae"] == self.used["mae"]:  # Every pair is positive.
            return 0
        return int(np.count_nonzero((v < 0) & (t > 0)) + np.count_nonzero((v > 0) & (t < 0)))

    def worst(self, count: int) -> list[int]:
        """The rows of highest MALL, highest first. An exact prediction is never among them."""
        # The worst of any sample bound the worst of all from below, which spares a long sort.
        sample = np.sort(np.nan_to_num(self.mall[::100]))
        bound = sample[-count] if 0 < count <= sample.size else 0
        rows = np.flatnonzero(self.mall >= bound if bound else self.mall > 0)
        return rows[np.argsort(-self.mall[rows], kind="stable")][:count].tolist()


def score_models(
    scorers: Sequence[RowScorer], group_size: int, keep: Sequence[str]
) -> tuple[list[ModelScores], dict[str, int]]:
    """Score every row, and count for each metric the rows in which any model has a value.

    Token boundaries are those of NST with groups of `group_size` digits. The rows' own values are
    kept for MALL and the metrics in `keep`.
    """
    length, size = len(scorers[0].target.floats), _BLOCK_ROWS // math.ceil(len(scorers) / 2)
    kept = [{key: np.empty(length) for key in ("mall", *keep)} for _ in scorers]

    def score_block(start: int) -> tuple[list[tuple[np.ndarray, Carries, list[int]]], Any]:
        rows, parts, blocks = slice(start, start + size), [], []
        for scorer, own in zip(scorers, kept, strict=True):
            metrics, decades = scorer(rows)
            for key, values in own.items():
                values[rows] = metrics[key]
            found = find_carries(scorer.pred.floats[rows], scorer.target.floats[rows], group_size)
            found = found._replace(rows=found.rows + start)
            negative = [int((metrics[key] < -_ROUNDING).sum()) for key in scorer.losses]
            parts.append((_sums_by_decade(metrics, decades), found, negative))
            blocks.append(metrics)
        return parts, _rows_with_a_value(blocks) if len(scorers) > 1 else 0

    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
        parts, counts = zip(*pool.map(score_block, range(0, length, size)), strict=True)
    models = [
        _gathered(scorer, own, blocks)
        for scorer, own, *blocks in zip(scorers, kept, *parts, strict=True)
    ]
    if len(models) == 1:
        return models, models[0].used
    return models, dict(zip(models[0].used, np.sum(counts, axis=0).tolist(), strict=True))


def _rows_with_a_value(models: list[dict[str, Floats]]) -> list[int]:
    counts = []
    for key in models[0]:
        lacking = np.isnan(models[0][key])
        if lacking.any():
            lacking = np.all([np.isnan(model[key]) for model in models], axis=0)
        counts.append(lacking.size - int(np.count_nonzero(lacking)))
    return counts


@np.errstate(over="ignore", invalid="ignore")
def _gathered(scorer: RowScorer, kept: dict[str, Floats], parts: list[Any]) -> ModelScores:
    sums, carries, negative = zip(*parts, strict=True)
    binned = np.sum(sums, axis=0)
    by_decade = {
        None if place == _BINS - 1 else place + _LOWEST_DECADE: _means(
            scorer.labels, binned[..., place]
        )
        for place in np.flatnonzero(binned[: len(METRICS), 1].any(axis=0)).tolist()
    }
    rows, boundaries, gaps = map(np.concatenate, zip(*carries, strict=True))
    order = np.argsort(gaps, kind="stable")
    overall = _means(scorer.labels, binned.sum(axis=-1))
    below_zero = dict(zip(scorer.losses, np.sum(negative, axis=0).tolist(), strict=True))
    at_boundary = rows[order], boundaries[order]
    return ModelScores(
        overall.means, overall.used, scorer, by_decade, kept, *at_boundary, below_zero
    )


def _sums_by_decade(metrics: dict[str, Floats], decades: NDArray[np.int64]) -> np.ndarray:
    """Return (metric, total or count, decade)."""
    bins = decades - _LOWEST_DECADE
    everyone = np.bincount(bins, minlength=_BINS)
    sums = []
    for values in metrics.values():
        totals, counts = np.bincount(bins, values, _BINS), everyone
        if np.isnan(totals).any():
            used = ~np.isnan(values)
            totals = np.bincount(bins[used], values[used], _BINS)
            counts = np.bincount(bins[used], minlength=_BINS)
        sums.append((totals, counts))
    return np.array(sums, dtype=np.float64)


def _means(keys: Iterable[str], sums: np.ndarray) -> Means:
    pairs = dict(zip(keys, sums.tolist(), strict=True))
    return Means(
        {
            key: total / n if n and math.isfinite(total) else None
            for key, (total, n) in pairs.items()
        },
        {key: int(n) for key, (_, n) in pairs.items()},
    )
