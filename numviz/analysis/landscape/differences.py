"""The Hessian's products as differences of float64 gradients, which need no second derivative."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from numviz.analysis.landscape.lanczos import top_two
from numviz.analysis.landscape.objective import Objective
from numviz.analysis.landscape.pairing import doubled, doubled_state
from numviz.analysis.landscape.planes import generator_for
from numviz.errors import InputError

# So short that hardly any ReLU crosses its kink, which would count as a huge curvature.
_STEP = 1e-9
_LARGEST_RESIDUAL = 1e-2


class Differences:
    def __init__(self, objective: Objective, chosen: Sequence[str], progress: Any) -> None:
        self.objective, self.chosen, self.progress = objective, chosen, progress
        self.sizes = [objective.weights[name].numel() for name in chosen]

    def top_two(self, step: str) -> tuple[Tensor, Tensor]:
        """`step` is the operation whose second derivative is missing or in doubt."""
        try:
            return self._search()
        except (InputError, RuntimeError, TypeError) as error:
            raise InputError(
                f"The model or its first loss has a step with no second derivative to rely on "
                f"({step}), and differences of its gradient in float64 failed too ({error}). Use "
                'plane="random" or "paths".'
            ) from error

    def _search(self) -> tuple[Tensor, Tensor]:
        if self.objective.is_random:
            raise InputError("it draws other noise in float64")
        like = torch.empty(0, dtype=torch.float32, device=self.objective.device)
        generator = generator_for(self.objective.seed)
        values, vectors = top_two(self._times, sum(self.sizes), like, generator)
        for value, vector in zip(values.tolist(), vectors, strict=True):
            residual = float((self._times(vector) - value * vector).norm())
            if residual > _LARGEST_RESIDUAL * max(abs(value), 1e-3 * float(values.abs().max())):
                raise InputError("they are not those of one smooth loss")
        return values, vectors

    def _times(self, vector: Tensor) -> Tensor:
        step = _STEP / float(vector.norm())
        product = self._gradient(vector, step).sub_(self._gradient(vector, -step)).div_(2 * step)
        if not product.sum().isfinite():
            raise InputError("they are not finite")
        self.progress.update()
        return product.float()

    def _gradient(self, vector: Tensor, step: float) -> Tensor:
        scope = _Scope(self.objective.model)
        state = doubled_state(scope)
        names = [f"model.{name}" for name in self.chosen]
        for name, part in zip(names, vector.split(self.sizes), strict=True):
            moved = state[name].add(part.view(state[name].shape).to(state[name]), alpha=step)
            state[name] = moved.requires_grad_()
        weights = [state[name] for name in names]
        gradient: Tensor = torch.func.functional_call(
            scope, state, (lambda: self._slopes(weights),)
        )
        return gradient

    def _slopes(self, weights: list[Tensor]) -> Tensor:
        objective, count = self.objective, len(weights)
        originals = [objective.weights[name].requires_grad_() for name in self.chosen]
        total = torch.zeros(sum(self.sizes), dtype=torch.float64, device=objective.device)
        for batch, number, (share, *_), _, _ in objective.pieces():
            if share:
                wide = batch.mapped(doubled)
                loss = share * objective.criteria[0].mean(objective.forward(wide, number), wide)
                slopes = torch.autograd.grad(loss, weights + originals, allow_unused=True)
                if any(slope is not None for slope in slopes[count:]):
                    raise InputError("it holds weights that it does not read from the model")
                for part, slope in zip(total.split(self.sizes), slopes, strict=False):
                    if slope is not None:
                        part += slope.to_dense().reshape(-1).to(part)
        return total


class _Scope(nn.Module):
    """Under `functional_call`, a loss that reads the model's weights then sees the new ones too."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, work: Callable[[], Tensor]) -> Tensor:
        return work()
