"""Matrix products by oneDNN. torch's default, MKL, uses half of an AMD processor's vector width."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear
from torch.overrides import TorchFunctionMode

# oneDNN takes some 20 µs to start, which a smaller matrix does not make up for.
FEWEST_WEIGHTS = 2**17


def onednn_linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """input @ weight.T + bias, for float32 on a CPU and without gradients."""
    weight = weight if weight.T.is_contiguous() else weight.contiguous()
    result: Tensor = torch.ops.mkldnn._linear_pointwise(
        input.contiguous(), weight, bias, "none", [], ""
    )
    return result


def faster_products(largest_weight: Tensor) -> contextlib.AbstractContextManager[Any]:
    """In this block and this thread, linear layers use oneDNN where that pays."""
    has_both = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
    return _OneDNN() if has_both and _suits(largest_weight) else contextlib.nullcontext()


def _suits(weight: Tensor, *others: Tensor) -> bool:
    if torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"):
        return False
    return all(map(_is_plain, (weight, *others))) and weight.numel() >= FEWEST_WEIGHTS


def _is_plain(x: Tensor) -> bool:
    """A subclass, such as a quantised weight, has a product of its own."""
    is_dense = type(x) in (Tensor, torch.nn.Parameter) and x.layout == torch.strided
    return is_dense and x.is_cpu and x.dtype == torch.float32 and not x.is_nested


class _OneDNN(TorchFunctionMode):
    def __torch_function__(
        self,
        function: Callable[..., Any],
        _: Any,
        arguments: Sequence[Any] = (),
        kwargs: Any = None,
    ) -> Any:
        if function in (linear, torch.addmm) and not kwargs:
            if function is linear:
                input, weight, *bias = (x for x in arguments if x is not None)
            else:  # GPT-2's layers.
                input, weight, bias = arguments[1], arguments[2].T, [arguments[0]]
            is_layer = weight.ndim == 2 and all(x.shape == weight.shape[:1] for x in bias)
            if is_layer and input.ndim > 1 and _suits(weight, input, *bias):
                return onednn_linear(input, weight, *bias)
        return function(*arguments, **kwargs or {})
