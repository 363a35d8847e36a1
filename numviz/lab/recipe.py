"""Everything that decides a training run, apart from its corpus, decoder and seed."""

from dataclasses import dataclass, field, fields
from typing import Any

from numviz.errors import InputError, quoted

SMALL = "small"
MAX_SEED = 2**32 - 1
STOP_CRITERIA = ("log_mae", "loss")


def _setting(default: Any, meaning: str, low: float | None = None, high: float = 1e6) -> Any:
    return field(default=default, metadata={"help": meaning, "low": low, "high": high})


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults were tuned for the small encoder, on dev splits only."""

    encoder: str = _setting(SMALL, "small, or a Hugging Face encoder's name or folder")
    fine_tune: bool = _setting(False, "train a pretrained encoder too, instead of freezing it")
    epochs: int = _setting(30, "the most passes over the training split", 1, 10_000)
    patience: int = _setting(8, "stop after this many epochs with no gain on dev", 1, 10_000)
    stop_on: str = _setting("log_mae", "the dev figure that picks the epoch: log_mae or loss")
    batch_size: int = _setting(64, "sentences in a step", 1, 4096)
    learning_rate: float = _setting(1e-3, "for new parameters", 1e-12, 1)
    pretrained_learning_rate: float = _setting(3e-5, "for pretrained parameters", 1e-12, 1)
    mall_weight: float = _setting(3.0, "λ of the expected MALL", 0)
    ntl_weight: float = _setting(0.03, "λ of the expected NTL, in units of the training mean", 0)
    deferred_weight: float = _setting(0.001, "λ of the deferred loss", 0)
    triangle_weight: float = _setting(0.001, "λ of Triangle Loss", 0)
    repair_steps: int = _setting(3, "rounds of repair, at α = 0.1, once training is over", 0, 1000)

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, kind = getattr(self, setting.name), type(setting.default)
            low, high = setting.metadata["low"], setting.metadata["high"]
            name = setting.name.replace("_", " ").capitalize()
            if not isinstance(value, (int, float) if kind is float else kind):
                raise InputError(f"{name} must be of type {kind.__name__}, not {quoted(value)}.")
            if low is not None and not low <= value <= high:
                raise InputError(f"{name} must lie between {low:g} and {high:g}, not {value:g}.")
        if self.stop_on not in STOP_CRITERIA:
            raise InputError(f"Stop on log_mae or loss, not {quoted(self.stop_on)}.")


PRESETS = {
    "default": Recipe(),
    "paper": Recipe(
        encoder="google-bert/bert-base-uncased",
        fine_tune=True,
        epochs=10,
        patience=3,
        stop_on="loss",
        batch_size=32,
        learning_rate=1e-2,
        pretrained_learning_rate=3e-5,
    ),
}


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"A seed is a whole number from 0 to {MAX_SEED:,}, not {quoted(seed)}.")
