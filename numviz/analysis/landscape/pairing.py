"""Finding the prediction in a model's output, and pairing it with the targets."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves, tree_map_only

from numviz.analysis.landscape.batches import Batch
from numviz.errors import InputError


def predictions(output: Any) -> Tensor:
    """The tensor in a model's output: its `logits`, or else the first, as of a recurrent layer."""
    if isinstance(output, Tensor):
        return output
    found = output.get("logits") if isinstance(output, Mapping) else getattr(output, "logits", None)
    tensors = [t for t in tensors_in(output if found is None else found) if t.ndim]
    if len(tensors) == 1 or (tensors and isinstance(output, list | tuple)):
        return tensors[0]
    raise InputError(
        f"The model returns {described(output)}, which does not show what the prediction is. "
        "Give the loss as a function (output, target) that picks it."
    )


def is_paired(a: Tensor, b: Tensor) -> bool:
    """Whether they meet element by element: their shapes are equal, or are (N, 1) and (N,)."""
    one, other = a.shape, b.shape
    return one in (other, (*other, 1)) or other == (*one, 1) or a.numel() == b.numel() == 1


def is_close(a: Any, b: Any) -> bool:
    a, b = torch.as_tensor(a), torch.as_tensor(b)
    share = 1e-4 if a.element_size() >= 4 else 3e-2
    slack = share * float(a.float().nan_to_num(0, 0, 0).abs().max())
    return a.shape == b.shape and torch.allclose(a, b.to(a), 0, slack, equal_nan=True)


def widened(tensor: Tensor) -> Tensor:
    """Half precision overflows at everyday losses, and integers have no mean."""
    if not tensor.is_floating_point():
        return tensor.double()
    return tensor.float() if tensor.element_size() < 4 else tensor


def doubled(tensor: Tensor) -> Tensor:
    return tensor.double() if tensor.is_floating_point() else tensor


def doubled_state(module: nn.Module) -> dict[str, Tensor]:
    """Its parameters and buffers in float64, for `functional_call`."""
    state = (*module.named_parameters(), *module.named_buffers())
    return {name: doubled(tensor.detach()) for name, tensor in state}


def as_given(output: Any, batch: Batch) -> tuple[Any, Any]:
    return output, batch.target


def as_paired(output: Any, batch: Batch) -> tuple[Any, Any]:
    found, target = predictions(output), batch.target
    if not isinstance(target, Tensor):
        return found, target
    if found.shape != target.shape and is_paired(found, target):
        found = found.reshape(target.shape)
    return found, target.to(found.device)


def as_classes(output: Any, batch: Batch) -> tuple[Any, Any]:
    """torch wants the classes second, and a language model has them last."""
    logits = widened(predictions(output))
    labels = (batch.tokens.labels if batch.tokens else batch.target).to(logits.device)
    if labels.is_floating_point():
        return logits, labels
    if logits.ndim == 2 and labels.ndim == 1:
        return logits, labels.long()
    fits_torch = labels.shape == (*logits.shape[:1], *logits.shape[2:])
    is_last = labels.shape in (logits.shape[:-1], (*logits.shape[:-1], 1))
    if is_last and not (fits_torch and logits.ndim > 3):
        return logits.reshape(-1, logits.shape[-1]), labels.flatten().long()
    return logits, labels.long()


def tensors_in(tree: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, Tensor)]


def copied(tree: Any) -> Any:
    return tree_map_only(Tensor, torch.clone, tree)


def described(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"a tensor {tuple(value.shape)}"
    keys = f" of {', '.join(map(str, value))}" if isinstance(value, Mapping) else ""
    return f"a {type(value).__name__}{keys}"
