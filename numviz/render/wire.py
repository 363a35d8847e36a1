"""Charts as bytes for the browser; `numviz/ui/static/wire.js` reads them.

The layout is a uint32 length, that much JSON, and a block of floats. In the JSON each array is an
[offset, length] into the block. Equal arrays are stored once, which matters in a sweep.
"""

import functools
import json
import operator
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from numviz.figures.chart import Chart, Grid, Series

_ARRAYS = {Series: ("x", "y"), Grid: ("x", "y", "z", "marks")}


class Packet:
    """Collects frames: each is a chart, or the message that says why there is none."""

    def __init__(self) -> None:
        self._frames: list[str] = []
        self._places: dict[bytes, tuple[int, int]] = {}
        self._length = 0
        self._encoder = json.JSONEncoder(
            default=self._plain, separators=(",", ":"), check_circular=False
        )

    def add(self, frame: Chart | str) -> None:
        text = self._encoder.encode({"error": frame} if isinstance(frame, str) else frame)
        if "NaN" in text or "Infinity" in text:  # JavaScript's JSON has neither.
            text = json.dumps(json.loads(text, parse_constant=lambda _: None))
        self._frames.append(text)

    def to_bytes(self, *, compact: bool = False, **fields: Any) -> bytes:
        """`compact` sends float32, far finer than a pixel, if every value fits its range."""
        numbers = np.frombuffer(b"".join(self._places), dtype="<f8")
        if compact:
            try:
                with np.errstate(over="raise", under="raise"):
                    numbers = numbers.astype("<f4")
            except FloatingPointError:
                pass
        rest = json.dumps(fields | {"bytes": numbers.itemsize})[1:]
        header = f'{{"frames":[{",".join(self._frames)}],{rest}'.encode()
        header += b" " * (-(len(header) + 4) % 8)
        return b"".join([struct.pack("<I", len(header)), header, numbers.data])

    def _plain(self, value: Any) -> Any:
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        names, getter = _fields_of(type(value))  # type: ignore[arg-type]
        plain = dict(zip(names, getter(value), strict=True))
        for name in _ARRAYS.get(type(value), ()):
            if plain[name] is not None:
                plain[name] = self._place(plain[name])
        return plain

    def _place(self, values: Any) -> tuple[int, int]:
        data = np.asarray(values, dtype="<f8").tobytes()
        place = self._places.get(data)
        if place is None:
            place = self._places[data] = (self._length, len(data) // 8)
            self._length += place[1]
        return place


@functools.cache
def _fields_of(kind: Any) -> tuple[tuple[str, ...], Callable[[Any], tuple[Any, ...]]]:
    names = tuple(name for name in kind.__slots__ if (kind, name) != (Chart, "data"))
    return names, operator.attrgetter(*names)
