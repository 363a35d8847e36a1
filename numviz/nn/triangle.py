"""Triangle Loss and its repair step, on the numeric rows of an embedding table."""

import torch
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.losses import triangle
from numviz.nn.tables import Tables, working_dtype
from numviz.nn.values import Values, ordered_ids


class TriangleLoss(Tables):
    """The squared distance of each number's embedding from the segment between its neighbours'.

    Call it with an `nn.Embedding` or a (V, D) table. Embeddings that collapse into one point score
    0, so use it beside a task loss.

    Args:
        values: Each id's value as (V,), with NaN for a word. Neighbours are by value, and of
            tokens that share a value only the first takes part.
        reduction: "sum", "mean" or "none".

    Raises:
        InputError: If there are fewer than three different values.

    Examples:
        >>> table = torch.tensor([[9.0, 9], [0, 0], [1, 3], [2, 0]])
        >>> TriangleLoss([torch.nan, 1, 2, 3])(table)
        tensor(9.)

    References:
        "Number Value Loss in LLMs and N-adic Tokenization".
    """

    ids: Tensor

    def __init__(self, values: Values, *, reduction: str = "sum") -> None:
        super().__init__()
        if reduction not in ("mean", "sum", "none"):
            raise InputError(f"Unknown reduction {quoted(reduction)}. Use mean, sum or none.")
        self.keep(ids=ordered_ids(values).numpy())
        if len(self.ids) < 3:
            raise InputError(f"A triangle needs three different values, not {len(self.ids)}.")
        self.last_id = int(self.ids.max())
        self.reduction = reduction

    def forward(self, embedding: torch.nn.Embedding | Tensor) -> Tensor:
        """Score an `nn.Embedding` or a (V, D) table. Unreduced, the result follows `ids[1:-1]`."""
        violations = triangle.violations(self.points(embedding))
        if self.reduction == "none":
            return violations
        return violations.sum() if self.reduction == "sum" else violations.mean()

    def points(self, embedding: torch.nn.Embedding | Tensor) -> Tensor:
        """Return the numeric rows in order of value, in at least float32."""
        table = _table(embedding)
        if table.ndim != 2 or len(table) <= self.last_id:
            raise InputError(
                f"The embedding must be (tokens, features) with at least {self.last_id + 1} rows, "
                f"not {tuple(table.shape)}."
            )
        self.follow(table.device)
        return table.index_select(0, self.ids).to(working_dtype(table))


@torch.no_grad()
def repair_embedding(
    embedding: torch.nn.Embedding | Tensor, values: Values, *, alpha: float = 0.1, steps: int = 1
) -> None:
    """Move each numeric row toward the segment between its neighbours, in place.

    Words, the smallest and the largest number, and repeats of a value stay as they are.

    Args:
        embedding: An `nn.Embedding` or a (V, D) table.
        values: Each id's value as (V,), with NaN for a word.
        alpha: The share of the way that a row moves in one round, from 0 to 1.
        steps: The number of rounds.

    Raises:
        InputError: If there are fewer than three different values, if the table has too few rows,
            or if `alpha` or `steps` is out of range.

    Examples:
        >>> table = torch.tensor([[0.0, 0], [1, 3], [2, 0]])
        >>> repair_embedding(table, [1, 2, 3], alpha=0.5)
        >>> table[1].tolist()
        [1.0, 1.5]
    """
    table = _table(embedding)
    loss = TriangleLoss(values)
    repaired = triangle.repair(loss.points(table), alpha=alpha, steps=steps)
    table.index_copy_(0, loss.ids, repaired.to(table.dtype))


def _table(embedding: torch.nn.Embedding | Tensor) -> Tensor:
    return embedding if isinstance(embedding, Tensor) else embedding.weight
