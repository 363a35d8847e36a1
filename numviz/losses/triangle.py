"""Triangle Loss: each embedding should lie on the segment between its numeric neighbours.

`points` is (..., N, D), ordered by value along N. Leading dimensions are batches.
"""

import torch
from torch import Tensor

from numviz.errors import InputError


def project(a: Tensor, x: Tensor, b: Tensor) -> Tensor:
    """Return P, the point of the segment AB that is nearest to X.

    Args:
        a: The segments' first ends, as (..., D).
        x: The points to project, as (..., D).
        b: The segments' other ends, as (..., D).

    Returns:
        The projections, as (..., D). P is A where A = B.

    Examples:
        >>> a, x, b = torch.tensor([[0.0, 0], [1, 3], [2, 0]])
        >>> project(a, x, b).tolist()
        [1.0, 0.0]
    """
    side = b - a
    length_squared = side.square().sum(-1, keepdim=True)
    along = ((x - a) * side).sum(-1, keepdim=True)
    share = along / torch.where(length_squared > 0, length_squared, 1)
    return a + share.clamp(0, 1) * side


def violations(points: Tensor) -> Tensor:
    """Return each interior point's squared distance from the segment between its neighbours.

    Args:
        points: Embeddings as (..., N, D), ordered by value along N. Leading dimensions are batches.

    Returns:
        |X − P|², as (..., N − 2) and in at least float32.

    Raises:
        InputError: If `points` has fewer than two dimensions.

    Examples:
        >>> violations(torch.tensor([[0.0, 0], [1, 3], [2, 0]])).tolist()
        [9.0]
    """
    a, x, b = _triples(points)
    return (x - project(a, x, b)).square().sum(-1)


def triangle_loss(points: Tensor) -> Tensor:
    """Return Triangle Loss, the sum of the `violations`.

    Points that all collapse into one score 0 too, so watch their variance.

    Args:
        points: Embeddings as (..., N, D), ordered by value along N. Leading dimensions are batches.

    Returns:
        One loss for each batch, as (...).

    Raises:
        InputError: If `points` has fewer than two dimensions.

    Examples:
        >>> triangle_loss(torch.tensor([[0.0], [3], [1], [4]])).item()
        8.0

    References:
        "Number Value Loss in LLMs and N-adic Tokenization".
    """
    return violations(points).sum(-1)


def repair(points: Tensor, alpha: float | Tensor = 0.1, steps: int = 1) -> Tensor:
    """Move each interior point toward its neighbours' segment: X ← (1 − α)X + αP.

    Args:
        points: Embeddings as (..., N, D), ordered by value along N. Leading dimensions are batches.
        alpha: The share of the way that a point moves in one round, from 0 to 1. A tensor of shape
            (..., 1, 1) gives each batch its own.
        steps: The number of rounds.

    Returns:
        New points in the same shape, without gradients. The first and the last do not move.

    Raises:
        InputError: If `alpha` is out of range or `steps` is negative.

    Examples:
        >>> repair(torch.tensor([[0.0, 0], [1, 3], [2, 0]]), alpha=0.5)[1].tolist()
        [1.0, 1.5]

    References:
        "Number Value Loss in LLMs and N-adic Tokenization".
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
