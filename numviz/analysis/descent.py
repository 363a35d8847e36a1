"""Optimising one number under a loss with torch's own optimisers, many runs side by side."""

import itertools
import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from numviz.analysis.gradients import quantity_of
from numviz.devices import choose_device
from numviz.losses import LOSSES

OPTIMISERS = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}
STEPS = 100
ESCAPE = 1e30
"""A run has diverged once |v| passes this, or, when log v is optimised, falls below its inverse."""
# torch computes the last few elements of a tensor with other instructions, which round
# differently. Whole vectors keep a run's result independent of its company.
_LANES = 16


@dataclass(frozen=True)
class Run:
    loss: str
    start: float
    target: float
    rate: float
    constants: tuple[tuple[str, float], ...] = ()
    """MALL's, as (name, value) pairs. Runs of one loss must name the same ones."""


@dataclass(frozen=True)
class Path:
    values: NDArray[np.float64]
    """v before the first step and after each one, up to the step at which the run failed."""
    failure: str | None
    """Either "diverged", or "left the domain" if v fell below 0 where the loss has no value."""


def descend(
    runs: Sequence[Run], optimiser: str = "sgd", *, in_logs: bool = True, steps: int = STEPS
) -> dict[Run, Path]:
    """Return every run's path under "sgd" or "adam". The parameter is log10 v, or v."""
    job = descend_by_steps(runs, optimiser, in_logs, steps)
    try:
        while True:
            next(job)
    except StopIteration as finished:
        paths: dict[Run, Path] = finished.value
        return paths


def descend_by_steps(
    runs: Sequence[Run], optimiser: str, in_logs: bool, steps: int = STEPS
) -> Generator[None, None, dict[Run, Path]]:
    """The same, yielding after each step so that a server can attend to others."""
    device = choose_device()
    lanes: list[Run] = []
    groups = []
    for name, members in itertools.groupby(sorted(runs, key=lambda r: r.loss), lambda r: r.loss):
        group = list(members)
        group += group[-1:] * (-len(group) % _LANES)
        constants = {
            key: _column([dict(run.constants)[key] for run in group], device)
            for key, _ in group[0].constants
        }
        groups.append((name, _column([r.target for r in group], device), constants))
        lanes += group
    x = _column([math.log10(run.start) if in_logs else run.start for run in lanes], device)
    rates = _column([run.rate for run in lanes], device)
    # Both optimisers' steps are proportional to the rate, so one with rate 1 serves every lane.
    move = torch.zeros_like(x)
    stepper = OPTIMISERS[optimiser]([move], lr=1)
    sizes, history = [len(targets) for _, targets, _ in groups], []
    for _ in range(steps + 1):
        v = 10**x if in_logs else x
        history.append(v)
        parts = zip(groups, v.split_with_sizes(sizes), strict=True)
        slope = torch.cat([quantity_of(name, part, t, "dv", **c) for (name, t, c), part in parts])
        move.grad = slope * v * math.log(10) if in_logs else slope
        stepper.step()
        x = x.addcmul(rates, move)
        move.zero_()
        yield
    paths = dict(zip(lanes, torch.stack(history, 1).numpy(force=True), strict=True))
    return {run: _ended(values, run, in_logs) for run, values in paths.items()}


def _column(values: list[float], device: torch.device) -> Tensor:
    return torch.tensor(values, dtype=torch.float64, device=device)


def _ended(values: NDArray[np.float64], run: Run, in_logs: bool) -> Path:
    escaped = ~(abs(values) <= ESCAPE) | (in_logs & (values < 1 / ESCAPE))
    failed = (escaped | (values < 0)) if LOSSES[run.loss].needs_magnitudes else escaped
    if not failed.any():
        return Path(values.copy(), None)
    step = int(failed.argmax())
    return Path(values[: step + 1].copy(), "diverged" if escaped[step] else "left the domain")
