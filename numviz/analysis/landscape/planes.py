"""A plane through a model's weights: random, or nearest to some checkpoints."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from numviz.analysis.landscape.results import Floats
from numviz.errors import InputError

Weights: TypeAlias = Mapping[str, Tensor]
_ELEMENTS_AT_ONCE = 2**21
_MARGIN = 0.15


@dataclass(frozen=True)
class Plane:
    """The weights centre + x·across + y·up. A tensor that has no direction stays where it is."""

    centre: Weights
    across: Weights
    up: Weights

    def at(self, name: str, x: float, y: float, out: Tensor | None = None) -> Tensor:
        moved = torch.add(self.centre[name], self.across[name], alpha=x, out=out)
        return moved.add_(self.up[name], alpha=y)

    def stacked(self, points: Floats) -> dict[str, Tensor]:
        """The moving weights at each of `points` (P, 2), along a new first dimension."""
        stacks, places = {}, torch.from_numpy(points)
        for name, across in self.across.items():
            x, y = places.to(across).reshape(-1, 2, *[1] * across.ndim).unbind(1)
            stacks[name] = torch.addcmul(self.centre[name], x, across).addcmul_(y, self.up[name])
        return stacks

    def shadows(self, checkpoints: Sequence[Weights]) -> tuple[Floats, float]:
        """The nearest point (K, 2) to each checkpoint, and the share of them that the plane holds.

        That share is of their squared distances from the centre. A checkpoint whose weights are
        not finite has no shadow.
        """
        count = len(checkpoints)
        overlaps, lengths = torch.zeros(2, 2).double(), torch.zeros(count).double()
        products = torch.zeros(count, 2).double()
        for name, part, moves in _moves(self.centre, checkpoints):
            lengths += moves.square().sum(1)
            if name in self.across:
                pair = _stacked_part([self.across[name], self.up[name]], part)
                overlaps += pair @ pair.T
                products += moves @ pair.T
        places = products @ torch.linalg.pinv(overlaps, hermitian=True)
        finite = lengths.isfinite()
        whole, held = float(lengths[finite].sum()), float((places * products)[finite].sum())
        return places.where(finite[:, None], math.nan).numpy(), min(held / whole, 1) if whole else 1


def generator_for(seed: int) -> torch.Generator:
    """Not `manual_seed(seed)`: that stream may be the one that drew the weights themselves."""
    return torch.Generator().manual_seed(int(np.random.SeedSequence(seed).generate_state(1)[0]))


def random_plane(centre: Weights, chosen: Sequence[str], seed: int) -> Plane:
    """Normal directions, with each filter scaled to the norm of that filter of the weights.

    The method is from "Visualizing the Loss Landscape of Neural Nets". The numbers are drawn on
    the CPU, so that a seed gives the same plane on every device.
    """
    generator = generator_for(seed)
    across: dict[str, Tensor] = {}
    up: dict[str, Tensor] = {}
    for name in chosen:
        weight = centre[name]
        if weight.ndim < 2 or not weight.any():
            continue
        filters, wide = (
            tuple(range(1, weight.ndim)),
            torch.promote_types(weight.dtype, torch.float32),
        )
        norms = torch.linalg.vector_norm(weight, dim=filters, keepdim=True, dtype=wide)
        for direction in (across, up):
            drawn = torch.randn(
                weight.shape, generator=generator, dtype=torch.float32, device="cpu"
            )
            drawn = drawn.to(weight.device, wide)
            lengths = torch.linalg.vector_norm(drawn, dim=filters, keepdim=True)
            direction[name] = drawn.mul_(norms / lengths.clamp_min(1e-30)).to(weight.dtype)
    if not across:
        raise InputError(
            "A random plane moves none of the chosen parameters: each has one dimension, as a bias "
            'does, or is all zeros. Choose others, or plane="hessian".'
        )
    return Plane(centre, across, up)


def plane_of_paths(
    centre: Weights,
    chosen: Sequence[str],
    checkpoints: Sequence[Weights],
    seed: int = 0,
    through_start: bool = False,
) -> Plane:
    """The first two principal directions of the checkpoints' distances from the centre.

    Both have length 1. If the checkpoints lie on one line, the second is random. With
    `through_start`, the first leads to the first checkpoint, and the second holds most of the rest.
    """
    moving = {name: centre[name] for name in chosen}
    gram = torch.zeros(len(checkpoints), len(checkpoints)).double()
    for _, _, moves in _moves(moving, checkpoints):
        gram += moves @ moves.T
    finite = gram.diagonal().isfinite()
    squares, mixes = torch.linalg.eigh(gram[finite][:, finite])
    if not squares.any():
        raise InputError(
            "No checkpoint is at a finite distance above 0 from the model's chosen parameters, so "
            "the paths have no plane."
        )
    rank = min(int((squares > 1e-13 * squares[-1]).sum()), 2)
    mixes = (mixes / squares.sqrt()).flip(1)[:, :rank]
    if through_start and rank == 2 and gram[0, 0] > 0 and finite[0]:
        mixes = _through_first(gram[finite][:, finite])
    # The first checkpoint, where training began, lies to the left and below.
    mixes = torch.where(mixes[0] > 0, -mixes, mixes)
    pair = {name: weight.new_zeros(2, weight.numel()) for name, weight in moving.items()}
    for name, part, moves in _moves(moving, checkpoints):
        pair[name][:rank, part] = (mixes.T @ moves[finite]).to(pair[name])
    if rank == 1:
        _draw_second(list(pair.values()), generator_for(seed))
    across, up = ({name: pair[name][i].view(centre[name].shape) for name in chosen} for i in (0, 1))
    return Plane(centre, across, up)


def even_steps(span: float, size: int) -> Floats:
    """From −span to span. An odd size holds 0 exactly."""
    return span * ((2 * np.arange(size) - (size - 1)) / (size - 1))


def steps_around(places: Floats, span: float, size: int) -> tuple[Floats, Floats]:
    """The x and y of a grid that holds 0 and, at a `span` of 1, every one of `places` (K, 2)."""
    low, high = np.nanmin(places, 0, initial=0), np.nanmax(places, 0, initial=0)
    margins = _MARGIN * np.maximum(high - low, (high - low).max() / 4)
    axes = []
    for start, end in zip(span * (low - margins), span * (high + margins), strict=True):
        if size < 3:
            axes.append(np.array([start, end]))
            continue
        zero = int(np.clip(round(-start / (end - start) * (size - 1)), 1, size - 2))
        axes.append((np.arange(size) - zero) * max(-start / zero, end / (size - 1 - zero)))
    return axes[0], axes[1]


def _through_first(gram: Tensor) -> Tensor:
    """Two directions of length 1, as mixes (K, 2) of the checkpoints. One is the first of them."""
    each = torch.eye(len(gram)).double()
    first = each[:, :1] / gram[0, 0].sqrt()
    rests = each - first @ first.T @ gram
    squares, mixes = torch.linalg.eigh(rests.T @ gram @ rests)
    return torch.cat([first, rests @ mixes[:, -1:] / squares[-1].sqrt()], 1)


def _moves(centre: Weights, checkpoints: Sequence[Weights]) -> Iterator[tuple[str, slice, Tensor]]:
    """Checkpoints minus the centre as (K, elements) in float64, a few million at a time."""
    length = max(_ELEMENTS_AT_ONCE // len(checkpoints), 1)
    for name, weight in centre.items():
        flat = [one.get(name, weight).reshape(-1) for one in (centre, *checkpoints)]
        for start in range(0, weight.numel(), length):
            part = slice(start, start + length)
            stack = _stacked_part(flat, part)
            yield name, part, stack[1:] - stack[0]


def _stacked_part(tensors: Sequence[Tensor], part: slice) -> Tensor:
    return torch.stack([tensor.reshape(-1)[part].cpu() for tensor in tensors]).double()


def _draw_second(pairs: list[Tensor], generator: torch.Generator) -> None:
    """Fill each second row, so that together they are a unit vector square to the first rows."""
    for pair in pairs:
        pair[1] = torch.randn(pair.shape[1], generator=generator, device="cpu")
    overlap = sum(float(pair.prod(0).sum()) for pair in pairs)
    for pair in pairs:
        pair[1] -= overlap * pair[0]
    length = math.sqrt(sum(float(pair[1].float().square().sum()) for pair in pairs))
    for pair in pairs:
        pair[1] /= length or 1
