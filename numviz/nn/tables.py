"""Constant tables that survive whatever is done to the model that holds them."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

_FLOAT64_DEVICES = ("cpu", "cuda")


class Tables(torch.nn.Module):
    """Keeps NumPy arrays, and offers each as a tensor attribute on the device in use.

    They are not buffers: `from_pretrained` and `to_empty` leave a buffer that is in no checkpoint
    uninitialised, and `half` rounds one.
    """

    def __init__(self) -> None:
        super().__init__()
        self._arrays: dict[str, np.ndarray] = {}
        self.device = torch.device("cpu")

    def keep(self, **arrays: np.ndarray) -> None:
        self._arrays |= arrays
        self._place(self.device)

    def follow(self, device: torch.device) -> None:
        """Move these tables and those within to `device`, unless they are there."""
        if device != self.device:
            self._place(device)
        for child in self.children():
            if isinstance(child, Tables):
                child.follow(device)

    def _place(self, device: torch.device) -> None:
        # A tensor made in inference mode could not be used in training later.
        with torch.inference_mode(False):
            for name, array in self._arrays.items():
                table = torch.from_numpy(array)
                dtype = widest_float(device) if table.dtype == torch.float64 else table.dtype
                setattr(self, name, table.to(dtype).to(device))
        self.device = device

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        start = "cpu" if self.device.type == "meta" else self.device
        self.follow(fn(torch.empty(0, dtype=torch.long, device=start)).device)
        return super()._apply(fn, recurse)

    def __getstate__(self) -> dict[str, Any]:
        return {name: x for name, x in super().__getstate__().items() if name not in self._arrays}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._place(torch.device("cpu"))


def widest_float(device: torch.device) -> torch.dtype:
    """float64 where the device is known to have it. Apple's MPS does not."""
    return torch.float64 if device.type in _FLOAT64_DEVICES else torch.float32


def working_dtype(tensor: Tensor) -> torch.dtype:
    """Half precision is promoted: float16 cannot even hold most token values."""
    return torch.promote_types(tensor.dtype, torch.float32)


def is_traced(*tensors: Tensor) -> bool:
    """Whether torch.compile or a torch.func transform is following these tensors."""
    if torch.compiler.is_compiling():
        return True
    try:
        for tensor in tensors:
            tensor.untyped_storage()
    except (RuntimeError, NotImplementedError):  # torch.func's wrappers have no storage.
        return True
    return False


def is_free_to_read(*tensors: Tensor) -> bool:
    """Whether Python can branch on their contents without waiting for a device or a tracer."""
    return all(tensor.is_cpu for tensor in tensors) and not is_traced(*tensors)
