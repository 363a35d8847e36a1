"""TRL's SFTTrainer, with a number loss added to the model's own."""

from collections.abc import Mapping
from typing import Any

from trl import SFTTrainer

from numviz.errors import InputError
from numviz.hf.trainer import NumberLossTrainer


class NumberLossSFTTrainer(NumberLossTrainer, SFTTrainer):
    """TRL's `SFTTrainer`, which minimises `criterion`. TRL still tokenizes, masks and packs.

    Args:
        *args: The arguments of `trl.SFTTrainer`.
        **kwargs: Its keyword arguments, and `criterion`, which comes from `numviz.hf.number_loss`.

    Raises:
        InputError: As `NumberLossTrainer` does, and for a `loss_type` other than "nll" or for
            `router_aux_loss_coef`.

    Examples:
        >>> from transformers import ByT5Tokenizer
        >>> tokenizer = ByT5Tokenizer()
        >>> from transformers import GPT2Config, GPT2LMHeadModel
        >>> model = GPT2LMHeadModel(GPT2Config(vocab_size=384, n_embd=8, n_layer=1, n_head=1))
        >>> import tempfile
        >>> from datasets import Dataset
        >>> from trl import SFTConfig
        >>> from numviz.hf import number_loss
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     trainer = NumberLossSFTTrainer(
        ...         model,
        ...         SFTConfig(folder, use_cpu=True, bf16=False),
        ...         train_dataset=Dataset.from_list([{"text": "6 times 7 is 42."}]),
        ...         processing_class=tokenizer,
        ...         criterion=number_loss(tokenizer),
        ...     )
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        options: Any = self.args
        if options.loss_type != "nll":
            raise InputError(f'criterion replaces loss_type="{options.loss_type}". Give only one.')
        if getattr(options, "router_aux_loss_coef", None):
            raise InputError(
                "NumberLossSFTTrainer uses the model's own auxiliary loss. Set "
                "router_aux_loss_coef in the model's config, not in SFTConfig."
            )

    def _features(self, batch: Mapping[str, Any]) -> dict[str, Any]:
        # As TRL does. With a cache, packed examples would attend to each other.
        features = super()._features(batch) | {"use_cache": False}
        if getattr(self, "aux_loss_enabled", False):
            features["output_router_logits"] = True
        return features
