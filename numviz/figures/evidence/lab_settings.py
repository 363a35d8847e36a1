"""The lab page's controls, and the training order that they describe."""

import dataclasses
import shlex
from dataclasses import dataclass

from numviz.figures.settings import choice, several, slider
from numviz.lab.decoders import DECODERS
from numviz.lab.jobs.order import MAX_DECODERS, MAX_EPOCHS, MAX_SEEDS, Order, Upload
from numviz.lab.recipe import SMALL, Recipe
from numviz.tokenizers import hub

_DEFAULT = Recipe()
_RECIPE = "Recipe"


def _encoders() -> dict[str, str]:
    models = hub.listed_models() if hub.is_installed() else ()
    return {SMALL: "small, from scratch"} | {name: f"{name}, frozen" for name in models}


def _weight(default: float, label: str) -> float:
    return slider(default, 1e-5, 100, label, log=True, group=_RECIPE)


@dataclass(frozen=True)
class LabSettings:
    decoders: tuple[str, ...] = several(
        ("median", "digit", "vocab-gm", "dexp", "nst", "nst-mall"),
        {name: name for name in DECODERS},
        f"Decoders, up to {MAX_DECODERS}",
    )
    seeds: int = slider(1, 1, MAX_SEEDS, "Seeds", whole=True, group=_RECIPE)
    encoder: str = choice(SMALL, _encoders, "Encoder", group=_RECIPE)
    epochs: int = slider(_DEFAULT.epochs, 1, MAX_EPOCHS, "Epochs", whole=True, group=_RECIPE)
    patience: int = slider(
        _DEFAULT.patience, 1, MAX_EPOCHS, "Patience", whole=True, group=_RECIPE,
        help="Stop after this many epochs with no gain on the dev split.",
    )  # fmt: skip
    mall_weight: float = _weight(_DEFAULT.mall_weight, "λ of MALL")
    ntl_weight: float = _weight(_DEFAULT.ntl_weight, "λ of NTL")
    deferred_weight: float = _weight(_DEFAULT.deferred_weight, "λ of the deferred loss")
    triangle_weight: float = _weight(_DEFAULT.triangle_weight, "λ of Triangle Loss")

    def order(self, corpus: Upload | None, test: Upload | None, decimal: str | None) -> Order:
        recipe = {name: value for name, value in vars(self).items() if hasattr(_DEFAULT, name)}
        return Order(
            decoders=self.decoders,
            seeds=self.seeds,
            recipe=Recipe(**recipe),
            corpus=corpus,
            test=test,
            decimal=decimal,
        )


def command_line(order: Order) -> str:
    """The command that gives the same table."""
    words = ["numviz", "bench", order.corpus.name if order.corpus else "synthetic"]
    words += ["--decoders", ",".join(order.decoders), "--seeds", str(order.seeds)]
    words += ["--test", order.test.name] if order.test else []
    words += ["--decimal", order.decimal] if order.decimal else []
    for name, value in dataclasses.asdict(order.recipe).items():
        if value != getattr(_DEFAULT, name):
            words += [f"--{name.replace('_', '-')}", str(value)]
    return shlex.join(words)
