"""What a live figure asks of its host: one chart, or a sweep of them."""

import math
import time
from collections.abc import Callable, Generator, Mapping
from typing import Any, TypeVar

from numviz.errors import InputError, quoted
from numviz.figures.figure import Figure
from numviz.figures.settings import Slider, controls_of, with_value, write_settings
from numviz.live.spec import departures, has_sweep
from numviz.live.wire import Packet
from numviz.tokenizers.hub import NeedsDownload

T = TypeVar("T")
Job = Generator[None, None, T]
"""Work that yields between small steps, so that its host can attend to others."""

PATIENCE_SECONDS = 0.1
FEWEST_FRAMES = 9
EXACT = "exact:"
"""Before a slider's name, this asks for float64, as a zoomed chart needs."""


def chart_packet(figure: Figure[Any], settings: Any, rejected: Mapping[str, str]) -> Job[bytes]:
    """One chart at full precision, with the settings as they were understood."""
    packet = Packet()
    try:
        yield from prepared(figure, [settings])
        add_frame(packet, figure, settings, captioned=True)
    except NeedsDownload as error:
        packet.add(str(error), need={"model": error.model, "weights": error.weights})
    values = write_settings(settings)
    return packet.to_bytes(values=values, rejected=rejected, **departures(figure, settings))


def sweep_packet(
    figure: Figure[Any],
    settings: Any,
    name: str,
    is_crowded: Callable[[], bool],
    *,
    is_late: bool = False,
) -> Job[tuple[bytes, bool]]:
    """The chart at every stop of one slider, and whether no stop was left out.

    Stops are built from coarse to fine. On a crowded server the finer ones are left out once the
    visitor has waited long enough, so a drag moves in larger steps instead of not at all. With
    `is_late` that wait is expected, so they are not even prepared.
    """
    deadline = -math.inf if is_late else time.monotonic() + PATIENCE_SECONDS
    return _sweep(figure, settings, name, lambda: time.monotonic() > deadline and is_crowded())


def _sweep(
    figure: Figure[Any], settings: Any, name: str, must_end: Callable[[], bool]
) -> Job[tuple[bytes, bool]]:
    is_exact, name = name.startswith(EXACT), name.removeprefix(EXACT)
    slider = controls_of(settings).get(name)
    if not isinstance(slider, Slider):
        raise InputError(f"There is no slider {quoted(name)}.")
    if not has_sweep(figure, name):
        raise InputError(f"The slider {quoted(name)} has no sweep.")
    number = int if slider.whole else float
    order = _coarse_to_fine(len(slider.stops))[: FEWEST_FRAMES if must_end() else None]
    every = {stop: with_value(settings, name, number(slider.stops[stop])) for stop in sorted(order)}
    yield from prepared(figure, list(every.values()))
    packet = Packet()
    stops: list[int] = []
    failed: list[int] = []
    for stop in order:
        if len(stops) >= FEWEST_FRAMES and must_end():
            break
        if not add_frame(packet, figure, every[stop], captioned=slider.playable):
            failed.append(stop)
        stops.append(stop)
        yield
    # A playable slider rests on its sweep's frames, so they are exact.
    data = packet.to_bytes(rough=not (is_exact or slider.playable), stops=stops, failed=failed)
    return data, len(stops) == len(slider.stops)


def _coarse_to_fine(count: int) -> list[int]:
    """The two ends, the middle, the quarters, and so on."""
    levels = (2**level for level in range(count.bit_length() + 1))
    shares = (part / parts for parts in levels for part in range(parts + 1))
    return list(dict.fromkeys(round(share * (count - 1)) for share in shares))


def prepared(figure: Figure[Any], every: list[Any]) -> Job[None]:
    if figure.prepare:
        yield from figure.prepare(every)


def add_frame(packet: Packet, figure: Figure[Any], settings: Any, *, captioned: bool) -> bool:
    """Add the chart and return True, or add the message that says why there is none."""
    try:
        chart = figure.build(settings)
        more = {"caption": figure.caption(settings)} if captioned else {}
    except NeedsDownload:
        raise
    except InputError as error:
        packet.add(str(error), setting=error.setting)
        return False
    packet.add(chart, **more)
    return True


def finished(job: Job[T]) -> T:
    """Run a job to its end, where nobody else waits."""
    try:
        while True:
            next(job)
    except StopIteration as end:
        result: T = end.value
        return result
