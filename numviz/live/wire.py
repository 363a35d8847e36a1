"""Charts as bytes for the browser; `static/wire.js` reads them.

A packet has three parts, each after its length as a uint32:

1. A summary in JSON.
2. Deflated, so that a sweep's frames share their structure: the frames in JSON, where an array is
   `{"#": [number, count]}`, and the exact arrays as float64.
3. The rough arrays. A value is cut to 13 binary digits, whatever its size, and what a straight line
   through the two before it misses takes one byte. Larger misses follow as int16, and then int32.
   This part is deflated too.

An array that repeats another, or its beginning, is stored once.
"""

import struct
from typing import Any

import numpy as np
import orjson
from isal import isal_zlib
from numpy.typing import NDArray

from numviz.figures.chart import Chart

_SHOWN = ("panels", "table", "readouts", "notes", "share_y", "description")
_DROPPED_BITS = 8
_NARROW = 1 / 4
"""Values that span less than this share of their size stay exact. Others are off by 0.2 px."""


class Packet:
    """Collects frames: each is a chart, or the message that says why there is none."""

    def __init__(self) -> None:
        self._frames: list[orjson.Fragment] = []
        self._arrays: list[bytes] = []
        self._by_start: dict[bytes, list[int]] = {}
        self._magnified: set[int] = set()
        self._used: list[int] = []
        # Frames mostly share the very same arrays. Each is held, so that its id stays its own.
        self._met: dict[int, tuple[Any, int, orjson.Fragment]] = {}

    def add(self, frame: Chart | str, **more: Any) -> None:
        if isinstance(frame, Chart):
            fields = {name: getattr(frame, name) for name in _SHOWN}
        else:
            fields = {"error": frame}
        self._frames.append(orjson.Fragment(orjson.dumps(fields | more, default=self._plain)))
        if isinstance(frame, Chart) and _has_narrow_axis(frame):
            self._magnified.update(self._used)
        self._used.clear()

    def to_bytes(self, *, rough: bool = False, **summary: Any) -> bytes:
        """`rough` keeps only what a drag can show."""
        counts = [len(data) // 8 for data in self._arrays]
        is_rough, codes = [False] * len(counts), b""
        if rough and counts:
            is_rough, codes = _roughened(self._arrays, counts, [*self._magnified])
        text = orjson.dumps({"frames": self._frames, "counts": counts, "rough": is_rough})
        exact = (data for data, skip in zip(self._arrays, is_rough, strict=True) if not skip)
        # ISA-L writes zlib's format about eight times as fast.
        body, codes = (isal_zlib.compress(x, 1) for x in (_framed(text, b"".join(exact)), codes))
        return _framed(orjson.dumps(summary), body, codes)

    def _plain(self, value: Any) -> Any:
        if met := self._met.get(id(value)):
            self._used.append(met[1])
            return met[2]
        if isinstance(value, np.generic):
            return value.item()
        data = np.asarray(value, dtype="<f8").tobytes()
        if not data:
            return []
        alike = self._by_start.setdefault(data[:64], [])
        for number in alike[-4:]:
            if data.startswith(self._arrays[number]):
                self._arrays[number] = data
                break
            if self._arrays[number].startswith(data):
                break
        else:
            alike.append(number := len(self._arrays))
            self._arrays.append(data)
        self._used.append(number)
        place = orjson.Fragment(b'{"#":[%d,%d]}' % (number, len(data) // 8))
        self._met[id(value)] = value, number, place
        return place


def summary(packet: bytes) -> dict[str, Any]:
    """A chart's `values`, or a sweep's `stops` and those of them that `failed`."""
    (length,) = struct.unpack_from("<I", packet)
    fields: dict[str, Any] = orjson.loads(packet[4 : 4 + length])
    return fields


def _framed(*parts: bytes) -> bytes:
    return b"".join(piece for part in parts for piece in (struct.pack("<I", len(part)), part))


def _has_narrow_axis(chart: Chart) -> bool:
    for panel in chart.panels:
        for ends in (panel.x.range, panel.y.range, panel.grid and panel.grid.scale.range):
            if ends and abs(ends[1] - ends[0]) < _NARROW * abs(ends[0]):
                return True
    return False


def _roughened(
    arrays: list[bytes], counts: list[int], exact: list[int]
) -> tuple[list[bool], bytes]:
    """Return which arrays are wide enough to be cut short, and their bytes."""
    values = np.frombuffer(b"".join(arrays), "<f8")
    starts = np.cumsum([0, *counts[:-1]])
    low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    is_wide = np.where(low > 0, low < (1 - _NARROW) * high, high > (1 - _NARROW) * low)
    is_wide[exact] = False
    # A float's leading bits are close to its logarithm, so a smooth curve stays smooth in them.
    words: NDArray[np.int32] = values.view("<i4")[1::2]
    if not is_wide.all():
        words = words[np.repeat(is_wide, counts)]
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
    return is_wide.tolist(), _framed(*parts, misses.tobytes())
