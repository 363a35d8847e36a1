"""The table that gives each vocabulary id its value."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from numviz.errors import InputError
from numviz.losses import BoundLoss
from numviz.nn.bands import BandedCosts
from numviz.nn.buffers import Recycler
from numviz.nn.costs import KERNEL_RANGE, require_finite
from numviz.nn.spans import Text
from numviz.nn.tables import Tables, is_free_to_read, working_dtype

Values = Tensor | np.ndarray | Sequence[float]


def as_values(values: Values) -> Tensor:
    """Check a table of token values and return a float64 copy of it on the CPU."""
    if isinstance(values, Tensor) and values.is_meta:
        raise InputError(
            "values is on the meta device, as is any tensor made inside from_pretrained. "
            "Pass a list or a NumPy array."
        )
    try:
        moved = values.detach().cpu() if isinstance(values, Tensor) else values
        table = torch.as_tensor(moved, dtype=torch.float64, device="cpu").clone()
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

    Args:
        values: Each id's value as (V,), with NaN for a word.

    Returns:
        The ids, as int64 (K,) for K different values.

    Raises:
        InputError: If `values` is not one row, holds no number, or holds an infinity.

    Examples:
        >>> ordered_ids([5, float("nan"), 0, 0, 2]).tolist()
        [2, 4, 0]
    """
    table = as_values(values)
    ids = (~table.isnan()).nonzero()[:, 0]
    ordered, order = table[ids].sort(stable=True)
    first = torch.ones_like(ordered, dtype=torch.bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return ids[order[first]]


class NumericTokens(Tables):
    """A vocabulary's K numeric tokens, each worth its face value wherever it stands.

    `targets` describes each position as a row of integers. The first is the label's index among the
    numeric tokens, or -1 where the number loss does not apply. `numbers` and `costs` turn such rows
    into (rows, K) tables, with a mask of the tokens that can stand there, or None for all.
    """

    ids: Tensor
    values: Tensor
    _places: Tensor
    _halves: Tensor

    def __init__(self, values: Values, loss: BoundLoss) -> None:
        super().__init__()
        table = as_values(values).numpy()
        ids = np.flatnonzero(~np.isnan(table))
        # The entry past the end stands for every id of a padded vocabulary.
        places = np.full(len(table) + 1, -1)
        places[ids] = np.arange(len(ids))
        self.keep(ids=ids, values=table[ids], _places=places)
        self.first_id, self.last_id = int(ids[0]), int(ids[-1])
        self.softmax_buffer, self.slope_buffer = Recycler(), Recycler()
        self.loss = loss
        with torch.device("cpu"):  # `from_pretrained` builds its model on the meta device.
            require_finite(loss, self._possible_values())
        sizes = np.abs(table[ids][table[ids] != 0])
        self._quick = bool(((sizes >= KERNEL_RANGE[0]) & (sizes <= KERNEL_RANGE[1])).all())
        if self._quick:
            # A value as two float32, whose difference from another is as good as float64's.
            high = table[ids].astype(np.float32)
            self.keep(_halves=np.stack([high, (table[ids] - high).astype(np.float32)]))

    @property
    def columns(self) -> slice | Tensor:
        """Where the numeric tokens lie in the logits: a slice if possible, as that is faster."""
        if self.last_id - self.first_id + 1 == len(self.ids):
            return slice(self.first_id, self.last_id + 1)
        return self.ids

    def places(self, labels: Tensor) -> Tensor:
        """Return each label's index among the numeric tokens, or -1 for a word."""
        return self._places[labels.clamp(0, len(self._places) - 1)]

    def targets(self, text: Text) -> tuple[Tensor, Tensor]:
        """Return a row for each label, and the counts of numbers that are read and unread."""
        places = self.places(text.labels).masked_fill(text.labels == text.ignore_index, -1)
        return places.reshape(-1, 1), places.new_zeros(2)

    def truths(self, targets: Tensor) -> Tensor:
        """Each row's true number."""
        return self.values[targets[:, 0]]

    def numbers(self, targets: Tensor) -> tuple[Tensor, Tensor | None]:
        """The number that each token would make."""
        return self.values.expand(len(targets), -1), None

    def costs(self, targets: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor | None]:
        """The loss of that number against the true one."""
        if not is_free_to_read(targets):
            return self._computed_costs(targets, dtype), None
        if dtype == torch.float32 and self._banded:
            return self._banded.rows(targets[:, 0]), None
        # Equal labels share one row.
        distinct, inverse = targets[:, 0].unique_consecutive(return_inverse=True)
        return self._computed_costs(distinct[:, None], dtype).index_select(0, inverse), None

    def __getstate__(self) -> dict[str, Any]:
        return {name: x for name, x in super().__getstate__().items() if name != "_banded"}

    @functools.cached_property
    def _banded(self) -> BandedCosts | None:
        """Made in the first step on a CPU. Only a built-in loss is known to be smooth."""
        if not self.loss.loss.is_built_in:
            return None
        return BandedCosts.build(self.values, self._pair_costs)

    def _pair_costs(self, v: Tensor, t: Tensor) -> Tensor:
        if kernel := self._kernel(torch.float32):
            return kernel(v.float(), t.float(), (v - t).float())
        return self.loss.unchecked(v, t).float()

    def _computed_costs(self, targets: Tensor, dtype: torch.dtype) -> Tensor:
        if kernel := self._kernel(dtype):
            (v, v_rest), (t, t_rest) = self._halves, self._halves[:, targets]
            return kernel(v, t, (v - t).add_(v_rest).sub_(t_rest))
        return self.loss.unchecked(self.values, self.values[targets]).detach().to(dtype)

    def _kernel(self, dtype: torch.dtype) -> Any:
        return self.loss.kernel if self._quick and dtype == torch.float32 else None

    def _possible_values(self) -> Tensor:
        return self.values


def numeric_softmax(numeric_logits: Tensor) -> Tensor:
    """Softmax in at least float32, and uniform rather than NaN where every logit is -inf."""
    return finite_logits(numeric_logits, working_dtype(numeric_logits)).softmax(-1)


def finite_logits(logits: Tensor, dtype: torch.dtype) -> Tensor:
    return logits.to(dtype).clamp_min(torch.finfo(dtype).min)
