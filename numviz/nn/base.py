"""What the losses over labelled positions share: checks, weights and the mean."""

import math
from collections.abc import Iterable

import torch
import torch.distributed as dist
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.nn.values import Cost, NumericTokens, Values

REDUCTIONS = ("mean", "sum", "none")


class LabelledLoss(torch.nn.Module):
    """A sum of terms, each averaged over the positions it applies to.

    A mean of means is wrong when ranks or micro-batches hold different numbers of numeric labels,
    so the denominators are counted apart from the losses and can span either.
    """

    def __init__(
        self,
        values: Values,
        loss: str | Cost,
        reduction: str,
        ignore_index: int,
        distributed: "bool | dist.ProcessGroup",
    ) -> None:
        super().__init__()
        if reduction not in REDUCTIONS:
            raise InputError(f"Unknown reduction {quoted(reduction)}. Use mean, sum or none.")
        self.tokens = NumericTokens(values, loss)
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
    ) -> Tensor:
        """Score `logits` (..., V) against `labels` (...), in at least float32.

        `weights` (...) weighs the positions, and the mean is then a weighted one. `counts`, from
        `count`, makes the result this micro-batch's part of the mean over a whole step.
        """
        return self._combine(self.terms(logits, labels, weights, counts=counts))

    def terms(
        self,
        logits: Tensor,
        labels: Tensor,
        weights: Tensor | None = None,
        *,
        counts: Tensor | None = None,
    ) -> Tensor:
        """Like `forward`, but with the terms kept apart along a new first dimension."""
        self._check(logits, labels, weights)
        labels = labels.long()
        losses = self._losses(logits, labels)
        scale = torch.ones_like(losses[0]) if weights is None else weights.to(losses.dtype)
        if self.reduction == "mean":
            if counts is None:
                counts = self._local_counts(labels, weights)
                # Evaluation often runs on one rank alone, where a collective would hang.
                if self.training and losses.requires_grad:
                    counts = self._average_over_ranks(counts)
            counts = counts.to(losses).reshape(len(losses), *[1] * labels.ndim)
            scale = scale / torch.where(counts > 0, counts, 1)
        weighted = torch.where(scale > 0, losses, 0) * scale
        return weighted if self.reduction == "none" else weighted.reshape(len(losses), -1).sum(1)

    def count(self, labels: Iterable[Tensor], weights: Iterable[Tensor] | None = None) -> Tensor:
        """Count the positions of one optimiser step, given the labels of each micro-batch.

        Pass the result as `counts=` with each micro-batch, and do not divide the loss again.
        In distributed training every rank must call this.
        """
        device = self.tokens.ids.device
        batches = [batch.to(device).long() for batch in labels]
        scales = [None] * len(batches) if weights is None else [w.to(device) for w in weights]
        if not batches or len(scales) != len(batches):
            raise InputError("count needs at least one micro-batch, and weights for all or none.")
        counts = [self._local_counts(*pair) for pair in zip(batches, scales, strict=True)]
        return self._average_over_ranks(torch.stack(counts).sum(0))

    def _losses(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Each term at each position, (terms, ...), and 0 where it does not apply."""
        raise NotImplementedError

    def _shares(self, labels: Tensor) -> Tensor:
        """How much each position adds to each term's denominator, (terms, ...)."""
        raise NotImplementedError

    def _combine(self, terms: Tensor) -> Tensor:
        return terms.sum(0)

    def _places(self, labels: Tensor) -> Tensor:
        """Each label's index among the numeric tokens, or -1 for a word or an ignored label."""
        return self.tokens.places(labels).masked_fill(labels == self.ignore_index, -1)

    def _local_counts(self, labels: Tensor, weights: Tensor | None) -> Tensor:
        shares = self._shares(labels).double()
        if weights is not None:
            shares = shares * weights.detach()
        return shares.reshape(len(shares), -1).sum(1)

    def _average_over_ranks(self, counts: Tensor) -> Tensor:
        """The average, not the sum, because DistributedDataParallel averages the gradients."""
        if self.distributed is False or not (dist.is_available() and dist.is_initialized()):
            return counts
        group = None if self.distributed is True else self.distributed
        dist.all_reduce(counts, group=group)
        return counts / dist.get_world_size(group)

    def _check(self, logits: Tensor, labels: Tensor, weights: Tensor | None) -> None:
        if not logits.is_floating_point() or labels.is_floating_point():
            raise InputError(
                "logits must be floating point and labels must be token ids, "
                f"not {logits.dtype} and {labels.dtype}."
            )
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
        if torch.compiler.is_compiling():  # A branch on the data would break the graph.
            return
        stray = labels[(labels != self.ignore_index) & ((labels < 0) | (labels >= width))]
        if len(stray):
            raise InputError(
                f"The label {int(stray[0])} is neither a token id below {width} "
                f"nor the ignore index {self.ignore_index}."
            )
        if weights is not None and not (weights.isfinite() & (weights >= 0)).all():
            raise InputError("weights must be finite and not negative.")


def checked_factor(name: str, factor: float, most: float = math.inf) -> float:
    """Return `factor` if it is a finite number from 0 to `most`."""
    if not (0 <= factor <= most and math.isfinite(factor)):
        allowed = "finite and not negative" if most == math.inf else f"from 0 to {most:g}"
        raise InputError(f"{name} must be {allowed}, not {factor}.")
    return float(factor)
