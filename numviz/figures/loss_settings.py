"""Settings that choose losses. Each chosen loss brings the controls of its constants.

A constant goes by its own name: `explorer.delta=2`. Where that name is one of the figure's, or two
chosen losses share it, the loss's name comes first: `huber.delta`, or `formula.k`.
"""

import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from numviz.errors import InputError
from numviz.figures.settings import (
    Choice,
    Control,
    OpenSettings,
    Slider,
    declared_controls,
    setting,
    slider_stops,
)
from numviz.figures.stops import PerStop
from numviz.figures.swept_loss import SweptLoss
from numviz.losses import BoundLoss, Constant, Loss, all_losses, find_loss, split_losses
from numviz.losses.formula import Formula
from numviz.losses.own import COLOURS
from numviz.losses.registry import FORMULA
from numviz.losses.routing import qualified_name

MOST_LOSSES = 10
LARGEST_CONSTANT = 1e30
FOLDED = "Constants"


@dataclass(frozen=True, kw_only=True)
class LossChoice(Choice):
    """One loss: an option, or a `formula:…`."""

    wide: bool = False
    """Show it above the chart, with room for a long formula."""

    @property
    def takes(self) -> str:
        return f"{', '.join(self.options())}, {FORMULA}…"

    def read(self, text: str) -> Any:
        return find_loss(text).name


@dataclass(frozen=True, kw_only=True)
class LossChoices(LossChoice):
    least: int = 1

    def read(self, text: str) -> tuple[str, ...]:
        names = split_losses(text)
        if not self.least <= len(names) <= MOST_LOSSES:
            raise InputError(f"Choose at least one, and at most {MOST_LOSSES}.")
        chosen = dict.fromkeys(find_loss(name).name for name in names)
        return tuple(dict.fromkeys([*(name for name in all_losses() if name in chosen), *chosen]))

    def write(self, value: Sequence[str]) -> str:
        return ",".join(value)


def loss_choice(default: str, label: str = "Loss", *, tokens: bool = False, **common: Any) -> Any:
    """One loss. With `tokens`, those that cannot score a token worth 0 are not listed."""
    return setting(default, LossChoice(label=label, options=_listing(tokens), **common))


def loss_choices(
    default: tuple[str, ...], label: str = "Losses", *, tokens: bool = False, **common: Any
) -> Any:
    """Several losses. There may be none if there is none by default."""
    least = min(len(default), 1)
    control = LossChoices(label=label, options=_listing(tokens), least=least, **common)
    return setting(default, control)


@dataclass(frozen=True)
class LossSettings(OpenSettings):
    """Inherit from this, and declare fields with `loss_choice` or `loss_choices`."""

    always: ClassVar[tuple[str, ...]] = ()
    """Losses that the figure draws whatever is chosen."""
    knows_every_loss: ClassVar[bool] = True
    """Whether the constants of losses that are not drawn are accepted too, as hidden controls."""

    @staticmethod
    def adjust(name: str, control: Control) -> Control:
        """Override this to give the constant of this name another control in one figure."""
        return control

    def bound(self, name: str) -> BoundLoss:
        """A loss with its constants at these settings, in a colour of its own in this figure."""
        layout = self._layout
        loss = layout.chosen.get(name) or find_loss(name)
        names = layout.names.get(loss, {})
        changes = tuple(pair for pair in self.extra if pair[0] in names.values())
        return _bind(layout, loss, changes)

    def losses_as_python(self, names: Sequence[str]) -> str:
        return python_of_losses({loss.name: loss for loss in map(self.bound, names)})

    def all_controls(self) -> Mapping[str, Control]:
        return self._layout.controls

    def keep_controls_of(self, other: Any) -> None:
        vars(self)["_layout"] = other._layout

    def meant_by(self, name: str) -> Sequence[str]:
        return self._layout.meanings.get(name, ())

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_layout"}

    @functools.cached_property
    def _layout(self) -> "_Layout":
        kind: Any = type(self)
        chosen = (*self.always, *_chosen_names(kind, vars(self)))
        return _lay_out(kind, tuple(map(find_loss, chosen)), tuple(all_losses().values()))


def python_of_losses(losses: Mapping[str, BoundLoss]) -> str:
    """The lines of a script that define `losses`. It must import torch and `get_loss`."""
    functions: list[str] = []
    entries = []
    for name, loss in losses.items():
        if isinstance(loss.loss.formula, Formula) and not loss.loss.is_built_in:
            source = f"own_loss{len(functions) + 1 if functions else ''}"
            functions.append(f"{loss.loss.formula.python(source, loss.constants)}\n\n")
        else:
            constants = (f"{key}={value!r}" for key, value in loss.settings)
            source = f"get_loss({', '.join([repr(loss.name), *constants])})"
        entries.append(f"    {name!r}: {source},\n")
    return f"{''.join(functions)}losses = {{\n{''.join(entries)}}}"


@dataclass(frozen=True)
class MallSettings(LossSettings):
    """For a figure that is about MALL alone."""

    always = ("mall",)
    knows_every_loss = False


def constant_control(constant: Constant, label: str, group: str = "") -> Control:
    common: dict[str, Any] = {"label": label, "help": constant.help, "group": group}
    if constant.choices:
        options = {text: text for text, _ in constant.choices}
        return NamedNumber(
            options=lambda: options, numbers=constant.choices, default=constant.default, **common
        )
    low, high = constant.ends
    step = constant.step or _round_step((high - low) / 60)
    return Slider(
        low=max(constant.low, -LARGEST_CONSTANT),
        high=min(constant.high, LARGEST_CONSTANT),
        stops=slider_stops(
            constant.default, low, high, max(step, (high - low) / 200), constant.log
        ),
        log=constant.log,
        whole=False,
        playable=False,
        default=constant.default,
        **common,
    )


@dataclass(frozen=True, kw_only=True)
class NamedNumber(Choice):
    numbers: tuple[tuple[str, float], ...]

    def read(self, text: str) -> float:
        return dict(self.numbers)[super().read(text)]

    def write(self, value: float) -> str:
        return next(text for text, number in self.numbers if number == value)


@dataclass(frozen=True, eq=False)
class _Layout:
    chosen: Mapping[str, Loss]
    controls: Mapping[str, Control]
    names: Mapping[Loss, Mapping[str, str]]
    """Each loss's constants, and the setting that holds each."""
    meanings: Mapping[str, Sequence[str]]
    colours: Mapping[Loss, str]


@functools.lru_cache(maxsize=512)
def _lay_out(kind: Any, chosen: tuple[Loss, ...], registered: tuple[Loss, ...]) -> _Layout:
    declared = declared_controls(kind)
    usual = {*kind.always, *_chosen_names(kind, {n: c.default for n, c in declared.items()})}
    offered = registered if kind.knows_every_loss else ()
    every = list(dict.fromkeys([*chosen, *offered]))
    constants: dict[str, Control] = {}
    names: dict[Loss, dict[str, str]] = {loss: {} for loss in every}
    meanings: dict[str, Sequence[str]] = {}
    for key in dict.fromkeys(key for loss in every for key in loss.constants):
        having = {loss: qualified_name(loss, key) for loss in every if key in loss.constants}
        # The plain name goes to the chosen losses, or else to the first that has it.
        first = next(iter(having.values()))
        owners = {having[loss] for loss in chosen if loss in having} or {first}
        for loss, full in having.items():
            name = key if owners == {full} and key not in declared else full
            names[loss][key], meanings[full] = name, [name]
            label = key if _is_typed(loss) else f"{loss.label} {loss.constants[key].label or key}"
            group = FOLDED if loss.name in usual and loss.is_built_in else ""
            control = kind.adjust(name, constant_control(loss.constants[key], label, group))
            constants[name] = dataclasses.replace(
                control, hidden=loss not in chosen, full_name=full
            )
        meanings[key] = [names[loss][key] for loss, full in having.items() if full in owners]
    # A loss that the visitor adds shows its sliders right under the choice of losses.
    order = list(declared)
    after = max((i + 1 for i, c in enumerate(declared.values()) if _is_loss(c)), default=len(order))
    order[after:after] = dict.fromkeys(name for own in names.values() for name in own.values())
    controls = {**declared, **constants}
    order.sort(key=lambda name: bool(controls[name].group))
    owns = [loss for loss in dict.fromkeys(chosen) if not loss.is_built_in]
    colours = {loss: COLOURS[place % len(COLOURS)] for place, loss in enumerate(owns)}
    by_name = {loss.name: loss for loss in chosen}
    return _Layout(by_name, {name: controls[name] for name in order}, names, meanings, colours)


@functools.lru_cache(maxsize=2048)
def _bind(layout: _Layout, loss: Loss, changes: tuple[tuple[str, float], ...]) -> BoundLoss:
    names, values = layout.names.get(loss, {}), dict(changes)
    constants = tuple(
        (key, values.get(names.get(key, ""), constant.default))
        for key, constant in loss.constants.items()
    )
    is_swept = any(isinstance(value, PerStop) for _, value in changes)
    return (SweptLoss if is_swept else BoundLoss)(
        loss, constants, layout.colours.get(loss, loss.colour)
    )


def _chosen_names(kind: Any, values: Mapping[str, Any]) -> list[str]:
    fields = (values[name] for name, c in declared_controls(kind).items() if _is_loss(c))
    return [name for value in fields for name in ([value] if isinstance(value, str) else value)]


def _is_loss(control: Control) -> bool:
    return isinstance(control, LossChoice)


def _is_typed(loss: Loss) -> bool:
    return loss.name.startswith(FORMULA)


def _listing(tokens: bool) -> Any:
    return lambda: {
        name: loss.label for name, loss in all_losses().items() if not tokens or loss.finite_at_zero
    }


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
