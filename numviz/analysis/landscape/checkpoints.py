"""Training paths: checkpoints in memory or in files, under the names of the model's own tensors."""

import json
import os
import pickle
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from numviz.analysis.landscape.borrowing import swapped
from numviz.analysis.landscape.objective import Objective
from numviz.analysis.landscape.planes import Weights
from numviz.analysis.landscape.results import MOST_CHECKPOINTS, Floats
from numviz.errors import InputError, quoted

_FILES = ("model.safetensors", "adapter_model.safetensors", "model.safetensors.index.json")
_NESTS = ("state_dict", "model_state_dict", "model")
# Wrappers put their name in front of a tensor's, and PEFT leaves the adapter's out of its files.
_DRESSING = re.compile(r"^(module\.)+|_orig_mod\.|\.default(?=\.|$)|\.modules_to_save")


def read_paths(paths: Any, model: nn.Module, chosen: Sequence[str]) -> dict[str, list[Weights]]:
    """Each path's checkpoints. Files are mapped into memory, not read into it."""
    own = {**dict(model.named_parameters()), **dict(model.named_buffers())}
    first_names = {id(tensor): name for name, tensor in own.items()}
    every = [
        *model.named_parameters(remove_duplicate=False),
        *model.named_buffers(remove_duplicate=False),
    ]
    names = {name: first_names[id(tensor)] for name, tensor in every}
    names = {_DRESSING.sub("", name): first for name, first in names.items()} | names
    # A module may store more than its tensors, as `get_extra_state` does.
    extras = model.state_dict().keys() - names.keys()
    found: dict[str, list[Any]] = {}
    for name, path in named_paths(paths).items():
        if isinstance(path, Mapping | str | os.PathLike) or not isinstance(path, Iterable):
            raise InputError(
                f"The path {quoted(name)} must be a list of checkpoints, but is a "
                f'{type(path).__name__}. Write paths={{"adam": [state_dict, …]}}.'
            )
        found[name] = []
        for number, checkpoint in enumerate(path):
            if sum(map(len, found.values())) == MOST_CHECKPOINTS:
                raise InputError(f"The paths may have {MOST_CHECKPOINTS:,} checkpoints in all.")
            where = f"Checkpoint {number} of {quoted(name)}"
            state = {k: v for k, v in _state(checkpoint, where).items() if k not in extras}
            found[name].append(_matched(state, names, own, chosen, where))
        if not found[name]:
            raise InputError(f"The path {quoted(name)} has no checkpoints.")
        _require_copies(name, found[name], chosen)
    return found


def named_paths(paths: Any) -> dict[str, Any]:
    if isinstance(paths, Mapping):
        return {str(name): path for name, path in paths.items()}
    return {} if paths is None else {"training": paths}


def true_losses(objective: Objective, checkpoint: Weights) -> Floats:
    """Each loss with all of the checkpoint's tensors, so with its own batch-norm statistics too."""
    model = objective.model
    own = {**dict(model.named_parameters()), **dict(model.named_buffers())}
    with swapped(
        (own[name], torch.empty_like(own[name]).copy_(x)) for name, x in checkpoint.items()
    ):
        totals: Floats = np.sum([objective.parts(piece) for piece in objective.pieces()], 0)
    return totals


def _state(checkpoint: Any, where: str) -> Mapping[str, Any]:
    if isinstance(checkpoint, str | os.PathLike):
        try:
            checkpoint = _load(Path(checkpoint))
        except (
            OSError,
            ValueError,
            KeyError,
            RuntimeError,
            SafetensorError,
            pickle.UnpicklingError,
        ) as error:
            raise InputError(
                f"{where}, {quoted(checkpoint, 200)}, cannot be read as safetensors or as a "
                f"state dict from torch.save: {str(error).partition(chr(10))[0]}"
            ) from error
    if isinstance(checkpoint, nn.Module):
        return checkpoint.state_dict()
    if not isinstance(checkpoint, Mapping):
        raise InputError(f"{where} is a {type(checkpoint).__name__}, not a state dict or a file.")
    nested = (checkpoint[key] for key in _NESTS if isinstance(checkpoint.get(key), Mapping))
    state: Mapping[str, Any] = next(nested, checkpoint)
    return state


def _load(file: Path) -> Any:
    if file.is_dir():
        file = next((file / name for name in _FILES if (file / name).exists()), file / _FILES[0])
    if file.suffix == ".json":
        shards = set(json.loads(file.read_bytes())["weight_map"].values())
        return {k: v for shard in shards for k, v in load_file(file.parent / shard).items()}
    if file.suffix in (".pt", ".pth", ".bin", ".ckpt"):
        return torch.load(file, map_location="cpu", weights_only=True, mmap=True)
    return load_file(file)


def _matched(
    state: Mapping[str, Any],
    names: Mapping[str, str],
    own: Weights,
    chosen: Sequence[str],
    where: str,
) -> Weights:
    matched = {}
    for key, tensor in state.items():
        name = names.get(key) or names.get(_DRESSING.sub("", str(key)))
        if name is None or not isinstance(tensor, Tensor):
            raise InputError(
                f"{where} belongs to another model: this one has no tensor {quoted(key, 100)}."
            )
        if tensor.shape != own[name].shape:
            raise InputError(
                f"{where} belongs to another model: its {quoted(key, 100)} has the shape "
                f"{tuple(tensor.shape)}, and the model's has {tuple(own[name].shape)}."
            )
        matched[name] = tensor.detach()
    for name in chosen:
        if name not in matched:
            raise InputError(
                f"{where} belongs to another model, or to a part of this one: it lacks "
                f"{quoted(name, 100)}. For a part, name that part in `parameters`."
            )
    return matched


def _require_copies(name: str, path: list[Weights], chosen: Sequence[str]) -> None:
    if len(path) > 1 and len({tuple(one[key].data_ptr() for key in chosen) for one in path}) == 1:
        raise InputError(
            f"The checkpoints of {quoted(name)} are all the same tensors, since state_dict() makes "
            "no copy. Record them with numviz.PathRecorder, or copy.deepcopy each one."
        )
