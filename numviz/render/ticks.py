"""The tick rule. `live/static/scales.js` has the same one, and a test compares them."""

import math

from numviz.render.parts import Axis
from numviz.render.scales import Span, along, value_at
from numviz.writing.numbers import power_text, tick_text

Ticks = list[tuple[float, str]]
_DECADE_STEPS = (1, 2, 3, 6, 9, 12, 24, 48)


def ticks_of(axis: Axis, span: Span, room: float) -> Ticks:
    """At most about `room` ticks, each as its place along the axis and its text."""
    if axis.ticks:
        placed = ((float(along(axis, value)), text) for value, text in axis.ticks)
        return [(at, text) for at, text in placed if span[0] <= at <= span[1]]
    low, high = (value_at(axis, place) for place in span)
    if axis.symlog:
        ticks = _symlog_ticks(axis, low, high, room)
    else:
        ticks = (_log_ticks if axis.log else _even_ticks)(low, high, room)
    return [(float(along(axis, value)), text) for value, text in ticks]


def _even_ticks(low: float, high: float, room: float) -> Ticks:
    least = (high - low) / room
    if not 1e-307 < least < 1e307:
        return []
    power = 10.0 ** math.floor(math.log10(least))
    step = power * next(factor for factor in (1, 2, 5, 10) if factor * power >= least * 0.999)
    return [(value, tick_text(value)) for value in _multiples(step, low, high)]


def _log_ticks(low: float, high: float, room: float) -> Ticks:
    first, last = math.log10(low), math.log10(high)
    decades = last - first
    if decades < 0.999:
        return _even_ticks(low, high, room)
    has_room = decades < 3.001 and 3 * decades <= room + 1e-9
    if not has_room and decades > 1.999:
        powers = _powers(decades, room, first, last)
        is_everyday = first > -3.5 and last < 4.5
        return [(value, tick_text(value)) for value, _ in powers] if is_everyday else powers
    digits = (1, 2, 5) if has_room else (1, 3)
    values = (float(f"{d}e{power}") for power in _multiples(1, first - 1, last) for d in digits)
    return [(v, tick_text(v)) for v in values if low * (1 - 1e-9) <= v <= high * (1 + 1e-9)]


def _symlog_ticks(axis: Axis, low: float, high: float, room: float) -> Ticks:
    if low >= axis.symlog:
        return _log_ticks(low, high, room)
    if high <= -axis.symlog:
        return _mirrored(_log_ticks(-high, -low, room))
    decades = float(along(axis, high) - along(axis, low))

    def up_to(end: float) -> Ticks:
        ticks = _powers(decades, room, math.log10(axis.symlog), math.log10(end)) if end > 0 else []
        return [tick for tick in ticks if along(axis, tick[0]) >= 0.6 * decades / room]

    ticks = [*_mirrored(up_to(-low)), *([(0.0, "0")] if low <= 0 <= high else []), *up_to(high)]
    return ticks if len(ticks) > 2 or decades > 2 else _even_ticks(low, high, room)


def _powers(decades: float, room: float, first: float, last: float) -> Ticks:
    steps = (step for step in _DECADE_STEPS if step != 2 or decades < 8.999)
    step = next((step for step in steps if decades / step <= room + 1e-9), 96)
    return [(float(f"1e{k}"), power_text(int(k))) for k in _multiples(step, first, last)]


def _mirrored(ticks: Ticks) -> Ticks:
    return [(-value, f"−{text}") for value, text in reversed(ticks)]


def _multiples(step: float, low: float, high: float) -> list[float]:
    first = math.ceil(low / step - 1e-9)
    count = min(math.floor(high / step + 1e-9) - first + 1, 50)
    return [(first + index) * step for index in range(count)]
