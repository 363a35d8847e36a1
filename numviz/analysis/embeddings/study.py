"""What Triangle repair does to number embeddings, and to rows that were never trained."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.stats import spearmanr
from torch import Tensor
from torch.nn.functional import linear

from numviz.errors import InputError
from numviz.losses import triangle
from numviz.nn.products import faster_products

# Larger tables are sampled, so that the cost of a measurement grows only with the number of rows.
MOST_SHOWN, MOST_QUERIES = 1000, 250
GAPS = 24
# Work goes block by block: a block stays in the processor's cache, and needs no copy of the table.
BLOCK_ENTRIES = 1 << 17


@dataclass(frozen=True)
class Treatment:
    """Scramble a share of the rows, then repair them all, or only those."""

    scrambled: float = 0.0
    seed: int = 0
    only_scrambled: bool = False
    alpha: float = 0.1
    steps: int = 0


@dataclass(frozen=True)
class Geometry:
    """A treated table. Distances are in units of the untreated rows' RMS distance from their mean.

    How far apart two numbers are is counted in places along the table, which for 0…999 is their
    difference, and still means something across NST's 33 decades.
    """

    projection: np.ndarray
    """The rows `EmbeddingStudy.shown` on the untreated table's first two principal components."""
    violations: np.ndarray
    """|X − P|² of each interior row, in the table's own units."""
    variance: float
    """As a share of the untreated table's."""
    drift: float
    """The mean distance from the untreated rows."""
    gap_distances: np.ndarray
    """The mean distance between rows that are `EmbeddingStudy.gaps` places apart."""
    correlation: float
    """Spearman's ρ between distance and places apart. NaN if all distances are equal."""
    adjacent: float
    """The share of rows whose nearest other row is the next number up or down."""


@dataclass(frozen=True)
class Recovery:
    """Where the scrambled rows are, in `Geometry`'s units."""

    rows: np.ndarray
    projection: np.ndarray
    nearest: np.ndarray
    """For each, the untreated row that lies nearest."""
    error: float
    """The mean distance from their own untreated rows."""
    error_of_mean: float
    """The same for the table's mean. Merely shrinking the noise would get this far."""
    others_drift: float


class EmbeddingStudy:
    """Measures the geometry of number embeddings, and what Triangle repair does to it.

    `geometry(points)` measures a table, and `treated(treatments)` gives scrambled and repaired
    copies to measure. The embeddings themselves never change.

    Args:
        vectors: The embeddings as (N, D), in order of value.

    Raises:
        InputError: If there are fewer than three rows, or all rows are the same.

    Examples:
        >>> angles = torch.linspace(0, 3, 20)
        >>> study = EmbeddingStudy(torch.stack([angles.cos(), angles.sin()], 1))
        >>> study.geometry(study.points).adjacent  # Each row's nearest is the next number.
        1.0
    """

    def __init__(self, vectors: Tensor) -> None:
        if vectors.ndim != 2 or len(vectors) < 3:
            raise InputError(f"Need three or more rows of features, not {tuple(vectors.shape)}.")
        # Nothing measured depends on the origin, and float32 is most exact around it.
        self.points = (vectors - vectors.float().mean(0)).detach().float()
        self._variance = _variance(self.points)
        if (vectors == vectors[0]).all() or not self._variance > 0:
            raise InputError("All rows are the same, so there is no geometry to show.")
        squares = sum(self.points[b].double().square().sum(0) for b in _blocks(vectors))
        count = len(vectors)
        self._spreads = torch.as_tensor(squares / (count - 1)).sqrt().float()
        self.shown = _evenly(np.arange(count), MOST_SHOWN)
        self.gaps = np.unique(np.geomspace(1, count // 2, GAPS).round().astype(int))
        self._queries = _evenly(np.arange(count), MOST_QUERIES)
        self._axes, self.explained = _principal_axes(self.points[self.shown])

    def treated(self, treatments: Iterable[Treatment]) -> Iterator[tuple[Treatment, Tensor] | None]:
        """Yield each treatment with a table of its own, and None after each small step on the way.

        A treatment that only adds steps to the one before it carries on from there.
        """
        done, points = None, self.points
        for wanted in treatments:
            rows = self.scrambled_rows(wanted)
            if done is None or wanted.steps < done.steps or _start(wanted) != _start(done):
                done, points = _start(wanted), self._scramble(rows, wanted.seed)
            elif wanted.steps > done.steps:
                points = points.clone()
            for _ in range(wanted.steps - done.steps):
                yield from _repair(points, wanted.alpha, rows if wanted.only_scrambled else None)
            done = wanted
            yield wanted, points

    def scrambled_rows(self, treatment: Treatment) -> np.ndarray:
        """Never an end, which repair does not move. A larger share keeps a smaller one's rows."""
        interior = np.random.default_rng(treatment.seed).permutation(len(self.points) - 2) + 1
        return np.sort(interior[: math.ceil(round(treatment.scrambled * len(interior), 6))])

    def geometry(self, points: Tensor) -> Geometry:
        queries, count = self._queries, len(points)
        asked, pairs = points[queries], np.triu_indices(len(queries), 1)
        between, apart = _distances(asked, asked)[pairs], queries[pairs[1]] - queries[pairs[0]]
        # Each query is paired with the row that lies a gap above it, or else below.
        above, below = queries[:, None] + self.gaps, queries[:, None] - self.gaps
        partners = np.where(above < count, above, below)
        by_gap = torch.stack([(points[rows] - asked).norm(dim=1).mean() for rows in partners.T])
        return Geometry(
            projection=self._project(points[self.shown]),
            violations=torch.cat(
                [triangle.violations(points[b.start : b.stop + 2]) for b in _blocks(points[2:])]
            ).numpy(force=True),
            variance=_variance(points) / self._variance,
            drift=float(self._moved(points).mean()),
            gap_distances=by_gap.double().numpy(force=True) / self._unit,
            correlation=float(spearmanr(between, apart)[0]) if np.ptp(between) else math.nan,
            adjacent=float(np.mean(abs(_nearest(asked, points, queries) - queries) == 1)),
        )

    def recovery(self, points: Tensor, treatment: Treatment) -> Recovery:
        rows, moved = self.scrambled_rows(treatment), self._moved(points)
        if not len(rows):
            raise InputError("Scramble some rows first.")
        sample = _evenly(rows, MOST_QUERIES)
        return Recovery(
            rows=sample,
            projection=self._project(points[sample]),
            nearest=_nearest(points[sample], self.points),
            error=float(moved[rows].mean()),
            error_of_mean=float(self.points[rows].norm(dim=1).mean()) / self._unit,
            others_drift=float(np.delete(moved, rows).mean()),
        )

    @property
    def _unit(self) -> float:
        return math.sqrt(self._variance)

    def _scramble(self, rows: np.ndarray, seed: int) -> Tensor:
        """Replace the rows by noise with each feature's spread, like untrained tokens."""
        # NumPy draws the noise, so that a seed gives the same picture on every device.
        random, points = np.random.default_rng(seed), self.points.clone()
        for block in _blocks(points[: len(rows)]):
            noise = random.standard_normal((len(rows[block]), points.shape[1]))
            points[rows[block]] = torch.from_numpy(noise).to(points) * self._spreads
        return points

    def _project(self, points: Tensor) -> np.ndarray:
        return (points @ self._axes).numpy(force=True) / self._unit

    def _moved(self, points: Tensor) -> np.ndarray:
        moves = [(points[block] - self.points[block]).norm(dim=1) for block in _blocks(points)]
        return torch.cat(moves).numpy(force=True) / self._unit


def _start(treatment: Treatment) -> Treatment:
    return Treatment(treatment.scrambled, treatment.seed, treatment.only_scrambled, treatment.alpha)


def _blocks(points: Tensor, least_rows: int = 8) -> list[slice]:
    rows = max(BLOCK_ENTRIES // points.shape[1], least_rows)
    return [slice(start, start + rows) for start in range(0, len(points), rows)]


def _repair(points: Tensor, alpha: float, rows: np.ndarray | None) -> Iterator[None]:
    """Take one step in place. A block is written only once the next has read its last row."""
    interior = points[1:-1]
    places: list[Any] = _blocks(interior[: len(interior if rows is None else rows)])
    waiting = []
    for block in places:
        if rows is None:
            moved = triangle.repair(points[block.start : block.stop + 2], alpha)[1:-1]
            waiting.append((block, moved))
        else:
            moved = triangle.repair(points[rows[block, None] + np.arange(-1, 2)], alpha)[:, 1]
            waiting.append((rows[block] - 1, moved))
        if len(waiting) == 2:
            place, moved = waiting.pop(0)
            interior[place] = moved
        yield
    for place, moved in waiting:
        interior[place] = moved


def _distances(some: Tensor, others: Tensor) -> np.ndarray:
    # `cdist` subtracts squares, which in float32 would lose the distance between close neighbours.
    return torch.cdist(some.double(), others.double()).numpy(force=True)


def _nearest(some: Tensor, every: Tensor, own_rows: np.ndarray | None = None) -> np.ndarray:
    """Each one's nearest row, other than its own. float32 rules out most, and float64 decides."""
    squares = every.norm(dim=1).square()
    with torch.no_grad(), faster_products(every):
        scores = linear(-2 * some, every, squares).numpy(force=True)
    if own_rows is not None:
        scores[np.arange(len(some)), own_rows] = np.inf
    largest = float(max(squares.max(), some.norm(dim=1).max() ** 2))
    rounding = 4 * (every.shape[1] + 2) * torch.finfo(every.dtype).eps * largest
    rivals = np.flatnonzero((scores <= scores.min(1, keepdims=True) + rounding).any(0))
    blocks = _blocks(every[: len(rivals)], least_rows=250)
    distances = np.hstack([_distances(some, every[rivals[block]]) for block in blocks])
    return rivals[np.where(np.isinf(scores[:, rivals]), np.inf, distances).argmin(1)]


def _variance(points: Tensor) -> float:
    mean = points.mean(0)
    lengths = torch.cat([(points[block] - mean).norm(dim=1) for block in _blocks(points)])
    return float(lengths.double().square().mean())


def _evenly(rows: np.ndarray, most: int) -> np.ndarray:
    """One row from each of `most` equal stretches. A fixed stride could pick only even numbers."""
    if len(rows) <= most:
        return rows
    edges = np.linspace(0, len(rows), most + 1).astype(int)
    return rows[np.random.default_rng(0).integers(edges[:-1], edges[1:])]


def _principal_axes(points: Tensor) -> tuple[Tensor, tuple[float, float]]:
    """Return two directions as (D, 2), and the share of the variance along each."""
    centred = points - points.mean(0)
    # Tall is several times as fast as wide.
    if len(centred) >= centred.shape[1]:
        scores, spreads, axes = torch.linalg.svd(centred, full_matrices=False)
    else:
        axes, spreads, scores = (part.t() for part in torch.linalg.svd(centred.T, False))
    # The sign is arbitrary, so let larger numbers lie to the right and on top.
    rising = torch.linspace(-1, 1, len(points), device=points.device) @ scores[:, :2] >= 0
    axes = axes[:2].T * torch.where(rising, 1, -1)
    shares = spreads.double().square()
    first, second = [*(shares / shares.sum()).nan_to_num().tolist(), 0.0][:2]
    return torch.nn.functional.pad(axes, (0, 2 - axes.shape[1])), (first, second)
