"""Faster ways to run a model's layers on a CPU."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm
from torch.utils.hooks import RemovableHandle

from numviz.nn.products import onednn_linear

# oneDNN takes some 20 µs to start, which only this many products and rows make up for.
_FEWEST_PRODUCTS, _FEWEST_ROWS = 2**21, 64
_FEWEST_FOR_TANH = 2**14


def reuse_freed_memory() -> None:
    """Free a block of just under 32 MB. glibc then keeps smaller ones for their next use.

    Until then it hands each pass's activations back to the system, and the page faults of the
    next pass can take longer than its arithmetic. The block itself is never touched.
    """
    torch.empty(31 * 2**20, dtype=torch.uint8, device="cpu")


def tanh(values: Tensor) -> Tensor:
    """May overwrite `values`. On an AMD processor, oneDNN takes a third of MKL's time."""
    is_large = values.numel() >= _FEWEST_FOR_TANH and values.dtype == torch.float32
    if is_large and values.is_cpu and torch.backends.mkldnn.is_available():
        return values.to_mkldnn().tanh_().to_dense()
    return values.tanh_()


def _product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """left @ right.T + bias, with gradients if they are on."""
    if torch.is_grad_enabled():
        result: Tensor = _Product.apply(left.flatten(0, -2), right)
        result = result.view(*left.shape[:-1], -1)
        return result if bias is None else result + bias
    return onednn_linear(left, right, bias)


class _Product(torch.autograd.Function):
    """Its derivatives are such products too, so those of every order get the faster kernel."""

    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        ctx.save_for_backward(left, right)
        return _product(left, right)

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor | None, Tensor | None]:
        (left, right), (of_left, of_right) = ctx.saved_tensors, ctx.needs_input_grad
        return (
            _laid_out_as(left, slope, right.T) if of_left else None,
            _laid_out_as(right, slope.T, left.T) if of_right else None,
        )


def _laid_out_as(like: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """Gradients are added up, which is slow if one is stored by rows and another by columns."""
    return _product(left, right) if like.is_contiguous() else _product(right, left).T


def _linear(layer: nn.Linear, input: Tensor) -> Tensor:
    size, inputs, outputs = input.numel(), layer.in_features, layer.out_features
    is_large = size * outputs >= _FEWEST_PRODUCTS and size >= _FEWEST_ROWS * inputs
    if not is_large or input.is_nested or input.is_sparse or torch.is_autocast_enabled("cpu"):
        return nn.Linear.forward(layer, input)
    return _product(input, layer.weight, layer.bias)


def _convolution(layer: nn.Conv2d, input: Tensor) -> Tensor:
    """With the channels last nothing is reordered, and pooling is several times as fast."""
    if input.ndim == 4:
        # Each pass then copies the weights, though, so they must be the smaller part.
        gains = input.numel() >= layer.weight.numel()
        input = input.to(memory_format=torch.channels_last if gains else torch.contiguous_format)
    return nn.Conv2d.forward(layer, input)


def _convolution_1d(layer: nn.Conv1d, input: Tensor) -> Tensor:
    """As an image of one row, since only images can have their channels last."""
    is_usual = input.ndim == 3 and layer.padding_mode == "zeros"
    if not is_usual or isinstance(layer.padding, str) or input.numel() < layer.weight.numel():
        return nn.Conv1d.forward(layer, input)
    image = input[:, :, None].to(memory_format=torch.channels_last)
    steps = (1, *layer.stride), (0, *layer.padding), (1, *layer.dilation)
    return torch.conv2d(image, layer.weight[:, :, None], layer.bias, *steps, layer.groups)[:, :, 0]


def _batch_norm_1d(layer: nn.BatchNorm1d, input: Tensor) -> Tensor:
    """Likewise, or torch would not see that the channels are last."""
    if input.ndim != 3 or layer.running_mean is None:
        return nn.BatchNorm1d.forward(layer, input)
    numbers = layer.running_mean, layer.running_var, layer.weight, layer.bias
    return batch_norm(input[:, :, None], *numbers, eps=layer.eps)[:, :, 0]


_KERNELS: dict[type, Callable[[Any, Tensor], Tensor]] = {
    nn.Linear: _linear,
    nn.Conv2d: _convolution,
    nn.Conv1d: _convolution_1d,
    nn.BatchNorm1d: _batch_norm_1d,
}


def linear_layers(model: nn.Module, width: float) -> list[Any]:
    """Those that may gain, if the widest activation has `width` elements."""
    return [x for x in _plain(model, nn.Linear) if width * min(x.weight.shape) >= _FEWEST_PRODUCTS]


def convolutions(model: nn.Module) -> list[Any]:
    in_one_row = _plain(model, nn.Conv1d)
    norms = _plain(model, nn.BatchNorm1d) if in_one_row else []
    return [*_plain(model, nn.Conv2d), *in_one_row, *norms]


def _plain(model: nn.Module, kind: type) -> list[Any]:
    layers: list[Any] = [x for x in model.modules() if type(x) is kind and "forward" not in vars(x)]
    return [x for x in layers if _is_float32_on_cpu(x.weight)]


def _is_float32_on_cpu(weight: Tensor | None) -> bool:
    return weight is not None and weight.is_cpu and weight.dtype == torch.float32


@contextlib.contextmanager
def faster(layers: list[nn.Module]) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for layer in layers:
            stack.callback(vars(layer).pop, "forward", None)
            vars(layer)["forward"] = functools.partial(_KERNELS[type(layer)], layer)
            if isinstance(layer, nn.Linear):
                stack.enter_context(_unfused(layer))
        yield


def _unfused(layer: nn.Module) -> RemovableHandle:
    """torch's fused transformer layer calls its own linear layers only if one has a hook."""

    def hook(_: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        if inputs and inputs[0].is_nested:  # For a padded batch, the fused layer is faster.
            handle.remove()

    handle = layer.register_forward_pre_hook(hook)
    return handle
