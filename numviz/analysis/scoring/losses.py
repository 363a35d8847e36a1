"""The losses that are scored beside the fixed metrics."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from numviz.errors import InputError
from numviz.losses import AnyLoss, BoundLoss, routing

MOST_LOSSES = 10
SomeLosses: TypeAlias = AnyLoss | Sequence[AnyLoss]


def bind_losses(losses: Sequence[AnyLoss], constants: Mapping[str, float]) -> list[BoundLoss]:
    """`losses` starts with MALL, which is always scored and does not count toward the limit."""
    bound = routing.bind_losses(losses, constants)
    if len(bound) > MOST_LOSSES + 1:
        raise InputError(f"At most {MOST_LOSSES} losses can be added.")
    return bound
