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
from numviz.analysis.scoring.comparison import CONFIDENCE, compare_metric, paired_sums, verdict
from numviz.analysis.scoring.rows import METRICS, NO_DECADE, SHARES, Floats, RowScorer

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
    mall: Floats
    """Each row's MALL, or NaN."""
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
    def wrong_signs(self) -> int:
        """How many predictions are above 0 where the target is below, or the other way round."""
        v, t = self.scorer.pred.floats, self.scorer.target.floats
        return int(np.count_nonzero((v < 0) & (t > 0)) + np.count_nonzero((v > 0) & (t < 0)))

    def per_row(self) -> dict[str, Floats]:
        """An array for each metric, with NaN where a row is not used."""
        return self.scorer(slice(0, len(self.mall))).metrics

    def worst(self, count: int) -> list[int]:
        """The rows of highest MALL, highest first. An exact prediction is never among them."""
        # The worst of any sample bound the worst of all from below, which spares a long sort.
        sample = np.sort(np.nan_to_num(self.mall[::100]))
        bound = sample[-count] if 0 < count <= sample.size else 0
        rows = np.flatnonzero(self.mall >= bound if bound else self.mall > 0)
        return rows[np.argsort(-self.mall[rows], kind="stable")][:count].tolist()


def score_models(
    scorers: Sequence[RowScorer], group_size: int, deciding: str
) -> tuple[list[ModelScores], dict[str, Any] | None]:
    """Score every row, and compare the models if there are several, with a verdict by `deciding`.

    Token boundaries are those of NST with groups of `group_size` digits.
    """
    length, size = len(scorers[0].target.floats), _BLOCK_ROWS // math.ceil(len(scorers) / 2)
    kept = {key: np.empty((len(scorers), length)) for key in ("mall", deciding)}

    def score_block(start: int) -> tuple[list[tuple[np.ndarray, Carries, list[int]]], Any]:
        rows, parts, blocks = slice(start, start + size), [], []
        for at, scorer in enumerate(scorers):
            metrics, decades = scorer(rows)
            for key, values in kept.items():
                values[at, rows] = metrics[key]
            found = find_carries(scorer.pred.floats[rows], scorer.target.floats[rows], group_size)
            found = found._replace(rows=found.rows + start)
            negative = [int((metrics[key] < -_ROUNDING).sum()) for key in scorer.losses]
            parts.append((_sums_by_decade(metrics, decades), found, negative))
            blocks.append(metrics)
        return parts, paired_sums(blocks) if len(scorers) > 1 else 0

    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
        parts, paired = zip(*pool.map(score_block, range(0, length, size)), strict=True)
    models = [
        _gathered(scorer, mall, own)
        for scorer, mall, *own in zip(scorers, kept["mall"], *parts, strict=True)
    ]
    return models, _compared(models, paired, deciding, kept[deciding]) if models[1:] else None


@np.errstate(over="ignore", invalid="ignore")
def _gathered(scorer: RowScorer, mall: Floats, parts: list[Any]) -> ModelScores:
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
        overall.means, overall.used, scorer, by_decade, mall, *at_boundary, below_zero
    )


@np.errstate(over="ignore", invalid="ignore")
def _compared(
    models: list[ModelScores], paired: Sequence[np.ndarray], deciding: str, values: Floats
) -> dict[str, Any]:
    names, labels = [model.name for model in models], models[0].scorer.labels
    sums = zip(labels, np.sum(paired, axis=0), strict=True)
    metrics = {key: compare_metric(key, own, names) for key, own in sums}
    losses = dict(zip(names, -values if deciding in SHARES else values, strict=True))
    better, sentence = verdict(labels[deciding], losses, metrics[deciding]["best"])
    return {
        "metric": deciding,
        "better": better,
        "verdict": sentence,
        "confidence": CONFIDENCE,
        "metrics": metrics,
    }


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
