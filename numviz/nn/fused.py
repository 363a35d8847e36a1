"""Cross-entropy and the expected number loss from one softmax buffer.

torch's cross-entropy allocates three tensors the size of the logits, and a separate number loss
adds more. Here the softmax is the only one, and the backward pass turns it into the gradient.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from numviz.nn.buffers import Recycler
from numviz.nn.values import NumericTokens, numeric_softmax, working_dtype

# Costs are made in blocks: cache-sized on a CPU, and larger elsewhere.
CPU_BLOCK, ACCELERATOR_BLOCK = 2**18, 2**24
# Below this, a probability is too near underflow for its logarithm to be exact.
SMALLEST_PROBABILITY = 1e-30


def position_losses(
    logits: Tensor,
    labels: Tensor | None,
    places: Tensor,
    tokens: NumericTokens,
    word_penalty: float,
) -> tuple[Tensor, Tensor]:
    """Return the cross-entropy and the number loss of each row of `logits` (N, V).

    `labels` is None if no cross-entropy is wanted. `places` is -1 where the label is no number.
    """
    if torch.compiler.is_compiling():
        return _plain(logits, labels, places, tokens, word_penalty)
    return _Fused.apply(logits, labels, places, tokens, word_penalty)


def _plain(
    logits: Tensor,
    labels: Tensor | None,
    places: Tensor,
    tokens: NumericTokens,
    word_penalty: float,
) -> tuple[Tensor, Tensor]:
    """The definition, in shapes that do not depend on the data. A compiler does its own fusing."""
    logits = logits.to(working_dtype(logits))
    costs = tokens.costs(tokens.values[places], logits.dtype).detach()
    number = (numeric_softmax(logits[:, tokens.columns]) * costs).sum(-1)
    if word_penalty:
        numeric_rows = torch.where(places[:, None] >= 0, logits, 0)
        number = number + word_penalty * _word_loss(numeric_rows, tokens)
    entropy = torch.zeros_like(number) if labels is None else _cross_entropy(logits, labels)
    return entropy, torch.where(places >= 0, number, 0)


def _cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return -logits.log_softmax(-1, dtype=working_dtype(logits)).gather(1, labels[:, None])[:, 0]


def _word_loss(logits: Tensor, tokens: NumericTokens) -> Tensor:
    """−ln P(the token is a number)."""
    return -logits.log_softmax(-1, dtype=working_dtype(logits))[:, tokens.columns].logsumexp(-1)


def _blocks(table: Tensor) -> list[slice]:
    step = max(1, (CPU_BLOCK if table.is_cpu else ACCELERATOR_BLOCK) // table.shape[1])
    return [slice(start, start + step) for start in range(0, len(table), step)]


def _softmax(logits: Tensor, buffer: Recycler) -> Tensor:
    result = buffer.empty(len(logits), logits.shape[1], working_dtype(logits), logits.device)
    # Half precision is widened block by block, so that there is never a whole second copy.
    for block in [slice(None)] if logits.dtype == result.dtype else _blocks(logits):
        torch.softmax(logits[block].to(result.dtype), -1, out=result[block])
    return result


def _expected_loss(
    logits: Tensor, rows: Tensor, places: Tensor, tokens: NumericTokens, word_penalty: float
) -> tuple[Tensor, Tensor]:
    """Return Σ p·L at `rows`, and the gradient on their numeric logits, p·(L − Σ p·L − penalty)."""
    dtype, columns = working_dtype(logits), tokens.columns
    expected = logits.new_empty(len(rows), dtype=dtype)
    slopes = tokens.slope_buffer.empty(len(rows), len(tokens.ids), dtype, logits.device)
    for block in _blocks(slopes):
        if isinstance(columns, slice):
            p = numeric_softmax(logits[:, columns].index_select(0, rows[block]))
        else:
            p = numeric_softmax(logits[rows[block, None], columns])
        distinct, inverse = places[block].unique_consecutive(return_inverse=True)
        costs = tokens.costs(tokens.values[distinct], dtype).index_select(0, inverse)
        torch.sum(costs.mul_(p), -1, out=expected[block])
        torch.addcmul(costs, p, -(expected[block, None] + word_penalty), out=slopes[block])
    return expected, slopes


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        logits: Tensor,
        labels: Tensor | None,
        places: Tensor,
        tokens: NumericTokens,
        word_penalty: float,
    ) -> tuple[Tensor, Tensor]:
        rows = (places >= 0).nonzero()[:, 0]
        # In label order, equal labels share one row of costs.
        places, order = places[rows].sort()
        rows = rows[order]
        expected, slopes = _expected_loss(logits, rows, places, tokens, word_penalty)
        if word_penalty:
            expected += word_penalty * _word_loss(logits[rows], tokens)
        number = expected.new_zeros(len(logits)).index_copy_(0, rows, expected)

        entropy, ctx.softmax = torch.zeros_like(number), None
        if labels is not None:
            ctx.softmax = _softmax(logits, tokens.softmax_buffer)
            chosen = ctx.softmax.gather(1, labels[:, None])[:, 0]
            entropy = -chosen.log()
            faint = (chosen < SMALLEST_PROBABILITY).nonzero()[:, 0]
            entropy[faint] = _cross_entropy(logits[faint], labels[faint])
        ctx.save_for_backward(logits, labels, rows, slopes)
        ctx.columns, ctx.word_penalty = tokens.columns, word_penalty
        ctx.buffer = tokens.softmax_buffer
        return entropy, number

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_entropy: Tensor, d_number: Tensor) -> tuple[Tensor | None, ...]:
        logits, labels, rows, slopes = ctx.saved_tensors
        d_rows = d_number[rows]
        if labels is None and not ctx.word_penalty:
            gradient = logits.new_zeros(logits.shape)
        else:
            # The buffer is spent here. A second pass, after retain_graph, makes a new one.
            gradient, ctx.softmax = ctx.softmax, None
            if gradient is None:
                gradient = _softmax(logits, ctx.buffer)
            scale = torch.zeros_like(d_entropy) if labels is None else d_entropy
            scale = scale.index_add(0, rows, d_rows * ctx.word_penalty)
            gradient.mul_(scale[:, None])
            # An ignored row may be all -inf, and its softmax NaN.
            gradient.index_fill_(0, (scale == 0).nonzero()[:, 0], 0)
            if labels is not None:
                gradient.scatter_add_(1, labels[:, None], -d_entropy[:, None])
        _add_slopes(gradient, rows, ctx.columns, slopes, d_rows)
        return gradient.to(logits.dtype), None, None, None, None


def _add_slopes(
    gradient: Tensor, rows: Tensor, columns: slice | Tensor, slopes: Tensor, scale: Tensor
) -> None:
    for block in _blocks(slopes):
        scaled = (slopes[block] * scale[block, None]).to(gradient.dtype)
        if isinstance(columns, slice):
            gradient[:, columns].index_add_(0, rows[block], scaled)
        else:
            cells = rows[block, None] * gradient.shape[1] + columns
            gradient.view(-1).index_add_(0, cells.view(-1), scaled.view(-1))
