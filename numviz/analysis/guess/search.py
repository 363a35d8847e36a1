"""What a loss makes a model say when the target is uncertain."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import bisect

from numviz.errors import InputError
from numviz.losses import AnyLoss, BoundLoss, bind_loss
from numviz.numerics.seams import Lines, find_seams
from numviz.numerics.search import Floats
from numviz.writing.numbers import exact_text, short_text

MOST_SAMPLES = 1_000_000
_MOST_TRIED = 3200
"""Up to this many distinct samples are each tried as a guess. More are first put into groups."""
_GROUPS = 1000
_BLOCK_PAIRS = 1 << 15
"""Small enough for a block's intermediate results to stay in the processor's cache."""
_VALLEYS = 3
_BEYOND = 10.0 ** np.array([0.01, 0.1, 0.3, 0.6, 1, 1.5, 2, 3, 4.5, 6, 9])
_ROUNDING = 1e-14


class _Samples(NamedTuple):
    targets: Floats
    """Distinct and rising."""
    shares: Floats


class _Curve(NamedTuple):
    guesses: Floats
    """Distinct and rising."""
    means: Floats


def best_guess(
    samples: ArrayLike,
    loss: AnyLoss = "mall",
    *,
    weights: ArrayLike | None = None,
    tolerance: float = 1e-9,
    **constants: float,
) -> float:
    """Return the prediction with the least mean loss over some possible targets.

    This is what a model learns to say when it cannot tell those targets apart. The search is
    global, since a loss need not be convex. It tries the samples and a grid that reaches beyond
    them as far as the nearest pole, and then closes in on the deepest valleys. Exactly 0 is tried
    only if the samples reach it: MALL drops its second term at that one point, which no descent
    could find.

    Args:
        samples: From 1 to 1,000,000 finite targets, in any shape.
        loss: A name, a `formula:…` or an elementwise function `loss(prediction, target)`.
        weights: A weight of 0 or more for each sample. They need not add up to 1.
        tolerance: The relative precision of the result.
        **constants: Values for the loss's constants.

    Returns:
        The best guess, in the samples' unit. Of a level stretch it is the middle.

    Raises:
        InputError: If a sample is outside the loss's domain, or if the mean loss has no least
            value or overflows before it reaches one.

    Examples:
        >>> best_guess([1, 2, 9], "ntl"), round(best_guess([1, 2, 9], "mse"), 6)
        (2.0, 4.0)
    """
    bound, every = bind_loss(loss, **constants), _distinct(samples, weights)
    if bound.loss.needs_magnitudes and every.targets[0] < 0:
        lowest = exact_text(every.targets[0])
        raise InputError(f"{bound.label} has no value for the sample {lowest}.")
    few = every if len(every.targets) <= _MOST_TRIED else _grouped(every)
    with np.errstate(all="ignore"):
        guesses = _fitted_to_seams(bound, _first_guesses(few.targets), few.targets)
        curve = _closed_in(bound, guesses, few, tolerance, _VALLEYS)
        if few is not every:
            curve = _closed_in(bound, _around_valleys(curve, every), every, tolerance, 1)
        return _lowest(bound, curve, every, tolerance)


def mean_losses(loss: BoundLoss, guesses: Floats, targets: Floats, shares: Floats) -> Floats:
    """The weighted mean loss of each guess, and infinity where it has none."""
    t, shares_of_t = torch.from_numpy(targets)[None], torch.from_numpy(shares)
    blocks = torch.from_numpy(guesses)[:, None].split(max(_BLOCK_PAIRS // len(targets), 1))
    with torch.no_grad():
        means = torch.cat([(loss.values(v, t) * shares_of_t).sum(1) for v in blocks]).numpy()
    return np.where(np.isnan(means), np.inf, means)


def _distinct(samples: ArrayLike, weights: ArrayLike | None) -> _Samples:
    values = _floats(samples)
    if not 1 <= len(values) <= MOST_SAMPLES:
        raise InputError(f"A best guess takes 1 to {MOST_SAMPLES:,} samples, not {len(values):,}.")
    if weights is None:
        targets, counts = np.unique(values, return_counts=True)
        return _Samples(targets, counts / len(values))
    given = _floats(weights)
    if given.shape != values.shape or given.min() < 0 or not given.any():
        raise InputError("Give each sample a weight of 0 or more, and not all of them 0.")
    targets, places = np.unique(values[given > 0], return_inverse=True)
    return _Samples(targets, np.bincount(places, given[given > 0]) / given.sum())


def _floats(numbers: ArrayLike) -> Floats:
    try:
        plain = numbers.detach().double().cpu() if isinstance(numbers, torch.Tensor) else numbers
        values = np.asarray(plain, dtype=np.float64).ravel()
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Samples and weights must be numbers: {error}") from None
    if len(wrong := values[~np.isfinite(values)]):
        raise InputError(f"Samples and weights must be finite, but one is {wrong[0]}.")
    return values


def _grouped(samples: _Samples) -> _Samples:
    """Neighbours merged into their mean. A group is light, and narrow on a logarithmic axis."""
    targets, shares = samples
    by_weight = np.searchsorted(shares.cumsum(), np.linspace(0, 1, _GROUPS // 2, endpoint=False))
    sizes = np.geomspace(*_sizes(targets), _GROUPS // 4)
    by_size = np.searchsorted(targets, [*-sizes, 0, *sizes])
    # The two ends and the heaviest samples stay by themselves.
    alone = np.append(np.argpartition(-shares, 20)[:20], [0, len(targets) - 1])
    starts = np.unique(np.concatenate([by_weight, by_size, alone, alone + 1]))
    starts = starts[starts < len(targets)]
    weights, first = np.add.reduceat(shares, starts), targets[starts]
    offsets = targets - first.repeat(np.diff(starts, append=len(targets)))
    return _Samples(first + np.add.reduceat(shares * offsets, starts) / weights, weights)


def _sizes(targets: Floats) -> tuple[float, float]:
    """The least and the largest size that is not 0."""
    sizes = np.abs(targets[targets != 0]) if targets.any() else np.ones(1)
    return sizes.min(), sizes.max()


def _first_guesses(targets: Floats) -> Floats:
    low, high = _sizes(targets)
    sizes = np.concatenate([np.geomspace(low, high, 60), low / _BEYOND, high * _BEYOND])
    evenly = np.linspace(*_reach(targets), 97)
    grid = np.concatenate([sizes, -sizes, evenly[abs(evenly) > 1e-9 * low]])
    grid = _new_among(grid[np.isfinite(grid)], targets, targets)
    return np.union1d(grid, np.append(targets, np.clip(0, *targets[[0, -1]])))


def _reach(targets: Floats) -> tuple[float, float]:
    """The samples' span, widened by half of itself at each end."""
    half = targets[-1] / 2 - targets[0] / 2
    return targets[0] - half, targets[-1] + half


def _scale(guess: Floats, targets: Floats, smallest: float = 0) -> Floats:
    """What a distance counts against: the guess's size, or less if the samples lie close."""
    reach = np.maximum(abs(guess - targets[0]), abs(guess - targets[-1]))
    size = np.maximum(np.abs(guess), smallest)
    return np.minimum(size, reach) if len(targets) > 1 else size


def _new_among(fresh: Floats, known: Floats, targets: Floats) -> Floats:
    """The fresh guesses, without those that nearly equal a known one.

    Two such guesses would bracket a minimum so tightly that the search stopped on that side.
    """
    fresh = np.unique(fresh)
    beside = known[(np.searchsorted(known, fresh) - [[1], [0]]).clip(0, len(known) - 1)]
    gaps = np.abs([*(beside - fresh), np.diff(fresh, prepend=-np.inf)])
    return fresh[(gaps > 1e-12 * _scale(fresh, targets)).all(0)]


def _fitted_to_seams(loss: BoundLoss, guesses: Floats, targets: Floats) -> Floats:
    """Adds both sides of each jump, and drops what lies beyond a pole, which no model crosses."""
    if loss.loss.is_built_in:
        return guesses
    fixed = np.unique(np.quantile(targets, np.linspace(0, 1, 5), method="nearest"))
    seams = find_seams(loss, Lines(fixed, np.ones(len(fixed), bool)), np.union1d(guesses, 0))
    places = seams.ends[abs(seams.ends).argmin(0), np.arange(len(seams.line))]
    poles = places[seams.is_pole]
    inside = places[seams.is_pit & (targets[0] <= places) & (places <= targets[-1])]
    if len(inside):
        raise InputError(
            f"{loss.label} has no best guess here: its mean falls without end toward a pole at "
            f"{short_text(inside[0])}."
        )
    low = poles[poles < targets[0]].max(initial=-np.inf)
    high = poles[poles > targets[-1]].min(initial=np.inf)
    # Guesses that close in on each pole show whether the mean falls toward it.
    ends = (low, targets[0]), (high, targets[-1])
    toward = [pole + (end - pole) / _BEYOND[:10] for pole, end in ends if np.isfinite(pole)]
    jumps = seams.ends[:, seams.is_jump(0)]
    fresh = np.concatenate([*toward, *(jumps + 1e-9 * abs(jumps) * [[-1], [1]])])
    guesses = np.union1d(guesses, _new_among(fresh, guesses, targets))
    return guesses[(low < guesses) & (guesses < high)]


def _closed_in(
    loss: BoundLoss, guesses: Floats, samples: _Samples, tolerance: float, valleys: int
) -> _Curve:
    """The mean loss at these guesses, and ever closer around its deepest minima."""
    targets = samples.targets
    # With few samples each call's overhead dominates, so a round tries many guesses. With many
    # samples the pairs dominate, so a round only halves each interval.
    steps = np.linspace(0, 1, 3 if len(targets) > _MOST_TRIED else 17)[1:-1]
    smallest, reach = _sizes(targets)[0], _reach(targets)
    # A guess with no value against one sample, such as one below 0, need not meet the others.
    has_value = ~loss.values(guesses, targets[0]).isnan().numpy()
    curve = _Curve(guesses, np.full(len(guesses), np.inf))
    curve.means[has_value] = mean_losses(loss, guesses[has_value], *samples)
    for _ in range(100):
        closer = [np.empty(0)]
        for floor in _deepest(curve, reach, valleys):
            low, middle, high = curve.guesses[floor - 1 : floor + 2]
            is_level = _is_level(curve.means[floor - 1 : floor + 2], curve.means[floor]).all()
            if not is_level and high - low > tolerance * _scale(middle, targets, smallest):
                closer += [low + (middle - low) * steps, middle + (high - middle) * steps]
                between = targets[slice(*np.searchsorted(targets, [low, high]))]
                closer.append(between if len(between) <= 8 else np.empty(0))
        fresh = _new_among(np.concatenate(closer), curve.guesses, targets)
        if not len(fresh):
            break
        guesses, order = np.unique(np.append(curve.guesses, fresh), return_index=True)
        curve = _Curve(guesses, np.append(curve.means, mean_losses(loss, fresh, *samples))[order])
    return curve


def _minima(curve: _Curve) -> NDArray[np.intp]:
    """The places of the minima, the deepest first."""
    inner = curve.means[1:-1]
    floors = 1 + np.flatnonzero((inner < curve.means[:-2]) & (inner <= curve.means[2:]))
    return floors[curve.means[floors].argsort(kind="stable")]


def _deepest(curve: _Curve, reach: tuple[float, float], count: int) -> NDArray[np.intp]:
    """The minima to refine: the deepest of all, and the deepest near the samples.

    Without the latter, the many far minima of a periodic loss would take every place.
    """
    floors = _minima(curve)
    is_near = (reach[0] <= curve.guesses[floors]) & (curve.guesses[floors] <= reach[1])
    close = floors[curve.means[floors] <= curve.means.min() + 1e-3 * abs(curve.means.min())]
    return np.unique(np.concatenate([floors[:count], floors[is_near][:count], close[:_VALLEYS]]))


def _around_valleys(curve: _Curve, samples: _Samples) -> Floats:
    """Guesses around the valleys that the groups showed, to be tried on all the samples."""
    least = curve.means.min()
    floors = _deepest(curve, _reach(samples.targets), _VALLEYS)
    centres = curve.guesses[floors[curve.means[floors] <= least + 0.01 * abs(least)]]
    places = np.searchsorted(samples.targets, centres) + np.array([[-1], [1]]) * (
        len(samples.targets) // _GROUPS * 4
    )
    beside = samples.targets[places.clip(0, len(samples.targets) - 1)].ravel()
    around = np.outer(centres, [0.99, 1.01]).ravel()
    ends = [*curve.guesses[[0, -1]], *samples.targets[[0, -1]]]
    return np.unique(np.concatenate([centres, beside, around, ends]))


def _is_level(means: Floats, least: float) -> NDArray[np.bool_]:
    return np.asarray(np.abs(means - least) <= _ROUNDING * abs(least))


def _lowest(loss: BoundLoss, curve: _Curve, samples: _Samples, tolerance: float) -> float:
    guesses, means = curve
    targets = samples.targets
    if np.isneginf(means).any():
        raise _no_least_mean(loss, guesses[means.argmin()])
    if not np.isfinite(means).any():
        cause = _lacking(loss, targets[len(targets) // 2], targets)
        raise InputError(f"{loss.label} has no finite mean over these samples: {cause}.")
    finite = means[np.isfinite(means)]
    if len(finite) > 2 and _is_level(finite, finite.min()).all():
        raise InputError(f"{loss.label} has no best guess here: every guess costs the same.")
    # A loss that ignores signs has equally deep valleys. Take the one nearest to the samples.
    candidates = np.append(_minima(curve), means.argmin())
    outside = abs(guesses - guesses.clip(targets[0], targets[-1]))[candidates]
    is_deepest = means[candidates] <= means.min() + max(tolerance, 1e-6) * abs(means.min())
    best = candidates[np.lexsort([means[candidates], outside, ~is_deepest])[0]]
    is_level = _is_level(means, means[best])
    runs = np.cumsum(~is_level)
    level = np.flatnonzero(is_level & (runs == runs[best]))
    if level[0] == 0 or level[-1] == len(guesses) - 1:
        raise _no_least_mean(loss, guesses[-1 if level[0] else 0])
    stretch, beside = guesses[level], np.array([level[0] - 1, level[-1] + 1])
    if not np.isin(stretch, targets).any() and np.isinf(means[beside]).any():
        cause = _lacking(loss, guesses[beside[means[beside].argmax()]], targets)
        raise InputError(f"The best guess of {loss.label} is out of reach: {cause}.")
    low, high = stretch[[0, -1]]
    if np.ptp(guesses[beside]) > max(10 * tolerance, 1e-5) * _scale(low, targets):
        low, high = _level_by_slope(loss, guesses[beside], samples) or (low, high)
    exact = targets[(low <= targets) & (targets <= high)]
    return float(exact[0] if len(exact) == 1 else low / 2 + high / 2)


def _level_by_slope(loss: BoundLoss, ends: Floats, samples: _Samples) -> tuple[float, float] | None:
    """Where the mean stops falling and where it starts to rise, if its slope turns between `ends`.

    Beside one giant sample a wide stretch of means is level to rounding, but the slopes are not.
    """

    def slope_sign(guess: float) -> float:
        # A formula's slope may be 0/0 at a corner.
        slopes = loss.slopes(guess, samples.targets).nan_to_num().numpy(force=True)
        total = slopes @ samples.shares
        return 0 if abs(total) <= _ROUNDING * (abs(slopes) @ samples.shares) else np.sign(total)

    if [*map(slope_sign, ends)] != [-1, 1]:
        return None
    precision = 1e-15 * _sizes(samples.targets)[0]
    low, high = (
        bisect(lambda x, flat=flat: slope_sign(x) or flat, *ends, xtol=precision, maxiter=2200)
        for flat in (1, -1)
    )
    # Widened by the search's error, so that a sample at a corner lies within them.
    return low - 2 * precision - 2e-15 * abs(low), high + 2 * precision + 2e-15 * abs(high)


def _no_least_mean(loss: BoundLoss, toward: float) -> InputError:
    return InputError(
        f"{loss.label} has no best guess here: its mean stays level or falls without end toward "
        f"{short_text(toward, 2)}."
    )


def _lacking(loss: BoundLoss, guess: float, targets: Floats) -> str:
    """Which pair leaves this guess without a finite mean."""
    losses = loss.values(guess, targets).numpy(force=True)
    worst = np.nan_to_num(abs(losses), nan=np.inf, posinf=np.inf).argmax()
    fault = "has no value" if np.isnan(losses[worst]) else "overflows or is infinite"
    return f"it {fault} for {short_text(guess, 6)} against the sample {exact_text(targets[worst])}"
