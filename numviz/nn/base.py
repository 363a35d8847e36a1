"""What the losses over labelled positions share: checks, weights and the mean."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import torch
import torch.distributed as dist
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.nn.places import PlacedTokens
from numviz.nn.spans import Text
from numviz.nn.tables import is_free_to_read, widest_float
from numviz.nn.values import NumericTokens

REDUCTIONS = ("mean", "sum", "none")


class Reading(NamedTuple):
    """A batch's labels with their numbers, for a caller that counts, scores and logs them."""

    labels: Tensor
    found: Any
    """What the loss that read them needs to know of the numbers."""
    coverage: Tensor
    """How many numbers are read, and how many are left to cross-entropy."""


class LabelledLoss(torch.nn.Module):
    """A sum of terms, each averaged over the positions it applies to.

    A mean of means is wrong when ranks or micro-batches hold different numbers of numeric labels,
    so the denominators are counted apart from the losses and can span either.
    """

    def __init__(
        self,
        tokens: NumericTokens,
        reduction: str,
        ignore_index: int,
        distributed: "bool | dist.ProcessGroup",
    ) -> None:
        super().__init__()
        if reduction not in REDUCTIONS:
            raise InputError(f"Unknown reduction {quoted(reduction)}. Use mean, sum or none.")
        self.tokens = tokens
        self.reduction = reduction
        self.ignore_index = ignore_index
        self.distributed = distributed

    def forward(
        self,
        logits: Tensor,
        labels: Tensor,
        weights: Tensor | None = None,
        *,
        counts: Tensor | None = None,
        context: Tensor | None = None,
        position_ids: Tensor | None = None,
    ) -> Tensor:
        """Score `logits` (..., V) against `labels` (...), in at least float32.

        `weights` (...) weighs the positions, and the mean is then a weighted one. `counts`, from
        `count`, makes the result this micro-batch's part of the mean over a whole step.

        `context` holds the text's own ids from its start, for numbers that reach beyond the labels:
        into a masked prompt, or into the first token, which shifting drops. Its rows end where the
        labels' do, and it has `ignore_index` for padding and for any text that is missing. In
        packed rows, `position_ids` has the same shape and restarts with each example.
        """
        reading = self.read(labels, context, position_ids)
        return self.combine(self.score(logits, reading, weights, counts))

    def terms(
        self,
        logits: Tensor,
        labels: Tensor,
        weights: Tensor | None = None,
        *,
        counts: Tensor | None = None,
        context: Tensor | None = None,
        position_ids: Tensor | None = None,
    ) -> Tensor:
        """Like `forward`, but with the terms kept apart along a new first dimension."""
        return self.score(logits, self.read(labels, context, position_ids), weights, counts)

    def read(
        self, labels: Tensor, context: Tensor | None = None, position_ids: Tensor | None = None
    ) -> Reading:
        """Find the labels' numbers, for `score`, `count_read` and `shares`."""
        if labels.is_floating_point():
            raise InputError(f"labels must be token ids, not {labels.dtype}.")
        _check_context(labels, context, position_ids)
        self.tokens.follow(labels.device)
        labels = labels.long()
        around = (None if x is None else x.to(labels) for x in (context, position_ids))
        return Reading(labels, *self._read(Text(labels, self.ignore_index, *around)))

    def score(
        self,
        logits: Tensor,
        reading: Reading,
        weights: Tensor | None = None,
        counts: Tensor | None = None,
    ) -> Tensor:
        """`terms` for labels that have been read."""
        labels, found, _ = reading
        self._check(logits, labels, weights)
        losses = self._losses(logits, labels, found)
        scale = torch.ones_like(losses[0]) if weights is None else weights.to(losses.dtype)
        if self.reduction == "mean":
            if counts is None:
                counts = self._local_counts(reading, weights, losses.dtype)
                # Evaluation often runs on one rank alone, where a collective would hang.
                if self.training and losses.requires_grad:
                    counts = self._average_over_ranks(counts)
            counts = counts.to(losses).reshape(len(losses), *[1] * labels.ndim)
            scale = scale / torch.where(counts > 0, counts, 1)
        weighted = torch.where(scale > 0, losses, 0) * scale
        return weighted if self.reduction == "none" else weighted.reshape(len(losses), -1).sum(1)

    def combine(self, terms: Tensor) -> Tensor:
        """Return the loss that `forward` gives for these `terms`."""
        return terms.sum(0)

    def count(
        self,
        labels: Iterable[Tensor],
        weights: Iterable[Tensor] | None = None,
        *,
        context: Iterable[Tensor | None] | None = None,
        position_ids: Iterable[Tensor | None] | None = None,
        local: bool = False,
    ) -> Tensor:
        """Count the positions of one optimiser step, given the labels of each micro-batch.

        Pass the result as `counts=` with each micro-batch, and do not divide the loss again.
        In distributed training every rank must call this, unless the count is `local`.
        """
        batches = list(labels)
        scales, texts, positions = (
            [None] * len(batches) if x is None else list(x)
            for x in (weights, context, position_ids)
        )
        if not batches or not len(batches) == len(scales) == len(texts) == len(positions):
            raise InputError(
                "count needs at least one micro-batch, and weights, context and position_ids for "
                "all or none."
            )
        device = self.tokens.device if batches[0].is_cpu else batches[0].device
        readings = map(self.read, (batch.to(device) for batch in batches), texts, positions)
        return self.count_read(list(readings), scales, local=local)

    def count_read(
        self,
        readings: Sequence[Reading],
        weights: Sequence[Tensor | None] | None = None,
        *,
        local: bool = False,
    ) -> Tensor:
        """`count` for labels that have been read."""
        dtype = widest_float(readings[0].labels.device)
        pairs = zip(readings, weights or [None] * len(readings), strict=True)
        total = torch.stack([self._local_counts(*pair, dtype) for pair in pairs]).sum(0)
        return total if local else self._average_over_ranks(total)

    def shares(self, reading: Reading) -> Tensor:
        """How much each position adds to the count of each term, (terms, ...)."""
        shares = self._shares(reading.labels, reading.found, torch.float32)
        return shares.reshape(-1, *reading.labels.shape)

    def coverage(
        self, labels: Tensor, context: Tensor | None = None, position_ids: Tensor | None = None
    ) -> Tensor:
        """Count the labels' numbers that are read, and those that are left to cross-entropy."""
        if not isinstance(self.tokens, PlacedTokens):
            raise InputError(
                "Token values alone do not say where a number ends. Build the loss from a "
                "NumberVocabulary, or call numviz.hf.number_coverage on the texts."
            )
        return self.read(labels, context, position_ids).coverage

    def _read(self, text: Text) -> tuple[Any, Tensor]:
        """What `_losses` and `_shares` need to know of the labels' numbers, and the coverage."""
        return self.tokens.targets(text)

    def _losses(self, logits: Tensor, labels: Tensor, found: Any) -> Tensor:
        """Each term at each position, (terms, ...), and 0 where it does not apply."""
        raise NotImplementedError

    def _shares(self, labels: Tensor, found: Any, dtype: torch.dtype) -> Tensor:
        """How much each position adds to each term's denominator, (terms, positions)."""
        raise NotImplementedError

    def _local_counts(self, reading: Reading, weights: Tensor | None, dtype: torch.dtype) -> Tensor:
        shares = self._shares(reading.labels, reading.found, dtype)
        if weights is not None:
            shares = shares * weights.detach().to(shares).flatten()
        return shares.sum(1)

    def _average_over_ranks(self, counts: Tensor) -> Tensor:
        """The average, not the sum, because DistributedDataParallel averages the gradients."""
        if self.distributed is False or not (dist.is_available() and dist.is_initialized()):
            return counts
        group = None if self.distributed is True else self.distributed
        dist.all_reduce(counts, group=group)
        return counts / dist.get_world_size(group)

    def _check(self, logits: Tensor, labels: Tensor, weights: Tensor | None) -> None:
        if not logits.is_floating_point():
            raise InputError(f"logits must be floating point, not {logits.dtype}.")
        if logits.ndim == 0 or logits.shape[:-1] != labels.shape:
            raise InputError(
                "logits must have the labels' shape and then the vocabulary, but they are "
                f"{tuple(logits.shape)} and the labels {tuple(labels.shape)}."
            )
        if weights is not None and weights.shape != labels.shape:
            raise InputError(
                f"weights are {tuple(weights.shape)}, but the labels {tuple(labels.shape)}."
            )
        width = logits.shape[-1]
        if width <= self.tokens.last_id:
            raise InputError(
                f"The logits cover {width} tokens, but id {self.tokens.last_id} is a number. "
                "After adding tokens, resize the model's embeddings."
            )
        # Elsewhere a stray label fails as it does in torch's cross-entropy, without a wait.
        if not is_free_to_read(logits, labels):
            return
        stray = labels[(labels != self.ignore_index) & ((labels < 0) | (labels >= width))]
        if len(stray):
            raise InputError(
                f"The label {int(stray[0])} is neither a token id below {width} "
                f"nor the ignore index {self.ignore_index}."
            )
        if weights is not None and not (weights.isfinite() & (weights >= 0)).all():
            raise InputError("weights must be finite and not negative.")


def _check_context(labels: Tensor, context: Tensor | None, position_ids: Tensor | None) -> None:
    text = labels if context is None else context
    if text.shape[:-1] != labels.shape[:-1] or text.shape[-1:] < labels.shape[-1:]:
        raise InputError(
            "context must have the labels' rows and be at least as long, but it is "
            f"{tuple(text.shape)} and the labels {tuple(labels.shape)}."
        )
    if position_ids is not None and position_ids.shape != text.shape:
        raise InputError(
            f"position_ids must have the shape of the {'labels' if context is None else 'context'}"
            f", {tuple(text.shape)}, not {tuple(position_ids.shape)}."
        )


def checked_factor(name: str, factor: float, most: float = math.inf) -> float:
    """Return `factor` if it is a finite number from 0 to `most`."""
    if not (0 <= factor <= most and math.isfinite(factor)):
        allowed = "finite and not negative" if most == math.inf else f"from 0 to {most:g}"
        raise InputError(f"{name} must be {allowed}, not {factor}.")
    return float(factor)
