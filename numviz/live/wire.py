"""Charts as bytes for the browser; `static/wire.js` reads them.

The layout is a uint32 length, that much JSON, and a block of floats. In the JSON each array is an
offset and a count in the block. Equal arrays are stored once, which matters in a sweep.
"""

import contextlib
import struct
from typing import Any

import numpy as np
import orjson

from numviz.figures.chart import Chart

_SHOWN = ("panels", "table", "readouts", "notes", "share_y")


class Packet:
    """Collects frames: each is a chart, or the message that says why there is none."""

    def __init__(self) -> None:
        self._frames: list[orjson.Fragment] = []
        self._places: dict[bytes, dict[str, int]] = {}
        self._length = 0

    def add(self, frame: Chart | str) -> None:
        is_chart = isinstance(frame, Chart)
        fields = {name: getattr(frame, name) for name in _SHOWN} if is_chart else {"error": frame}
        self._frames.append(orjson.Fragment(orjson.dumps(fields, default=self._plain)))

    def to_bytes(self, *, compact: bool = False, **fields: Any) -> bytes:
        """`compact` sends float32, far finer than a pixel, if every value fits its range."""
        numbers = np.frombuffer(b"".join(self._places), dtype="<f8")
        if compact:
            with contextlib.suppress(FloatingPointError), np.errstate(over="raise", under="raise"):
                numbers = numbers.astype("<f4")
        header = orjson.dumps({"frames": self._frames, "bytes": numbers.itemsize, **fields})
        header += b" " * (-(len(header) + 4) % 8)
        return b"".join([struct.pack("<I", len(header)), header, numbers.data])

    def _plain(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        data = np.asarray(value, dtype="<f8").tobytes()
        place = self._places.get(data)
        if place is None:
            place = self._places[data] = {"offset": self._length, "count": len(data) // 8}
            self._length += place["count"]
        return place
