"""Faster CPU kernels for linear and convolutional layers, for as long as no gradient is needed."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

# oneDNN takes some 20 µs to start, which only this many products and rows make up for.
_FEWEST_PRODUCTS, _FEWEST_ROWS = 2**21, 64


def _linear(layer: nn.Linear, input: Tensor) -> Tensor:
    """torch's default, MKL, leaves half of an AMD processor's vector width unused."""
    size, inputs, outputs = input.numel(), layer.in_features, layer.out_features
    is_large = size * outputs >= _FEWEST_PRODUCTS and size >= _FEWEST_ROWS * inputs
    if not is_large or input.is_nested or input.is_sparse or torch.is_autocast_enabled("cpu"):
        return nn.Linear.forward(layer, input)
    result: Tensor = torch.ops.mkldnn._linear_pointwise(
        input.contiguous(), layer.weight, layer.bias, "none", [], ""
    )
    return result


def _convolution(layer: nn.Conv2d, input: Tensor) -> Tensor:
    """With the channels last nothing is reordered, and pooling is several times as fast."""
    if input.ndim == 4:
        input = input.to(memory_format=torch.channels_last)
    return nn.Conv2d.forward(layer, input)


_KERNELS: dict[type, Callable[[Any, Tensor], Tensor]] = {
    nn.Linear: _linear,
    nn.Conv2d: _convolution,
}


def layers_that_gain(model: nn.Module, width: float, size: int) -> Iterator[list[Any]]:
    """The linear layers, and then the convolutions, that a faster kernel may serve.

    `width` is the number of elements in the widest activation, and `size` in all the weights.
    """
    plain: list[Any] = [
        x for x in model.modules() if type(x) in _KERNELS and "forward" not in vars(x)
    ]
    plain = [x for x in plain if x.weight.is_cpu and x.weight.dtype == torch.float32]
    yield [
        x for x in plain if type(x) is nn.Linear and width * min(x.weight.shape) >= _FEWEST_PRODUCTS
    ]
    # With the channels last, each pass copies the weights, so they must be the smaller part.
    yield [x for x in plain if type(x) is nn.Conv2d and width >= size]


@contextlib.contextmanager
def faster(layers: list[nn.Module]) -> Iterator[None]:
    try:
        for layer in layers:
            vars(layer)["forward"] = functools.partial(_KERNELS[type(layer)], layer)
        yield
    finally:
        for layer in layers:
            vars(layer).pop("forward", None)
