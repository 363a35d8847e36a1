"""Cross-entropy and the number loss from one softmax buffer.

torch's cross-entropy allocates three tensors the size of the logits, and a separate number loss
adds more. Here the softmax is the only one, and the backward pass turns it into the gradient.

A CPU computes the number loss for the rows that have a numeric label. An accelerator computes it
for all rows, because picking them would make the host wait.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from numviz.nn.buffers import Recycler
from numviz.nn.forms import Form
from numviz.nn.tables import is_free_to_read, is_traced, working_dtype
from numviz.nn.values import NumericTokens, numeric_softmax

# Costs are made in blocks: cache-sized on a CPU, and larger elsewhere.
CPU_BLOCK, ACCELERATOR_BLOCK = 2**19, 2**24
# Below this, a probability is too near underflow for its logarithm to be exact.
SMALLEST_PROBABILITY = 1e-30
# With less probability on all numbers together, the unlikely ones among them underflow too soon.
SMALLEST_MASS = 1e-4


def position_losses(
    logits: Tensor,
    labels: Tensor | None,
    targets: Tensor,
    tokens: NumericTokens,
    form: Form,
    word_penalty: float,
) -> tuple[Tensor, Tensor]:
    """Return the cross-entropy and the number loss of each row of `logits` (N, V).

    `labels` is None if no cross-entropy is wanted. `targets` comes from `tokens.targets`.
    """
    compute = _plain if is_traced(logits, targets) else _Fused.apply
    entropy, sums, words = compute(logits, labels, targets, tokens, form, bool(word_penalty))
    number = form.finish(sums, tokens, targets).to(entropy.dtype)
    if word_penalty:
        number = number + word_penalty * torch.where(targets[:, 0] >= 0, words, 0)
    return entropy, number


def _plain(
    logits: Tensor,
    labels: Tensor | None,
    targets: Tensor,
    tokens: NumericTokens,
    form: Form,
    with_words: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    """The definition, in shapes that do not depend on the data. A compiler does its own fusing."""
    entropy = words = logits.new_zeros(len(logits), dtype=working_dtype(logits))
    if labels is not None:
        entropy = _cross_entropy(logits, labels)
    if with_words:
        words = _word_loss(torch.where(targets[:, :1] >= 0, logits, 0), tokens)
    return entropy, form.reduce(logits[:, tokens.columns], tokens, targets), words


def _cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return -logits.log_softmax(-1, dtype=working_dtype(logits)).gather(1, labels[:, None])[:, 0]


def _word_loss(logits: Tensor, tokens: NumericTokens) -> Tensor:
    """−ln P(the token is a number)."""
    return -logits.log_softmax(-1, dtype=working_dtype(logits))[:, tokens.columns].logsumexp(-1)


def _blocks(rows: int, columns: int, device: torch.device) -> list[slice]:
    step = max(1, (CPU_BLOCK if device.type == "cpu" else ACCELERATOR_BLOCK) // columns)
    return [slice(start, start + step) for start in range(0, rows, step)]


def _normalised(logits: Tensor, buffer: Recycler, softmax: Any = torch.softmax) -> Tensor:
    result = buffer.empty(len(logits), logits.shape[1], working_dtype(logits), logits.device)
    # Half precision is widened block by block, so that there is never a whole second copy.
    whole = logits.dtype == result.dtype
    for block in [slice(None)] if whole else _blocks(len(logits), logits.shape[1], logits.device):
        softmax(logits[block].to(result.dtype), -1, out=result[block])
    return result


def _softmax_and_entropy(logits: Tensor, labels: Tensor, buffer: Recycler) -> tuple[Tensor, Tensor]:
    if not is_free_to_read(logits):
        logarithms = _normalised(logits, buffer, torch.log_softmax)
        entropy = -logarithms.gather(1, labels[:, None])[:, 0]
        return logarithms.exp_(), entropy
    softmax = _normalised(logits, buffer)
    chosen = softmax.gather(1, labels[:, None])[:, 0]
    entropy = -chosen.log()
    faint = (chosen < SMALLEST_PROBABILITY).nonzero()[:, 0]
    entropy[faint] = _cross_entropy(logits[faint], labels[faint])
    return softmax, entropy


def _numeric_cells(table: Tensor, rows: Tensor, columns: slice | Tensor) -> Tensor:
    if isinstance(columns, slice):
        return table[:, columns].index_select(0, rows)
    return table[rows[:, None], columns]


def _rescaled(softmax: Tensor, rows: Tensor, columns: slice | Tensor) -> Tensor | None:
    """The softmax over numeric tokens, from that over all, unless words have crowded them out."""
    p = _numeric_cells(softmax, rows, columns)
    if p.shape[1] == softmax.shape[1]:
        return p
    mass = p.sum(-1, keepdim=True)
    return p.mul_(1 / mass) if mass.min() > SMALLEST_MASS else None


def _add_numeric(gradient: Tensor, rows: Tensor, columns: slice | Tensor, amounts: Tensor) -> None:
    amounts = amounts.to(gradient.dtype)
    if isinstance(columns, slice):
        gradient[:, columns].index_add_(0, rows, amounts)
    else:
        cells = rows[:, None] * gradient.shape[1] + columns
        gradient.view(-1).index_add_(0, cells.view(-1), amounts.view(-1))


def _add_scaled(
    gradient: Tensor, rows: Tensor, columns: slice | Tensor, slopes: Tensor, scales: Tensor
) -> None:
    scales = scales.to(slopes.dtype)
    in_one_pass = isinstance(columns, slice) and gradient.dtype == slopes.dtype
    # A mean or a sum without weights gives every row the same scale.
    if in_one_pass and is_free_to_read(scales) and len(scale := scales.unique()) == 1:
        gradient[:, columns].index_add_(0, rows, slopes, alpha=scale.item())
        return
    for block in _blocks(len(rows), slopes.shape[1], gradient.device):
        _add_numeric(gradient, rows[block], columns, slopes[block] * scales[block, None])


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        logits: Tensor,
        labels: Tensor | None,
        targets: Tensor,
        tokens: NumericTokens,
        form: Form,
        with_words: bool,
    ) -> tuple[Tensor, Tensor, Tensor]:
        dtype, device, columns = working_dtype(logits), logits.device, tokens.columns
        rows = torch.arange(len(logits), device=device)
        if is_free_to_read(targets):
            rows = rows[targets[:, 0] >= 0]
            # Rows with similar labels read the same costs, which are then in the cache.
            rows = rows[tokens.values[targets[rows, 0]].argsort()]
        # A mean is compared with its target later, and needs every digit until then.
        wide = tokens.values.dtype if form.name == "mean" else dtype
        sums = logits.new_zeros(len(logits), dtype=wide)
        slopes = tokens.slope_buffer.empty(len(rows), len(tokens.ids), dtype, device)
        softmax, entropy = None, logits.new_zeros(len(logits), dtype=dtype)
        if labels is not None:
            softmax, entropy = _softmax_and_entropy(logits, labels, tokens.softmax_buffer)
        # At face value every numeric token can stand anywhere, so p is a part of that softmax.
        reuse = form.name == "expected" and targets.shape[1] == 1 and is_free_to_read(targets)
        for block in _blocks(len(rows), len(tokens.ids), device):
            at = rows[block]
            p = _rescaled(softmax, at, columns) if reuse and softmax is not None else None
            if p is None:
                numeric = _numeric_cells(logits, at, columns)
                totals = form.reduce(numeric, tokens, targets[at], slopes[block])
            else:
                totals = form.average(p, tokens.costs(targets[at], dtype)[0], slopes[block])
            sums.index_copy_(0, at, totals)

        words = torch.zeros_like(entropy)
        for block in _blocks(len(rows), logits.shape[1], device) if with_words else []:
            words.index_copy_(0, rows[block], _word_loss(logits[rows[block]], tokens))
        # Activation checkpointing drops what is saved here, and means its memory to be freed.
        ctx.save_for_backward(logits, labels, rows, slopes, softmax)
        tokens.softmax_buffer.keep(softmax, not logits.requires_grad)
        tokens.slope_buffer.keep(slopes, not logits.requires_grad)
        ctx.tokens, ctx.columns, ctx.with_words, ctx.spent = tokens, columns, with_words, False
        return entropy, sums, words

    @staticmethod
    @once_differentiable
    def backward(
        ctx: Any, d_entropy: Tensor, d_sums: Tensor, d_words: Tensor
    ) -> tuple[Tensor | None, ...]:
        logits, labels, rows, slopes, softmax = ctx.saved_tensors
        if labels is None and not ctx.with_words:
            gradient = logits.new_zeros(logits.shape)
        else:
            # The softmax is spent here, unknown to autograd. A second pass makes a new one.
            fresh = ctx.spent or softmax is None
            gradient = _normalised(logits, ctx.tokens.softmax_buffer) if fresh else softmax.data
            ctx.spent = True
            scale = d_words if labels is None else d_words + d_entropy
            _scale_rows(gradient, scale)
            if labels is not None:
                gradient.scatter_add_(1, labels[:, None], -d_entropy[:, None])
            ctx.tokens.softmax_buffer.keep(gradient)
        _add_scaled(gradient, rows, ctx.columns, slopes, d_sums[rows])
        for block in _blocks(len(rows), slopes.shape[1], logits.device) if ctx.with_words else []:
            at = rows[block]
            p = numeric_softmax(_numeric_cells(logits, at, ctx.columns))
            _add_numeric(gradient, at, ctx.columns, p * -d_words[at, None])
        ctx.tokens.slope_buffer.keep(slopes)
        return gradient.to(logits.dtype), None, None, None, None, None


def _scale_rows(softmax: Tensor, scale: Tensor) -> None:
    softmax.mul_(scale[:, None])
    # An ignored row may be all -inf, and its softmax NaN.
    if is_free_to_read(scale):
        softmax.index_fill_(0, (scale == 0).nonzero()[:, 0], 0)
    else:
        softmax.masked_fill_(scale[:, None] == 0, 0)
