"""Running a model on many continuations of one prompt, a token at a time."""

import contextlib
import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from numviz.nn.products import faster_products


@contextlib.contextmanager
def evaluating(model: Any) -> Iterator[None]:
    """Switch dropout and gradients off, then give each module its own mode back."""
    modes = {module: module.training for module in model.modules()}
    model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for module, was_training in modes.items():
            module.training = was_training


class Branches:
    """The prompt is read once, and each branch inherits its parent's keys and values."""

    probabilities: NDArray[np.floating]
    """(branches, vocabulary): each branch's next token. At first the prompt is the one branch."""

    def __init__(self, model: Any, prompt_ids: list[int]) -> None:
        self._model = model
        self._ids = torch.tensor([prompt_ids], device=model.get_input_embeddings().weight.device)
        self._caches: dict[str, Any] = {}
        keeps_last = "logits_to_keep" in inspect.signature(model.forward).parameters
        self._options = {"logits_to_keep": 1} if keeps_last else {}
        self._run(self._ids)

    def grow(self, parents: Sequence[int], tokens: Sequence[int]) -> None:
        """Replace the branches by these children. A parent may have several, or none."""
        rows, last = torch.tensor([parents, tokens], device=self._ids.device)
        self._ids = torch.cat([self._ids[rows], last[:, None]], 1)
        for cache in self._caches.values():
            cache.reorder_cache(rows)
        self._run(last[:, None] if self._caches else self._ids)

    def _run(self, ids: torch.Tensor) -> None:
        with faster_products(self._model.get_input_embeddings().weight):
            output = self._model(input_ids=ids, use_cache=True, **self._caches, **self._options)
        # The cache's name differs between models and versions. It goes back in as it came out.
        self._caches = {name: x for name, x in output.items() if hasattr(x, "reorder_cache")}
        logits = output.logits[:, -1]
        precision = torch.promote_types(logits.dtype, torch.float32)
        self.probabilities = logits.softmax(-1, dtype=precision).numpy(force=True)
