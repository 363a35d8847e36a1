"""The neuron probe: does one neuron know the masked number's decade?"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from numviz.errors import InputError
from numviz.lab.bins import DECADES, decade_index
from numviz.lab.corpus import Example
from numviz.lab.model import TrainedRun

TOP = 50
_BATCH = 64


class Neurons(NamedTuple):
    """Each array is (layers, neurons). A neuron that never fires has precision 0."""

    precision: NDArray[np.float64]
    recall: NDArray[np.float64]
    f1: NDArray[np.float64]
    share: float
    """Of the sentences, those in the decade: the precision of a neuron that fires at random."""

    def best(self) -> tuple[int, int]:
        """The layer and neuron with the highest F1, counted from 0."""
        layer, neuron = np.unravel_index(self.f1.argmax(), self.f1.shape)
        return int(layer), int(neuron)


class Probe(NamedTuple):
    fired: NDArray[np.int64]
    """(decades, layers, neurons): on how many of a decade's sentences each neuron fired."""
    sentences: NDArray[np.int64]
    """How many sentences each of `DECADES` has."""

    def decades(self) -> list[int]:
        """The decades that have sentences, the commonest first."""
        order = np.argsort(-self.sentences, kind="stable")
        return [DECADES[index] for index in order if self.sentences[index]]

    def of_decade(self, decade: int) -> Neurons:
        check_decade(decade, self.decades())
        right, wanted = (counts[DECADES.index(decade)] for counts in (self.fired, self.sentences))
        fired = self.fired.sum(0)
        precision, f1 = right / np.maximum(fired, 1), 2 * right / (fired + wanted)
        return Neurons(precision, right / wanted, f1, float(wanted / self.sentences.sum()))


def check_decade(decade: int, present: Collection[int]) -> None:
    if decade not in present:
        listed = ", ".join(map(str, sorted(present)))
        raise InputError(f"No held-out value lies in decade {decade}. There are {listed}.")


@torch.no_grad()
def probe_neurons(run: TrainedRun, examples: Sequence[Example]) -> Probe:
    """Count the firings. A neuron fires if it is active and among the top 50 of its layer."""
    run.eval()
    decades = torch.tensor([decade_index(example.value) for example in examples])
    fired = torch.zeros((), dtype=torch.int64)
    for start in range(0, len(examples), _BATCH):
        batch = slice(start, start + _BATCH)
        active = run.encoder.neurons([example.text for example in examples[batch]]).cpu()
        top = active.topk(min(TOP, active.shape[-1]))
        fires = torch.zeros_like(active, dtype=torch.int64)
        fires.scatter_(-1, top.indices, (top.values > 0).long())
        counts = fires.new_zeros(len(DECADES), *fires.shape[1:])
        fired = fired + counts.index_add_(0, decades[batch], fires)
    return Probe(fired.numpy(), np.bincount(decades.numpy(), minlength=len(DECADES)))
