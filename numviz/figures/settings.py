"""Declaring a setting once, for its control, its URL parameter and `--set`.

Settings are frozen dataclasses whose fields come from `slider`, `choice`, `several`, `toggle` and
`text`. Outside Python every value is text, and its control reads and writes that text.
"""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from numviz.errors import InputError, quoted
from numviz.reading import read_number
from numviz.writing.numbers import exact_text

S = TypeVar("S")


@dataclass(frozen=True, kw_only=True)
class Control(ABC):
    label: str
    help: str = ""
    group: str = ""
    """Controls of one group stand together under this heading, which folds."""
    when: tuple[str, Sequence[str]] | None = None
    """Show it only while that other setting has one of these values."""

    @property
    @abstractmethod
    def takes(self) -> str:
        """The values that it accepts, in words."""

    @abstractmethod
    def read(self, text: str) -> Any:
        """Return the value that a text stands for, or raise `InputError`."""

    def write(self, value: Any) -> str:
        return str(value)


@dataclass(frozen=True, kw_only=True)
class Slider(Control):
    low: float
    high: float
    stops: tuple[float, ...]
    """Where the thumb can rest. Any value from `low` to `high` can be typed."""
    log: bool
    whole: bool
    playable: bool

    @property
    def takes(self) -> str:
        return f"{exact_text(self.low)} to {exact_text(self.high)}"

    def read(self, text: str) -> float:
        value = float(read_number(text).value)
        if not self.low <= value <= self.high:
            raise InputError(f"{quoted(text)} is outside the range {self.takes}.")
        if self.whole and value != int(value):
            raise InputError(f"{quoted(text)} is not a whole number.")
        return int(value) if self.whole else value

    def write(self, value: float) -> str:
        return exact_text(value)


@dataclass(frozen=True, kw_only=True)
class Choice(Control):
    options: Callable[[], Mapping[str, str]]
    """Value to label. A function, because the operator's list of models is one."""

    @property
    def takes(self) -> str:
        return ", ".join(self.options())

    def read(self, text: str) -> Any:
        if text not in self.options():
            raise InputError(f"{quoted(text)} is not one of {self.takes}.")
        return text


@dataclass(frozen=True, kw_only=True)
class Several(Choice):
    def read(self, text: str) -> tuple[str, ...]:
        chosen = {Choice.read(self, part.strip()) for part in text.split(",") if part.strip()}
        if not chosen:
            raise InputError("Choose at least one.")
        return tuple(option for option in self.options() if option in chosen)

    def write(self, value: Sequence[str]) -> str:
        return ",".join(value)


@dataclass(frozen=True, kw_only=True)
class Toggle(Control):
    @property
    def takes(self) -> str:
        return "on, off"

    def read(self, text: str) -> bool:
        if text.lower() not in ("on", "true", "yes", "1", "off", "false", "no", "0"):
            raise InputError(f"{quoted(text)} is neither on nor off.")
        return text.lower() in ("on", "true", "yes", "1")

    def write(self, value: bool) -> str:
        return "on" if value else "off"


@dataclass(frozen=True, kw_only=True)
class Text(Control):
    limit: int
    placeholder: str

    @property
    def takes(self) -> str:
        return f"up to {self.limit:,} characters"

    def read(self, text: str) -> str:
        if len(text) > self.limit:
            raise InputError(f"The text has {len(text):,} characters; the limit is {self.limit:,}.")
        return text


def slider(
    default: float,
    low: float,
    high: float,
    label: str,
    *,
    step: float | None = None,
    log: bool = False,
    whole: bool = False,
    playable: bool = False,
    typed_up_to: float | None = None,
    **common: Any,
) -> Any:
    """A number. A linear slider stops every `step`; a `log` one at 1, 2, 5 or, if long, 1, 3.

    `typed_up_to` accepts values beyond the slider's end.
    """
    stops = _log_stops(low, high) if log else _linear_stops(low, high, step or 1)
    if whole:
        stops = [round(stop) for stop in stops]
    control = Slider(
        label=label,
        low=low,
        high=typed_up_to or high,
        stops=tuple(sorted({*stops, low, default, high})),
        log=log,
        whole=whole,
        playable=playable,
        **common,
    )
    return _field(default, control)


def choice(
    default: str,
    options: Mapping[str, str] | Callable[[], Mapping[str, str]],
    label: str,
    **common: Any,
) -> Any:
    """One of `options`, which maps each value to its label."""
    listing = options if callable(options) else lambda: options
    return _field(default, Choice(label=label, options=listing, **common))


def several(default: tuple[str, ...], options: Mapping[str, str], label: str, **common: Any) -> Any:
    """One or more of `options`."""
    return _field(default, Several(label=label, options=lambda: options, **common))


def toggle(default: bool, label: str, **common: Any) -> Any:
    return _field(default, Toggle(label=label, **common))


def text(
    default: str, label: str, *, limit: int = 200, placeholder: str = "", **common: Any
) -> Any:
    return _field(default, Text(label=label, limit=limit, placeholder=placeholder, **common))


def controls_of(settings: Any) -> dict[str, Control]:
    """Return each field's control for a settings class, the ungrouped ones first."""
    fields = sorted(dataclasses.fields(settings), key=lambda f: bool(f.metadata["control"].group))
    return {field.name: field.metadata["control"] for field in fields}


def read_settings(settings: type[S], texts: Mapping[str, str]) -> tuple[S, dict[str, str]]:
    """Return the settings, and a message for each text that gave way to its default."""
    controls = controls_of(settings)
    values, rejected = {}, {}
    for name, value in texts.items():
        if name not in controls:
            rejected[name] = f"There is no setting {quoted(name)}; there are {', '.join(controls)}."
            continue
        try:
            values[name] = controls[name].read(value)
        except InputError as error:
            rejected[name] = f"{controls[name].label}: {error}"
    return settings(**values), rejected


def write_settings(settings: Any) -> dict[str, str]:
    """Return every value as the text that reads back as it."""
    controls = controls_of(type(settings))
    return {name: control.write(getattr(settings, name)) for name, control in controls.items()}


def _field(default: Any, control: Control) -> Any:
    return dataclasses.field(default=default, metadata={"control": control})


def _linear_stops(low: float, high: float, step: float) -> list[float]:
    return [round(low + index * step, 12) for index in range(int((high - low) / step) + 1)]


def _log_stops(low: float, high: float) -> list[float]:
    decades = math.log10(high / low)
    mantissas = (1, 3) if decades > 8 else (1, 2, 5) if decades > 4 else (1, 1.5, 2, 3, 4, 5, 7)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    stops = (float(f"{mantissa}e{power}") for power in powers for mantissa in mantissas)
    return [stop for stop in stops if low <= stop <= high]
