"""What the scripts must know of a figure: its controls, presets and downloads, as plain data."""

import dataclasses
import functools
from collections.abc import Collection, Mapping
from typing import Any

from latex2mathml.converter import convert

from numviz.figures.figure import Figure
from numviz.figures.loss_settings import LossChoice, LossChoices
from numviz.figures.settings import Choice, Control, Several, Slider, Text, Toggle, controls_of
from numviz.losses import find_loss
from numviz.losses.formula import Formula
from numviz.losses.formula.writers import latex_terms
from numviz.losses.own import STARTERS
from numviz.losses.registry import FORMULA
from numviz.render.formats import PRINT_PRESETS
from numviz.render.palette import DARK, LIGHT
from numviz.writing.numbers import exact_text

FORMATS = ("png", "svg", "pdf", "csv", "html", "py")
_KINDS = {
    LossChoices: "losses",
    LossChoice: "loss",
    Several: "several",
    Choice: "choice",
    Slider: "slider",
    Toggle: "toggle",
    Text: "text",
}


def describe(
    figure: Figure[Any],
    *,
    key: str = "",
    start: Mapping[str, str] | None = None,
    show: Collection[str] | None = None,
    hide: Collection[str] = (),
    formats: Collection[str] = FORMATS,
) -> dict[str, Any]:
    """Return the `Spec` of static/types.js.

    `start` replaces defaults, `show` names the only controls to show, and `hide` names controls
    or the parts `text`, `presets`, `downloads` and `controls`.
    """
    return {
        "key": key or figure.id,
        "title": figure.heading,
        "stem": figure.file_stem,
        "controls": [
            describe_control(figure, *item) for item in controls_of(figure.settings).items()
        ],
        "start": figure.changes(figure.read(start)) if start else {},
        "show": None if show is None else list(show),
        "hide": list(hide),
        "isPaper": bool(figure.number) and not start,
        "hasChart": True,
        "isCaptionSteady": [not figure.finding, not callable(figure.assumed)],
        "presets": {} if start else dict(figure.presets),
        "formats": list(formats),
        "sizes": [preset._asdict() for preset in PRINT_PRESETS.values()],
        "palettes": {"light": LIGHT, "dark": DARK},
    }


def departures(figure: Figure[Any], settings: Any) -> dict[str, Any]:
    """What these settings add to `describe`: controls that differ, and the visitor's own losses."""
    usual, controls = controls_of(figure.settings), controls_of(settings)
    changed = [] if controls is usual else [i for i in controls.items() if i[1] != usual.get(i[0])]
    losses = {}
    for name, control in controls.items():
        if isinstance(control, LossChoice):
            chosen, listed = getattr(settings, name), control.options()
            for loss in [chosen] if isinstance(chosen, str) else chosen:
                if loss not in listed:
                    losses[loss] = _own_loss(loss, settings)
    return {"controls": [describe_control(figure, *item) for item in changed], "losses": losses}


def has_sweep(figure: Figure[Any], name: str) -> bool:
    return figure.swept is None or name in figure.swept


def describe_control(figure: Figure[Any], name: str, control: Control) -> dict[str, Any]:
    plain = {field.name: getattr(control, field.name) for field in dataclasses.fields(control)}
    if isinstance(control, Slider):
        plain |= {"stops": _texts(control.stops), "swept": has_sweep(figure, name)}
    if isinstance(control, Choice):
        plain["options"] = list(control.options().items())
    if isinstance(control, LossChoice):
        plain["starters"] = [
            (label, formula, {key: exact_text(value) for key, value in constants.items()})
            for label, (formula, constants) in STARTERS.items()
        ]
    kind = next(word for base, word in _KINDS.items() if isinstance(control, base))
    return plain | {"name": name, "kind": kind, "default": control.write(control.default)}


@functools.lru_cache(maxsize=256)
def _texts(stops: tuple[float, ...]) -> list[str]:
    return [exact_text(stop) for stop in stops]


def _own_loss(name: str, settings: Any) -> dict[str, Any]:
    loss = find_loss(name)
    if not (name.startswith(FORMULA) and isinstance(loss.formula, Formula)):
        return {"label": loss.label}
    terms = (mathml(rf"\displaystyle {term}", "inline") for term in latex_terms(loss.formula.tree))
    holders = {key: settings.meant_by(f"formula.{key}")[0] for key in loss.constants}
    return {"label": loss.label, "mathml": "".join(terms), "constants": holders}


@functools.lru_cache(maxsize=64)
def mathml(latex: str, display: str = "block") -> str:
    return convert(latex, display=display)
