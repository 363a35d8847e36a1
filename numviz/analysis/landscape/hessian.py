"""The Hessian's two largest eigenvalues and their directions, from Hessian-vector products."""

import contextlib
import copy
import math
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from numviz.analysis.landscape.differences import Differences
from numviz.analysis.landscape.graph import prepare_for_second_derivative
from numviz.analysis.landscape.kernels import convolutions, faster, linear_layers
from numviz.analysis.landscape.lanczos import top_two
from numviz.analysis.landscape.objective import Objective, Piece
from numviz.analysis.landscape.pairing import widened
from numviz.analysis.landscape.planes import Plane, Weights, generator_for
from numviz.analysis.landscape.rounding import UnroundedLoss
from numviz.errors import InputError

_KEPT_ACTIVATIONS = 2**23


def hessian_plane(
    objective: Objective, centre: Weights, chosen: Sequence[str], progress: Any
) -> tuple[Plane, Tensor]:
    """Return the plane of the first loss's two sharpest directions, and their eigenvalues."""
    sizes = [centre[name].numel() for name in chosen]
    if sum(sizes) < 2:
        raise InputError("A plane needs two weights, but the chosen parameters have only one.")
    # The fused kernels of attention and of cuDNN's recurrent layers have no second derivative.
    uses_cudnn = torch.backends.cudnn.enabled
    try:
        if any(isinstance(module, nn.RNNBase) for module in objective.model.modules()):
            torch.backends.cudnn.enabled = False
        with torch.enable_grad(), sdpa_kernel(SDPBackend.MATH):
            values, vectors = _Hessian(objective, chosen, progress).top_two()
    except NotImplementedError as error:
        with torch.enable_grad():
            values, vectors = Differences(objective, chosen, progress).top_two(str(error))
    finally:
        torch.backends.cudnn.enabled = uses_cudnn
    across, up = (
        {
            name: part.view(centre[name].shape).to(centre[name])
            for name, part in zip(chosen, vector.split(sizes), strict=True)
        }
        for vector in vectors
    )
    return Plane(centre, across, up), values


class _Hessian:
    def __init__(self, objective: Objective, chosen: Sequence[str], progress: Any) -> None:
        self.is_narrow = any(widened(x) is not x for x in _floats(objective.model))
        if self.is_narrow:  # Half precision has too few digits for a second derivative.
            objective = copy.copy(objective)
            objective.model = copy.deepcopy(objective.model).float()
            objective.weights = dict(objective.model.named_parameters())
        self.objective, self.loss, self.progress = objective, UnroundedLoss(objective), progress
        self.weights = [objective.weights[name].requires_grad_() for name in chosen]
        self.sizes = [weight.numel() for weight in self.weights]
        self.product = self.weights[0].new_empty(sum(self.sizes))
        self.widths = [piece.width for piece in objective.pieces()]

    def top_two(self) -> tuple[Tensor, Tensor]:
        # The faster kernels compute each gradient that is required, also one that is not asked for.
        moving, model = set(map(id, self.weights)), self.objective.model
        # With the channels last, a model that draws noise would put it in other places.
        others = [] if self.objective.is_random else convolutions(model)
        layers = [
            layer
            for layer in linear_layers(model, self.widths[0]) + others
            if id(layer.weight) in moving or not layer.weight.requires_grad
        ]
        if layers:
            # They are not in every build of torch, and `view` or `torch.func` may refuse them.
            with contextlib.suppress(AttributeError, RuntimeError), faster(layers):
                return self._search()
        return self._search()

    def _search(self) -> tuple[Tensor, Tensor]:
        # If the whole data's graph is small, or is one piece's, every product can reuse it.
        is_kept = len(self.widths) == 1 or sum(self.widths) <= _KEPT_ACTIVATIONS
        self.kept = self._gradient(self.objective.pieces()) if is_kept else None
        generator = generator_for(self.objective.seed)
        return top_two(self._times, len(self.product), self.product, generator)

    def _times(self, vector: Tensor) -> Tensor:
        """The result is overwritten by the next call."""
        parts, totals = vector.split(self.sizes), self.product.split(self.sizes)
        unwritten = dict(enumerate(totals))
        fresh = (self._gradient([piece]) for piece in self.objective.pieces())
        for gradient in filter(None, fresh if self.kept is None else [self.kept]):
            along = [parts[i].view(slope.shape).to(slope) for i, slope in gradient.items()]
            bends = torch.autograd.grad(
                list(gradient.values()), self.weights, along, retain_graph=True, allow_unused=True
            )
            for place, (total, bend) in enumerate(zip(totals, bends, strict=True)):
                if bend is not None:
                    write = Tensor.add_ if unwritten.pop(place, None) is None else Tensor.copy_
                    write(total.view(bend.shape), bend.to_dense().to(total))
        for total in unwritten.values():
            total.zero_()
        if not math.isfinite(self.product.sum()):
            raise InputError(
                f"{self.label} has no finite second derivative at the model's weights."
            )
        self.progress.update()
        return self.product

    @property
    def label(self) -> str:
        return self.objective.criteria[0].label

    def _gradient(self, pieces: Iterable[Piece]) -> dict[int, Tensor]:
        """The gradient of each weight, by its place, where that is not constant."""
        parts = []
        for batch, number, (share, *_), _, _ in pieces:
            if self.is_narrow:
                batch = batch.mapped(lambda x: widened(x) if x.is_floating_point() else x)
            if share:
                parts.append(share * self.loss.mean(batch, number))
        if not parts:
            return {}
        loss = sum(parts[1:], parts[0])
        if not (loss.isfinite() and loss.requires_grad):
            lack = "gradient by the chosen parameters" if loss.isfinite() else "finite value"
            raise InputError(
                f"{self.label} has no {lack} at the model's weights, so it has no Hessian. The "
                "plane is that of the first loss, so put another one first."
            )
        prepare_for_second_derivative(loss)
        slopes = torch.autograd.grad(loss, self.weights, create_graph=True, allow_unused=True)
        return {i: s.to_dense() for i, s in enumerate(slopes) if s is not None and s.requires_grad}


def _floats(model: nn.Module) -> list[Tensor]:
    return [weight for weight in model.parameters() if weight.is_floating_point()]
