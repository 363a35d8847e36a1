"""Faster ways to run a model's layers on a CPU."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from numviz.nn.products import onednn_linear

# oneDNN takes some 20 µs to start, which only this many products and rows make up for.
_FEWEST_PRODUCTS, _FEWEST_ROWS = 2**21, 64
_FEWEST_FOR_TANH = 2**14
CONVOLUTIONS = [getattr(nn, f"Conv{kind}{rank}d") for kind in ("", "Transpose") for rank in "123"]
_BATCH_NORMS = nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d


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


class LayerProduct(torch.autograd.Function):
    """A layer's output, or its gradient by the input or by the weight.

    The sum of slope · layer(input, weight) is linear in each of the three. `kernel` takes them with
    None for one, and returns the derivative by that one. So the derivatives of every order use it.
    """

    @staticmethod
    def forward(ctx: Any, kernel: Callable[..., Tensor], *three: Tensor | None) -> Tensor:
        ctx.kernel = kernel
        ctx.save_for_backward(*three)
        return kernel(*three)

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        three = [slope if one is None else one for one in ctx.saved_tensors]
        return None, *(
            LayerProduct.apply(ctx.kernel, *three[:place], None, *three[place + 1 :])
            if needs
            else None
            for place, needs in enumerate(ctx.needs_input_grad[1:])
        )


def _matrix_product(input: Any, weight: Any, slope: Any) -> Tensor:
    if slope is None:
        return onednn_linear(input, weight)
    return onednn_linear(slope, weight.T) if input is None else onednn_linear(slope.T, input.T)


def _linear(layer: nn.Linear, input: Tensor) -> Tensor:
    size, inputs, outputs = input.numel(), layer.in_features, layer.out_features
    is_large = size * outputs >= _FEWEST_PRODUCTS and size >= _FEWEST_ROWS * inputs
    if not (is_large and is_usual(input)):
        return nn.Linear.forward(layer, input)
    if not torch.is_grad_enabled():
        return onednn_linear(input, layer.weight, layer.bias)
    result: Tensor = LayerProduct.apply(_matrix_product, input.flatten(0, -2), layer.weight, None)
    result = result.view(*input.shape[:-1], -1)
    return result if layer.bias is None else result + layer.bias


def _convolution(layer: Any, input: Tensor, *more: Any, **options: Any) -> Tensor:
    """With the channels last nothing is reordered, and pooling is several times as fast."""
    weight, bias, own = layer.weight, layer.bias, type(layer).forward
    if more or options or input.ndim != weight.ndim or not is_usual(input):
        result: Tensor = own(layer, input, *more, **options)
        return result
    is_signal = input.ndim == 3
    if is_signal:  # As an image of one row, since a signal cannot have its channels last.
        input, weight = input[:, :, None], weight[:, :, None]
    # Each pass then copies the weights, though, so they must be the smaller part.
    last = torch.channels_last if input.ndim == 4 else torch.channels_last_3d
    input = input.to(
        memory_format=last if input.numel() >= weight.numel() else torch.contiguous_format
    )
    if layer.padding_mode != "zeros" or isinstance(layer.padding, str):
        result = own(layer, input[:, :, 0] if is_signal else input)
        return result
    one, zero = ((1,), (0,)) if is_signal else ((), ())
    steps: Any = one + layer.stride, zero + layer.padding, one + layer.dilation
    steps += layer.transposed, zero + layer.output_padding, layer.groups
    if torch.is_grad_enabled():
        kernel = functools.partial(_convolved, input.detach(), weight.detach(), steps)
        result = LayerProduct.apply(kernel, input, weight, None)
        result = result if bias is None else result + bias.view(_per_channel(result))
    else:
        result = torch.convolution(input, weight, bias, *steps)
    return result[:, :, 0] if is_signal else result


def _convolved(like_input: Tensor, like_weight: Tensor, steps: Any, *three: Any) -> Tensor:
    input, weight, slope = three
    if slope is None:
        return torch.convolution(input, weight, None, *steps)
    pair = (like_input, weight) if input is None else (input, like_weight)
    wanted = input is None, weight is None, False
    found: list[Tensor] = torch.ops.aten.convolution_backward(slope, *pair, None, *steps, wanted)
    return found[wanted.index(True)]


def _per_channel(tensor: Tensor) -> tuple[int, ...]:
    return -1, *[1] * (tensor.ndim - 2)


def _batch_norm(layer: Any, input: Tensor) -> Tensor:
    """torch's own is slow in its second derivative, and on a signal with its channels last."""
    mean, variance = layer.running_mean, layer.running_var
    is_slow = input.ndim == 3 or torch.is_grad_enabled()
    if mean is None or variance is None or layer.training or not (is_slow and is_usual(input)):
        result: Tensor = type(layer).forward(layer, input)
        return result
    scale, shape = layer.weight * (variance + layer.eps).rsqrt(), _per_channel(input)
    shift = -mean * scale if layer.bias is None else layer.bias - mean * scale
    return (input * scale.view(shape)).add_(shift.view(shape))


def is_usual(input: Tensor) -> bool:
    is_dense = not (input.is_nested or input.is_sparse)
    return is_dense and input.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")


_KERNELS: dict[type, Callable[..., Tensor]] = {
    nn.Linear: _linear,
    **dict.fromkeys(CONVOLUTIONS, _convolution),
    **dict.fromkeys(_BATCH_NORMS, _batch_norm),
}


def linear_layers(model: nn.Module, width: float) -> list[Any]:
    """Those that may gain, if the widest activation has `width` elements."""
    return [
        x for x in plain_layers(model, nn.Linear) if width * min(x.weight.shape) >= _FEWEST_PRODUCTS
    ]


def convolutions(model: nn.Module) -> list[Any]:
    """With the batch norms that go with them."""
    layers = plain_layers(model, *CONVOLUTIONS)
    return layers and layers + plain_layers(model, *_BATCH_NORMS)


def plain_layers(model: nn.Module, *kinds: type) -> list[Any]:
    layers: list[Any] = [
        x for x in model.modules() if type(x) in kinds and "forward" not in vars(x)
    ]
    return [x for x in layers if _is_float32_on_cpu(x.weight)]


def _is_float32_on_cpu(weight: Tensor | None) -> bool:
    return weight is not None and weight.is_cpu and weight.dtype == torch.float32


@contextlib.contextmanager
def faster(layers: list[nn.Module]) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for layer in layers:
            stack.enter_context(replaced(layer, functools.partial(_KERNELS[type(layer)], layer)))
            if isinstance(layer, nn.Linear):
                stack.enter_context(_unfused(layer))
        yield


@contextlib.contextmanager
def replaced(layer: nn.Module, forward: Callable[..., Tensor]) -> Iterator[None]:
    before = {name: value for name, value in vars(layer).items() if name == "forward"}
    try:
        vars(layer)["forward"] = forward
        yield
    finally:
        vars(layer).pop("forward", None)
        vars(layer).update(before)


def _unfused(layer: nn.Module) -> RemovableHandle:
    """torch's fused transformer layer calls its own linear layers only if one has a hook."""

    def hook(_: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        if inputs and inputs[0].is_nested:  # For a padded batch, the fused layer is faster.
            handle.remove()

    handle = layer.register_forward_pre_hook(hook)
    return handle
