"""The `losses` argument, read as criteria with names."""

import itertools
import re
from collections.abc import Mapping
from typing import Any

from torch import nn
from torch.nn import functional

from numviz.analysis.landscape.criteria import Criterion, Function, OnTokens, Pointwise
from numviz.errors import InputError, quoted
from numviz.losses import BoundLoss, Loss, all_losses, bind_loss
from numviz.nn.base import LabelledLoss


def read_losses(losses: Any) -> dict[str, Criterion]:
    """Name each loss: by its key in a dict, by its own text, or after its function or class."""
    if isinstance(losses, Mapping):
        named = {str(name): _criterion(loss, str(name)) for name, loss in losses.items()}
        for name, criterion in named.items():
            criterion.label = name
        return named
    named = {}
    for loss in losses if isinstance(losses, list | tuple) else [losses]:
        word = _name(loss)
        names = (f"{word}-{count}" if count > 1 else word for count in itertools.count(1))
        name = next(name for name in names if name not in named)
        named[name] = _criterion(loss, name)
    return named


def _criterion(loss: Any, name: str) -> Criterion:
    if loss is functional.cross_entropy or (isinstance(loss, str) and _is_cross_entropy(loss)):
        return Function(nn.CrossEntropyLoss(), "Cross-entropy")
    if isinstance(loss, str):
        is_name = re.fullmatch(r"[\w-]+", word := loss.strip().lower())
        if is_name and word not in all_losses():
            raise InputError(
                f"Unknown loss {quoted(loss)}. Choose from cross-entropy, "
                f"{', '.join(all_losses())}, or give a formula such as abs(v-t)/t. The L1 loss, or "
                "MAE, is ntl."
            )
        is_whole = is_name or word.startswith("formula:")
        return Pointwise(bind_loss(loss if is_whole else f"formula:{loss}"))
    if isinstance(loss, LabelledLoss):
        return OnTokens(loss, name)
    inner = getattr(loss, "func", loss)
    if isinstance(loss, Loss | BoundLoss) or any(
        inner is x.function for x in all_losses().values()
    ):
        return Pointwise(bind_loss(loss))
    if isinstance(loss, type) or not callable(loss):
        raise InputError(
            f"{quoted(loss)} is no loss. Give a name, a formula, a function (output, target) or a "
            "module such as nn.MSELoss()."
        )
    return Function(loss, name)


def _is_cross_entropy(name: str) -> bool:
    return name.lower().replace("_", "-") == "cross-entropy"


def _name(loss: Any) -> str:
    if isinstance(loss, str | Loss | BoundLoss):
        return loss if isinstance(loss, str) else loss.name
    inner = getattr(loss, "func", loss)
    return str(getattr(inner, "__name__", type(inner).__name__)).replace("<lambda>", "loss")
