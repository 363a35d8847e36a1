"""A model's or a file's number embeddings, with the measurements made on them so far."""

import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np
import torch
from cachetools import LRUCache
from safetensors.torch import save
from torch import Tensor

from numviz.analysis.embeddings.study import EmbeddingStudy, Treatment
from numviz.devices import choose_device
from numviz.errors import quoted
from numviz.hf import number_embeddings
from numviz.reading.embeddings import VALUES_TENSOR, read_embeddings, with_rows_moved

T = TypeVar("T")
MOST_KEPT = 64


class Measurements(Generic[T]):
    """Keeps one kind of measurement for the latest treatments, but none of the treated tables."""

    def __init__(self, study: EmbeddingStudy, measure: Callable[[Tensor, Treatment], T]) -> None:
        self._study, self._measure = study, measure
        self._kept: LRUCache[Treatment, T] = LRUCache(MOST_KEPT)
        self._lock = threading.Lock()

    def prepare(self, treatments: Sequence[Treatment]) -> Iterator[None]:
        """Measure those that are missing, yielding between steps."""
        missing = [one for one in dict.fromkeys(treatments) if self._find(one) is None]
        for reached in self._study.treated(missing):
            if reached:
                self._keep(*reached)
            yield

    def __getitem__(self, treatment: Treatment) -> T:
        found = self._find(treatment)
        if found is None:
            return self._keep(*next(filter(None, self._study.treated([treatment]))))
        return found

    def _find(self, treatment: Treatment) -> T | None:
        with self._lock:
            return self._kept.get(treatment)

    def _keep(self, treatment: Treatment, points: Tensor) -> T:
        measured = self._measure(points, treatment)
        with self._lock:
            self._kept[treatment] = measured
        return measured


class Source:
    def __init__(self, values: np.ndarray, vectors: Tensor, note: str, model: str = "") -> None:
        self.values, self.note, self.model = values, note, model
        self.study = study = EmbeddingStudy(vectors.to(choose_device(values=vectors.numel())))
        self.geometry = Measurements(study, lambda points, _: study.geometry(points))
        self.recovery = Measurements(study, study.recovery)
        self.file_rows = np.arange(len(values))

    @property
    def nbytes(self) -> int:
        """About what it holds once its measurements are all made."""
        return self.study.points.nbytes + MOST_KEPT * (4 * len(self.values) + 20_000)

    def repaired_file(self, data: bytes, treatment: Treatment) -> bytes:
        """The file that this was read from, with its numbers' rows treated."""
        _, moves = next(filter(None, self.study.treated([treatment])))
        moves -= self.study.points
        return with_rows_moved(data, self.file_rows, moves.numpy(force=True))


@functools.lru_cache(maxsize=4)
def from_model(name: str) -> Source:
    """A model's input embeddings of the whole numbers under 1000 that are one token."""
    found = number_embeddings(name)
    ends = f"{found.values[0]:g} to {found.values[-1]:g}"
    note = f"These are the input embeddings of the numbers from {ends} that are a single token."
    return Source(found.values.numpy(), found.vectors, note, name)


def model_file(name: str) -> bytes:
    """`from_model`'s rows as a .safetensors file, which `from_file` reads."""
    found = number_embeddings(name)
    return save({"embeddings": found.vectors.contiguous(), VALUES_TENSOR: found.values})


def from_file(name: str, data: bytes) -> Source:
    table = read_embeddings(data)
    note = f"From {quoted(name)}. {table.note}"
    source = Source(table.values, torch.from_numpy(table.vectors), note)
    source.file_rows = table.rows
    return source
