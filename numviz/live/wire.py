"""Charts as bytes for the browser; `static/wire.js` reads them.

A packet has three parts, each after its length as a uint32:

1. A summary in JSON.
2. Deflated, so that a sweep's frames share their structure: the frames in JSON, where an array is
   `{"#": [number, count]}`, and the exact arrays as float64.
3. The rough arrays. A value is cut to 13 binary digits, whatever its size, and what a straight line
   through the two before it misses takes one byte. Larger misses follow as int16, and then int32.
   This part is deflated too.

An array that repeats another, or its beginning, is stored once.

A batch of frames is written as one, with their `count`. In it `{"@": [...]}` has a value for each
stop, `{"##": [number, count]}` names the first of a run of arrays, `{"first": items, "counts":
[...]}` is the beginning of some items, and `{"*": items}` is spliced into its list.
"""

import struct
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import orjson
from isal import isal_zlib
from numpy.typing import NDArray

from numviz.figures.chart import Axis, Chart, Series
from numviz.figures.stops import Beginning, PerStop, Spliced, all_of

_SHOWN = ("panels", "table", "readouts", "notes", "share_y", "description")
_DROPPED_BITS = 8
_NARROW = 1 / 4
"""Values that span less than this share of their size stay exact. Others are off by 0.2 px."""
_SAMPLES = np.linspace(0, 1, 8)


class Packet:
    """Collects frames: each is a chart, or the message that says why there is none."""

    def __init__(self) -> None:
        self._frames: list[orjson.Fragment] = []
        self._arrays: list[NDArray[np.float64]] = []
        """Each is one array, or has a row for each stop."""
        self._count = 0
        self._by_start: dict[bytes, list[tuple[int, int, bytes]]] = {}
        self._magnified: list[int] = []
        # Frames mostly share the very same arrays. Each is held, so that its id stays its own.
        self._met: dict[int, tuple[Any, range, orjson.Fragment]] = {}

    def add(self, frame: Chart | str, count: int = 1, **more: Any) -> None:
        """With a `count`, the chart stands for so many stops."""
        if isinstance(frame, str):
            self._frames.append(orjson.Fragment(orjson.dumps({"error": frame} | more)))
            return
        if count > 1:
            more["count"] = count
        for arrays, dimensions, axis in _plotted(frame):
            is_magnified = _is_narrow(axis)
            if not (count > 1 or is_magnified):
                continue
            for part in arrays:
                values = part.items if isinstance(part, Beginning) else part
                if not (isinstance(values, np.ndarray) and values.size):
                    continue
                if count > 1 and values.ndim > dimensions and id(values) not in self._met:
                    self._keep_rows(values)
                if is_magnified:
                    self._plain(values)
                    self._magnified += self._met[id(values)][1]
        fields = {name: getattr(frame, name) for name in _SHOWN} | more
        self._frames.append(orjson.Fragment(orjson.dumps(fields, default=self._plain)))

    def to_bytes(self, *, rough: bool = False, **summary: Any) -> bytes:
        """`rough` keeps only what a drag can show."""
        counts = [count for rows in self._arrays for count in [rows.shape[1]] * len(rows)]
        values = np.concatenate(self._arrays or [np.empty(0)], axis=None, dtype="<f8")
        is_rough, codes = [False] * len(counts), b""
        if rough and counts:
            is_rough, values, codes = _roughened(values, np.array(counts), self._magnified)
        text = orjson.dumps({"frames": self._frames, "counts": counts, "rough": is_rough})
        # ISA-L writes zlib's format about eight times as fast.
        body, codes = (isal_zlib.compress(x, 1) for x in (_framed(text, values.tobytes()), codes))
        return _framed(orjson.dumps(summary), body, codes)

    def _plain(self, value: Any) -> Any:
        if met := self._met.get(id(value)):
            return met[2]
        if isinstance(value, PerStop):
            return {"@": value.values}
        if isinstance(value, Beginning):
            return {"first": value.items, "counts": value.counts}
        if isinstance(value, Spliced):
            return {"*": value.items}
        if isinstance(value, np.generic):
            return value.item()
        row = np.asarray(value, np.float64).reshape(1, -1)
        if not row.size:
            return []
        number = self._keep(row)
        place = orjson.Fragment(b'{"#":[%d,%d]}' % (number, row.size))
        self._met[id(value)] = value, range(number, number + 1), place
        return place

    def _keep(self, row: NDArray[np.float64]) -> int:
        """Return the number of a stored array that begins with this one."""
        data = row.tobytes()
        alike = self._by_start.setdefault(data[:64], [])
        for number, index, other in reversed(alike[-4:]):
            if other.startswith(data):
                return number
            if data.startswith(other):
                alike[alike.index((number, index, other))] = number, index, data
                self._arrays[index] = row
                return number
        alike.append((self._count, len(self._arrays), data))
        return self._append(row).start

    def _keep_rows(self, values: NDArray[np.float64]) -> None:
        rows = values.reshape(len(values), -1)
        numbers = self._append(rows)
        place = orjson.Fragment(b'{"##":[%d,%d]}' % (numbers.start, rows.shape[1]))
        self._met[id(values)] = values, numbers, place

    def _append(self, rows: NDArray[np.float64]) -> range:
        self._arrays.append(rows)
        self._count += len(rows)
        return range(self._count - len(rows), self._count)


def summary(packet: bytes) -> dict[str, Any]:
    """A chart's `values`, or a sweep's `stops` and those of them that `failed`."""
    (length,) = struct.unpack_from("<I", packet)
    fields: dict[str, Any] = orjson.loads(packet[4 : 4 + length])
    return fields


def _framed(*parts: bytes) -> bytes:
    return b"".join(piece for part in parts for piece in (struct.pack("<I", len(part)), part))


def _plotted(chart: Chart) -> Iterator[tuple[Iterable[Any], int, Axis]]:
    """What is drawn along each axis, and how many dimensions it has in a single chart."""
    for panel in chart.panels:
        series = [*_drawn_at_any_stop(panel.series)]
        parts: list[Any] = [*series, panel.grid] if panel.grid else series
        yield (part.x for part in parts), 1, panel.x
        yield (part.y for part in parts), 1, panel.y
        if panel.grid:
            yield (one.z for one in series), 1, panel.grid.scale
            yield (panel.grid.z, panel.grid.marks), 2, panel.grid.scale


def _drawn_at_any_stop(parts: Iterable[Any]) -> Iterator[Series]:
    for part in parts:
        if isinstance(part, Series):
            yield part
        elif isinstance(part, Spliced) and isinstance(part.items, Beginning):
            yield from part.items.items


def _is_narrow(axis: Axis) -> bool:
    """At any stop."""
    ranges = (ends for one in all_of(axis) for ends in all_of(one.range) if ends)
    return any(abs(high - low) < _NARROW * abs(low) for low, high in ranges)


def _roughened(
    values: NDArray[np.float64], counts: NDArray[np.int64], exact: list[int]
) -> tuple[list[bool], NDArray[np.float64], bytes]:
    """Return which arrays are wide enough to be cut short, the other values, and the codes."""
    # An array is wide if a few of its values are.
    samples = values[(counts.cumsum() - counts + _SAMPLES[:, None] * (counts - 1)).astype(int)]
    low, high = np.fmin.reduce(samples), np.fmax.reduce(samples)
    is_wide = np.where(low > 0, low < (1 - _NARROW) * high, high > (1 - _NARROW) * low)
    is_wide[exact] = False
    # A float's leading bits are close to its logarithm, so a smooth curve stays smooth in them.
    words: NDArray[np.int32] = values.view("<i4")[1::2]
    others = values[:0]
    if not is_wide.all():
        is_cut = np.repeat(is_wide, counts)
        words, others = words[is_cut], values[~is_cut]
    codes = np.zeros(len(words) + 2, "<i4")
    np.add(words, 1 << _DROPPED_BITS - 1, out=codes[2:])
    codes >>= _DROPPED_BITS
    misses = np.diff(codes, 2)
    parts = []
    for kind, most in (("i1", 127), ("<i2", 32767)):
        large = np.flatnonzero(np.abs(misses) > most)
        small = misses.astype(kind)
        small[large] = -most - 1
        parts.append(small.tobytes())
        misses = misses[large]
    return is_wide.tolist(), others, _framed(*parts, misses.tobytes())
