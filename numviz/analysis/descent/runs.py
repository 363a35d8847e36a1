"""Optimising one number under a loss with torch's own optimisers, many runs side by side."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from operator import call
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.rmsprop import rmsprop
from torch.optim.sgd import sgd

from numviz.errors import InputError, quoted
from numviz.figures.common import array, on_device
from numviz.live.sweeps import Job, finished
from numviz.losses import BoundLoss, Loss, find_loss
from numviz.losses.declaration import slope_by_autograd
from numviz.losses.registry import AnyLoss

OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "sgd": torch.optim.SGD,
    "momentum": functools.partial(torch.optim.SGD, momentum=0.9),
    "rmsprop": torch.optim.RMSprop,
    "adam": torch.optim.Adam,
}
"""What each name stands for. `descend` takes the same steps through their functional forms."""
STEPS = 100
ESCAPE = 1e30
"""A run has diverged once |v| passes this, or, when log v is optimised, falls below its inverse."""
LN10 = math.log(10)
# torch computes the last few elements of a tensor with other instructions, which round
# differently. Whole vectors keep a run's result independent of its company.
_LANES = 16
Constants = tuple[tuple[str, float], ...]
Rows = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Run:
    """One descent for `descend` to take: a single number that moves under a loss.

    Args:
        loss: A loss's name, a `formula:…`, or a function of the prediction and the target.
        start: The first prediction.
        target: The true value.
        rate: The learning rate.
        constants: The loss's constants, as (name, value) pairs.
        symlog: If it is above 0, a descent in logs moves asinh(v / symlog) / ln 10, and so can
            pass through 0.

    Examples:
        >>> Run("huber", start=1, target=100, rate=0.1, constants=(("delta", 2),)).target
        100
    """

    loss: AnyLoss
    start: float
    target: float
    rate: float
    constants: tuple[tuple[str, float], ...] = ()
    symlog: float = 0


@dataclass(frozen=True, eq=False)
class Path:
    values: NDArray[np.float64]
    """v before the first step and after each one, up to the step at which the run failed."""
    failure: str | None
    """One of "diverged", "left the domain" (the last v has no loss) and "has no slope"."""
    losses: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    slopes: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    """At each v, by the parameter that the optimiser moves."""


def descend(
    runs: Sequence[Run], optimiser: str = "sgd", *, in_logs: bool = True, steps: int = STEPS
) -> dict[Run, Path]:
    """Optimise one number for each run, all of them side by side.

    Args:
        runs: The descents to take.
        optimiser: "sgd", "momentum" (SGD with 0.9), "rmsprop" or "adam", with torch's defaults.
        in_logs: Whether the optimiser moves log10 v, instead of the prediction v itself.
        steps: The number of steps.

    Returns:
        Each run's path. Its `values`, `losses` and `slopes` have shape (steps + 1,), or end
        early with a `failure`: "diverged", "left the domain" or "has no slope".

    Raises:
        InputError: If the optimiser, a loss or a constant is unknown, or a descent in logs starts
            at or below 0 without `symlog`.

    Examples:
        >>> run = Run("mse", start=0, target=8, rate=0.25)
        >>> descend([run], in_logs=False, steps=3)[run].values.tolist()
        [0.0, 4.0, 6.0, 7.0]
    """
    for loss, constants in {(run.loss, run.constants) for run in runs}:
        find_loss(loss).bind(**dict(constants)).values(1, 2)  # Refuses a bad constant.
    return finished(descend_by_steps(runs, optimiser, in_logs, steps))


def descend_by_steps(
    runs: Sequence[Run], optimiser: str, in_logs: bool, steps: int = STEPS
) -> Job[dict[Run, Path]]:
    """The same, yielding after each step so that a server can attend to others."""
    if optimiser not in OPTIMISERS:
        names = ", ".join(OPTIMISERS)
        raise InputError(f"Unknown optimiser {quoted(optimiser)}. Choose from {names}.")
    if not runs:
        return {}
    groups = [group + group[-1:] * (-len(group) % _LANES) for group in _grouped(runs)]
    lanes = [run for group in groups for run in group]
    slopes, sizes = [_slope_of(group) for group in groups], [len(group) for group in groups]
    x = on_device([_logarithm(run) if in_logs else run.start for run in lanes])
    rates, scales = on_device([run.rate for run in lanes]), on_device([run.symlog for run in lanes])
    targets = on_device([run.target for run in lanes])
    signed = scales > 0 if in_logs and any(run.symlog for run in lanes) else None
    advance, (ten, ln10) = _stepper(optimiser, rates), on_device([10, LN10])
    values, gradients = [], []
    for _ in range(steps + 1):
        with torch.inference_mode():
            v = stretch = ten.pow(x) if in_logs else x
            if signed is not None:
                v = torch.where(signed, (x * ln10).sinh_().mul_(scales), v)
                stretch = v.hypot(scales)
            slope = torch.cat([*map(call, slopes, v.split_with_sizes(sizes))])
            # A formula such as sqrt((v-t)^2) has no slope at the target, where nothing is to do.
            slope = torch.where(v == targets, slope.nan_to_num(0, 0, 0), slope)
            values.append(v)
            gradients.append(slope.mul_(stretch).mul_(ln10) if in_logs else slope)
            x = advance(x, slope)
        yield
    paths, steepness = (torch.stack(history).T.contiguous() for history in (values, gradients))
    losses = torch.cat([*map(_losses_along, groups, paths.split_with_sizes(sizes))])
    return _ended(lanes, *map(array, (paths, losses, steepness)), in_logs=in_logs)


def _stepper(optimiser: str, rates: Tensor) -> Callable[[Tensor, Tensor], Tensor]:
    """From the parameters and their slopes to the next parameters.

    The classes would import torch's compiler, which takes over a second.
    """
    if optimiser == "sgd":
        return lambda x, slope: x.addcmul(rates, slope, value=-1)
    move, mean, square = (torch.zeros_like(rates) for _ in range(3))
    count = torch.zeros((), device="cpu")
    # Every optimiser's steps are proportional to the rate, so one with rate 1 serves every lane.
    plain: dict[str, Any] = {"lr": 1, "weight_decay": 0, "maximize": False, "foreach": False}

    def advance(x: Tensor, slope: Tensor) -> Tensor:
        moves, slopes = [move.zero_()], [slope]
        if optimiser == "momentum":
            sgd(moves, slopes, [mean], momentum=0.9, dampening=0, nesterov=False, **plain)
        elif optimiser == "rmsprop":
            options: dict[str, Any] = {"alpha": 0.99, "eps": 1e-8, "momentum": 0, "centered": False}
            rmsprop(moves, slopes, [square], [], [], [count], **options, **plain)
        else:
            options = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False}
            adam(moves, slopes, [mean], [square], [], [count], **options, **plain)
        return x.addcmul(rates, move)

    return advance


def _logarithm(run: Run) -> float:
    if run.symlog:
        return math.asinh(run.start / run.symlog) / LN10
    if run.start <= 0:
        raise InputError("A descent in logs needs a start above 0, or a run with `symlog`.")
    return math.log10(run.start)


def _grouped(runs: Sequence[Run]) -> list[list[Run]]:
    """The runs whose slopes one call can compute."""
    groups, group_of = defaultdict(list), functools.cache(_group_of)
    for run in runs:
        groups[group_of(run.loss, run.constants)].append(run)
    return list(groups.values())


def _group_of(name: AnyLoss, constants: Constants) -> Hashable:
    loss = find_loss(name)
    return loss, *(key if _can_vary(loss, key) else (key, value) for key, value in constants)


def _can_vary(loss: Loss, key: str) -> bool:
    return loss.takes_tensors and not loss.constants[key].choices


def _loss_of(group: list[Run], *shape: int) -> BoundLoss:
    """Where it can, a constant becomes a tensor with a value for each run."""
    bound = find_loss(group[0].loss).bind(**dict(group[0].constants))
    constants: dict[str, Any] = bound.constants
    for place, (key, _) in enumerate(group[0].constants):
        if _can_vary(bound.loss, key):
            constants[key] = on_device([run.constants[place][1] for run in group]).view(shape)
    return replace(bound, settings=tuple(constants.items()))


def _slope_of(group: list[Run]) -> Callable[[Tensor], Tensor]:
    """dL/dv, unchecked: lanes that have left the domain run on, and are cut short afterwards."""
    bound, t = _loss_of(group, -1), on_device([run.target for run in group])
    loss, constants = bound.loss, bound.constants
    if slope := loss.slope:
        return lambda v: slope(v, t, **constants)
    return lambda v: slope_by_autograd(functools.partial(loss.formula, **constants), v, t)


def _losses_along(group: list[Run], paths: Tensor) -> Tensor:
    return _loss_of(group, -1, 1).values(paths, on_device([run.target for run in group])[:, None])


def _ended(
    runs: list[Run], v: Rows, losses: Rows, slopes: Rows, *, in_logs: bool
) -> dict[Run, Path]:
    """Cut each run short where it failed."""
    unsigned = np.array([in_logs and not run.symlog for run in runs])[:, None]
    escaped = ~(abs(v) <= ESCAPE) | (unsigned & (v < 1 / ESCAPE))
    outside = np.isnan(losses) & (v != np.array([run.target for run in runs])[:, None])
    # Later on, an infinite loss is an overflow, and the run diverges by itself.
    outside[:, 0] = ~np.isfinite(losses[:, 0])
    failed = escaped | outside | np.isnan(slopes)
    steps, failures = failed.argmax(1).tolist(), failed.any(1).tolist()
    paths = {}
    for row, (run, step, has_failed) in enumerate(zip(runs, steps, failures, strict=True)):
        kept, failure = np.s_[row, :], None
        if has_failed:
            lack = "left the domain" if outside[row, step] else "has no slope"
            kept, failure = np.s_[row, : step + 1], "diverged" if escaped[row, step] else lack
        paths[run] = Path(v[kept], failure, losses[kept], slopes[kept])
    return paths
