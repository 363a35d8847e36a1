"""The first loss at the outputs that float64 gives, where float32's rounding would bend it wrongly.

MALL's curvature has no bound next to a target, so it turns on the last digits of a closely fitted
output. Only the outputs need those digits. The derivatives through the model stay in float32.
"""

import torch
from torch import Tensor

from numviz.analysis.landscape.batches import Batch
from numviz.analysis.landscape.objective import Objective
from numviz.analysis.landscape.pairing import doubled, doubled_state, is_close, predictions

_ROUNDING = 1e-6
_KEPT_ERRORS = 2**23


class UnroundedLoss:
    def __init__(self, objective: Objective) -> None:
        self.objective, self.criterion = objective, objective.criteria[0]
        self._errors: dict[int, Tensor | None] = {}
        self._room, self._has_run_wide = _KEPT_ERRORS, False

    def mean(self, batch: Batch, number: int) -> Tensor:
        """The loss of the piece with this number, with its graph."""
        output = self.objective.forward(batch, number)
        has_numbers = isinstance(batch.target, Tensor) and batch.target.is_floating_point()
        if has_numbers and self.criterion.takes_stacks:
            self._has_run_wide = False
            errors = self._errors_of(predictions(output).detach(), batch, number)
            if self._has_run_wide:  # A loss may read what the last pass left on the model.
                output = self.objective.forward(batch, number)
            if errors is not None:
                exact = predictions(output).double() - errors
                return self.criterion.mean(exact, batch.mapped(doubled))
        return self.criterion.mean(output, batch)

    def _errors_of(self, found: Tensor, batch: Batch, number: int) -> Tensor | None:
        """What rounding has added to each output, or None if that does not matter."""
        if number in self._errors:
            return self._errors[number]
        try:
            errors = self._measured(found, batch.mapped(doubled), number)
        except Exception:  # Not every device, model or loss takes float64.
            errors = None
        self._room -= 0 if errors is None else errors.numel()
        if errors is None or self._room >= 0:
            self._errors[number] = errors
        return errors

    def _measured(self, found: Tensor, batch: Batch, number: int) -> Tensor | None:
        if found.dtype == torch.float64:
            return None
        nearby = found.double() + _ROUNDING * found.abs().max()
        if torch.allclose(self._bends(found.double(), batch), self._bends(nearby, batch), 1e-4, 0):
            return None
        weights, self._has_run_wide = doubled_state(self.objective.model), True
        with torch.no_grad():
            exact = predictions(self.objective.forward(batch, number, weights))
        # A model that draws noise draws other noise in float64.
        return (found - exact).float() if is_close(found, exact) else None

    def _bends(self, outputs: Tensor, batch: Batch) -> Tensor:
        """The loss's second derivative by each output."""
        loss = self.criterion.mean(outputs.requires_grad_(), batch)
        (slopes,) = torch.autograd.grad(loss, outputs, create_graph=True)
        return torch.autograd.grad(slopes.sum(), outputs, materialize_grads=True)[0]
