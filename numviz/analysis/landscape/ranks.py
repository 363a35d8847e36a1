"""Sharing the points among the processes of `torchrun`."""

import functools
import math
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor

from numviz.analysis.landscape.batches import Batches
from numviz.analysis.landscape.results import Floats
from numviz.errors import InputError

_LATEST_WORK: deque[Any] = deque(maxlen=2)


class Ranks:
    """The default process group, or one of our own under `torchrun`, or else this process alone."""

    def __init__(self, distributed: bool, device: torch.device) -> None:
        self.group: Any = None
        self.device = torch.device("cpu")
        if distributed and dist.is_available() and dist.is_initialized():
            self.group = dist.group.WORLD
            if "gloo" not in dist.get_backend_config():
                self.device = device if device.type != "cpu" else torch.device("cuda")
        elif distributed and dist.is_available() and dist.is_torchelastic_launched():
            self.group = _own_group()
        self.rank: int = self.group.rank() if self.group else 0
        self.count: int = self.group.size() if self.group else 1

    def share(self, count: int) -> slice:
        """This rank's part of so many items."""
        return slice(count * self.rank // self.count, count * (self.rank + 1) // self.count)

    def joined(self, own: Floats, count: int) -> Floats:
        """All `count` rows, given the rows of this rank's `share`."""
        rows = np.zeros((count, *own.shape[1:]))
        rows[self.share(count)] = own
        if self.count == 1:
            return rows
        total = torch.from_numpy(rows).to(self.device)
        _wait(self.group.allreduce([total]))
        return total.cpu().numpy()

    def follow_first(self, tensors: Iterable[Tensor]) -> None:
        """Overwrite each with the first rank's, since iterations may differ by rounding."""
        for tensor in tensors if self.count > 1 else ():
            sent = tensor.to(self.device).contiguous()
            _wait(self.group.broadcast([sent]))
            tensor.copy_(sent)

    def require_same(
        self, model: torch.nn.Module, batches: Batches, points: int, seed: int
    ) -> None:
        if self.count == 1:
            return
        marks = {
            "data": _mark(
                tensor
                for batch in batches
                for tensor in batch.tensors()
                if tensor.is_floating_point() or tensor is batch.target
            ),
            "weights": _mark(model.parameters()),
            "size or seed": points + math.pi * (seed % 2**16),
        }
        table = self.joined(np.array([list(marks.values())]), self.count)
        for what, column in zip(marks, table.T, strict=True):
            if not np.allclose(column, column[0], rtol=1e-10, atol=0):
                raise InputError(
                    f"The ranks differ in their {what}. They share the grid, so each needs the "
                    "same model and all the data, with no DistributedSampler. For a surface of "
                    "each rank's own, pass distributed=False."
                )


def _wait(work: Any) -> None:
    """Keep the work: the process aborts if Gloo's thread frees it while Python exits."""
    work.wait()
    _LATEST_WORK.append(work)


@functools.cache
def _own_group() -> Any:
    """It is not the default group, so the script can still make that one afterwards."""
    store, rank, count = next(dist.rendezvous("env://"))
    return dist.ProcessGroupGloo(dist.PrefixStore("numviz", store), rank, count)  # type: ignore[call-arg]


def _mark(tensors: Iterable[Tensor]) -> float:
    """A number that tells other values apart, but not another order or other padding of labels."""
    parts = (part for tensor in tensors for part in tensor.to_dense().reshape(-1).split(2**20))
    sums = (part.cpu().double().nan_to_num(0, 0, 0) for part in parts)
    return sum(float(part[part != -100].abs().log1p().sum()) for part in sums)
