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


def layers_of(model: nn.Module, kind: type) -> list[nn.Module]:
    """The float32 layers on the CPU that are exactly of this kind, with their usual `forward`."""
    plain = (one for one in model.modules() if type(one) is kind and "forward" not in vars(one))
    return [one for one in plain if one.weight.is_cpu and one.weight.dtype == torch.float32]


@contextlib.contextmanager
def faster(layers: list[nn.Module]) -> Iterator[None]:
    try:
        for layer in layers:
            vars(layer)["forward"] = functools.partial(_KERNELS[type(layer)], layer)
        yield
    finally:
        for layer in layers:
            vars(layer).pop("forward", None)
