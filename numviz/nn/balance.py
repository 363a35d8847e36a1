"""Choosing the number loss's weight from the gradients on a batch."""

import copy
import math
from collections.abc import Iterable

import torch
from torch import Tensor

from numviz.errors import InputError
from numviz.losses.registry import AnyLoss
from numviz.nn.base import checked_factor
from numviz.nn.expected import CrossEntropyWithNumberLoss
from numviz.nn.tables import widest_float
from numviz.nn.values import Values
from numviz.nn.vocabulary import NumberVocabulary


def suggest_weight(
    values: Values | NumberVocabulary | CrossEntropyWithNumberLoss,
    logits: Tensor,
    labels: Tensor,
    *,
    loss: AnyLoss = "mall",
    parameters: Iterable[Tensor] | None = None,
    ratio: float = 1.0,
    ignore_index: int = -100,
) -> float:
    """Return the λ at which ‖λ·∇ number loss‖ is `ratio` times ‖∇ cross-entropy‖ on this batch.

    Given a criterion in place of `values`, it uses that one's loss, form and `ignore_index`.
    The gradients are taken on `parameters`, or on the logits if none are given. No `.grad` changes,
    and the graph behind `logits` can still be used.
    """
    checked_factor("ratio", ratio)
    if isinstance(values, CrossEntropyWithNumberLoss):
        criterion = copy.copy(values)
        criterion.distributed, criterion.reduction, criterion.alpha = False, "mean", None
    else:
        criterion = CrossEntropyWithNumberLoss(
            values, loss, ignore_index=ignore_index, distributed=False
        )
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
    # In float64 if possible: the squares of MSE's gradients overflow float32.
    norms = [
        float(torch.linalg.vector_norm(gradient.to_dense(), dtype=widest_float(gradient.device)))
        for gradient in gradients
        if gradient is not None
    ]
    return math.hypot(*norms)
