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
    """Return the λ at which ‖λ·∇ number loss‖ is `ratio` times ‖∇ cross-entropy‖ on one batch.

    No `.grad` changes, and the graph behind `logits` can still be used.

    Args:
        values: Each id's value as (V,), a `NumberVocabulary`, or a criterion. A criterion brings
            its own loss, form and `ignore_index`.
        logits: The model's output, as (..., V).
        labels: The token ids to predict, as (...).
        loss: A name, a `formula:…` or an elementwise function `loss(prediction, target)`.
        parameters: Where the gradients are taken. By default that is the logits.
        ratio: The size of the number loss's gradient, as a multiple of cross-entropy's.
        ignore_index: The label of positions that do not count.

    Returns:
        The `weight` for `CrossEntropyWithNumberLoss`.

    Raises:
        InputError: If the batch has no numeric label, if the logits do not depend on trainable
            `parameters`, or if a gradient is not finite.

    Examples:
        >>> logits, labels = torch.zeros(1, 2), torch.tensor([0])
        >>> round(suggest_weight([0, 10], logits, labels, loss="ntl"), 3)
        0.2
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
