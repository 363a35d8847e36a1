"""Which of several losses gets which constant.

`delta` goes to every loss that has a delta. `huber.delta` goes to Huber's loss alone, and wins
over `delta` there. All typed formulas go by the name `formula`, as in `formula.k`.
"""

from collections.abc import Iterable, Mapping, Sequence

from numviz.errors import InputError, quoted
from numviz.losses.declaration import BoundLoss, Loss
from numviz.losses.registry import AnyLoss, bind_loss, split_losses


def qualified_name(loss: Loss, constant: str) -> str:
    return f"{loss.name.partition(':')[0]}.{constant}"


def constants_for(loss: Loss, given: Mapping[str, float]) -> dict[str, float]:
    """Those of the given constants that are meant for this loss, under their plain names."""
    return {key: given[name] for name, key in _names(loss).items() if name in given}


def require_used(losses: Sequence[Loss], given: Iterable[str]) -> None:
    """Refuse a constant that none of the losses has."""
    if unused := set(given).difference(*map(_names, losses)):
        known = ", ".join(dict.fromkeys(key for loss in losses for key in loss.constants))
        raise InputError(
            f"No chosen loss has the constant {quoted(min(unused))}. There are {known or 'none'}."
        )


def bind_losses(losses: Iterable[AnyLoss], given: Mapping[str, float]) -> list[BoundLoss]:
    """Bind each loss to its share of the constants. A text may list several, with commas."""
    parts = [p for one in losses for p in (split_losses(one) if isinstance(one, str) else [one])]
    bound = [bind_loss(part) for part in parts]
    require_used([each.loss for each in bound], given)
    return [bind_loss(each, **constants_for(each.loss, given)) for each in bound]


def _names(loss: Loss) -> dict[str, str]:
    """Each name that reaches a constant, and that constant. The more specific come last."""
    plain = {key: key for key in loss.constants}
    return plain | {qualified_name(loss, key): key for key in loss.constants}
