"""The pointwise loss inside a training loss: what a value costs against the true one."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from numviz.errors import InputError
from numviz.losses import BoundLoss, Loss, all_losses, find_loss, get_loss
from numviz.losses.registry import AnyLoss
from numviz.writing.numbers import exact_text

Constants = Mapping[str, float] | None
# Within these and at 0, a kernel stays in float32's range.
KERNEL_RANGE = (1e-34, 1e35)
_GRID_SIZE = 256


class Pricing:
    """A loss with its constants, in the forms that a training step needs."""

    def __init__(self, loss: AnyLoss, constants: Constants = None) -> None:
        declared, bound = _declared(loss)
        bound |= constants or {}
        self.kernel: Callable[[Tensor, Tensor, Tensor], Tensor] | None = None
        if declared is None:
            self._asked = loss, bound
            self.label = "The loss"
            self._checked = self._unchecked = get_loss(loss, **bound)
            return
        # By name where it has one: a typed formula's function cannot be pickled.
        self._asked = declared.name, bound
        self.label = declared.label
        self._checked = get_loss(declared, **bound)
        self._unchecked = get_loss(declared, check=False, **bound)
        if declared.bind(**bound) == declared.bind():
            self.kernel = declared.kernel

    def __call__(self, v: Tensor, t: Tensor) -> Tensor:
        return self._unchecked(*torch.broadcast_tensors(v, t))

    def require_finite(self, values: Tensor) -> None:
        """Refuse now, not in some later step, a loss that has no float32 cost among `values`.

        Of many values, each is tried against itself and the extremes, and a sample in all pairs.
        """
        values = values.unique()
        sample = values[:: -(-len(values) // _GRID_SIZE)]
        extremes = torch.cat([values[:2], values[-1:]])
        grids = [(sample, sample), (values, extremes), (extremes, values)]
        v, t = torch.cat([values.expand(2, -1), *(torch.cartesian_prod(*g).T for g in grids)], 1)
        costs = self._checked(v, t)
        if not isinstance(costs, Tensor) or costs.shape != v.shape:
            raise InputError(
                "loss(prediction, target) must return a tensor with one loss for each pair. "
                'A torch loss needs reduction="none".'
            )
        for index in (~costs.float().isfinite()).nonzero()[:1, 0].tolist():
            fault = "is beyond float32" if costs[index].isfinite() else "has no finite value"
            raise InputError(
                f"{self.label} {fault} for the prediction {exact_text(float(v[index]))} and the "
                f"target {exact_text(float(t[index]))}, which this vocabulary can write. "
                "Choose a loss that is finite there."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return Pricing, self._asked


def _declared(loss: AnyLoss) -> tuple[Loss | None, dict[str, float]]:
    """The declaration behind a name or a known function, and the constants bound to it."""
    if isinstance(loss, BoundLoss):
        return loss.loss, loss.constants
    if not callable(loss):
        return find_loss(loss), {}
    function, bound = loss, {}
    if isinstance(loss, functools.partial) and not loss.args:
        function, bound = loss.func, {k: x for k, x in loss.keywords.items() if k != "check"}
    known = next((x for x in all_losses().values() if x.function is function), None)
    return known, bound if known else {}
