"""The lab page's controls, and the decoders and recipe that they describe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from numviz.figures.loss_settings import LossChoices, LossSettings
from numviz.figures.settings import Control, Several, Text, choice, setting, several, slider, toggle
from numviz.lab.decoders import Design, decoder_for, decoder_name
from numviz.lab.decoders.names import EXTRAS, OF_THE_LOSS, REPRESENTATIONS
from numviz.lab.recipe import SMALL, Recipe
from numviz.losses import all_losses, split_losses
from numviz.tokenizers import hub

MAX_DECODERS, MAX_SEEDS, MAX_EPOCHS = 12, 5, 100
_DEFAULT = Recipe()
_RECIPE = "Recipe"
_UNNAMED = ("median", "digit", "vocab-gm", "dexp", "nst", "nst-mall")
"""The value of `decoders` that leaves the choice to the other controls."""


@dataclass(frozen=True, kw_only=True)
class DecoderNames(Text):
    def read(self, text: str) -> tuple[str, ...]:  # type: ignore[override]
        names = map(decoder_name, split_losses(super().read(text)))
        return tuple(dict.fromkeys(names)) or _UNNAMED

    def write(self, value: Sequence[str]) -> str:
        return ",".join(value)


@dataclass(frozen=True, kw_only=True)
class AnyOf(Several):
    def read(self, text: str) -> tuple[str, ...]:
        return super().read(text) if text.strip() else ()


def _encoders() -> dict[str, str]:
    return {SMALL: "small, from scratch"} | {
        name: f"{name}, frozen" for name in hub.offered_models()
    }


def _weight(default: float, label: str) -> float:
    return slider(default, 1e-5, 100, label, log=True, group=_RECIPE)


@dataclass(frozen=True)
class LabSettings(LossSettings):
    decoders: tuple[str, ...] = setting(
        _UNNAMED,
        DecoderNames(
            label="Decoders that this link names (empty it to choose freely)",
            limit=2000,
            placeholder="",
        ),
    )
    representations: tuple[str, ...] = several(
        ("median", "digit", "vocab-gm", "dexp", "nst"),
        {name: kind.title for name, kind in REPRESENTATIONS.items()},
        "1. Representations of the number",
    )
    losses: tuple[str, ...] = setting(
        ("mall",),
        LossChoices(
            label="2. Number losses",
            options=lambda: {name: loss.label for name, loss in all_losses().items()},
            least=0,
            help="Digits and NST tokens train once with cross-entropy alone, and once with each of "
            "these added. The scalar trains on each of these alone.",
        ),
    )
    extras: tuple[str, ...] = setting(
        (),
        AnyOf(
            label="3. Extras",
            options=lambda: {name: text[0].upper() + text[1:] for name, text in EXTRAS.items()},
            help="For digits, a place-aware loss compares whole numbers. For NST tokens, the "
            "deferred loss decodes the number first, and Triangle Loss and repair keep each "
            "token's embedding between its neighbours'.",
        ),
    )
    seeds: int = slider(1, 1, MAX_SEEDS, "Seeds", whole=True, group=_RECIPE)
    encoder: str = choice(SMALL, _encoders, "Encoder", group=_RECIPE)
    epochs: int = slider(_DEFAULT.epochs, 1, MAX_EPOCHS, "Epochs", whole=True, group=_RECIPE)
    patience: int = slider(
        _DEFAULT.patience, 1, MAX_EPOCHS, "Patience", whole=True, group=_RECIPE,
        help="Stop after this many epochs with no gain on the dev split.",
    )  # fmt: skip
    one_weight: bool = toggle(
        False, "One λ for all number losses", group=_RECIPE,
        help="λ weighs a number loss against cross-entropy. Without a slider, λ·loss starts at 1.",
    )  # fmt: skip
    weight: float = _weight(0.3, "λ of the number losses")
    mall_weight: float = _weight(_DEFAULT.mall_weight, "λ of MALL on NST tokens")
    ntl_weight: float = _weight(_DEFAULT.ntl_weight, "λ of NTL on NST tokens")
    deferred_weight: float = _weight(_DEFAULT.deferred_weight, "λ of the deferred loss")
    triangle_weight: float = _weight(_DEFAULT.triangle_weight, "λ of Triangle Loss")

    def chosen(self) -> tuple[str, ...]:
        """Each representation alone, with each loss, and with each extra on top of that."""
        if self.decoders != _UNNAMED:
            return self.decoders
        names = []
        for name in self.representations:
            kind = REPRESENTATIONS[name]
            if not kind.needs_loss:
                names.append(name)
            if not kind.takes_loss:
                continue
            for loss in self.losses:
                names += [decoder_for(name, loss, *more) for more in [(), *self._extras(name)]]
            if not self.losses:
                plain = (more for more in self._extras(name) if more[0] not in OF_THE_LOSS)
                names += [decoder_for(name, None, *more) for more in plain]
        return tuple(names)

    def recipe(self) -> Recipe:
        used = {Design.of(name).loss for name in self.chosen()}
        constants = {
            f"{loss.name.partition(':')[0]}.{key}": value
            for loss in map(self.bound, used - {""})
            for key, value in loss.settings
            if value != loss.loss.constants[key].default
        }
        shared = {name: value for name, value in vars(self).items() if hasattr(_DEFAULT, name)}
        weight = self.weight if self.one_weight else None
        shared.update(weight=weight, constants=constants)
        return Recipe(**shared)

    def all_controls(self) -> Mapping[str, Control]:
        """Only the controls that act are shown."""
        designs = [Design.of(name) for name in self.chosen()]
        extras = {extra for design in designs for extra in design.extras}
        on_nst = {d.loss for d in designs if d.representation == "nst" and not self.one_weight}
        is_named = self.decoders != _UNNAMED
        kinds = [] if is_named else [REPRESENTATIONS[name] for name in self.representations]
        acts = {
            "decoders": is_named,
            "representations": not is_named,
            "losses": any(kind.takes_loss for kind in kinds),
            "extras": any(kind.extras for kind in kinds),
            "weight": self.one_weight,
            **{f"{loss}_weight": loss in on_nst for loss in ("mall", "ntl")},
            **{f"{extra}_weight": extra in extras for extra in ("deferred", "triangle")},
        }
        return {
            name: replace(control, hidden=not acts[name]) if name in acts else control
            for name, control in super().all_controls().items()
        }

    def _extras(self, representation: str) -> list[tuple[str]]:
        return [
            (extra,) for extra in REPRESENTATIONS[representation].extras if extra in self.extras
        ]
