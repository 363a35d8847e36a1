"""Tensors, a Dataset, a DataLoader or any iterable, as batches that are the same on every pass."""

import contextlib
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import IO, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only
from torch.utils.data import DataLoader, Dataset

from numviz.errors import InputError

TARGET_KEYS = ("labels", "label", "targets", "target")
MOST_DISK_BYTES = 16 * 2**30
GROUP_BYTES = 2**23
_DATASET_ROWS = 256
_FORMS = 'Give (inputs, targets), or batches that are such pairs or dicts with "labels".'


class Tokens(NamedTuple):
    """A text's labels, lined up with the logits as the model's own loss does it."""

    labels: Tensor
    context: Tensor | None = None
    position_ids: Tensor | None = None


class Batch(NamedTuple):
    inputs: Any
    target: Any
    tokens: Tokens | None = None

    def tensors(self) -> list[Tensor]:
        return [leaf for leaf in tree_leaves(self) if isinstance(leaf, Tensor)]

    def storages(self) -> set[int]:
        return set(map(storage_of, tree_leaves(self.inputs))) - {0}

    def mapped(self, change: Callable[[Tensor], Tensor]) -> "Batch":
        changed: Batch = tree_map_only(Tensor, change, self)
        return changed

    def rows(self, which: slice | Tensor) -> "Batch":
        return self.mapped(lambda tensor: tensor[which])

    def to(self, device: torch.device) -> "Batch":
        # Graph libraries have batches of their own, which move as a tensor does.
        moved: Batch = tree_map(lambda leaf: leaf.to(device) if hasattr(leaf, "to") else leaf, self)
        return moved

    def row_count(self) -> int:
        """The first dimension that all its tensors share, or 0 if it cannot be cut into rows."""
        counts = {
            len(leaf) if isinstance(leaf, Tensor) and leaf.ndim and not leaf.is_sparse else 0
            for leaf in tree_leaves(self)
            if not isinstance(leaf, int | float | None)
        }
        return counts.pop() if len(counts) == 1 else 0


class Batches:
    """Batches in groups of a few megabytes. A stream's later groups wait in a temporary file."""

    def __init__(self, batches: Iterable[Batch], file: IO[bytes] | None = None) -> None:
        self.file = file
        self._groups: list[list[Batch] | int] = []
        self.count = self.size = self.bad_targets = 0
        # A loader may reuse its memory, and pickle would write all that a slice was cut from.
        for group in in_groups(batch.mapped(torch.clone) if file else batch for batch in batches):
            self.count += len(group)
            self.size += sum(map(_size, group))
            self.bad_targets += sum(map(_bad_targets, group))
            self._keep(group)

    def groups(self) -> Iterator[list[Batch]]:
        for group in self._groups:
            if isinstance(group, int):
                assert self.file
                self.file.seek(group)
                yield pickle.load(self.file)
            else:
                yield group

    def __iter__(self) -> Iterator[Batch]:
        return (batch for group in self.groups() for batch in group)

    def _keep(self, group: list[Batch]) -> None:
        if not (self.file and self._groups):
            self._groups.append(group)
            return
        if self.file.tell() > MOST_DISK_BYTES:
            raise InputError(
                f"The data goes on past {MOST_DISK_BYTES // 2**30} GB, and every point of the grid "
                "needs all of it. Give a sample, such as itertools.islice(loader, 100)."
            )
        self._groups.append(self.file.tell())
        pickle.dump(group, self.file, pickle.HIGHEST_PROTOCOL)


def in_groups(batches: Iterable[Batch]) -> Iterator[list[Batch]]:
    """Weights move once for each group, so that small batches do not pay for it each time."""
    group: list[Batch] = []
    size = 0
    for batch in batches:
        group.append(batch)
        if (size := size + _size(batch)) >= GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


@contextlib.contextmanager
def read_batches(data: Any, dtype: torch.dtype) -> Iterator[Batches]:
    """Read `data` once, so that a loader that shuffles or augments gives every point one sample.

    NumPy's floats become `dtype`.
    """
    if isinstance(data, Dataset) and not isinstance(data, Iterable):
        data = DataLoader(data, _DATASET_ROWS)
    is_listed = isinstance(data, list | tuple)
    if isinstance(data, Mapping) or (is_listed and not all(map(_is_batch, data))):
        data, is_listed = [data], True
    if isinstance(data, Tensor | np.ndarray | str) or not isinstance(data, Iterable):
        raise InputError(f"data is a {type(data).__name__}. {_FORMS}")
    every = (_batch(item, dtype) for item in data)
    filled = (batch for batch in every if all(t.numel() for t in Batch((), batch.target).tensors()))
    with contextlib.nullcontext() if is_listed else tempfile.TemporaryFile() as file:
        batches = Batches(filled, file)
        if not batches.count:
            used = " An iterator is empty once it has been read." * isinstance(data, Iterator)
            raise InputError(f"The data is empty: it has no batch with an example in it.{used}")
        if batches.bad_targets:
            raise InputError(
                f"The targets hold NaN or infinity, {batches.bad_targets:,} in all, and no loss "
                "has a value for those. Leave their examples out."
            )
        yield batches


def storage_of(leaf: Any) -> int:
    """The address of a plain tensor's memory, which its views share, or else 0."""
    try:
        return leaf.untyped_storage().data_ptr() if type(leaf) is Tensor else 0
    except RuntimeError:  # A sparse tensor has none, and nor has one under vmap.
        return 0


def _bad_targets(batch: Batch) -> int:
    targets = Batch((), batch.target).tensors()
    return sum(int((~t.to_dense().isfinite()).sum()) for t in targets if t.is_floating_point())


def _size(batch: Batch) -> int:
    """In bytes, with something for the objects around the tensors."""
    return 4096 + sum(tensor.numel() * tensor.element_size() for tensor in batch.tensors())


def _is_batch(item: Any) -> bool:
    if isinstance(item, Mapping):
        return any(key in item for key in TARGET_KEYS)
    return isinstance(item, list | tuple) and not all(isinstance(x, int | float) for x in item)


def _batch(item: Any, dtype: torch.dtype) -> Batch:
    def plain(leaf: Any) -> Any:
        if isinstance(leaf, Mapping):  # A tokenizer's BatchEncoding is no dict.
            return tree_map(plain, dict(leaf))
        if isinstance(leaf, Tensor):
            return leaf.detach()
        if not hasattr(leaf, "__array__") or np.asarray(leaf).dtype.kind not in "biuf":
            return leaf
        tensor = torch.from_numpy(np.array(leaf))
        return tensor.to(dtype) if tensor.is_floating_point() else tensor

    if isinstance(item, Mapping):
        key = next((key for key in TARGET_KEYS if key in item), None)
        if key is None:
            raise InputError(f"A batch has no targets, only {', '.join(map(str, item))}. {_FORMS}")
        inputs = plain(item)
        target = inputs.pop(key)
        return Batch(inputs, target, Tokens(target) if key == "labels" else None)
    if not isinstance(item, list | tuple):
        raise InputError(f"A batch is a {type(item).__name__}. {_FORMS}")
    if len(item) != 2:
        raise InputError(
            f"A batch must have 2 parts, but has {len(item)}. {_FORMS} Several inputs go in a "
            "tuple or a dict of their own."
        )
    return Batch(*tree_map(plain, tuple(item)))
