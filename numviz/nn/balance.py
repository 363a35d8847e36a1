"""Choosing the number loss's weight from the gradients on a batch."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor

from numviz.errors import InputError
from numviz.nn.base import checked_factor
from numviz.nn.expected import CrossEntropyWithNumberLoss
from numviz.nn.values import Cost, Values


def suggest_weight(
    values: Values,
    logits: Tensor,
    labels: Tensor,
    *,
    loss: str | Cost = "mall",
    parameters: Iterable[Tensor] | None = None,
    ratio: float = 1.0,
    ignore_index: int = -100,
) -> float:
    """Return the λ at which ‖λ·∇ number loss‖ is `ratio` times ‖∇ cross-entropy‖ on this batch.

    The gradients are taken on `parameters`, or on the logits if none are given. No `.grad` changes,
    and the graph behind `logits` can still be used.
    """
    checked_factor("ratio", ratio)
    criterion = CrossEntropyWithNumberLoss(
        values, loss, ignore_index=ignore_index, distributed=False
    ).to(logits.device)
    if parameters is None:
        logits = logits.detach().requires_grad_()
        parameters = [logits]
    inputs = [parameter for parameter in parameters if parameter.requires_grad]
    if not inputs or not logits.requires_grad:
        raise InputError(
            "The logits must be computed from trainable parameters, with gradients on."
        )
    with torch.enable_grad():
        entropy, number = (_gradient_norm(term, inputs) for term in criterion.terms(logits, labels))
    if number == 0:
        raise InputError("The number loss has no gradient here. Use a batch with numeric labels.")
    if not math.isfinite(entropy + number):
        raise InputError("The gradients on this batch are not finite.")
    return ratio * entropy / number


def _gradient_norm(loss: Tensor, inputs: list[Tensor]) -> float:
    gradients = torch.autograd.grad(loss, inputs, retain_graph=True, allow_unused=True)
    # In float64: the squares of MSE's gradients overflow float32.
    norms = [
        float(torch.linalg.vector_norm(gradient.to_dense(), dtype=torch.float64))
        for gradient in gradients
        if gradient is not None
    ]
    return math.hypot(*norms)
