"""Everything that decides a training run, apart from its corpus, decoder and seed."""

import math
from dataclasses import Field, dataclass, field, fields
from typing import TYPE_CHECKING, Any

from numviz.errors import InputError, quoted

if TYPE_CHECKING:
    from numviz.losses import BoundLoss

SMALL = "small"
MAX_SEED = 2**32 - 1
STOP_CRITERIA = ("log_mae", "loss")
OWN = "own"
READOUTS = {
    OWN: "each decoder's own read-out",
    "mode": "the likeliest valid number",
    "median": "the median of the valid numbers",
}
"""The ways to take one number from a predicted distribution."""


def check_readout(readout: str) -> str:
    if readout not in READOUTS:
        raise InputError(f"Unknown read-out {quoted(readout)}. Choose from {', '.join(READOUTS)}.")
    return readout


def _setting(default: Any, meaning: str, low: float | None = None, high: float = 1e6) -> Any:
    return field(default=default, metadata={"help": meaning, "low": low, "high": high})


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Everything that decides a training run, apart from its corpus, decoder and seed.

    The defaults were tuned for the small encoder, on dev splits only. λ is the weight of a loss
    that is added to cross-entropy.

    Args:
        encoder: "small", or a Hugging Face encoder's name or folder.
        fine_tune: Whether to train a pretrained encoder too, instead of freezing it.
        epochs: The most passes over the training split.
        patience: Training stops after this many epochs with no gain on the dev split.
        stop_on: The dev figure that picks the epoch: "log_mae" or "loss".
        readout: How a number is taken from a predicted distribution: "own", "mode" or "median".
        batch_size: The sentences in a step.
        learning_rate: The rate for new parameters.
        pretrained_learning_rate: The rate for pretrained parameters.
        weight: λ of any number loss. Without it, one of the next two applies, or else λ is such
            that λ·loss starts at 1.
        mall_weight: λ of MALL on NST tokens.
        ntl_weight: λ of NTL on NST tokens, with values in units of the training mean.
        deferred_weight: λ of the deferred loss.
        triangle_weight: λ of Triangle Loss.
        repair_steps: The rounds of repair, at α = 0.1, once training is over.
        constants: The loss's constants, as a mapping or as pairs. A name such as `huber.delta`
            is for that loss alone.

    Raises:
        InputError: If a value has the wrong type or is out of range.

    Examples:
        >>> Recipe(epochs=3, constants={"delta": 2}).constants
        (('delta', 2),)
    """

    encoder: str = _setting(SMALL, "small, or a Hugging Face encoder's name or folder")
    fine_tune: bool = _setting(False, "train a pretrained encoder too, instead of freezing it")
    epochs: int = _setting(30, "the most passes over the training split", 1, 10_000)
    patience: int = _setting(8, "stop after this many epochs with no gain on dev", 1, 10_000)
    stop_on: str = _setting("log_mae", "the dev figure that picks the epoch: log_mae or loss")
    readout: str = _setting(OWN, "how predictions are read, on dev too: own, mode or median")
    batch_size: int = _setting(64, "sentences in a step", 1, 4096)
    learning_rate: float = _setting(1e-3, "for new parameters", 1e-12, 1)
    pretrained_learning_rate: float = _setting(3e-5, "for pretrained parameters", 1e-12, 1)
    weight: float | None = _setting(
        None, "λ of the number loss; without it, the next two or 1 / that loss at the start", 0
    )
    mall_weight: float = _setting(3.0, "λ of MALL on NST tokens", 0)
    ntl_weight: float = _setting(0.03, "λ of NTL on NST tokens, in units of the training mean", 0)
    deferred_weight: float = _setting(0.001, "λ of the deferred loss", 0)
    triangle_weight: float = _setting(0.001, "λ of Triangle Loss", 0)
    repair_steps: int = _setting(3, "rounds of repair, at α = 0.1, once training is over", 0, 1000)
    constants: Any = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "constants", tuple(sorted(dict(self.constants).items())))
        for name, value in self.constants:
            if not (isinstance(value, int | float) and math.isfinite(value)):
                raise InputError(f"The constant {quoted(name)} must be a finite number.")
        for setting, kind in self.settings():
            value = getattr(self, setting.name)
            if value is None and setting.default is None:
                continue
            low, high = setting.metadata["low"], setting.metadata["high"]
            name = setting.name.replace("_", " ").capitalize()
            if not isinstance(value, (int, float) if kind is float else kind):
                raise InputError(f"{name} must be of type {kind.__name__}, not {quoted(value)}.")
            if low is not None and not low <= value <= high:
                raise InputError(f"{name} must lie between {low:g} and {high:g}, not {value:g}.")
        if self.stop_on not in STOP_CRITERIA:
            raise InputError(f"Stop on log_mae or loss, not {quoted(self.stop_on)}.")
        check_readout(self.readout)

    @classmethod
    def settings(cls) -> list[tuple[Field[Any], type]]:
        """Each field that is one number, word or switch, and its type."""
        single = (each for each in fields(cls) if each.metadata)
        return [(each, float if each.default is None else type(each.default)) for each in single]

    def nst_weight(self, loss: str, mean: float) -> float | None:
        """λ of a loss on NST tokens, for training values with this mean, if the recipe has one."""
        named = {"mall": self.mall_weight, "ntl": self.ntl_weight / mean}
        return named.get(loss) if self.weight is None else self.weight

    def bind(self, loss: str) -> "BoundLoss":
        from numviz.losses import find_loss
        from numviz.losses.routing import constants_for

        found = find_loss(loss)
        return found.bind(**constants_for(found, dict(self.constants)))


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
