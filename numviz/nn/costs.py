"""The pointwise loss inside a training loss: what a value costs against the true one."""

from collections.abc import Mapping

import torch
from torch import Tensor

from numviz.errors import InputError
from numviz.losses import AnyLoss, BoundLoss, bind_loss, get_loss
from numviz.writing.numbers import exact_text

Constants = Mapping[str, float] | None
# Within these and at 0, a kernel stays in float32's range.
KERNEL_RANGE = (1e-34, 1e35)
_GRID_SIZE = 256


def with_constants(loss: AnyLoss, constants: Constants) -> BoundLoss:
    if callable(loss) and not isinstance(loss, BoundLoss):
        # A function gets the keywords as they are, whether or not it has defaults for them.
        return bind_loss(get_loss(loss, **constants or {}))
    return bind_loss(loss, **constants or {})


def require_finite(loss: BoundLoss, values: Tensor) -> None:
    """Refuse now, not in some later step, a loss that has no float32 cost among `values`.

    Of many values, each is tried against itself and the extremes, and a sample in all pairs.
    """
    values = values.unique()
    sample = values[:: -(-len(values) // _GRID_SIZE)]
    extremes = torch.cat([values[:2], values[-1:]])
    grids = [(sample, sample), (values, extremes), (extremes, values)]
    v, t = torch.cat([values.expand(2, -1), *(torch.cartesian_prod(*g).T for g in grids)], 1)
    costs = loss.loss.function(v, t, **loss.constants)
    if len(wrong := (~costs.float().isfinite()).nonzero()):
        index = int(wrong[0])
        fault = "is beyond float32" if costs[index].isfinite() else "has no finite value"
        raise InputError(
            f"{loss.label} {fault} for the prediction {exact_text(float(v[index]))} and the "
            f"target {exact_text(float(t[index]))}, which this vocabulary can write. "
            "Choose a loss that is finite there."
        )
