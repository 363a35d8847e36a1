"""Triangle Loss: each embedding should lie on the segment between its numeric neighbours.

`points` is (..., N, D), ordered by value along N. Leading dimensions are batches.
"""

import torch
from torch import Tensor

from numviz.errors import InputError


def project(a: Tensor, x: Tensor, b: Tensor) -> Tensor:
    """Return P, the point of the segment AB nearest to X; P = A where A = B. Shapes: (..., D)."""
    side = b - a
    length_squared = side.square().sum(-1, keepdim=True)
    along = ((x - a) * side).sum(-1, keepdim=True)
    share = along / torch.where(length_squared > 0, length_squared, 1)
    return a + share.clamp(0, 1) * side


def violations(points: Tensor) -> Tensor:
    """Return |X − P|² for each interior point, as (..., N − 2). Half precision is promoted."""
    a, x, b = _triples(points)
    return (x - project(a, x, b)).square().sum(-1)


def triangle_loss(points: Tensor) -> Tensor:
    """Return the sum of the violations. Total collapse scores 0 too, so watch the variance."""
    return violations(points).sum(-1)


def repair(points: Tensor, alpha: float | Tensor = 0.1, steps: int = 1) -> Tensor:
    """Return new points after `steps` rounds of X ← (1 − α)X + αP. The two ends stay fixed.

    A tensor of shape (..., 1, 1) gives each batch its own α.
    """
    if not all(0 <= one <= 1 for one in torch.as_tensor(alpha).flatten().tolist()):
        raise InputError(f"The repair's alpha must be between 0 and 1, not {alpha!r}.")
    if steps < 0:
        raise InputError(f"The repair needs 0 or more steps, not {steps!r}.")
    repaired = _promoted(points.detach()).clone()
    for _ in range(steps):
        a, x, b = _triples(repaired)
        x.lerp_(project(a, x, b), alpha)
    return repaired.to(points.dtype) if points.is_floating_point() else repaired


def _triples(points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    if points.ndim < 2:
        raise InputError(f"Points need the shape (..., N, D), not {tuple(points.shape)}.")
    points = _promoted(points)
    return points[..., :-2, :], points[..., 1:-1, :], points[..., 2:, :]


def _promoted(points: Tensor) -> Tensor:
    return points.to(torch.promote_types(points.dtype, torch.float32))
