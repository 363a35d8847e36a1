"""The Hugging Face Trainer, with a number loss added to the model's own."""

import copy
import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers import Seq2SeqTrainer, Trainer

from numviz.errors import InputError
from numviz.hf.layout import IGNORED, Layout, find_layout
from numviz.nn import CrossEntropyWithNumberLoss
from numviz.nn.base import Reading
from numviz.nn.places import PlacedTokens

_LABEL_KEYS = ("labels", "shift_labels")
_TERMS = ("cross_entropy", "number_loss", "auxiliary_loss")
_REFUSED = {
    "label_smoothing_factor": 'criterion has form="soft" for soft labels on numbers',
    "use_liger_kernel": "its fused loss never makes the logits that the number loss needs",
}
_FOR_GENERATION = (
    "predict_with_generate",
    "generation_max_length",
    "generation_num_beams",
    "generation_config",
)


class NumberLossTrainer(Trainer):
    """A `Trainer` that minimises `criterion`. Batches carry `labels` just as they usually do.

    The labels are lined up with the logits as the model itself does it, and any other term of its
    loss is kept. Both means are taken over a whole optimiser step, across accumulation steps and
    processes, which `compute_loss_func` cannot do: it is told how many labels a step has, but not
    how many are numbers. In evaluation they are taken over the whole data set.

    Args:
        *args: The arguments of `transformers.Trainer`.
        criterion: From `numviz.hf.number_loss`, or any `CrossEntropyWithNumberLoss` with a mean.
        **kwargs: The keyword arguments of `transformers.Trainer`.

    Raises:
        InputError: If it is given `compute_loss_func`, `label_smoothing_factor`,
            `use_liger_kernel`, parallelism that splits sequences, or options for generation.

    Examples:
        >>> from transformers import ByT5Tokenizer
        >>> tokenizer = ByT5Tokenizer()
        >>> from transformers import GPT2Config, GPT2LMHeadModel
        >>> model = GPT2LMHeadModel(GPT2Config(vocab_size=384, n_embd=8, n_layer=1, n_head=1))
        >>> import tempfile
        >>> from transformers import TrainingArguments
        >>> from numviz.hf import number_loss
        >>> ids = tokenizer.encode("6 times 7 is 42.")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trainer = NumberLossTrainer(
        ...         model,
        ...         TrainingArguments(folder, max_steps=1, use_cpu=True),
        ...         train_dataset=[{"input_ids": ids, "labels": ids}],
        ...         criterion=number_loss(tokenizer),
        ...     )
        ...     result = trainer.train()  # doctest: +ELLIPSIS
        {'train_runtime': ...}
    """

    model: Any

    def __init__(self, *args: Any, criterion: CrossEntropyWithNumberLoss, **kwargs: Any) -> None:
        given = inspect.signature(super().__init__).bind(*args, **kwargs).arguments
        _require_supported(criterion, given, isinstance(self, Seq2SeqTrainer))
        super().__init__(*args, **kwargs)
        self.criterion = criterion.to(self.args.device)
        self._layouts: dict[bool, Layout] = {}
        # For each batch of the step that is still to come: its labels, their reading, the counts.
        self._pending: list[tuple[Tensor, Reading, Tensor]] = []
        self._since_log: Tensor | None = None
        self._evaluated: list[Tensor] | None = None

    def call_model_init(self, trial: Any = None) -> Any:
        self._layouts = {}
        return super().call_model_init(trial)

    def get_batch_samples(
        self, epoch_iterator: Iterator[Any], num_batches: int, device: torch.device
    ) -> tuple[list[Any], None]:
        batches, _ = super().get_batch_samples(epoch_iterator, num_batches, device)
        if batches:
            self.model_wrapped.train()
            readings = [self._read(batch, device) for batch in batches]
            is_local = not self.args.average_tokens_across_devices
            # Given no count of its own, the Trainer divides each loss by the number of batches.
            counts = self.criterion.count_read(readings, local=is_local) / len(batches)
            self._pending = [
                (_labels(batch), reading, counts)
                for batch, reading in zip(batches, readings, strict=True)
            ]
        return batches, None

    def compute_loss(
        self,
        model: torch.nn.Module,
        inputs: dict[str, Any],
        return_outputs: bool = False,
        num_items_in_batch: Tensor | int | None = None,
    ) -> Any:
        layout, features = self._layout(inputs), self._features(inputs)
        # Given labels, the model computes its own cross-entropy as well.
        if layout.has_more_terms or (
            self._is_encoder_decoder() and "decoder_input_ids" not in inputs
        ):
            features |= self._own_labels(inputs)
        outputs = model(**features)
        logits = outputs["logits"]

        is_counted = self._pending and self.model.training
        labels, reading, counts = self._pending.pop(0) if is_counted else (None, None, None)
        # A subclass may have changed the labels, or the logits may lie on another device.
        if not reading or labels is not _labels(inputs) or reading.labels.device != logits.device:
            reading = self._read(inputs, logits.device)
        self.criterion.tokens.follow(logits.device)
        terms = self.criterion.score(logits, reading, counts=counts)
        more = self._more_terms(outputs, reading.labels, terms[0], counts, layout)
        with torch.no_grad():
            if self.model.training:
                self._note_step(torch.cat([terms, more[None]]), reading.coverage.to(terms))
            elif self._evaluated is not None:
                self._note_evaluation(logits, reading, more)
        loss = self.criterion.combine(terms) + more
        return (loss, outputs) if return_outputs else loss

    def evaluation_loop(self, *args: Any, **kwargs: Any) -> Any:
        self._evaluated = []
        try:
            output, rows = super().evaluation_loop(*args, **kwargs), self._evaluated
        finally:
            self._evaluated = None
        if rows and output.metrics is not None:
            given = inspect.signature(super().evaluation_loop).bind(*args, **kwargs).arguments
            table = torch.cat(rows).cpu().double()
            finite = table.isfinite().all(1)
            sums = table[finite if self.args.logging_nan_inf_filter and finite.any() else ...].sum(
                0
            )
            means = sums[:3] / sums[[3, 4, 3]].clamp_min(1)
            found = {"loss": float(self.criterion.combine(means) + means[2])}
            found |= self._named(means, sums[5:])
            prefix = given.get("metric_key_prefix", "eval")
            output.metrics.update({f"{prefix}_{name}": value for name, value in found.items()})
        return output

    def log(self, logs: dict[str, float], *args: Any, **kwargs: Any) -> None:
        if "loss" in logs and self._since_log is not None:
            sums, self._since_log = self.accelerator.reduce(self._since_log, "sum"), None
            logs.update(self._named(sums[:3] / sums[3], sums[4:]))
        super().log(logs, *args, **kwargs)

    def _layout(self, batch: Mapping[str, Any]) -> Layout:
        # Some models add a term in training only.
        if self.model.training not in self._layouts:
            features = self._features(batch)
            inputs = self._prepare_inputs(features | {"labels": self._own_labels(batch)["labels"]})
            self._layouts[self.model.training] = find_layout(self.model, inputs)
        return self._layouts[self.model.training]

    def _features(self, batch: Mapping[str, Any]) -> dict[str, Any]:
        """The model's inputs, without the labels."""
        return {key: value for key, value in batch.items() if key not in _LABEL_KEYS}

    def _read(self, batch: Mapping[str, Any], device: torch.device) -> Reading:
        """Read the label that each position's logits should predict, in the text around it."""
        layout, ignored = self._layout(batch), self.criterion.ignore_index
        labels = _labels(batch).to(device)
        is_shifted = batch.get("shift_labels") is not None
        targets = (Layout(False, layout.added) if is_shifted else layout).targets(labels, ignored)
        if self._is_encoder_decoder():  # Its labels are the whole answer, from the start.
            return self.criterion.read(targets, targets)
        if is_shifted and not layout.shifts:
            return self.criterion.read(targets)
        return self.criterion.read(targets, *layout.context(batch, labels, ignored))

    def _own_labels(self, batch: Mapping[str, Any]) -> dict[str, Tensor]:
        """The labels as the model takes them."""
        ignored = self.criterion.ignore_index
        given = [(key, batch[key]) for key in _LABEL_KEYS if batch.get(key) is not None]
        if not given:
            raise InputError("A batch needs labels. DataCollatorForLanguageModeling adds them.")
        return {
            key: x.masked_fill(x == ignored, IGNORED)
            for key, x in [("labels", given[0][1]), *given]
        }

    def _is_encoder_decoder(self) -> bool:
        return self.accelerator.unwrap_model(self.model).config.is_encoder_decoder

    def _more_terms(
        self, outputs: Any, targets: Tensor, entropy: Tensor, counts: Tensor | None, layout: Layout
    ) -> Tensor:
        """What the model's own loss has beside this batch's mean cross-entropy."""
        if not layout.has_more_terms:
            return entropy.new_zeros(())
        ignored = self.criterion.ignore_index
        labelled = (targets != ignored).sum()
        if self.criterion.alpha is None and counts is not None:
            mean = entropy * counts[0].to(entropy) / labelled.clamp_min(1)
        else:
            logits = outputs["logits"].flatten(0, -2).float()
            mean = cross_entropy(logits, targets.flatten(), ignore_index=ignored)
        return torch.where(labelled > 0, outputs["loss"].mean().to(entropy) - mean, 0)

    def _note_step(self, terms: Tensor, coverage: Tensor) -> None:
        row = torch.cat([terms, terms.new_ones(1), coverage]).to(self.args.device)
        self._since_log = row if self._since_log is None else self._since_log + row

    def _note_evaluation(self, logits: Tensor, reading: Reading, more: Tensor) -> None:
        """Keep sums for each example, since the last batch repeats some to fill every process."""
        unreduced = copy.copy(self.criterion)
        unreduced.reduction = "none"
        terms = unreduced.score(logits, reading).flatten(2).sum(2)
        counts = unreduced.shares(reading).flatten(2).sum(2).to(terms)
        spread = reading.coverage.to(terms)[:, None].expand(-1, len(logits)) / len(logits)
        rows = torch.cat([terms, more * counts[:1], counts, spread]).T.contiguous()
        assert self._evaluated is not None
        self._evaluated.append(self.accelerator.gather_for_metrics(rows.to(self.args.device)))

    def _named(self, means: Tensor, coverage: Tensor) -> dict[str, float]:
        found = dict(zip(_TERMS, means.tolist(), strict=True))
        if not any(layout.has_more_terms for layout in self._layouts.values()):
            del found["auxiliary_loss"]
        if isinstance(self.criterion.tokens, PlacedTokens):
            found["numbers_read"], found["numbers_unread"] = map(round, coverage.tolist())
        return found


class NumberLossSeq2SeqTrainer(NumberLossTrainer, Seq2SeqTrainer):
    """A `NumberLossTrainer` for `Seq2SeqTrainingArguments`, which honours `predict_with_generate`.

    Args:
        *args: The arguments of `transformers.Seq2SeqTrainer`.
        criterion: From `numviz.hf.number_loss`, or any `CrossEntropyWithNumberLoss` with a mean.
        **kwargs: The keyword arguments of `transformers.Seq2SeqTrainer`.

    Raises:
        InputError: As `NumberLossTrainer` does, but it accepts the options for generation.

    Examples:
        >>> import tempfile
        >>> import transformers as hf
        >>> from numviz.hf import number_loss
        >>> tokenizer = hf.ByT5Tokenizer()
        >>> config = hf.T5Config(vocab_size=384, d_model=8, num_layers=1, decoder_start_token_id=0)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trainer = NumberLossSeq2SeqTrainer(
        ...         hf.T5ForConditionalGeneration(config),
        ...         hf.Seq2SeqTrainingArguments(folder, predict_with_generate=True, use_cpu=True),
        ...         train_dataset=[dict(tokenizer("6 times 7 is", text_target="42"))],
        ...         criterion=number_loss(tokenizer),
        ...     )
    """

    def prediction_step(
        self, model: Any, inputs: Any, prediction_loss_only: bool, *args: Any, **kwargs: Any
    ) -> Any:
        loss, *rest = super().prediction_step(model, inputs, prediction_loss_only, *args, **kwargs)
        generates = getattr(self.args, "predict_with_generate", False) and not prediction_loss_only
        if generates and loss is not None:  # That loss is the model's own.
            return Trainer.prediction_step(self, model, inputs, True)[0], *rest
        return loss, *rest


def _labels(batch: Mapping[str, Any]) -> Tensor:
    return batch["labels"] if batch.get("shift_labels") is None else batch["shift_labels"]


def _require_supported(criterion: Any, given: Mapping[str, Any], generates: bool) -> None:
    if not isinstance(criterion, CrossEntropyWithNumberLoss):
        raise InputError(
            "criterion must come from numviz.hf.number_loss or be a CrossEntropyWithNumberLoss, "
            f"not a {type(criterion).__name__}."
        )
    if criterion.reduction != "mean":
        raise InputError(f'The Trainer needs reduction="mean", not "{criterion.reduction}".')
    if given.get("compute_loss_func") is not None:
        raise InputError("criterion replaces compute_loss_func. Give only one of them.")
    options = given.get("args")
    for name, reason in _REFUSED.items():
        if getattr(options, name, None):
            raise InputError(f"NumberLossTrainer cannot honour {name}: {reason}.")
    for name in () if generates else _FOR_GENERATION:
        if getattr(options, name, None):
            raise InputError(f"{name} needs numviz.hf.NumberLossSeq2SeqTrainer.")
    if set(getattr(options, "label_names", None) or ["labels"]).isdisjoint(_LABEL_KEYS):
        raise InputError('label_names must include "labels", which is what criterion scores.')
    split = getattr(options, "parallelism_config", None)
    if getattr(split, "cp_enabled", False) or getattr(split, "sp_enabled", False):
        raise InputError(
            "NumberLossTrainer cannot honour a parallelism_config that splits sequences, "
            "because that splits their numbers too."
        )
