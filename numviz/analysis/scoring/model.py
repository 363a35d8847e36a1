"""One prediction column's rows summed up, in one pass over blocks that fit the CPU's cache."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from numviz.analysis.scoring.carries import Carries, find_carries
from numviz.analysis.scoring.rows import METRICS, NO_DECADE, Floats, RowScorer
from numviz.reading.tables.threads import map_in_threads

_BLOCK_ROWS = 1 << 16
_LOWEST_DECADE = -324
_BINS = NO_DECADE - _LOWEST_DECADE + 1


@dataclass(frozen=True)
class Means:
    means: dict[str, float | None]
    """For each of `METRICS`. None where no row can be used, or the sum overflows a float."""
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

    @property
    def name(self) -> str:
        return self.scorer.pred.name

    def per_row(self) -> dict[str, Floats]:
        """An array for each of `METRICS`, with NaN where a row is not used."""
        return self.scorer(slice(0, len(self.mall))).metrics

    def worst(self, count: int) -> list[int]:
        """The rows of highest MALL, highest first. An exact prediction is never among them."""
        # The worst of any sample bound the worst of all from below, which spares a long sort.
        sample = np.sort(np.nan_to_num(self.mall[::100]))
        bound = sample[-count] if 0 < count <= sample.size else 0
        rows = np.flatnonzero(self.mall >= bound if bound else self.mall > 0)
        return rows[np.argsort(-self.mall[rows], kind="stable")][:count].tolist()


@np.errstate(over="ignore")
def score_model(scorer: RowScorer, group_size: int) -> ModelScores:
    """Score every row. Token boundaries are those of NST with groups of `group_size` digits."""
    mall = np.empty(len(scorer.pred.floats))

    def score_block(start: int) -> tuple[np.ndarray, Carries]:
        rows = slice(start, start + _BLOCK_ROWS)
        metrics, decades = scorer(rows)
        mall[rows] = metrics["mall"]
        carries = find_carries(scorer.pred.floats[rows], scorer.target.floats[rows], group_size)
        return _sums_by_decade(metrics, decades), carries._replace(rows=carries.rows + start)

    sums, carries = zip(*map_in_threads(score_block, range(0, len(mall), _BLOCK_ROWS)), strict=True)
    binned = np.sum(sums, axis=0)
    by_decade = {
        None if place == _BINS - 1 else place + _LOWEST_DECADE: _means(binned[..., place])
        for place in np.flatnonzero(binned[:, 1].any(axis=0)).tolist()
    }
    rows, boundaries, gaps = map(np.concatenate, zip(*carries, strict=True))
    order = np.argsort(gaps, kind="stable")
    overall = _means(binned.sum(axis=-1))
    return ModelScores(
        overall.means, overall.used, scorer, by_decade, mall, rows[order], boundaries[order]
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


def _means(sums: np.ndarray) -> Means:
    pairs = dict(zip(METRICS, sums.tolist(), strict=True))
    return Means(
        {key: total / n if n and total < math.inf else None for key, (total, n) in pairs.items()},
        {key: int(n) for key, (_, n) in pairs.items()},
    )
