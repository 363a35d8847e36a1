"""The Hugging Face Trainer, with a number loss in place of the model's own."""

from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor
from transformers import Trainer

from numviz.errors import InputError
from numviz.nn import CrossEntropyWithNumberLoss

_LABEL_KEYS = ("labels", "shift_labels")


class NumberLossTrainer(Trainer):
    """A `Trainer` that minimises `criterion`. Batches carry `labels` just as they usually do.

    For a causal model the labels are shifted here. Both means are taken over a whole optimiser
    step, across accumulation steps and processes, which `compute_loss_func` cannot do: it is told
    how many labels a step has, but not how many are numbers.
    """

    def __init__(self, *args: Any, criterion: CrossEntropyWithNumberLoss, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if criterion.reduction != "mean":
            raise InputError(f'The Trainer needs reduction="mean", not "{criterion.reduction}".')
        if self.compute_loss_func is not None or self.args.label_smoothing_factor:
            raise InputError("criterion replaces compute_loss_func and label smoothing.")
        self.criterion = criterion.to(self.args.device)
        self._bare_model = self.accelerator.unwrap_model(self.model)
        self._counts: Tensor | None = None

    def get_batch_samples(
        self, epoch_iterator: Iterator[Any], num_batches: int, device: torch.device
    ) -> tuple[list[Any], None]:
        batches, _ = super().get_batch_samples(epoch_iterator, num_batches, device)
        if batches:
            # Given no count of its own, the Trainer divides each loss by the number of batches.
            self._counts = self.criterion.count(map(self._targets, batches)) / len(batches)
        return batches, None

    def compute_loss(
        self,
        model: torch.nn.Module,
        inputs: dict[str, Any],
        return_outputs: bool = False,
        num_items_in_batch: Tensor | int | None = None,
    ) -> Any:
        targets = self._targets(inputs)
        # Given labels, the model would compute its own cross-entropy as well.
        features = {key: value for key, value in inputs.items() if key not in _LABEL_KEYS}
        if self._bare_model.config.is_encoder_decoder and "decoder_input_ids" not in features:
            shifted = self._bare_model.prepare_decoder_input_ids_from_labels(labels=targets)
            features["decoder_input_ids"] = shifted
        outputs = model(**features)
        counts = self._counts if model.training else None
        loss = self.criterion(outputs["logits"], targets, counts=counts)
        return (loss, outputs) if return_outputs else loss

    def _targets(self, batch: Mapping[str, Tensor]) -> Tensor:
        """The label that each position's logits should predict."""
        if "shift_labels" in batch:
            return batch["shift_labels"]
        if "labels" not in batch:
            raise InputError("A batch needs labels. DataCollatorForLanguageModeling adds them.")
        if self._bare_model.config.is_encoder_decoder or not self._bare_model.can_generate():
            return batch["labels"]
        # Shifting the labels rather than slicing the logits saves a copy of the logits.
        ignored = self.criterion.ignore_index
        return torch.nn.functional.pad(batch["labels"][..., 1:], (0, 1), value=ignored)
