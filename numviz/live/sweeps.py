"""What a live figure asks of its host: one chart, or a sweep of them."""

from collections import defaultdict, deque
from collections.abc import Generator, Mapping
from typing import Any, TypeVar

from numviz.errors import InputError, quoted
from numviz.figures.figure import Figure
from numviz.figures.settings import Slider, controls_of, with_value, write_settings
from numviz.figures.stops import PerStop, StopsDiffer, all_of
from numviz.live.spec import departures, has_sweep
from numviz.live.wire import Packet
from numviz.tokenizers.hub import NeedsDownload

T = TypeVar("T")
Job = Generator[None, None, T]
"""Work that yields between small steps, so that its host can attend to others."""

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


def sweep_packet(figure: Figure[Any], settings: Any, name: str) -> Job[bytes]:
    """The chart at every stop of one slider, in as few calls as the figure allows."""
    is_exact, name = name.startswith(EXACT), name.removeprefix(EXACT)
    slider = controls_of(settings).get(name)
    if not isinstance(slider, Slider):
        raise InputError(f"There is no slider {quoted(name)}.")
    if not has_sweep(figure, name):
        raise InputError(f"The slider {quoted(name)} has no sweep.")
    values = [*map(int if slider.whole else float, slider.stops)]

    def batch(stops: list[int]) -> tuple[list[int], Any]:
        value = PerStop([values[stop] for stop in stops]) if stops[1:] else values[stops[0]]
        return stops, with_value(settings, name, value)

    size = max(figure.batch(settings), 1) if figure.batch else 1
    every = list(range(len(values)))
    waiting = deque(batch(every[start : start + size]) for start in every[::size])
    yield from prepared(figure, [at_stops for _, at_stops in waiting])
    packet = Packet()
    sent: list[int] = []
    failed: list[int] = []
    while waiting:
        stops, at_stops = waiting.popleft()
        try:
            if not add_frame(packet, figure, at_stops, len(stops), captioned=slider.playable):
                failed += stops
            sent += stops
        except StopsDiffer as differing:
            groups = defaultdict(list)
            for stop, key in zip(stops, differing.keys, strict=True):
                groups[key].append(stop)
            waiting.extend(map(batch, groups.values()))
        yield
    # A playable slider rests on its sweep's frames, so they are exact.
    return packet.to_bytes(rough=not (is_exact or slider.playable), stops=sent, failed=failed)


def prepared(figure: Figure[Any], every: list[Any]) -> Job[None]:
    if figure.prepare:
        yield from figure.prepare(every)


def add_frame(
    packet: Packet, figure: Figure[Any], settings: Any, count: int = 1, *, captioned: bool
) -> bool:
    """Add the chart and return True, or add the message that says why there is none."""
    try:
        chart = figure.build(settings)
        more = {"caption": figure.caption(settings)} if captioned else {}
    except NeedsDownload:
        raise
    except InputError as error:
        if count > 1:  # Each stop has a message of its own, or none.
            raise StopsDiffer(range(count)) from None
        packet.add(str(error), setting=error.setting)
        return False
    charts = all_of(chart)
    for one in charts:
        packet.add(one, count // len(charts), **more)
    return True


def finished(job: Job[T]) -> T:
    """Run a job to its end, where nobody else waits."""
    try:
        while True:
            next(job)
    except StopIteration as end:
        result: T = end.value
        return result
