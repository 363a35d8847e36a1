"""Reusing a large CPU buffer from one step to the next, as torch's allocator does on a GPU."""

import weakref
from collections import deque

import numpy as np
import torch
from torch import Tensor

# malloc reuses smaller blocks by itself.
SMALLEST_BYTES = 1 << 22


class Recycler:
    """Keeps the memory of the last tensor that it gave out, once nothing refers to that tensor.

    A fresh buffer comes from the operating system, and its page faults take longer than a softmax.
    """

    def __init__(self) -> None:
        self._spare: deque[np.ndarray] = deque(maxlen=1)
        self._lent: dict[int, bool] = {}

    def empty(self, rows: int, columns: int, dtype: torch.dtype, device: torch.device) -> Tensor:
        size = rows * columns * dtype.itemsize
        if device.type != "cpu" or size < SMALLEST_BYTES:
            return torch.empty(rows, columns, dtype=dtype, device=device)
        memory = self._take(size)
        lent = memory[:size].view(f"f{dtype.itemsize}").reshape(rows, columns)
        # The tensor's storage holds `lent` until the tensor and all its views are gone.
        self._lent[lent.ctypes.data] = True
        weakref.finalize(lent, self._returned, memory)
        return torch.from_numpy(lent)

    def keep(self, tensor: Tensor | None, wanted: bool = True) -> None:
        """Say whether to reuse this tensor's memory when it is gone, if it came from here."""
        if self._lent and tensor is not None and tensor.is_cpu and tensor.data_ptr() in self._lent:
            self._lent[tensor.data_ptr()] = wanted

    def _returned(self, memory: np.ndarray) -> None:
        if self._lent.pop(memory.ctypes.data):
            self._spare.append(memory)

    def _take(self, size: int) -> np.ndarray:
        try:
            memory = self._spare.pop()
        except IndexError:
            return np.empty(size, np.uint8)
        if len(memory) >= size:
            return memory
        del memory  # Free it before its replacement is made.
        return np.empty(size, np.uint8)

    def __reduce__(self) -> tuple[type["Recycler"], tuple[()]]:
        """A copied or pickled module starts without a buffer."""
        return Recycler, ()
