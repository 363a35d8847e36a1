"""How a model lines up its logits with its labels, found by watching it compute its own loss.

A model's class does not tell: BartForCausalLM and XLNet do not shift their labels, prompt tuning
puts positions in front, and a mixture of experts adds a term.
"""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, pad
from torch.overrides import TorchFunctionMode
from transformers import MODEL_FOR_MASKED_LM_MAPPING

from numviz.errors import InputError

IGNORED = -100


@dataclass(frozen=True)
class Layout:
    shifts: bool
    """Whether a position predicts the next position's label."""
    added: int
    """How many positions the model puts before the text."""
    has_more_terms: bool = False
    """Whether its loss is more than the mean cross-entropy."""
    labels_are_inputs: bool = False
    """Whether a label is the token at the same place of `input_ids`."""

    def targets(self, labels: Tensor, ignored: int) -> Tensor:
        """The label that each position's logits predict. Slicing the logits would copy them."""
        shift = int(self.shifts)
        return pad(labels, (self.added, shift), value=ignored)[..., shift:]

    def context(
        self, batch: Mapping[str, Any], labels: Tensor, ignored: int
    ) -> tuple[Tensor | None, Tensor | None]:
        """The text around the labels, and the positions that show where its examples begin."""
        ids, seen = batch.get("input_ids"), batch.get("attention_mask")
        if not self.labels_are_inputs or ids is None or ids.shape != labels.shape:
            return None, None
        if seen is not None and seen.shape == ids.shape:
            ids = ids.masked_fill(seen == 0, ignored)
        # One more in front, since a row may be a chunk from the middle of a text.
        margins = (self.added + 1, int(self.shifts))
        positions = batch.get("position_ids")
        if positions is not None:
            # Vision models have several sets of positions, and those of the text come first.
            positions = pad(positions[0] if positions.ndim > ids.ndim else positions, margins)
            positions = positions.expand(len(ids), -1)
        return pad(ids, margins, value=ignored), positions


class _Watch(TorchFunctionMode):
    """Notes the result of each plain mean cross-entropy, and the logits of its labels."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[tuple[Tensor, Tensor] | None] = []

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        options = kwargs or {}
        result = func(*args, **options)
        if func is cross_entropy:
            is_plain = options.get("reduction") == "mean" and not options.get("label_smoothing")
            is_plain &= options.get("weight") is None and not args[1].is_floating_point()
            chosen = _chosen(args[0].movedim(1, -1), args[1]) if is_plain else None
            # A copy, since some models add their other terms in place.
            self.calls.append(None if chosen is None else (result.clone(), chosen))
        return result


def find_layout(model: Any, batch: Mapping[str, Any]) -> Layout:
    """Run `model` once on `batch`, leaving the random state as it was."""
    inner = model.get_base_model() if hasattr(model, "get_base_model") else model
    takes = inspect.signature(inner.forward).parameters.values()
    if not any(part.name == "labels" or part.kind == part.VAR_KEYWORD for part in takes):
        return _by_convention(inner)
    # Labels everywhere, so that a batch with none serves too.
    labels = batch["labels"].masked_fill(batch["labels"] < 0, 1)
    device = labels.device
    fork = torch.random.fork_rng([] if labels.is_cpu else [device], device_type=device.type)
    with torch.no_grad(), fork, torch.compiler.set_stance("force_eager"), _Watch() as watch:
        outputs = model(**{**batch, "labels": labels})
    if not isinstance(outputs, Mapping) or "logits" not in outputs:
        raise InputError(f'{type(inner).__name__} must return a mapping with "logits".')
    logits, loss = outputs["logits"], outputs.get("loss")
    if loss is None:
        return _by_convention(inner)
    call = watch.calls[0] if len(watch.calls) == 1 else None
    if call and logits.ndim == labels.ndim + 1 > 2:
        added = logits.shape[-2] - labels.shape[-1]
        for shifts in (True, False) if added >= 0 else ():
            targets = Layout(shifts, added).targets(labels, IGNORED)
            if torch.equal(_chosen(logits, targets), call[1].to(logits.device)):
                has_more_terms = bool((loss != call[0].to(loss)).any())
                return Layout(shifts, added, has_more_terms, shifts or _is_masked(model.config))
    raise InputError(
        f"NumberLossTrainer cannot train {type(inner).__name__}: its loss is not built on one mean "
        "cross-entropy between its logits and its labels. Call the criterion in your own loop."
    )


def _by_convention(model: Any) -> Layout:
    """For a model with no loss of its own: one that generates without an encoder is causal."""
    shifts = model.can_generate() and not model.config.is_encoder_decoder
    return Layout(shifts, 0, labels_are_inputs=shifts)


def _chosen(logits: Tensor, labels: Tensor) -> Tensor:
    labels = labels.to(logits.device)
    return logits.gather(-1, labels.clamp_min(0)[..., None])[..., 0][labels >= 0].float()


def _is_masked(config: Any) -> bool:
    writes = any(getattr(config, x, False) for x in ("is_decoder", "is_encoder_decoder", "causal"))
    return type(config) in MODEL_FOR_MASKED_LM_MAPPING and not writes
