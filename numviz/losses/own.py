"""A user's function or formula as a loss, with the checks that the built-in ones have."""

import inspect
import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.losses.declaration import Constant, Loss, LossFunction
from numviz.losses.formula import EPSILON, Formula, is_epsilon
from numviz.losses.operands import Operand, as_operands, require_magnitudes
from numviz.writing.numbers import exact_text

COLOURS = ("red", "teal", "olive", "crimson", "brown")
STARTERS = {
    "Pinball": ("max(q*(t-v), (q-1)*(t-v))", {"q": 0.9}),
    "sMAPE": ("2*abs(v-t)/(abs(v)+abs(t))", {}),
    "Log-cosh": ("logaddexp(v-t, t-v) - log(2)", {}),
    "Poisson deviance": ("2*(xlogy(t, t/v) - t + v)", {}),
    "Tweedie deviance": (
        "2*(t^(2-p)/((1-p)*(2-p)) - t*v^(1-p)/(1-p) + v^(2-p)/(2-p))",
        {"p": 1.5},
    ),
}
"""Formulas to start from, each with the constants that suit it."""
_LONGEST_LABEL = 36


class OwnFunction:
    """Gives the function tensors and all its constants, and checks what it returns."""

    def __init__(
        self,
        label: str,
        function: LossFunction,
        constants: Mapping[str, Constant],
        needs_magnitudes: bool,
    ) -> None:
        self.label, self.function = label, function
        self.constants, self.needs_magnitudes = constants, needs_magnitudes

    def __call__(
        self, pred: Operand, target: Operand, /, *, check: bool = True, **constants: Any
    ) -> Tensor:
        v, t = as_operands(pred, target)
        if check and self.needs_magnitudes:
            require_magnitudes(self.label, v, t)
        for name, value in constants.items():
            self._require_in_range(name, value)
        return self.as_given(v, t, **constants)

    def as_given(self, v: Tensor, t: Tensor, /, **constants: Any) -> Tensor:
        """In the operands' own dtype, and with no look at their values."""
        if isinstance(self.function, Formula):
            return self.function(v, t, **constants)
        v, t = torch.broadcast_tensors(v, t)
        shape, defaults = v.shape, {name: c.default for name, c in self.constants.items()}
        try:
            losses = self.function(v, t, **defaults | constants)
        except InputError:
            raise
        except Exception as error:  # A user's code can fail in any way.
            raise InputError(f"{self.label} failed: {type(error).__name__}: {error}") from error
        if not isinstance(losses, Tensor) or losses.shape != shape:
            found = tuple(losses.shape) if isinstance(losses, Tensor) else type(losses).__name__
            raise InputError(
                f"{self.label} must return a tensor with one loss for each pair, with no mean or "
                f"sum. For the shape {tuple(shape)} it returned {found}. A torch loss needs "
                'reduction="none".'
            )
        return losses.to(v.dtype)

    def _require_in_range(self, name: str, value: Any) -> None:
        limits = self.constants.get(name)
        if limits and not isinstance(value, Tensor) and not limits.low <= value <= limits.high:
            span = f"{exact_text(limits.low)} to {exact_text(limits.high)}"
            raise InputError(f"{name} of {self.label} must lie in {span}, not {value!r}.")


def own_loss(
    name: str,
    function: LossFunction | str,
    *,
    constants: Mapping[str, Constant | float] | None = None,
    label: str = "",
    needs_magnitudes: bool = False,
    slope: LossFunction | None = None,
    colour: str = COLOURS[0],
    title: str = "",
    latex: str = "",
) -> Loss:
    label = label or name
    given = {k: c if isinstance(c, Constant) else Constant(c) for k, c in (constants or {}).items()}
    if isinstance(function, str):
        formula = Formula(function, **{key: constant.default for key, constant in given.items()})
        if unknown := given.keys() - formula.defaults.keys():
            raise InputError(f"The formula of {label} has no constant {quoted(min(unknown))}.")
        given = {key: given.get(key) or _free(key, x) for key, x in formula.defaults.items()}
        function, slope = formula, slope or formula.slope
    else:
        given = _keyword_constants(function) if constants is None else given
        _require_signature(label, function, given)
    checked = OwnFunction(label, function, given, needs_magnitudes)
    return Loss(
        label,
        checked,
        function if isinstance(function, Formula) else checked.as_given,
        colour,
        slope and OwnFunction(f"The slope of {label}", slope, given, False).as_given,
        given,
        needs_magnitudes,
        name=name,
        title=title,
        latex=latex,
    )


def formula_label(text: str) -> str:
    """A starter's name, or else the formula itself, shortened in the middle."""
    named = {formula: label for label, (formula, _) in STARTERS.items()}
    half = _LONGEST_LABEL // 2
    return named.get(text, text if len(text) <= _LONGEST_LABEL else f"{text[:half]}…{text[-half:]}")


def _free(name: str, start: float) -> Constant:
    """A formula's constant has no limits, and a slider that suits where it starts."""
    if start > 0 and (is_epsilon(name) or start < 0.01):
        return Constant(start, log=True, slider=(min(start, EPSILON / 1e4), max(start, 1)))
    return Constant(start, slider=(0, 4), step=0.1) if 0 <= start <= 4 else Constant(start)


def _signature(function: LossFunction) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except ValueError:  # torch's own functions have none.
        return None


def _keyword_constants(function: LossFunction) -> dict[str, Constant]:
    """`def loss(v, t, q=0.9)` has the constant q."""
    signature = _signature(function)
    later = list(signature.parameters.values())[2:] if signature else []
    return {
        parameter.name: Constant(parameter.default)
        for parameter in later
        if type(parameter.default) in (int, float) and math.isfinite(parameter.default)
    }


def _require_signature(label: str, function: LossFunction, constants: Mapping[str, Any]) -> None:
    if not callable(function):
        raise InputError(f"{label} needs a function of v and t, or a formula as text.")
    if "check" in constants:
        raise InputError(f"{label} cannot have a constant named check. Choose another name.")
    try:
        if signature := _signature(function):
            signature.bind("v", "t", **constants)
    except TypeError as error:
        call = ", ".join(["v", "t", *(f"{name}=…" for name in constants)])
        raise InputError(f"{label} must take ({call}), but: {error}.") from None
