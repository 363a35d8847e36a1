"""What a loss makes a model say when the target is uncertain."""

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from numviz.errors import InputError
from numviz.losses import AnyLoss, BoundLoss, bind_loss
from numviz.writing.numbers import exact_text

Floats = NDArray[np.float64]
MOST_SAMPLES = 1_000_000
_MOST_PAIRS = 10**7
"""The first search tries every sample as a guess if that takes no more pairs than this."""
_BLOCK_PAIRS = 1 << 18
_VALLEYS, _ZOOM_STEPS = 3, np.linspace(0, 1, 17)
_BEYOND = 10.0 ** np.array([0.1, 0.3, 0.6, 1, 1.5, 2, 3, 6])


def best_guess(
    samples: ArrayLike,
    loss: AnyLoss = "mall",
    *,
    weights: ArrayLike | None = None,
    tolerance: float = 1e-9,
    **constants: float,
) -> float:
    """Return the v of least mean loss over the targets in `samples`.

    The search is global, since a loss need not be convex. It tries the samples and a grid that
    reaches beyond them, then closes in on the three deepest valleys to this relative `tolerance`.
    Of a level stretch it returns the middle. Exactly 0 is tried only if the samples reach it:
    MALL drops its second term at that one point, which no descent could find.

    >>> best_guess([1, 2, 9], "ntl"), round(best_guess([1, 2, 9], "mse"), 6)
    (2.0, 4.0)
    """
    bound = bind_loss(loss, **constants)
    targets, shares = _distinct(samples, weights)
    if bound.loss.needs_magnitudes and targets[0] < 0:
        raise InputError(f"{bound.label} has no value for the sample {exact_text(targets[0])}.")
    guesses = _first_guesses(targets, shares)
    means = mean_losses(bound, guesses, targets, shares)
    if not np.isfinite(means).any():
        raise InputError(f"{bound.label} has no finite mean over these samples, at any guess.")
    if means[1:-1].min() > min(means[0], means[-1]):
        raise InputError(f"{bound.label} has no best guess here: its mean falls without end.")
    for _ in range(14):
        closer = _around_valleys(guesses, means, targets, tolerance)
        if not len(closer):
            break
        guesses, order = np.unique(np.append(guesses, closer), return_index=True)
        means = np.append(means, mean_losses(bound, closer, targets, shares))[order]
    # A loss that is blind to signs has a twin valley, on the side where no sample is.
    is_twin = (guesses * np.sign(targets[[0, -1], None]) < 0).all(0)
    best = int((means + np.where(is_twin, 1e-6 * abs(means), 0)).argmin())
    level = np.abs(means - means[best]) <= 1e-14 * abs(means[best])
    runs = np.cumsum(~level)
    stretch = guesses[level & (runs == runs[best])]
    exact = stretch[np.isin(stretch, targets)]
    return float(exact[0] if len(exact) == 1 else (stretch[0] + stretch[-1]) / 2)


def mean_losses(loss: BoundLoss, guesses: Floats, targets: Floats, shares: Floats) -> Floats:
    """The weighted mean loss of each guess, and infinity where it has none."""
    t, weights = torch.tensor(targets)[None], torch.tensor(shares)
    blocks = torch.tensor(guesses)[:, None].split(max(_BLOCK_PAIRS // len(targets), 1))
    with torch.no_grad():
        means = torch.cat([loss.values(block, t) @ weights for block in blocks]).numpy()
    return np.where(np.isnan(means), np.inf, means)


def _distinct(samples: ArrayLike, weights: ArrayLike | None) -> tuple[Floats, Floats]:
    """The values in rising order, and their shares."""
    values = _floats(samples)
    given = np.ones_like(values) if weights is None else _floats(weights)
    if not 1 <= len(values) <= MOST_SAMPLES:
        raise InputError(f"A best guess takes 1 to {MOST_SAMPLES:,} samples, not {len(values):,}.")
    if given.shape != values.shape or given.min() < 0 or not given.any():
        raise InputError("Give each sample a weight of 0 or more, and not all of them 0.")
    targets, places = np.unique(values[given > 0], return_inverse=True)
    return targets, np.bincount(places, given[given > 0]) / given.sum()


def _floats(numbers: ArrayLike) -> Floats:
    try:
        plain = numbers.detach().double().cpu() if isinstance(numbers, torch.Tensor) else numbers
        values = np.asarray(plain, dtype=np.float64).ravel()
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Samples and weights must be numbers: {error}") from None
    for wrong in values[~np.isfinite(values)][:1]:
        raise InputError(f"Samples and weights must be finite, but one is {wrong}.")
    return values


def _first_guesses(targets: Floats, shares: Floats) -> Floats:
    count = max(_MOST_PAIRS // len(targets), 100)
    if count < len(targets):
        quantiles = np.searchsorted(shares.cumsum(), np.linspace(0, 1, count, endpoint=False))
        tried = targets[np.append(quantiles, shares.argsort()[-20:])]
    else:
        tried = targets
    sizes = np.abs(targets[targets != 0]) if targets.any() else np.ones(1)
    low, high = sizes.min(), sizes.max()
    beyond = np.concatenate([low / _BEYOND, high * _BEYOND, targets[[0, -1]]])
    grid = np.geomspace(low, high, 60)[1:-1] if high > 1.01 * low else np.empty(0)
    other_side = -np.append(grid, beyond) if targets[0] < 0 else -high * _BEYOND
    zero = [0] if targets[0] <= 0 <= targets[-1] else []
    return np.unique(np.concatenate([tried, grid, beyond, other_side, zero]))


def _around_valleys(guesses: Floats, means: Floats, targets: Floats, tolerance: float) -> Floats:
    """New guesses between the neighbours of each of the deepest minima, samples among them."""
    inner = means[1:-1]
    floors = 1 + np.flatnonzero((inner < means[:-2]) & (inner <= means[2:]))
    closer = [np.empty(0)]
    for floor in floors[means[floors].argsort()[:_VALLEYS]]:
        low, high = guesses[floor - 1], guesses[floor + 1]
        if high - low > tolerance * max(abs(low), abs(high)):
            between = targets[slice(*np.searchsorted(targets, [low, high]))]
            closer += [low + (high - low) * _ZOOM_STEPS[1:-1], between[:: len(between) // 16 + 1]]
    fresh = np.concatenate(closer)
    # A guess that is all but known would pass for a neighbour, and shut the valley on that side.
    known = guesses[np.searchsorted(guesses, fresh).clip(1, len(guesses) - 1) - [[1], [0]]]
    return np.unique(fresh[(np.abs(known - fresh) > 1e-12 * np.abs(fresh)).all(0)])
