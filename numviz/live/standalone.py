"""A live figure as one HTML file, which holds its own frames and needs no server or network."""

import base64
import dataclasses
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from html import escape
from string import Template
from typing import Any

import numpy as np
import orjson

from numviz.errors import InputError, quoted
from numviz.figures.chart import Chart, Panel
from numviz.figures.figure import Figure
from numviz.figures.settings import Choice, Slider, controls_of, with_value, write_settings
from numviz.live import bundle
from numviz.live.spec import describe, describe_control, has_sweep, mathml
from numviz.live.sweeps import Job, add_frame, finished, prepared
from numviz.live.wire import Packet

MOST_FRAME_BYTES = 950_000
"""As base64 and with the scripts, the file stays under 1.5 MB."""
MOST_FRAMES = 1000
_TRIAL_FRAMES = 9
_MARKS = {r"\*\*(.+?)\*\*": "strong", r"\*(.+?)\*": "em", r"`(.+?)`": "code"}

Stops = Mapping[str, Sequence[float]]


def to_html(figure: Figure[Any], settings: Any, sliders: Sequence[str] = ()) -> str:
    """Return a live figure as one HTML file, which needs no server or network.

    Args:
        figure: What `get_figure` gave, or a `Figure` of your own.
        settings: Its settings, such as `figure.settings()` or `figure.read({"target": "5"})`.
        sliders: The names of one or two sliders that move the chart. By default the main slider
            does, for which an empty name stands too.

    Returns:
        The file's text, under 1.5 MB. If all stops would not fit, the sliders get fewer.

    Raises:
        InputError: If the figure has no such slider, or is too large for a file.

    Examples:
        >>> from numviz.figures import get_figure
        >>> figure = get_figure("fig9")
        >>> "<html" in to_html(figure, figure.settings(), ["window"])
        True
    """
    return finished(live_file(figure, settings, sliders))


def live_file(figure: Figure[Any], settings: Any, sliders: Sequence[str] = ()) -> Job[str]:
    """`to_html` as a job. If all stops would not fit, the sliders get fewer."""
    names = _chosen(figure, settings, sliders, figure.for_print(settings))
    steady = dataclasses.replace(figure, build=lambda s: _offline(figure.build(s), names))
    room, is_trial = _TRIAL_FRAMES, True
    while True:
        stops = _thinned(settings, names, room)
        frames = yield from _frames(steady, settings, stops)
        count = math.prod(map(len, stops.values()))
        if len(frames) <= MOST_FRAME_BYTES and not is_trial:
            return _page(figure, settings, stops, frames)
        if len(frames) > MOST_FRAME_BYTES and count <= 3 ** len(names):
            raise InputError(
                f"{figure.heading} is too large for a live file. Choose fewer sliders."
            )
        room, is_trial = min(MOST_FRAMES, int(0.9 * count * MOST_FRAME_BYTES / len(frames))), False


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
    every = []
    for values in itertools.product(*stops.values()):
        for name, value in zip(stops, values, strict=True):
            settings = with_value(settings, name, value)
        every.append(settings)
    packet = Packet()
    for first in range(0, len(every), 32):  # A sweep's worth, which `prepare` can hold.
        yield from prepared(figure, batch := every[first : first + 32])
        for one in batch:
            add_frame(packet, figure, one, captioned=True)
            yield
    return packet.to_bytes(rough=True)


def _page(figure: Figure[Any], settings: Any, stops: Stops, frames: bytes) -> str:
    controls, texts = _acting(settings), write_settings(settings)
    sliders = [
        dataclasses.replace(
            controls[name],
            stops=tuple(values),
            default=controls[name].read(texts[name]),
            group="",
            when=None,
        )
        for name, values in stops.items()
    ]
    described = [describe_control(figure, *pair) for pair in zip(stops, sliders, strict=True)]
    spec = describe(figure, formats=()) | {"controls": described, "presets": {}, "isPaper": False}
    fixed = [
        f"{control.label} = {_readable(control, texts[name])}"
        for name, control in controls.items()
        if name not in stops and texts[name]
    ]
    return Template((bundle.STATIC / "standalone.html").read_text("utf-8")).substitute(
        title=escape(figure.heading),
        look_for=_markup(figure.look_for),
        formula=mathml(figure.formula) if figure.formula else "",
        fixed=escape(f"Fixed in this file: {'; '.join(fixed)}." if fixed else ""),
        styles=bundle.styles(),
        spec=orjson.dumps(spec).decode().replace("<", r"\u003c"),
        frames=base64.b64encode(frames).decode(),
        script=bundle.script(bundle.STATIC / "standalone.js"),
    )


def _readable(control: Any, text: str) -> str:
    if not isinstance(control, Choice):
        return text
    value, labels = control.read(text), control.options()
    return ", ".join(
        labels.get(one, one) for one in (value if isinstance(value, tuple) else [text])
    )


def _markup(markdown: str) -> str:
    """The little Markdown that a figure's text uses."""
    parts = re.split(r"\$(.+?)\$", markdown)
    parts[::2] = map(escape, parts[::2])
    parts[1::2] = [mathml(formula, "inline") for formula in parts[1::2]]
    for pattern, tag in _MARKS.items():
        parts[::2] = [re.sub(pattern, rf"<{tag}>\1</{tag}>", text) for text in parts[::2]]
    return "".join(parts)
