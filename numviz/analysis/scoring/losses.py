"""The losses that are scored beside the fixed metrics, and who gets which constant."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from numviz.errors import InputError, quoted
from numviz.losses import AnyLoss, BoundLoss, bind_loss, split_losses

MOST_LOSSES = 10
SomeLosses: TypeAlias = AnyLoss | BoundLoss | Sequence[AnyLoss | BoundLoss]


def bind_losses(losses: SomeLosses, constants: Mapping[str, float]) -> list[BoundLoss]:
    """Give a constant to each loss that has it, or to one that it names, as in `huber.delta`."""
    listed: Sequence[Any] = losses if isinstance(losses, list | tuple) else [losses]
    parts = [p for one in listed for p in (split_losses(one) if isinstance(one, str) else [one])]
    bound, unused = [], set(constants)
    for loss in map(bind_loss, parts):
        names = {key: key for key in loss.constants}
        names |= {f"{loss.name.partition(':')[0]}.{key}": key for key in loss.constants}
        own = {key: constants[name] for name, key in names.items() if name in constants}
        bound.append(bind_loss(loss, **own))
        unused -= names.keys()
    for name in sorted(unused):
        known = ", ".join(dict.fromkeys(key for loss in bound for key in loss.constants))
        raise InputError(f"No chosen loss has a constant {quoted(name)}. There are {known}.")
    if len(bound) > MOST_LOSSES + 1:
        raise InputError(f"At most {MOST_LOSSES} losses can be added.")
    return bound
