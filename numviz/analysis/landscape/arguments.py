"""Checking `loss_landscape`'s arguments, and finding the model and parameters they mean."""

import copy
import fnmatch
import math
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from numviz.analysis.landscape.results import (
    LONGEST_NAME,
    MOST_LOSSES,
    MOST_PATHS,
    MOST_SIZE,
    PLANES,
)
from numviz.errors import InputError, quoted


def unwrapped(model: nn.Module) -> nn.Module:
    """Without DistributedDataParallel, whose forward pass waits for other ranks, or a compiler."""
    if isinstance(model, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return unwrapped(model.module)
    compiled = dict(model.named_children()).get("_orig_mod")
    return model if compiled is None else unwrapped(compiled)


def on_device(model: nn.Module, device: str | torch.device | None) -> nn.Module:
    if any(weight.is_inference() for weight in model.parameters()):
        model = copy.deepcopy(model)  # Weights that were made in inference mode take no gradient.
    if device is None:
        return model
    try:
        place = torch.empty(0, device=device).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The device {quoted(device)} cannot be used: {cause}") from None
    is_there = all(weight.device == place for weight in model.parameters())
    return model if is_there else copy.deepcopy(model).to(place)


def chosen_names(model: nn.Module, parameters: Any) -> list[str]:
    own = {name: x for name, x in model.named_parameters() if x.is_floating_point()}
    if not own:
        raise InputError("The model has no floating-point parameters to move.")
    for name, weight in own.items():
        if nn.parameter.is_lazy(weight) or weight.is_meta:
            raise InputError(f"{quoted(name, 100)} has no values yet. Load or run the model first.")
    if parameters is None:
        return [name for name, weight in own.items() if weight.requires_grad] or list(own)
    is_one = isinstance(parameters, str | Tensor | nn.Module) or not isinstance(
        parameters, Iterable
    )
    every, wanted = list(model.named_parameters(remove_duplicate=False)), set()
    for part in [parameters] if is_one else parameters:
        if isinstance(part, str):
            patterns = (part, f"{part.rstrip('.')}.*")
            found = [x for name, x in every if any(fnmatch.fnmatchcase(name, p) for p in patterns)]
        else:
            found = list(part.parameters()) if isinstance(part, nn.Module) else [part]
        matches = set(map(id, found)) & set(map(id, own.values()))
        if not matches:
            raise InputError(
                f"parameters has {quoted(part)}, which is no parameter of this model. Its own are "
                f"named like {', '.join(dict.fromkeys([*list(own)[:2], *list(own)[-2:]]))}."
            )
        wanted |= matches
    if not wanted:
        raise InputError("parameters is empty, so nothing would move.")
    return [name for name, weight in own.items() if id(weight) in wanted]


def check_arguments(
    model: Any,
    losses: list[str],
    plane: str,
    paths: Mapping[str, Any],
    size: Any,
    span: Any,
    seed: Any,
) -> None:
    if not isinstance(model, nn.Module):
        raise InputError(f"model must be a torch.nn.Module, but is a {type(model).__name__}.")
    if not 1 <= len(losses) <= MOST_LOSSES:
        raise InputError(f"Give 1 to {MOST_LOSSES} losses, not {len(losses)}.")
    if plane not in PLANES:
        raise InputError(f"Unknown plane {quoted(plane)}. Choose from {', '.join(PLANES)}.")
    if plane == "paths" and not paths:
        raise InputError('plane="paths" needs checkpoints, as in paths={"adam": [state_dict, …]}.')
    if not (isinstance(size, numbers.Integral) and 2 <= int(size) <= MOST_SIZE):
        raise InputError(f"size must be a whole number from 2 to {MOST_SIZE}, not {size!r}.")
    if not (isinstance(span, numbers.Real) and 0 < float(span) < math.inf):
        raise InputError(f"span must be a finite number above 0, not {span!r}.")
    if not (isinstance(seed, numbers.Integral) and 0 <= int(seed) < 2**63):
        raise InputError(f"seed must be a whole number from 0 to 2^63 − 1, not {seed!r}.")
    if len(paths) > MOST_PATHS:
        raise InputError(f"Give at most {MOST_PATHS} paths, not {len(paths)}.")
    if max(map(len, [*losses, *paths])) > LONGEST_NAME:
        raise InputError(f"A name may have {LONGEST_NAME:,} characters at most.")
