"""A figure's frames, computed ahead for a page with no server. `static/recording.js` plays them."""

import base64
import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from numviz.errors import InputError, quoted
from numviz.figures.chart import Chart, Panel
from numviz.figures.figure import Figure
from numviz.figures.settings import Choice, Slider, controls_of, with_value, write_settings
from numviz.live.spec import describe, describe_control, has_sweep
from numviz.live.sweeps import Job, add_frame, prepared
from numviz.live.wire import Packet

MOST_FRAME_BYTES = 950_000
"""As base64 and with the scripts, a live file stays under 1.5 MB."""
MOST_FRAMES = 1000
_TRIAL_FRAMES = 9

Stops = Mapping[str, Sequence[Any]]
"""The values of each control that moves: a slider's numbers, or a choice's options."""


class Recording(NamedTuple):
    spec: dict[str, Any]
    frames: str
    """A packet in base64, with a frame for each combination of stops."""
    fixed: str
    """The settings that do not move, in words."""


def record(figure: Figure[Any], settings: Any, sliders: Sequence[str] = ()) -> Job[Recording]:
    """Record these sliders, or else the main one. If all stops would not fit, they get fewer."""
    names = _chosen(figure, settings, sliders, figure.for_print(settings))
    room, is_trial = _TRIAL_FRAMES, True
    while True:
        stops = _thinned(settings, names, room)
        frames = yield from _frames(figure, settings, stops)
        count = math.prod(map(len, stops.values()))
        if len(frames) <= MOST_FRAME_BYTES and not is_trial:
            return _recording(figure, settings, stops, frames)
        if len(frames) > MOST_FRAME_BYTES and count <= 3 ** len(names):
            raise InputError(
                f"{figure.heading} is too large for a live file. Choose fewer sliders."
            )
        room, is_trial = min(MOST_FRAMES, int(0.9 * count * MOST_FRAME_BYTES / len(frames))), False


def record_at(figure: Figure[Any], settings: Any, stops: Stops) -> Job[Recording]:
    return _recording(figure, settings, stops, (yield from _frames(figure, settings, stops)))


def sliders_of(figure: Figure[Any], settings: Any) -> list[str]:
    """The sliders that a file can have at these settings."""
    return [
        name
        for name, control in _acting(settings).items()
        if isinstance(control, Slider) and has_sweep(figure, name)
    ]


def _acting(settings: Any) -> dict[str, Any]:
    texts = write_settings(settings)
    return {
        name: control
        for name, control in controls_of(settings).items()
        if not control.hidden
        and (not control.when or {*texts[control.when[0]].split(",")} & {*control.when[1]})
    }


def _chosen(figure: Figure[Any], settings: Any, asked: Sequence[str], chart: Chart) -> list[str]:
    offered = sliders_of(figure, settings)
    if len(set(asked)) > 2:
        raise InputError("A live file has one or two sliders.")
    for name in asked:
        if name and name not in offered:
            there = f"there are {', '.join(offered)}" if offered else "it has none"
            raise InputError(
                f"{figure.number or figure.title} has no slider {quoted(name)}; {there}."
            )
    dragged = ([*panel.picks, panel.plays] for panel in chart.panels if len(panel.picks) == 1)
    playable = [name for name in offered if _acting(settings)[name].playable]
    main = [name for name in next(dragged, []) if name in offered] or (playable or offered)[:1]
    if not any(asked):
        return main
    others = [name for name in main if name not in asked]
    return list(dict.fromkeys(one for name in asked for one in ([name] if name else others[:1])))


def _offline(chart: Chart, names: Sequence[str]) -> Chart:
    """A drag in the chart can move only the sliders that the file has."""

    def kept(panel: Panel) -> Panel:
        if len(panel.picks) == 1 and {*panel.picks, panel.plays} <= {*names, ""}:
            return panel
        return dataclasses.replace(panel, picks=(), plays="")

    return dataclasses.replace(chart, panels=[kept(panel) for panel in chart.panels])


def _thinned(settings: Any, names: Sequence[str], room: int) -> Stops:
    """Each slider's ends, its present value, and evenly spread stops while there is room."""
    controls, texts = _acting(settings), write_settings(settings)
    chosen: dict[str, list[float]] = {}
    for name in sorted(names, key=lambda name: len(controls[name].stops)):
        slider, now = controls[name], controls[name].read(texts[name])
        share = int(
            (room / math.prod(map(len, chosen.values()))) ** (1 / (len(names) - len(chosen)))
        )
        places = np.linspace(0, len(slider.stops) - 1, min(max(share - 1, 2), len(slider.stops)))
        number = int if slider.whole else float
        chosen[name] = sorted({now, *(number(slider.stops[round(place)]) for place in places)})
    return {name: chosen[name] for name in names}


def _frames(figure: Figure[Any], settings: Any, stops: Stops) -> Job[bytes]:
    steady = dataclasses.replace(figure, build=lambda s: _offline(figure.build(s), [*stops]))
    every = []
    for values in itertools.product(*stops.values()):
        for name, value in zip(stops, values, strict=True):
            settings = with_value(settings, name, value)
        every.append(settings)
    packet = Packet()
    for first in range(0, len(every), 32):  # A sweep's worth, which `prepare` can hold.
        yield from prepared(figure, batch := every[first : first + 32])
        for one in batch:
            add_frame(packet, steady, one, captioned=True)
            yield
    return packet.to_bytes(rough=True)


def _recording(figure: Figure[Any], settings: Any, stops: Stops, frames: bytes) -> Recording:
    controls, texts = _acting(settings), write_settings(settings)
    described = []
    for name, values in stops.items():
        control = controls[name]
        if isinstance(control, Slider):
            control = dataclasses.replace(control, stops=tuple(values))
        alone = dataclasses.replace(control, default=control.read(texts[name]), group="", when=None)
        described.append(describe_control(figure, name, alone))
    spec = describe(figure, formats=()) | {"controls": described, "presets": {}, "isPaper": False}
    fixed = [
        f"{control.label} = {_readable(control, texts[name])}"
        for name, control in controls.items()
        if name not in stops and texts[name]
    ]
    return Recording(spec, base64.b64encode(frames).decode(), "; ".join(fixed))


def _readable(control: Any, text: str) -> str:
    if not isinstance(control, Choice):
        return text
    value, labels = control.read(text), control.options()
    return ", ".join(
        labels.get(one, one) for one in (value if isinstance(value, tuple) else [text])
    )
