"""TRL's SFTTrainer, with a number loss added to the model's own."""

from collections.abc import Mapping
from typing import Any

from trl import SFTTrainer

from numviz.errors import InputError
from numviz.hf.trainer import NumberLossTrainer


class NumberLossSFTTrainer(NumberLossTrainer, SFTTrainer):
    """An `SFTTrainer` that minimises `criterion`. TRL still tokenizes, masks and packs."""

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
