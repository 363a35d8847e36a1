"""A model with its data and losses: what is known of them after one look, and their mean loss."""

import inspect
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from numviz.analysis.landscape.batches import (
    GROUP_BYTES,
    Batch,
    Batches,
    Tokens,
    in_groups,
)
from numviz.analysis.landscape.borrowing import seed_torch, torch_random_state
from numviz.analysis.landscape.criteria import IGNORED, Criterion, Function
from numviz.analysis.landscape.pairing import is_close, predictions
from numviz.analysis.landscape.watching import ForwardWatch
from numviz.errors import InputError

# The elements of the widest activation that is worked on at once: what a CPU's cache holds.
CPU_ROOM, ACCELERATOR_ROOM = 2**18, 2**26
_SAMPLE_ROWS = 5
_SLOW_UNDER_VMAP = re.compile("conv|lstm|gru|rnn|attention|pool")


class Piece(NamedTuple):
    """A batch, or some of its rows, on the model's device."""

    batch: Batch
    number: int
    shares: list[float]
    """Its weight in the mean of each loss."""
    width: float
    """About how many elements its widest activation has."""
    outputs: int


class Objective:
    """The model must be in `eval()` mode, with gradients off."""

    def __init__(
        self, model: nn.Module, batches: Batches, criteria: list[Criterion], seed: int
    ) -> None:
        self.model, self.batches, self.criteria, self.seed = model, batches, criteria, seed
        self.weights = dict(model.named_parameters())
        self.device = next(model.parameters()).device
        self.room = CPU_ROOM if self.device.type == "cpu" else ACCELERATOR_ROOM
        self.size = sum(weight.numel() for weight in model.parameters())
        # Fewer rows than this would spend their time on reading the weights.
        self._piece_room = max(self.room, self.size)
        self.is_random = self._overwrites = self._differentiates = self._is_surveyed = False
        self.writes_weights = False
        """Whether a forward pass may change weights, as an embedding with `max_norm` does."""
        self.meets_data = set[int]()
        """The ids of the weights that are applied to the data itself."""
        first = next(iter(batches))
        self._unpacks = _unpacks(model, first.inputs)
        self._layout = _text_layout(model, first, self.device)
        first = self._lined_up(first)
        self._batchwise: list[Criterion] = []
        self._obstacles = {criterion: set[str]() for criterion in criteria}
        self.has_free_rows = self._are_rows_free(first)
        """Whether some rows of a batch can be run and scored without the others."""
        if not self.has_free_rows:
            self._watch(first)
        self._survey()
        self._is_surveyed = True
        if any(self.weights.get(name) is not x for name, x in model.named_parameters()):
            raise InputError(
                "The model replaces one of its parameters as it runs, so that one cannot be moved."
            )
        # Data that is one group stays on the device, ready for every pass.
        self._held = list(self._fresh_groups()) if batches.size <= GROUP_BYTES else []

    def forward(self, batch: Batch, number: int = 0, weights: Any = None) -> Any:
        """`number` is the piece's. `weights` stand in for the model's own, as vmap needs."""
        if self.is_random:  # The same noise at every point, or the surface would show only noise.
            seed_torch(self.seed + number, self.device)
        inputs = batch.mapped(torch.clone).inputs if self._overwrites else batch.inputs
        args: tuple[Any, ...] = (inputs,)
        keywords: dict[str, Any] = {}
        if self._unpacks:
            args, keywords = ((), inputs) if isinstance(inputs, dict) else (tuple(inputs), {})
        if weights is not None:
            return torch.func.functional_call(self.model, weights, args, keywords)
        # Inference mode is faster, but a cache that is filled in it cannot be trained with. The
        # survey has run every piece without it, so a model's caches are full by now.
        is_plain = not (self._differentiates or self.writes_weights or torch.is_grad_enabled())
        if self._is_surveyed and is_plain:
            with torch.inference_mode():
                return self.model(*args, **keywords)
        return self.model(*args, **keywords)

    def groups(self) -> Iterator[list[Piece]]:
        """All the data, a few megabytes at a time."""
        return iter(self._held or self._fresh_groups())

    def pieces(self) -> Iterator[Piece]:
        return (piece for group in self.groups() for piece in group)

    def parts(self, piece: Piece) -> list[float]:
        """What the piece adds to each loss at the present weights, from one forward pass."""
        output = self.forward(piece.batch, piece.number)
        return [
            share and share * float(criterion.mean(output, piece.batch))
            for criterion, share in zip(self.criteria, piece.shares, strict=True)
        ]

    def count_writes(self) -> int:
        """torch counts each write to a weight, except those through its `data`."""
        return sum(weight._version for weight in self.weights.values())

    def note(self, criterion: Criterion, centre: float) -> str:
        """What must be known of a loss's values, as a sentence that goes on from its label."""
        if not math.isfinite(centre):
            causes = " and ".join(sorted(self._obstacles[criterion]))
            return (
                f"has no value at the model, because of {causes or 'an example outside its domain'}"
            )
        if criterion in self._batchwise and self.batches.count > 1:
            return (
                f"is not a mean over examples, so this is its mean over {self.batches.count:,} "
                "batches. For its value on all the data, give the data as one batch"
            )
        return ""

    def _fresh_groups(self) -> Iterator[list[Piece]]:
        known = enumerate(zip(self._shares, self._outputs, strict=True))
        for group in self._cut_groups():
            yield [
                Piece(batch, number, shares, self._width(batch), outputs)
                for batch, (number, (shares, outputs)) in zip(group, known, strict=False)
            ]

    def _cut_groups(self) -> Iterator[list[Batch]]:
        for group in self.batches.groups():
            pieces = [piece for batch in group for piece in self._cut(self._lined_up(batch))]
            # One long batch goes to the device a few pieces at a time.
            for some in in_groups(pieces):
                yield [piece.to(self.device) for piece in some]

    def _cut(self, batch: Batch) -> list[Batch]:
        rows = batch.row_count() if self.has_free_rows else 0
        count = min(math.ceil(self._width(batch) / self._piece_room), rows // 2)
        if count < 2:
            return [batch]
        return [batch.rows(slice(rows * i // count, rows * (i + 1) // count)) for i in range(count)]

    def _width(self, batch: Batch) -> float:
        return self._growth * _input_size(batch)

    def _lined_up(self, batch: Batch) -> Batch:
        if not (self._layout and batch.tokens):
            return batch
        inputs, labels = batch.inputs, batch.target
        if self.model.config.is_encoder_decoder and "decoder_input_ids" not in inputs:  # type: ignore[union-attr]
            inputs = inputs | {"labels": labels}
        around = self._layout.context(inputs, labels, IGNORED)
        return Batch(inputs, labels, Tokens(self._layout.targets(labels, IGNORED), *around))

    def _watch(self, batch: Batch) -> tuple[Any, list[int]]:
        """Run the model once, to see what it does besides answering."""
        copy = batch.to(self.device).mapped(torch.clone)
        before, writes = torch_random_state(self.device), self.count_writes()
        with ForwardWatch(copy.storages()) as watch:
            output = self._checked_forward(copy)
        self.is_random |= not torch.equal(before, torch_random_state(self.device))
        self._overwrites |= any(tensor._version for tensor in copy.tensors())
        self._differentiates |= watch.saw_gradients
        self.writes_weights |= watch.saw_raw_data or writes != self.count_writes()
        self.meets_data |= watch.meets_data
        self._growth = max(watch.sizes, default=1) / _input_size(batch)
        self.suits_vmap = not (self.is_random or any(map(_SLOW_UNDER_VMAP.search, watch.names)))
        return output, watch.sizes

    def _are_rows_free(self, first: Batch) -> bool:
        """Try it on a few rows. A graph's nodes are not free, nor are a contrastive loss's."""
        if (end := min(first.row_count(), _SAMPLE_ROWS)) < 2:
            return False
        samples = [
            first.rows(rows).to(self.device)
            for rows in (slice(end), slice(end // 2), slice(end // 2, end))
        ]
        functions = [one for one in self.criteria if isinstance(one, Function)]
        try:
            outputs, sizes = zip(*map(self._watch, samples), strict=True)
            whole, *parts = map(predictions, outputs)
            if self.is_random or not is_close(whole, torch.cat(parts)):
                return False
            scores = [
                [
                    (one.count(*pair), float(one.mean(*pair)))
                    for pair in zip(outputs, samples, strict=True)
                ]
                for one in functions
            ]
        except (InputError, RuntimeError):
            return False
        # Only what grows with the rows is an activation. A reshaped weight is not.
        growth = max((a - b for a, b in zip(sizes[0], sizes[1], strict=False)), default=1)
        self._growth = growth / _input_size(samples[2])
        for one, ((count, mean), *halves) in zip(functions, scores, strict=True):
            if math.isfinite(mean) and not is_close(
                mean * count, sum(n * value for n, value in halves if n)
            ):
                self._batchwise.append(one)
                if self.batches.count > 1 and is_close(mean, sum(value for _, value in halves)):
                    raise InputError(
                        f"{one.label} returns a sum, which depends on the batch size. Return the "
                        "mean, or one value for each element."
                    )
        # Fewer rows can show that a loss is not free, but are too few to show that it is.
        return end == _SAMPLE_ROWS and not self._batchwise

    def _survey(self) -> None:
        counts, self._outputs = [], []
        for group in self._cut_groups():
            for batch in group:
                output = self._checked_forward(batch)
                counts.append([criterion.count(output, batch) for criterion in self.criteria])
                for criterion, found in self._obstacles.items():
                    found |= criterion.obstacles(output, batch)
                leaves = tree_leaves(output)
                self._outputs.append(sum(x.numel() for x in leaves if isinstance(x, Tensor)))
                del output, leaves
        columns = zip(self.criteria, zip(*counts, strict=True), strict=True)
        shares = [criterion.shares(list(column)) for criterion, column in columns]
        self._shares = [list(row) for row in zip(*shares, strict=True)]
        self.piece_count = len(counts)

    def _checked_forward(self, batch: Batch) -> Any:
        try:
            return self.forward(batch)
        except Exception as error:  # A user's model can fail in any way.
            shapes = ", ".join(str(tuple(t.shape)) for t in Batch(batch.inputs, None).tensors())
            raise InputError(
                f"The model failed on inputs of shape {shapes}: {type(error).__name__}: {error}"
            ) from error


def _text_layout(model: nn.Module, batch: Batch, device: torch.device) -> Any:
    """How a Hugging Face model lines up a batch's "labels" with its logits, if they are tokens."""
    labels = batch.target
    if not (batch.tokens and hasattr(model, "can_generate") and isinstance(labels, Tensor)):
        return None
    if labels.ndim != 2 or labels.is_floating_point():
        return None
    from numviz.hf.layout import find_layout  # It needs transformers, which such a model has.

    try:
        batch = (batch.rows(slice(2)) if batch.row_count() else batch).to(device)
        return find_layout(model, batch.inputs | {"labels": batch.target})
    except InputError:  # Its own loss is of another kind, so the labels are taken as they are.
        return None


def _input_size(batch: Batch) -> int:
    return max(sum(t.numel() for t in Batch(batch.inputs, None).tensors()), 1)


def _unpacks(model: nn.Module, inputs: Any) -> bool:
    """A dict goes in as keywords and a tuple as arguments, unless `forward` takes one thing."""
    if not isinstance(inputs, dict | list | tuple):
        return False
    if isinstance(model, torch.jit.ScriptModule):  # It has no signature.
        return True
    first, *others = inspect.signature(model.forward).parameters.values()
    is_named = isinstance(inputs, dict) and first.name in inputs
    return bool(others) or is_named or first.kind != first.POSITIONAL_OR_KEYWORD
