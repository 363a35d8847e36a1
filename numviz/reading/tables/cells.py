"""The number reader over a whole column: pyarrow for common spellings, Python for the rest."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from numviz.errors import InputError
from numviz.reading.numbers import read_number
from numviz.reading.tables.threads import map_in_threads

MAX_RARE_CELLS = 500_000
"""Different cells of a column that may need the number reader itself, at some 20 µs each."""

_GLANCE = 1000
_SHORT = 100  # With fewer characters and no exponent, a number cannot leave float64's range.
_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_AMBIGUOUS = r"^[+-]?[1-9]\d{0,2}\.\d{3}$"
_ZERO = r"^[+-]?[0.]+([eE][+-]?\d{1,3})?$"


class BothWays(NamedTuple):
    """A column read with a decimal point and with a decimal comma; NaN where that fails."""

    cells: pa.ChunkedArray
    point: NDArray[np.float64]
    comma: NDArray[np.float64]

    def marks_shown(self) -> set[str]:
        """The decimal marks without which some cell would be no number."""
        no_point, no_comma = np.isnan(self.point), np.isnan(self.comma)
        shown = {".": no_comma & ~no_point, ",": no_point & ~no_comma}
        return {mark for mark, cells in shown.items() if cells.any()}

    def ambiguous(self) -> NDArray[np.bool_]:
        """The cells that are two different numbers."""
        return (self.point < self.comma) | (self.point > self.comma)

    def choose(self, mark: str, *, strict: bool) -> NDArray[np.float64]:
        """Read with `mark`, and unless `strict` with the other where only that gives a number."""
        first, second = (self.point, self.comma) if mark == "." else (self.comma, self.point)
        return first if strict else np.where(np.isnan(first), second, first)

    def unusual(self, chosen: NDArray[np.float64]) -> NDArray[np.bool_]:
        """The numbers that `float` would not have read the same."""
        return ~np.isnan(chosen) & (~_matches(self.cells, _PLAIN) | (chosen != self.point))


def plain_floats(cells: pa.ChunkedArray) -> NDArray[np.float64] | None:
    """Read a column of nothing but plain numbers, taking points as decimal, or return None."""
    floats = np.empty(len(cells))
    # pyarrow words an error for every cell that fails, so a glance at the first saves seconds.
    head = cells[:_GLANCE].combine_chunks()
    if not _read_plain(head, floats[: len(head)]):
        return None
    starts = np.cumsum([0, *map(len, cells.chunks)])

    def read_chunk(place: int) -> bool:
        return _read_plain(cells.chunk(place), floats[starts[place] : starts[place + 1]])

    return floats if all(map_in_threads(read_chunk, range(cells.num_chunks))) else None


def points_could_group(cells: pa.ChunkedArray) -> bool:
    """Whether a plain column has points, and all of them stand as in 1.234."""
    for part in (cells[:_GLANCE], cells):
        pointed = part.filter(pc.match_substring(part, "."))
        if not _matches(pointed, _AMBIGUOUS).all():
            return False
    return bool(len(pointed))


def _read_plain(cells: pa.Array, out: NDArray[np.float64]) -> bool:
    try:
        np.add(pc.cast(cells, pa.float64()).to_numpy(), 0.0, out=out)  # Adding 0 turns −0 into 0.
    except pa.ArrowInvalid:
        return False
    if not np.isfinite(out).all() or pc.binary_length(cells).to_numpy().max(initial=0) > _SHORT:
        return False
    # What is too small for a float comes out as 0 as well.
    return bool(out.all() or _matches(cells.filter(pa.array(out == 0)), _ZERO).all())


def read_both_ways(cells: pa.ChunkedArray, typed: NDArray[np.bool_] | None) -> BothWays:
    """Read each cell under both conventions. `typed` cells have a point under either."""
    cells = pc.ascii_trim_whitespace(cells)
    lengths = pc.binary_length(cells).to_numpy()
    point, comma = map_in_threads(lambda mark: _read_common(cells, mark, lengths <= _SHORT), ".,")
    rest = np.flatnonzero(np.isnan(point) & np.isnan(comma) & (lengths > 0))
    if rest.size:
        rare = cells.take(rest).combine_chunks().dictionary_encode()
        point[rest], comma[rest] = _read_rare(rare.dictionary)[rare.indices.to_numpy()].T
    if typed is not None:
        comma[typed] = point[typed]
    return BothWays(cells, point, comma)


def _read_common(cells: pa.ChunkedArray, mark: str, short: NDArray[np.bool_]) -> np.ndarray:
    """Read digits in groups of three, a fraction, and an exponent or a currency sign."""
    other = "," if mark == "." else "."
    groupers = (other, " ", "'", "\u00a0", "\u202f")
    grouped = "|".join(rf"[1-9]\d{{0,2}}([{grouper}]\d{{3}})+" for grouper in groupers)
    fraction = rf"([{mark}]\d+)?"
    scientific = rf"\d+{fraction}[eE][+-]?\d\d?"
    money = rf"[$€£]?(\d+|{grouped}){fraction}([ \x{{a0}}]?€)?"
    common = short & _matches(cells, rf"^[+-]?({scientific}|{money})$")
    floats = np.full(len(cells), np.nan)
    if common.any():
        digits = cells.filter(pa.array(common))
        decorated = pc.match_substring_regex(digits, rf"[^0-9eE+{mark}-]")
        if pc.any(decorated).as_py():
            for sign in (*groupers, *"$€£"):
                digits = pc.replace_substring(digits, sign, "")
        digits = pc.replace_substring(digits, ",", ".") if mark == "," else digits
        floats[common] = pc.cast(digits, pa.float64()).to_numpy() + 0.0
    return floats


def _read_rare(texts: pa.Array) -> NDArray[np.float64]:
    floats = np.full((len(texts), 2), np.nan)
    places = np.flatnonzero(_matches(texts, r"\p{Nd}"))
    if places.size > MAX_RARE_CELLS:
        raise InputError(
            f"A column has more than the limit of {MAX_RARE_CELLS:,} different cells that are "
            "not plain numbers. Save it without units or words."
        )
    for place, text in zip(places.tolist(), texts.take(places).to_pylist(), strict=True):
        floats[place] = _float(text, "."), _float(text, ",")
    return floats


def _float(text: str, mark: str) -> float:
    try:
        return float(read_number(text, decimal=mark).value)
    except InputError:
        return math.nan


def _matches(cells: pa.ChunkedArray | pa.Array, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(cells, pattern), dtype=bool)
