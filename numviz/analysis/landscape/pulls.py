"""Who pulls: the share of the gradient that comes from each decade of the targets."""

import functools
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from numviz.analysis.landscape.batches import Batch
from numviz.analysis.landscape.criteria import Criterion, OnTokens, Pointwise
from numviz.analysis.landscape.objective import Objective
from numviz.analysis.landscape.pairing import is_paired, predictions
from numviz.analysis.landscape.results import Pulls
from numviz.errors import InputError

_LOWEST, _HIGHEST = -307, 308
_ZERO, _NOT_FINITE = 0, _HIGHEST - _LOWEST + 2
_ELEMENTS_AT_ONCE = 2**22


def who_pulls(
    objective: Objective, names: Sequence[str], chosen: Sequence[str], progress: Any
) -> Pulls | None:
    """The length of each decade's gradient, as a share of the sum of those lengths.

    There is none where the targets are classes or tokens.
    """
    first = next(objective.pieces()).batch
    criteria = {
        name: one
        for name, one in zip(names, objective.criteria, strict=True)
        if isinstance(one, Pointwise)
        or (not isinstance(one, OnTokens) and _has_numbers(objective, first))
    }
    if not criteria:
        return None
    counts: Counter[int] = Counter()
    for piece in objective.pieces():
        bins, amounts = _bins(piece.batch.target).unique(return_counts=True)
        counts.update(dict(zip(bins.tolist(), amounts.tolist(), strict=True)))
    bins = sorted(counts.keys() - {_NOT_FINITE})
    weights = [objective.weights[name].requires_grad_() for name in chosen]
    # A large model has room for one loss's gradient at a time.
    is_small = len(criteria) * sum(weight.numel() for weight in weights) <= _ELEMENTS_AT_ONCE
    every = list(criteria.values())
    turns = [every] if is_small else [[one] for one in every]
    lengths = np.zeros((len(bins), len(every)))
    for row, number in enumerate(bins):
        lengths[row] = [x for turn in turns for x in _lengths(objective, turn, weights, number)]
        progress.update()
    with np.errstate(invalid="ignore"):
        shares = dict(zip(criteria, (lengths / lengths.sum(0)).T.copy(), strict=True))
    decades = tuple(None if number == _ZERO else number - 1 + _LOWEST for number in bins)
    return Pulls(decades, np.array([counts[number] for number in bins]), shares) if bins else None


def _has_numbers(objective: Objective, batch: Batch) -> bool:
    """Whether each target is a number that has a prediction, or a row of them, to itself."""
    if not (isinstance(batch.target, Tensor) and batch.target.is_floating_point()):
        return False
    try:
        found = predictions(objective.forward(batch))
    except InputError:
        return False
    return is_paired(found, batch.target) or batch.target.shape in ((len(found),), (len(found), 1))


def _lengths(
    objective: Objective, criteria: list[Criterion], weights: list[Any], number: int
) -> list[float]:
    """The length of each loss's gradient over the targets in one bin."""
    sums: list[dict[int, Tensor]] = [{} for _ in criteria]
    failed = set()
    for piece in objective.pieces():
        batch, inside = piece.batch, _bins(piece.batch.target) == number
        if not inside.any():
            continue
        if objective.has_free_rows and batch.row_count() > 2:
            rows = inside.reshape(len(inside), -1).any(1)
            rows[:2] |= rows.sum() == 1  # Many a model squeezes a single row out of shape.
            batch, inside = batch.rows(rows), inside[rows]
        with torch.enable_grad():
            output = objective.forward(batch, piece.number)
            found = predictions(output)
            fits = is_paired(found, inside)
            inside = inside.reshape(found.shape if fits else (-1, *[1] * (found.ndim - 1)))
            for place, criterion in enumerate(criteria):
                try:
                    slopes = criterion.slopes(output, batch).where(inside.to(found.device), 0)
                    pull = (found * slopes.to(found.dtype)).sum()
                    _add(
                        sums[place],
                        torch.autograd.grad(pull, weights, retain_graph=True, allow_unused=True),
                    )
                except torch.OutOfMemoryError:
                    raise
                except RuntimeError:  # It has no gradient, as an accuracy has none.
                    failed.add(place)
    return [
        math.nan if place in failed else math.hypot(*map(_norm, parts.values()))
        for place, parts in enumerate(sums)
    ]


def _add(sums: dict[int, Tensor], gradient: Sequence[Tensor | None]) -> None:
    for place, part in enumerate(gradient):
        if part is not None:
            # The first is copied, since autograd may hand out one tensor for two weights.
            sums[place] = sums[place].add_(part) if place in sums else part.to_dense().clone()


def _norm(tensor: Tensor) -> float:
    parts = tensor.reshape(-1).split(2**18)
    return math.hypot(*(float(part.cpu().double().norm()) for part in parts))


def _bins(target: Tensor) -> Tensor:
    """0 for a target of 0, and from 1 upward for the decades of its size."""
    sizes = target.detach().cpu()
    sizes = (sizes if sizes.is_floating_point() else sizes.double()).abs().contiguous()
    bins = torch.bucketize(sizes, _powers(sizes.dtype), right=True).clamp_min(1)
    bins = bins.masked_fill(sizes == 0, _ZERO).masked_fill(~sizes.isfinite(), _NOT_FINITE)
    return bins.to(target.device)


@functools.cache
def _powers(dtype: torch.dtype) -> Tensor:
    """In the targets' own dtype: float32's 0.01 is a little below the real one."""
    powers = [float(f"1e{power}") for power in range(_LOWEST, _HIGHEST + 1)]
    return torch.tensor(powers, dtype=torch.float64, device="cpu").to(dtype)
