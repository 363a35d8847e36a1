"""Slopes of the losses: by the prediction, by its logarithm, and by each token's logit."""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.losses import BoundLoss, LossFunction
from numviz.losses.declaration import slope_by_autograd

QUANTITIES = {"loss": "Loss", "dv": "dL/dv", "dlog": "dL/dlog10 v"}


def loss_or_slope(loss: LossFunction, v: Tensor, t: Tensor, quantity: str = "loss") -> Tensor:
    """Return the loss, dL/dv ("dv") or dL/dlog10 |v| ("dlog") for each pair.

    A `BoundLoss` gives NaN where it has no value, and uses its closed-form slope if it has one.
    """
    if quantity not in QUANTITIES:
        raise InputError(f"Unknown quantity {quoted(quantity)}. Choose from loss, dv, dlog.")
    if quantity == "loss":
        return loss.values(v, t) if isinstance(loss, BoundLoss) else loss(v, t)
    slope = loss.slopes(v, t) if isinstance(loss, BoundLoss) else slope_by_autograd(loss, v, t)
    return slope if quantity == "dv" else slope * v * math.log(10)


def on_arrays(
    loss: BoundLoss, v: ArrayLike, t: ArrayLike, quantity: str = "loss"
) -> NDArray[np.float64]:
    """`loss_or_slope` with NumPy arrays in and out, as SciPy's searches need it."""
    pred, target = (torch.from_numpy(np.array(x, dtype=np.float64)) for x in (v, t))
    return loss_or_slope(loss, pred, target, quantity).detach().numpy()


def precision_failures(
    formula: LossFunction, v: Tensor, t: Tensor, quantity: str, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    """Compute in `dtype`, and return where the result vanishes and where it overflows.

    It vanishes if it is 0 although v ≠ t, or if v or t itself rounds to 0. It overflows if it is
    infinite or NaN, or if v or t is. What float64 gives too is the formula's doing, and no failure.
    `formula` must not promote its operands.
    """
    narrow_v, narrow_t = v.to(dtype), t.to(dtype)
    result, wide = (
        loss_or_slope(formula, *pair, quantity) for pair in ((narrow_v, narrow_t), (v, t))
    )
    flushed = ((narrow_v == 0) & (v != 0)) | ((narrow_t == 0) & (t != 0))
    overflows = narrow_v.isinf() | narrow_t.isinf() | ~(result.isfinite() | flushed)
    vanishes = (flushed | ((result == 0) & (wide != 0) & (v != t))) & ~overflows
    return vanishes & wide.isfinite(), overflows & wide.isfinite()


def logit_gradient(probabilities: Tensor, costs: Tensor) -> Tensor:
    """The gradient of the expected loss Σ p·L by each logit: p_i · (L_i − E[L])."""
    return probabilities * (costs - (probabilities * costs).sum(-1, keepdim=True))


def cross_entropy_gradient(probabilities: Tensor, label: int) -> Tensor:
    """The gradient of −log p[label] by each logit: p, less 1 at the label."""
    gradient = probabilities.clone()
    gradient[..., label] -= 1
    return gradient


def two_peaks(count: int, first: Any, second: Any, share: Any, width: Any) -> Tensor:
    """Logits of a mixture of two bells over tokens 0 … count − 1; the second has `share`.

    Each of the four is a number, or a column of them.
    """
    places = torch.arange(count, dtype=torch.float64)
    one, other = ((-(((places - at) / width) ** 2) / 2).log_softmax(-1) for at in (first, second))
    weight = torch.as_tensor(share, dtype=torch.float64)
    return torch.logaddexp(one + (1 - weight).log(), other + weight.log())
