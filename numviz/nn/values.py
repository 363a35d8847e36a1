"""The table that gives each vocabulary id its value."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from numviz.errors import InputError
from numviz.losses import get_loss, mall
from numviz.nn.buffers import Recycler
from numviz.nn.costs import mall_rows, suits_float32

Values = Tensor | np.ndarray | Sequence[float]
Cost = Callable[[Tensor, Tensor], Tensor]


def as_values(values: Values) -> Tensor:
    """Check a table of token values and return a float64 copy of it."""
    try:
        table = torch.as_tensor(values, dtype=torch.float64).detach().clone()
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            "values must hold one number for each vocabulary id, with NaN for a word. "
            "For a Hugging Face tokenizer, pass numviz.hf.token_values(tokenizer)."
        ) from error
    if table.ndim != 1:
        raise InputError(f"values must have one dimension, not the shape {tuple(table.shape)}.")
    if table.isinf().any():
        first = int(table.isinf().nonzero()[0])
        raise InputError(f"values[{first}] is {float(table[first])}. Mark a word with NaN.")
    if table.isnan().all():
        raise InputError("values holds no number, so there is no numeric token to train.")
    return table


def ordered_ids(values: Values) -> Tensor:
    """Return the numeric ids in order of value. Of tokens that share a value, the first is kept.

    >>> ordered_ids([5, float("nan"), 0, 0, 2]).tolist()
    [2, 4, 0]
    """
    table = as_values(values)
    ids = (~table.isnan()).nonzero()[:, 0]
    ordered, order = table[ids].sort(stable=True)
    first = torch.ones_like(ordered, dtype=torch.bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return ids[order[first]]


class NumericTokens(torch.nn.Module):
    """A vocabulary's K numeric tokens, and the loss that compares their values."""

    ids: Tensor
    _places: Tensor
    _bits: Tensor

    def __init__(self, values: Values, loss: str | Cost) -> None:
        super().__init__()
        table = as_values(values)
        ids = (~table.isnan()).nonzero()[:, 0]
        # The entry past the end stands for every id of a padded vocabulary.
        places = ids.new_full((len(table) + 1,), -1)
        places[ids] = torch.arange(len(ids), device=ids.device)
        self.register_buffer("ids", ids, persistent=False)
        self.register_buffer("_places", places, persistent=False)
        # Kept as integers, because `model.half()` would round a floating-point buffer.
        self.register_buffer("_bits", table[ids].view(torch.int64), persistent=False)
        self.first_id, self.last_id = int(ids[0]), int(ids[-1])
        self.softmax_buffer, self.slope_buffer = Recycler(), Recycler()
        self.cost: Cost = get_loss(loss)
        self._try_cost()
        self._quick = self.cost is mall and suits_float32(self.values)
        if getattr(self.cost, "func", self.cost) is mall:
            # The values have passed MALL's check, which would wait for the device at every step.
            self.cost = functools.partial(self.cost, check=False)

    @property
    def values(self) -> Tensor:
        """The numeric tokens' values, (K,) in float64."""
        return self._bits.view(torch.float64)

    @property
    def columns(self) -> slice | Tensor:
        """Where the numeric tokens lie in the logits: a slice if possible, as that is faster."""
        if self.last_id - self.first_id + 1 == len(self.ids):
            return slice(self.first_id, self.last_id + 1)
        return self.ids

    def places(self, labels: Tensor) -> Tensor:
        """Return each label's index among the numeric tokens, or -1 for a word."""
        return self._places[labels.clamp(0, len(self._places) - 1)]

    def costs(self, targets: Tensor, dtype: torch.dtype) -> Tensor:
        """Return the loss of every numeric token against each target, (len(targets), K)."""
        if self._quick and dtype == torch.float32:
            return mall_rows(self.values, targets)
        costs = self.cost(*torch.broadcast_tensors(self.values, targets[:, None]))
        # An infinite cost times a probability of 0 would be NaN.
        return costs.to(dtype).clamp_max(torch.finfo(dtype).max)

    def _try_cost(self) -> None:
        """Fail now, not in the first step, if the loss rejects these values or reduces."""
        costs = self.cost(self.values, self.values.flip(0))
        if not isinstance(costs, Tensor) or costs.shape != self.values.shape:
            raise InputError(
                "loss(prediction, target) must return a tensor with one loss for each pair. "
                'A torch loss needs reduction="none".'
            )


def numeric_softmax(numeric_logits: Tensor) -> Tensor:
    """Softmax in at least float32, and uniform rather than NaN where every logit is -inf."""
    dtype = working_dtype(numeric_logits)
    return numeric_logits.to(dtype).clamp_min(torch.finfo(dtype).min).softmax(-1)


def working_dtype(tensor: Tensor) -> torch.dtype:
    """Half precision is promoted: float16 cannot even hold most token values."""
    return torch.promote_types(tensor.dtype, torch.float32)
