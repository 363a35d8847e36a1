"""What the routes compute, as jobs for the scheduler."""

import dataclasses
import io
import zipfile
from collections.abc import Callable, Mapping
from typing import Any

from numviz.errors import InputError, quoted
from numviz.figures.chart import Chart
from numviz.figures.figure import Figure
from numviz.figures.settings import Slider, controls_of, write_settings
from numviz.render.data import to_csv
from numviz.render.wire import Packet
from numviz.ui.scheduler import Job


def chart_packet(figure: Figure[Any], settings: Any, rejected: Mapping[str, str]) -> Job[bytes]:
    """One chart at full precision, with the settings as they were understood."""
    yield from _prepared(figure, [settings])
    packet = Packet()
    packet.add(_frame(figure, settings))
    return packet.to_bytes(values=write_settings(settings), rejected=rejected)


def sweep_packet(figure: Figure[Any], settings: Any, name: str) -> Job[bytes]:
    """The chart at every stop of one slider."""
    slider = controls_of(figure.settings).get(name)
    if not isinstance(slider, Slider):
        raise InputError(f"There is no slider {quoted(name)}.")
    number = int if slider.whole else float
    every = [dataclasses.replace(settings, **{name: number(stop)}) for stop in slider.stops]
    yield from _prepared(figure, every)
    packet = Packet()
    for one in every:
        packet.add(_frame(figure, one))
        yield
    return packet.to_bytes(compact=True)


def archive(
    charts: Mapping[Figure[Any], Chart], draw: Callable[[Chart, str, str], bytes]
) -> Job[bytes]:
    """A ZIP with each chart as PNG and as CSV."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        for figure, chart in charts.items():
            bundle.writestr(f"{figure.file_stem}.png", draw(chart, figure.heading, "png"))
            bundle.writestr(f"{figure.file_stem}.csv", to_csv(chart))
            yield
    return file.getvalue()


def _prepared(figure: Figure[Any], every: list[Any]) -> Job[None]:
    if figure.prepare:
        yield from figure.prepare(every)


def _frame(figure: Figure[Any], settings: Any) -> Chart | str:
    try:
        return figure.build(settings)
    except InputError as error:
        return str(error)
