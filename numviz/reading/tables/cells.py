"""The number reader over a whole column. It is asked once for each shape of cell, as 1,111.11."""

import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from numviz.errors import InputError
from numviz.reading.numbers import nearest_float

MAX_RARE_CELLS = 500_000
"""Different cells of a column that may need the number reader itself, at some 20 µs each."""
Floats = NDArray[np.float64]

_GLANCE = 1000
_SHORT = 100  # With fewer characters and no exponent, a number cannot leave float64's range.
_SWAPPED = bytes.maketrans(b",.", b".,")
_SHAPE = bytes.maketrans(b"0123456789", b"1" * 10)


class Cells:
    """A column under both decimal marks. `typed` cells have a point under either."""

    def __init__(self, texts: pa.ChunkedArray, typed: NDArray[np.bool_] | None = None) -> None:
        self.texts = texts
        self.typed = np.zeros(len(texts), dtype=bool) if typed is None else typed
        readings = ((mark, _plain(texts, mark)) for mark in ".,")
        self.plain = next((pair for pair in readings if pair[1] is not None), (None, None))
        """The mark with which every cell is a plain number, if there is one, and those numbers."""

    def read(self, mark: str, *, strict: bool = True) -> Floats:
        """The floats, or NaN. Unless `strict`, a cell that needs the other mark gets it."""
        if self.plain[0] == mark and self.plain[1] is not None:
            return self.plain[1]
        first, second = self._both_ways[:: 1 if mark == "." else -1]
        return first if strict else np.where(np.isnan(first), second, first)

    @functools.cached_property
    def witnesses(self) -> dict[str, int]:
        """For each mark, the first row that would be no number without it."""
        if mark := self.plain[0]:
            for part in (self.texts[:_GLANCE], self.texts):
                if not _may_hold(part, mark):
                    continue
                marked = np.asarray(pc.match_substring(part, mark)) & ~self.typed[: len(part)]
                groups = marked.any() and matches(part, rf"^[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}$")
                if (shown := marked & ~np.asarray(groups)).any():
                    return {mark: int(shown.argmax())}
            return {}
        point, comma = np.isnan(self._both_ways)
        needs = {".": comma & ~point, ",": point & ~comma}
        return {mark: int(rows.argmax()) for mark, rows in needs.items() if rows.any()}

    def ambiguous(self) -> NDArray[np.intp]:
        """The rows that are two different numbers, if the column has no witness."""
        if mark := self.plain[0]:
            if not _may_hold(self.texts, mark):
                return np.empty(0, np.intp)
            return np.flatnonzero(np.asarray(pc.match_substring(self.texts, mark)) & ~self.typed)
        return np.flatnonzero(np.abs(self.read(".") - self.read(",")) > 0)

    @functools.cached_property
    def _both_ways(self) -> tuple[Floats, Floats]:
        texts = pc.ascii_trim_whitespace(self.texts)
        both = np.concatenate([_by_shape(part) for part in texts.chunks if len(part)])
        rest = np.flatnonzero(np.isnan(both).all(axis=1))
        rest = rest[matches(texts.take(rest), r"\p{Nd}")]
        rare = texts.take(rest).combine_chunks().dictionary_encode()
        if len(rare.dictionary) > MAX_RARE_CELLS:
            raise InputError(
                f"A column has more than the limit of {MAX_RARE_CELLS:,} different cells that are "
                "not plain numbers. Save it without units or words."
            )
        both[rest] = _one_by_one(rare.dictionary)[rare.indices.to_numpy()]
        both[self.typed, 1] = both[self.typed, 0]
        return both[:, 0].copy(), both[:, 1].copy()


def matches(cells: pa.ChunkedArray | pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Which cells match an RE2 pattern."""
    return np.asarray(pc.match_substring_regex(cells, pattern), dtype=bool)


def _may_hold(texts: pa.ChunkedArray, mark: str) -> bool:
    """One search of the raw bytes, which spares a column of whole numbers one for each cell."""
    buffers = (part.buffers()[2] for part in texts.chunks)
    return any(mark.encode() in data.to_pybytes() for data in buffers if data)


def _plain(texts: pa.ChunkedArray, mark: str) -> Floats | None:
    def read(part: pa.Array, out: Floats) -> bool:
        try:
            cast = pc.cast(_translated(part, _SWAPPED) if mark == "," else part, pa.float64())
        except pa.ArrowInvalid:
            return False
        np.add(cast.to_numpy(), 0.0, out=out)  # Adding 0 turns −0 into 0.
        odd = pc.binary_length(part).to_numpy() > _SHORT
        odd |= np.asarray(pc.ends_with(part, ",")) if mark == "," else False
        # What is too small for a float comes out as 0 as well.
        lost = not out.all() and matches(part.filter(out == 0), r"^[^eE]*[1-9]|\d{4}$").any()
        return bool(np.isfinite(out).all() and not odd.any() and not lost)

    floats = np.empty(len(texts))
    # pyarrow words an error for every cell that fails, so a glance at the first saves seconds.
    if not read(texts[:_GLANCE].combine_chunks(), floats[:_GLANCE]):
        return None
    places = np.split(floats, np.cumsum([*map(len, texts.chunks)]))
    with ThreadPoolExecutor(min(pa.cpu_count(), 4)) as pool:
        return floats if all(pool.map(read, texts.chunks, places)) else None


def _by_shape(texts: pa.Array) -> Floats:
    """Read, under each mark, the cells whose shape is worth just what its digits say."""
    shapes = _translated(texts, _SHAPE).dictionary_encode()
    both = np.full((len(texts), 2), np.nan)
    if 2 * len(shapes.dictionary) > max(len(texts), _GLANCE):  # Sentences.
        return both
    for at, (mark, values) in enumerate(zip(".,", _one_by_one(shapes.dictionary).T, strict=True)):
        pairs = zip(_bare(shapes.dictionary, mark).to_pylist(), values.tolist(), strict=True)
        alike = np.array([nearest_float(bare, ".") == value for bare, value in pairs])
        rows = np.flatnonzero(alike[shapes.indices.to_numpy()])
        bare = _bare(texts.take(rows), mark)
        sound = ~matches(bare, r"^[+-]?0\d|[eE].?\d{3}|.{100}")  # 0,123 has no thousands.
        both[rows[sound], at] = pc.cast(bare.filter(sound), pa.float64()).to_numpy() + 0.0
    return both


def _bare(texts: pa.Array, mark: str) -> pa.Array:
    extras = rf"^.*\(|^[^0-9.,+-]+|[^0-9]+$|[^0-9eE+{mark}-]"
    return pc.replace_substring(pc.replace_substring_regex(texts, extras, ""), ",", ".")


def _translated(texts: pa.Array, table: bytes) -> pa.Array:
    valid, offsets, data = (texts if not texts.offset else pa.concat_arrays([texts])).buffers()
    changed = pa.py_buffer(data.to_pybytes().translate(table))
    return pa.Array.from_buffers(pa.string(), len(texts), [valid, offsets, changed])


def _one_by_one(texts: pa.Array) -> Floats:
    both = [nearest_float(text, mark) for text in texts.to_pylist() for mark in ".,"]
    return np.array(both, dtype=np.float64).reshape(-1, 2)
