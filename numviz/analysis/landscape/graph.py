"""The steps of autograd's graph whose second derivative is slow, or not to be relied on."""

import ctypes
import functools
from collections.abc import Sequence
from typing import Any

from torch import Tensor

from numviz.analysis.landscape.kernels import LayerProduct


def prepare_for_second_derivative(loss: Tensor) -> None:
    """Raises NotImplementedError, with a step's name, if autograd must not take it."""
    for node in _nodes(loss):
        _require_second_derivative(node)
        _unstack_at_once(node)


def _unstack_at_once(node: Any) -> None:
    """A recurrent layer stacks its steps, and autograd picks each step's gradient by itself.

    The derivative of each pick is as large as the whole stack, so the time would be quadratic.
    """

    def unbound(dim: int, picks: Sequence[Any], stacks: Sequence[Any]) -> Any:
        if stacks[0] is None or stacks[0].is_complex():
            return None
        steps = zip(picks, stacks[0].unbind(dim), strict=True)
        return tuple(pick if pick is None else step.to(pick.dtype) for pick, step in steps)

    if node.name() == "StackBackward0":
        # A negative dimension comes back as an unsigned number.
        node.register_hook(functools.partial(unbound, ctypes.c_int64(node._saved_dim).value))


def _require_second_derivative(node: Any) -> None:
    """autograd may take what these steps have saved for constants, and be wrong in silence."""
    is_hand_written = getattr(node, "_forward_cls", LayerProduct) is not LayerProduct
    if is_hand_written or node.name().startswith("WeightNorm"):
        raise NotImplementedError(node.name())


def _nodes(loss: Tensor) -> set[Any]:
    """All the steps of autograd's graph that lead to it."""
    waiting, seen = [loss.grad_fn], set()
    while waiting:
        if (node := waiting.pop()) and node not in seen:
            seen.add(node)
            waiting += [following for following, _ in node.next_functions]
    return seen
