"""Declaring a setting once, for its control, its URL parameter and `--set`.

Settings are frozen dataclasses whose fields come from `slider`, `choice`, `several`, `toggle` and
`text`. Outside Python every value is text, and its control reads and writes that text.
"""

import dataclasses
import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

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
    hidden: bool = False
    """It acts on nothing at present. Its value is kept, but no control is shown."""
    full_name: str = ""
    """A name that means this control whatever else is chosen, if its own may not."""
    default: Any = None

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
        value = _number(text)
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


@dataclass(frozen=True)
class OpenSettings:
    """Settings with more controls than fields. Which there are depends on the fields' values."""

    extra: tuple[tuple[str, Any], ...] = dataclasses.field(default=(), kw_only=True)
    """The further controls' values that are not their defaults, sorted by name."""

    def all_controls(self) -> Mapping[str, Control]:
        raise NotImplementedError

    def keep_controls_of(self, other: Any) -> None:
        """These settings differ from `other` in a slider alone, so they have the same controls."""

    def meant_by(self, name: str) -> Sequence[str]:
        """The further controls that a name in a URL or in `--set` stands for."""
        raise NotImplementedError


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
    control = Slider(
        label=label,
        low=low,
        high=typed_up_to or high,
        stops=slider_stops(default, low, high, step or 1, log, whole),
        log=log,
        whole=whole,
        playable=playable,
        **common,
    )
    return setting(default, control)


def slider_stops(
    default: float, low: float, high: float, step: float, log: bool, whole: bool = False
) -> tuple[float, ...]:
    stops = _log_stops(low, high) if log else _linear_stops(low, high, step)
    return tuple(sorted({*(map(round, stops) if whole else stops), low, default, high}))


def choice(
    default: str,
    options: Mapping[str, str] | Callable[[], Mapping[str, str]],
    label: str,
    **common: Any,
) -> Any:
    """One of `options`, which maps each value to its label."""
    listing = options if callable(options) else lambda: options
    return setting(default, Choice(label=label, options=listing, **common))


def several(default: tuple[str, ...], options: Mapping[str, str], label: str, **common: Any) -> Any:
    """One or more of `options`."""
    return setting(default, Several(label=label, options=lambda: options, **common))


def toggle(default: bool, label: str, **common: Any) -> Any:
    return setting(default, Toggle(label=label, **common))


def text(
    default: str, label: str, *, limit: int = 200, placeholder: str = "", **common: Any
) -> Any:
    return setting(default, Text(label=label, limit=limit, placeholder=placeholder, **common))


def setting(default: Any, control: Control) -> Any:
    """A field with a control of any kind."""
    return dataclasses.field(default=default, metadata={"control": control})


@functools.lru_cache(maxsize=256)
def declared_controls(settings: Any) -> Mapping[str, Control]:
    """Return each field's control for a settings class, the ungrouped ones first."""
    controls = {
        field.name: dataclasses.replace(field.metadata["control"], default=field.default)
        for field in dataclasses.fields(settings)
        if field.metadata
    }
    return dict(sorted(controls.items(), key=lambda item: bool(item[1].group)))


def controls_of(settings: Any) -> Mapping[str, Control]:
    """Return the controls of some settings, or of a settings class at its defaults."""
    kind: Any = settings if isinstance(settings, type) else type(settings)
    if not issubclass(kind, OpenSettings):
        return declared_controls(kind)
    return (kind() if settings is kind else settings).all_controls()


def read_settings(settings: type[S], texts: Mapping[str, str]) -> tuple[S, dict[str, str]]:
    """Return the settings, and a message for each text that gave way to its default."""
    rejected: dict[str, str] = {}

    def read(name: str, control: Control) -> Any:
        try:
            return control.read(texts[name])
        except InputError as error:
            rejected[name] = f"{control.label}: {error}"
            return control.default

    declared = declared_controls(cast(Hashable, settings))
    chosen = settings(**{name: read(name, declared[name]) for name in texts if name in declared})
    controls = controls_of(chosen)
    # The shorter name is the more general one, so the longer one overrides it.
    for name in sorted(texts.keys() - declared.keys(), key=lambda name: (len(name), name)):
        meant = chosen.meant_by(name) if isinstance(chosen, OpenSettings) else ()
        if not meant:
            rejected[name] = f"There is no setting {quoted(name)}; there are {', '.join(controls)}."
        for target in meant:
            chosen = with_value(chosen, target, read(name, controls[target]))
    return chosen, rejected


def with_value(settings: S, name: str, value: Any) -> S:
    """Return the settings with one control's value replaced."""
    old: Any = settings
    kind: Any = type(old)
    is_field = name in declared_controls(kind)
    control = (declared_controls(kind) if is_field else controls_of(old))[name]
    values = {field: getattr(old, field) for field in _field_names(kind)}
    if is_field:
        values[name] = value
    else:
        extra = [pair for pair in old.extra if pair[0] != name]
        values["extra"] = tuple(sorted(extra + [(name, value)] * (value != control.default)))
    new = kind(**values)
    if isinstance(new, OpenSettings) and isinstance(control, Slider):
        new.keep_controls_of(old)
    return new


def write_settings(settings: Any) -> dict[str, str]:
    """Return every value as the text that reads back as it."""
    values = vars(settings) | dict(getattr(settings, "extra", ()))
    return {
        name: control.write(values.get(name, control.default))
        for name, control in controls_of(settings).items()
    }


def default_texts(settings: Any) -> dict[str, str]:
    """Return the default of each of these settings' controls, as text."""
    return {name: control.write(control.default) for name, control in controls_of(settings).items()}


@functools.lru_cache(maxsize=2048)
def _number(text: str) -> float:
    """Kept, because every request names the same few stops."""
    return float(read_number(text).value)


@functools.lru_cache(maxsize=256)
def _field_names(settings: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(settings)]


def _linear_stops(low: float, high: float, step: float) -> list[float]:
    return [round(low + index * step, 12) for index in range(int((high - low) / step) + 1)]


def _log_stops(low: float, high: float) -> list[float]:
    decades = math.log10(high / low)
    mantissas = (1, 3) if decades > 8 else (1, 2, 5) if decades > 4 else (1, 1.5, 2, 3, 4, 5, 7)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    stops = (float(f"{mantissa}e{power}") for power in powers for mantissa in mantissas)
    return [stop for stop in stops if low <= stop <= high]
