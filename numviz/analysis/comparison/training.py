"""One network for each seed, loss and learning rate, all trained in one batch."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from numviz.analysis.comparison.contenders import Contender
from numviz.analysis.comparison.dataset import Dataset
from numviz.analysis.comparison.network import Together, first_weights
from numviz.analysis.comparison.rows import Indices
from numviz.errors import InputError
from numviz.numerics.adam import Adam
from numviz.numerics.search import Floats

SEEDS = 3
RATES = (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1)
"""At the first step. A rate falls in a straight line to 0."""
BATCH = 128
USUAL_STEPS, FEWEST_PASSES, MOST_STEPS = 1000, 3, 200_000
_ROWS_AT_ONCE = 256


class Fit(NamedTuple):
    """A loss's networks at the rate that did best on the validation rows."""

    contender: Contender
    rate: float
    validation: list[float]
    """The mean loss over seeds and validation rows, at each of `RATES`. inf if it diverged."""
    weights: list[Tensor]
    """Each begins with the seed."""
    predictions: Floats
    """(seeds, held-out rows)."""


def count_steps(data: Dataset, steps: int | None) -> int:
    one_pass = math.ceil(len(data.training) / BATCH)
    if steps is None:
        return max(USUAL_STEPS, FEWEST_PASSES * one_pass)
    if not (isinstance(steps, int) and one_pass <= steps <= MOST_STEPS):
        raise InputError(
            f"The steps must be a whole number from {one_pass:,}, which sees every training row "
            f"once, to {MOST_STEPS:,}, not {steps!r}."
        )
    return steps


def fit_all(
    data: Dataset,
    contenders: Sequence[Contender],
    seeds: Sequence[int],
    steps: int,
    device: torch.device,
    progress: Callable[[float], object],
) -> list[Fit]:
    """Train, and choose each loss's rate. A loss that diverges at every rate has no fit."""
    x, y = torch.from_numpy(data.x).to(device), torch.from_numpy(data.y).to(device)
    weights = _train(x, y, data.training, contenders, seeds, steps, progress)
    fits = []
    for place, contender in enumerate(contenders):
        own = [weight[:, place * len(RATES) :][:, : len(RATES)] for weight in weights]
        v = contender.output(_outputs(own, x, data.validation))
        costs = contender.loss.values(v, y[data.validation].expand_as(v)).mean((0, 2))
        costs = costs.where(costs.isfinite(), math.inf)
        if costs[best := int(costs.argmin())] < math.inf:
            chosen = [weight[:, best, None] for weight in own]
            predictions = contender.output(_outputs(chosen, x, data.held_out))[:, 0].cpu().numpy()
            kept = [weight[:, 0].cpu().clone() for weight in chosen]
            fits.append(Fit(contender, RATES[best], costs.tolist(), kept, predictions))
    return fits


@torch.inference_mode(False)
@torch.enable_grad()
def _train(
    x: Tensor,
    y: Tensor,
    training: Indices,
    contenders: Sequence[Contender],
    seeds: Sequence[int],
    steps: int,
    progress: Callable[[float], object],
) -> list[Tensor]:
    """The last weights, each (seeds, losses × rates, …)."""
    generators = [torch.Generator().manual_seed(seed) for seed in seeds]
    starts = [first_weights(x.shape[1], generator) for generator in generators]
    batches = torch.stack([_batches(training, steps, generator) for generator in generators], 1)
    rates = y.new_tensor(RATES).repeat(len(contenders))
    weights = [
        torch.stack([torch.stack(same)] * len(rates), 1).to(y.device)
        for same in zip(*starts, strict=True)
    ]
    # Adam has one rate for a whole tensor. So it finds each step at the rate 1, from a start of
    # zeros, and every network takes that step times its own rate.
    moves = [torch.zeros_like(weight) for weight in weights]
    optimiser = Adam(moves)
    networks = Together(weights, batches.shape[-1])
    for step, rows in enumerate(batches.to(y.device)):
        inputs = x[rows].double()
        z = networks.outputs(inputs).requires_grad_()
        outputs = z.split(len(RATES), 1)
        predictions = [one.output(own) for one, own in zip(contenders, outputs, strict=True)]
        targets = y[rows][:, None].expand_as(outputs[0])
        slopes = [
            one.loss.slopes(v.detach(), targets) / (one.size * rows.shape[1])
            for one, v in zip(contenders, predictions, strict=True)
        ]
        total = (torch.cat(predictions, 1) * torch.cat(slopes, 1)).sum()
        (by_output,) = torch.autograd.grad(total, z)
        gradients = [*map(Tensor.view_as, networks.gradients(inputs, by_output), moves)]
        for move in moves:
            move.zero_()
        optimiser.step(gradients, rate=1)
        for weight, move in zip(weights, moves, strict=True):
            own_rates = rates.view(-1, *[1] * (move.ndim - 2))
            weight.addcmul_(move, own_rates, value=1 - step / steps)
            # Rounding keeps a difference in the last bit from growing, so that a plain loop takes
            # the same path.
            weight.copy_(weight.float())
        progress((step + 1) / steps)
    return weights


def _batches(training: Indices, steps: int, generator: torch.Generator) -> Tensor:
    """The rows (steps, batch) of each step. Every pass over the training rows has a new order."""
    count, size = len(training), min(BATCH, len(training))
    passes = range(math.ceil(steps * size / count))
    order = torch.cat([torch.randperm(count, generator=generator, device="cpu") for _ in passes])
    return torch.from_numpy(training)[order[: steps * size]].view(steps, size)


def _outputs(weights: list[Tensor], x: Tensor, rows: Indices) -> Tensor:
    weights, seeds = [weight.contiguous() for weight in weights], len(weights[0])
    parts = (x[part].double() for part in torch.from_numpy(rows).split(_ROWS_AT_ONCE))
    outputs = [Together(weights, len(part)).outputs(part.expand(seeds, -1, -1)) for part in parts]
    return torch.cat(outputs, 2)
