"""What the losses over labelled positions share: checks, weights and the mean."""

import math
from collections.abc import Iterable
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.nn.places import PlacedTokens
from numviz.nn.spans import Spans
from numviz.nn.tables import is_free_to_read, widest_float
from numviz.nn.values import NumericTokens

REDUCTIONS = ("mean", "sum", "none")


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
    ) -> Tensor:
        """Score `logits` (..., V) against `labels` (...), in at least float32.

        `weights` (...) weighs the positions, and the mean is then a weighted one. `counts`, from
        `count`, makes the result this micro-batch's part of the mean over a whole step.

        `context` holds the text's own ids, for numbers that reach beyond the labels: into a masked
        prompt, or into the first token, which shifting drops. Its rows end where the labels' do,
        and may start earlier.
        """
        return self.combine(self.terms(logits, labels, weights, counts=counts, context=context))

    def terms(
        self,
        logits: Tensor,
        labels: Tensor,
        weights: Tensor | None = None,
        *,
        counts: Tensor | None = None,
        context: Tensor | None = None,
    ) -> Tensor:
        """Like `forward`, but with the terms kept apart along a new first dimension."""
        self._check(logits, labels, weights)
        labels = labels.long()
        found = self._find(labels, context)
        losses = self._losses(logits, labels, found)
        scale = torch.ones_like(losses[0]) if weights is None else weights.to(losses.dtype)
        if self.reduction == "mean":
            if counts is None:
                counts = self._local_counts(labels, found, weights, losses.dtype)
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
        local: bool = False,
    ) -> Tensor:
        """Count the positions of one optimiser step, given the labels of each micro-batch.

        Pass the result as `counts=` with each micro-batch, and do not divide the loss again.
        In distributed training every rank must call this, unless the count is `local`.
        """
        batches = list(labels)
        scales = [None] * len(batches) if weights is None else list(weights)
        texts = [None] * len(batches) if context is None else list(context)
        if not batches or not len(batches) == len(scales) == len(texts):
            raise InputError(
                "count needs at least one micro-batch, and weights and context for all or none."
            )
        device = self.tokens.device if batches[0].is_cpu else batches[0].device
        counts = []
        for batch, scale, text in zip(batches, scales, texts, strict=True):
            batch = batch.to(device).long()
            found = self._find(batch, text)
            counts.append(self._local_counts(batch, found, scale, widest_float(device)))
        total = torch.stack(counts).sum(0)
        return total if local else self._average_over_ranks(total)

    def shares(self, labels: Tensor, context: Tensor | None = None) -> Tensor:
        """How much each position adds to the count of each term, (terms, ...)."""
        shares = self._shares(labels, self._find(labels.long(), context), torch.float32)
        return shares.reshape(-1, *labels.shape)

    def coverage(self, labels: Tensor, context: Tensor | None = None) -> Tensor:
        """Count the labels' numbers that are read, and those that are left to cross-entropy."""
        if not isinstance(self.tokens, PlacedTokens):
            raise InputError(
                "Token values alone do not say where a number ends. Build the loss from a "
                "NumberVocabulary, or call numviz.hf.number_coverage on the texts."
            )
        context = self._follow(labels, context)
        spans: Spans = self.tokens.finder(labels.long(), context, self.ignore_index)
        kept = labels.flatten() != self.ignore_index
        asked = torch.zeros_like(spans.ids).index_copy(0, spans.labelled, kept.long())
        read = spans.member & (asked > 0) & (spans.running(asked) == 1)
        return torch.stack([read.sum(), (spans.unread * asked).sum()])

    def _read(self, labels: Tensor, context: Tensor | None) -> Any:
        """What `_losses` and `_shares` need to know of the labels' numbers."""
        return self.tokens.targets(labels, context, self.ignore_index)

    def _losses(self, logits: Tensor, labels: Tensor, found: Any) -> Tensor:
        """Each term at each position, (terms, ...), and 0 where it does not apply."""
        raise NotImplementedError

    def _shares(self, labels: Tensor, found: Any, dtype: torch.dtype) -> Tensor:
        """How much each position adds to each term's denominator, (terms, positions)."""
        raise NotImplementedError

    def _find(self, labels: Tensor, context: Tensor | None) -> Any:
        return self._read(labels, self._follow(labels, context))

    def _follow(self, labels: Tensor, context: Tensor | None) -> Tensor | None:
        """Bring the tables and the context to the labels' device."""
        self.tokens.follow(labels.device)
        if context is None:
            return None
        if context.shape[:-1] != labels.shape[:-1] or context.shape[-1:] < labels.shape[-1:]:
            raise InputError(
                "context must have the labels' rows and be at least as long, but it is "
                f"{tuple(context.shape)} and the labels {tuple(labels.shape)}."
            )
        return context.to(labels.device).long()

    def _local_counts(
        self, labels: Tensor, found: Any, weights: Tensor | None, dtype: torch.dtype
    ) -> Tensor:
        shares = self._shares(labels, found, dtype)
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


def checked_factor(name: str, factor: float, most: float = math.inf) -> float:
    """Return `factor` if it is a finite number from 0 to `most`."""
    if not (0 <= factor <= most and math.isfinite(factor)):
        allowed = "finite and not negative" if most == math.inf else f"from 0 to {most:g}"
        raise InputError(f"{name} must be {allowed}, not {factor}.")
    return float(factor)
