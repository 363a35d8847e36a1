"""The Hessian's two largest eigenvalues and their directions, from Hessian-vector products."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from numviz.analysis.landscape.objective import Objective, Piece
from numviz.analysis.landscape.pairing import widened
from numviz.analysis.landscape.planes import Plane, Weights, generator_for
from numviz.errors import InputError

# The largest residual, as a share of its eigenvalue. That value's error is about its square.
TOLERANCES = {torch.float32: 1e-3, torch.float64: 1e-6}
MOST_ROUNDS = 500
_KEPT_ACTIVATIONS = 2**23
_DOT_LENGTH = 2**16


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
            hessian = _Hessian(objective, chosen, progress)
            like = hessian.weights[0].detach()
            values, vectors = top_two(
                hessian.times, sum(sizes), like, generator_for(objective.seed)
            )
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


def top_two(
    times: Callable[[Tensor], Tensor], size: int, like: Tensor, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """The two largest eigenvalues of a symmetric matrix, and their unit vectors (2, size).

    `times` multiplies each row of its argument by the matrix. This is Lanczos' method with thick
    restarts, from two vectors: from one, it would find a repeated eigenvalue only once, and a
    linear layer with several outputs has one.
    """
    most = 12 if size > 2**24 else 40
    basis = _Basis(like.new_empty(min(most, size), size), generator)
    basis.add(basis.random())
    basis.add(basis.random())
    # Column j holds the matrix times vector j, in terms of the basis.
    projected, done = torch.zeros(most, most, dtype=torch.float64), 0
    for round_number in range(MOST_ROUNDS):
        for product in times(basis.vectors[done : basis.count]):
            column = basis.add(product)
            projected[: len(column), done] = column
            done += 1
        values, mixes = torch.linalg.eigh(projected[:done, :done], UPLO="U")
        values, mixes = values.flip(0), mixes.flip(1)
        residuals = (projected[done : basis.count, :done] @ mixes[:, :2]).norm(dim=0)
        noise = torch.finfo(like.dtype).eps * values.abs().max()
        is_close = (residuals <= TOLERANCES[like.dtype] * values[:2].abs() + noise).all()
        if done == size or (is_close and round_number >= 2):
            pair = mixes[:, :2].T.to(like) @ basis.vectors[:done]
            for vector in pair:  # Its sign is arbitrary, so the largest entry is made positive.
                vector *= 1 if vector.max() >= -vector.min() else -1
            return values[:2], pair
        if size > most < basis.count + 2:
            kept = most // 3
            basis.restart(mixes[:, :kept], done)
            projected, done = torch.diag(nn.functional.pad(values[:kept], (0, most - kept))), kept
    raise InputError(
        f"The Hessian's two largest eigenvalues have not settled after {MOST_ROUNDS} rounds. Too "
        'many are nearly equal. Use plane="random".'
    )


class _Basis:
    """Orthonormal rows."""

    def __init__(self, vectors: Tensor, generator: torch.Generator) -> None:
        self.vectors, self.generator, self.count = vectors, generator, 0

    def random(self) -> Tensor:
        drawn = torch.randn(self.vectors.shape[1], generator=self.generator, device="cpu")
        return drawn.to(self.vectors)

    def add(self, vector: Tensor) -> Tensor:
        """Take in what is new of `vector`, which is overwritten, and return its coordinates."""
        known, coordinates = self.vectors[: self.count], torch.zeros(self.count + 1).double()
        before = length = _length(vector)
        for _ in range(2):
            overlaps = _dots(known, vector)
            vector.addmv_(known.T, overlaps.to(vector), alpha=-1)
            coordinates[:-1] += overlaps
            length = _length(vector)
            if length > 0.05 * before:  # Otherwise so much cancelled that rounding shows.
                break
        if self.count == len(vector):
            return coordinates[:-1]
        if length <= torch.finfo(vector.dtype).eps * before:
            self.add(self.random())
            return coordinates
        torch.div(vector, length, out=self.vectors[self.count])
        coordinates[-1] = length
        self.count += 1
        return coordinates

    def restart(self, mixes: Tensor, done: int) -> None:
        """Keep these mixes of the first `done` vectors, and the later ones as they are."""
        kept, waiting = mixes.shape[1], self.count - done
        for part in self.vectors.split(_DOT_LENGTH, 1):
            part[:kept] = mixes.T.to(part) @ part[:done]
        self.vectors[kept : kept + waiting] = self.vectors[done : self.count]
        self.count = kept + waiting


class _Hessian:
    def __init__(self, objective: Objective, chosen: Sequence[str], progress: Any) -> None:
        self.is_narrow = any(widened(x) is not x for x in _floats(objective.model))
        if self.is_narrow:  # Half precision has too few digits for a second derivative.
            objective = copy.copy(objective)
            objective.model = copy.deepcopy(objective.model).float()
            objective.weights = dict(objective.model.named_parameters())
        self.objective, self.progress = objective, progress
        self.weights = [objective.weights[name].requires_grad_() for name in chosen]
        # If the whole data's graph is small, or is one piece's, every product can reuse it.
        width = sum(piece.width for piece in objective.pieces())
        is_kept = objective.piece_count == 1 or width <= _KEPT_ACTIVATIONS
        self.kept = self._gradient(objective.pieces()) if is_kept else None

    def times(self, vectors: Tensor) -> Tensor:
        products, sizes = torch.zeros_like(vectors), [weight.numel() for weight in self.weights]
        fresh = (self._gradient([piece]) for piece in self.objective.pieces())
        for gradient in fresh if self.kept is None else [self.kept]:
            for vector, product in zip(vectors, products, strict=True) if gradient else ():
                parts = vector.split(sizes)
                along = [parts[i].view(slope.shape).to(slope) for i, slope in gradient.items()]
                bends = torch.autograd.grad(
                    list(gradient.values()),
                    self.weights,
                    along,
                    retain_graph=True,
                    allow_unused=True,
                )
                for total, bend in zip(product.split(sizes), bends, strict=True):
                    if bend is not None:
                        total += bend.to_dense().reshape(-1).to(total)
        if not math.isfinite(products.sum()):
            raise InputError(
                f"{self.label} has no finite second derivative at the model's weights."
            )
        self.progress.update()
        return products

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
                output = self.objective.forward(batch, number)
                parts.append(share * self.objective.criteria[0].mean(output, batch))
        if not parts:
            return {}
        loss = torch.stack(parts).sum()
        if not (loss.isfinite() and loss.requires_grad):
            lack = "gradient by the chosen parameters" if loss.isfinite() else "finite value"
            raise InputError(
                f"{self.label} has no {lack} at the model's weights, so it has no Hessian. The "
                "plane is that of the first loss, so put another one first."
            )
        slopes = torch.autograd.grad(loss, self.weights, create_graph=True, allow_unused=True)
        found = {i: s.to_dense() for i, s in enumerate(slopes) if s is not None and s.requires_grad}
        _require_second_derivatives(found.values())
        return found


def _require_second_derivatives(slopes: Iterable[Tensor]) -> None:
    """autograd would leave out, in silence, what passes through a `once_differentiable` step."""
    waiting, seen = [slope.grad_fn for slope in slopes], set()
    while waiting:
        if (node := waiting.pop()) and node not in seen:
            if node.name().endswith(("::Error", "::NotImplemented")):
                raise InputError(
                    "The model or its first loss has an operation with no second derivative, so it "
                    'has no Hessian. Use plane="random" or "paths".'
                )
            seen.add(node)
            waiting += [following for following, _ in node.next_functions]


def _floats(model: nn.Module) -> list[Tensor]:
    return [weight for weight in model.parameters() if weight.is_floating_point()]


def _dots(rows: Tensor, vector: Tensor) -> Tensor:
    """In parts, since one float32 sum over millions of weights loses digits."""
    parts = zip(rows.split(_DOT_LENGTH, 1), vector.split(_DOT_LENGTH), strict=True)
    return torch.stack([some @ part for some, part in parts]).cpu().double().sum(0)


def _length(vector: Tensor) -> float:
    norms = torch.stack([torch.dot(part, part) for part in vector.split(_DOT_LENGTH)])
    squares = float(norms.cpu().double().sum())
    # Squares leave float32's range long before a Hessian under squared error does.
    return math.sqrt(squares) if 1e-30 < squares < math.inf else float(vector.cpu().double().norm())
