"""Optimising one number under a loss with torch's own optimisers, many runs side by side."""

import itertools
import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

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


@dataclass(frozen=True)
class Path:
    values: Tensor
    """v before the first step and after each one, up to the step at which the run failed."""
    failure: str | None
    """Either "diverged", or "left the domain" if v fell below 0 where the loss has no value."""


def descend(
    runs: Sequence[Run], optimiser: str, in_logs: bool, device: torch.device, steps: int = STEPS
) -> Generator[None, None, dict[Run, Path]]:
    """Yield after each step, and return every run's path. The parameter is v, or log10 v."""
    lanes: list[Run] = []
    groups = []
    for name, members in itertools.groupby(sorted(runs, key=lambda r: r.loss), lambda r: r.loss):
        group = list(members)
        group += group[-1:] * (-len(group) % _LANES)
        constants = {
            key: _column([dict(run.constants)[key] for run in group], device)
            for key, _ in group[0].constants
        }
        groups.append((LOSSES[name].formula, _column([r.target for r in group], device), constants))
        lanes += group
    x = _column([math.log10(run.start) if in_logs else run.start for run in lanes], device)
    rates = _column([run.rate for run in lanes], device)
    # Both optimisers' steps are proportional to the rate, so one with rate 1 serves every lane.
    move = torch.zeros_like(x)
    stepper = OPTIMISERS[optimiser]([move], lr=1)
    history = []
    for _ in range(steps + 1):
        with torch.enable_grad():
            v = 10 ** x.requires_grad_() if in_logs else x.requires_grad_()
            parts = zip(groups, v.split([len(t) for _, t, _ in groups]), strict=True)
            losses = torch.cat([f(part, t, **constants) for (f, t, constants), part in parts])
            (move.grad,) = torch.autograd.grad(losses.sum(), x)
        history.append(v.detach())
        stepper.step()
        x = x.detach().addcmul(rates, move)
        move.zero_()
        yield
    paths = dict(zip(lanes, torch.stack(history, 1).cpu(), strict=True))
    return {run: _ended(values, run, in_logs) for run, values in paths.items()}


def _column(values: list[float], device: torch.device) -> Tensor:
    return torch.tensor(values, dtype=torch.float64, device=device)


def _ended(values: Tensor, run: Run, in_logs: bool) -> Path:
    escaped = ~(values.abs() <= ESCAPE) | (in_logs & (values < 1 / ESCAPE))
    failed = (escaped | (values < 0)) if LOSSES[run.loss].needs_magnitudes else escaped
    if not failed.any():
        return Path(values.clone(), None)
    step = int(failed.nonzero()[0])
    return Path(values[: step + 1].clone(), "diverged" if escaped[step] else "left the domain")
