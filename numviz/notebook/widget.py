"""The kernel's side of a live figure. It answers the same routes as the app's server."""

import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from numviz.errors import InputError
from numviz.figures.chart import Chart
from numviz.figures.figure import Figure, as_texts
from numviz.figures.own_words import for_live_file, requested_words
from numviz.figures.settings import controls_of, read_settings, write_settings
from numviz.live import bundle
from numviz.live.spec import describe
from numviz.live.standalone import to_html
from numviz.live.sweeps import chart_packet, finished, sweep_packet
from numviz.render.data import to_csv
from numviz.render.formats import read_width
from numviz.render.rewording import reword

_HERE = Path(__file__).parent


class FigureWidget(anywidget.AnyWidget):
    _esm = bundle.script(_HERE / "widget.js")
    _css = bundle.styles() + (_HERE / "widget.css").read_text("utf-8")
    _spec = traitlets.Dict().tag(sync=True)
    _opened = traitlets.Dict().tag(sync=True)
    changes = traitlets.Dict().tag(sync=True)
    """The settings that differ from the defaults, as text. `observe` it to follow the controls."""

    def __init__(self, figure: Figure[Any], settings: Mapping[str, Any]) -> None:
        changes = figure.changes(figure.read(as_texts(settings)))
        super().__init__(_spec=describe(figure), _opened=changes, changes=changes)
        self.figure = figure
        self.on_msg(self._receive)

    @property
    def settings(self) -> dict[str, Any]:
        """Each control's present value."""
        chosen = self.figure.read(self.changes)
        texts = write_settings(chosen)
        controls = controls_of(chosen).items()
        return {name: one.read(texts[name]) for name, one in controls if not one.hidden}

    def chart(self) -> Chart:
        """The chart at the present settings."""
        return self.figure.build(self.figure.read(self.changes))

    def update(self, **settings: Any) -> None:
        """Move some controls, and leave the others."""
        given = as_texts(settings)
        chosen, rejected = read_settings(self.figure.settings, self.changes | given)
        if name := min(rejected.keys() & given.keys(), default=""):
            raise InputError(rejected[name], setting=name)
        self.changes = self.figure.changes(chosen)

    def __repr__(self) -> str:
        values = "".join(f", {name}={text!r}" for name, text in self.changes.items())
        return f"numviz.show({self.figure.id!r}{values})"

    def _receive(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        try:
            data = self._answer(message["route"], message["parameters"])
        except Exception as error:  # A user's own figure can fail in any way.
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            self.send({"id": message["id"], "error": f"{kind}{error}"})
        else:
            self.send({"id": message["id"]}, [data.encode() if isinstance(data, str) else data])

    def _answer(self, route: str, parameters: dict[str, str]) -> bytes | str:
        figure = self.figure
        texts = {name: text for name, text in parameters.items() if name[:1] != "_"}
        if route == "plotly":
            return zlib.compress(bundle.PLOTLY.read_bytes(), 1)
        if route == "chart":
            return finished(chart_packet(figure, *read_settings(figure.settings, texts)))
        settings = figure.read(texts)
        if route.startswith("sweep/"):
            slider = route.removeprefix("sweep/")
            return finished(sweep_packet(figure, settings, slider))
        return _file(figure, settings, route.removeprefix("download."), parameters)


def _file(figure: Figure[Any], settings: Any, format: str, options: dict[str, str]) -> bytes | str:
    if format == "py":
        return figure.python(settings)
    words = requested_words(options)
    if format == "html":
        sliders = options["_sliders"].replace(",", " ").split()
        return to_html(for_live_file(figure, settings, words), settings, sliders)
    if format == "csv":
        return to_csv(figure.for_print(settings))
    from numviz.render.image import to_image  # matplotlib takes a second to load.

    width = read_width(options["_width"]) if "_width" in options else None
    chart = reword(figure.for_print(settings), words)
    return to_image(chart, format=format, width=width, bare="_bare" in options)
