"""What the routes compute, as jobs for the scheduler."""

import dataclasses
import time
from collections.abc import Callable, Generator, Mapping
from typing import Any, TypeVar

from numviz.errors import InputError, quoted
from numviz.figures.chart import Chart
from numviz.figures.figure import Figure
from numviz.figures.settings import Slider, controls_of, write_settings
from numviz.live.wire import Packet

T = TypeVar("T")
Job = Generator[None, None, T]
"""Work that yields between small steps, so that its host can attend to others."""

PATIENCE_SECONDS = 0.1
FEWEST_FRAMES = 9


def chart_packet(figure: Figure[Any], settings: Any, rejected: Mapping[str, str]) -> Job[bytes]:
    """One chart at full precision, with the settings as they were understood."""
    yield from _prepared(figure, [settings])
    packet = Packet()
    packet.add(_frame(figure, settings))
    return packet.to_bytes(values=write_settings(settings), rejected=rejected)


def sweep_packet(
    figure: Figure[Any], settings: Any, name: str, is_crowded: Callable[[], bool]
) -> Job[tuple[bytes, bool]]:
    """The chart at every stop of one slider, and whether no stop was left out.

    Stops are built from coarse to fine. On a crowded server the finer ones are left out once the
    visitor has waited long enough, so a drag moves in larger steps instead of not at all.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    return _sweep(figure, settings, name, lambda: time.monotonic() > deadline and is_crowded())


def _sweep(
    figure: Figure[Any], settings: Any, name: str, must_end: Callable[[], bool]
) -> Job[tuple[bytes, bool]]:
    slider = controls_of(figure.settings).get(name)
    if not isinstance(slider, Slider):
        raise InputError(f"There is no slider {quoted(name)}.")
    number = int if slider.whole else float
    every = [dataclasses.replace(settings, **{name: number(stop)}) for stop in slider.stops]
    yield from _prepared(figure, every)
    packet = Packet()
    stops: list[int] = []
    for stop in _coarse_to_fine(len(every)):
        if len(stops) >= FEWEST_FRAMES and must_end():
            break
        packet.add(_frame(figure, every[stop]))
        stops.append(stop)
        yield
    return packet.to_bytes(compact=True, stops=stops), len(stops) == len(every)


def _coarse_to_fine(count: int) -> list[int]:
    """The two ends, the middle, the quarters, and so on."""
    levels = (2**level for level in range(count.bit_length() + 1))
    shares = (part / parts for parts in levels for part in range(parts + 1))
    return list(dict.fromkeys(round(share * (count - 1)) for share in shares))


def _prepared(figure: Figure[Any], every: list[Any]) -> Job[None]:
    if figure.prepare:
        yield from figure.prepare(every)


def _frame(figure: Figure[Any], settings: Any) -> Chart | str:
    try:
        return figure.build(settings)
    except InputError as error:
        return str(error)
