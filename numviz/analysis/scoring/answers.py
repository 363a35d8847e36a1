"""Written answers to numbers, for `--extract last|first|REGEX`."""

import math
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from numviz.errors import InputError, quoted
from numviz.reading import find_numbers, read_number
from numviz.reading.numbers import is_number
from numviz.reading.tables import NumberColumn, Table, is_numeric, read_numbers
from numviz.reading.tables.cells import Cells, matches

ENDS = {"first": 0, "last": -1}
# RE2 takes time in proportion to the text and to the pattern with its repeats written out.
MOST_PATTERN, MOST_UNFOLDED, MOST_SEARCHED = 200, 2000, 200_000
_SECONDS, _SECONDS_PER_BYTE = 5, 0.3e-6
_BATCH_BYTES = 1 << 16


@dataclass(frozen=True)
class Answers(NumberColumn):
    """A column whose numbers were taken out of its text."""

    found: pa.ChunkedArray = field(default_factory=lambda: pa.chunked_array([], pa.string()))
    """Each number, written plainly, or "" where there is none."""

    @property
    def cells(self) -> pa.ChunkedArray:
        return self.found

    def problem(self, row: int) -> str | None:
        if row in self.table.broken or self.found[row].as_py():
            return self.table.broken.get(row)
        text = self.table.columns[self.name][row].as_py().strip()
        return f"no answer was found in {quoted(text)}" if text else "empty"

    def _read(self, row: int, text: str) -> Decimal:
        return read_number(text, decimal=".").value


def read_answers(table: Table, names: Sequence[str], extract: str) -> dict[str, NumberColumn]:
    """A cell that is a number counts as it is. In any other, `extract` says which number counts."""
    # Where a point is not the format's rule, the columns of plain numbers show the mark.
    plain = [n for n in names if not table.point_is_usual and is_numeric(table, n)]
    numbers = read_numbers(table, plain)
    marks = {column.mark for column in numbers.values()} - {None}
    decimal = table.options.decimal or ("," if marks == {","} else None)
    shown = next(c.evidence for c in numbers.values() if c.mark) if marks == {","} else None
    source = "--decimal" if table.options.decimal else shown or "the rule for prose"
    columns: dict[str, NumberColumn] = {}
    for name in names:
        cells = table.columns[name]
        if decimal != "," and name not in numbers and Cells(cells).plain[0] == ".":
            columns |= read_numbers(table, [name])
            continue
        known = numbers.get(name)
        if known and not np.isnan(known.floats).any() and not matches(cells, "%|percent").any():
            columns[name] = known
            continue
        typed = table.typed.get(name, np.zeros(len(table), dtype=bool))
        mark = (known and known.mark) or decimal
        texts = (text for part in cells.chunks for text in part.to_pylist())
        searched = _searched(cells, extract)
        found = [
            _answer(text, part, ENDS.get(extract, 0), "." if is_typed else mark)
            for text, part, is_typed in zip(texts, searched, typed, strict=True)
        ]
        floats = np.array([float(text or math.nan) for text in found])
        evidence = known.evidence if known else source
        found_cells = pa.chunked_array([found], pa.string())
        lists = int(matches(cells, r"(?s)^\[.*,.*\]$").sum())
        note = f"{quoted(name)} has a list in {lists:,} rows. Each is searched as one text."
        notes = [note] if lists else []
        columns[name] = Answers(table, name, floats, mark or ".", notes, evidence, found_cells)
    return columns


def _answer(text: str, searched: str, end: int, decimal: str | None) -> str:
    # As in a sentence, a percent sign is a unit.
    bare = re.sub(r"(?i)%|percent", "", text) if len(text) < 200 else ""
    if is_number(bare):
        try:
            return str(read_number(bare, decimal=decimal).value)
        except InputError:
            return ""
    # A window's edge may cut a number or a range, so the answer must stand clear of it.
    for size in (200, 2000, 20_000, len(searched)):
        numbers = find_numbers(searched[-size:] if end else searched[:size], decimal=decimal)
        if len(numbers) > 3 or size >= len(searched):
            break
    return str(numbers[end].value) if numbers else ""


def _searched(cells: pa.ChunkedArray, extract: str) -> Iterator[str]:
    """Each cell, or what the pattern's first match holds in its groups."""
    if extract in ENDS:
        yield from (text for part in cells.chunks for text in part.to_pylist())
        return
    whole, groups = _compiled(extract)
    sizes = pc.binary_length(cells).to_numpy()
    if sizes.max() > MOST_SEARCHED:
        raise InputError(f"A pattern can search answers of at most {MOST_SEARCHED:,} bytes.")
    deadline = time.thread_time() + _SECONDS + _SECONDS_PER_BYTE * sizes.sum()
    starts = np.unique(np.cumsum(sizes + 1) // _BATCH_BYTES, return_index=True)[1].tolist()
    for start, stop in zip(starts, [*starts[1:], len(cells)], strict=True):
        part = cells[start:stop].combine_chunks()
        held = pc.replace_substring_regex(part, whole, groups, max_replacements=1)
        texts = pc.if_else(pc.match_substring_regex(part, extract), held, "").to_pylist()
        if (paused := time.thread_time()) > deadline:
            raise InputError("The pattern of --extract takes too long. Make it simpler.")
        yield from texts
        deadline += time.thread_time() - paused


def _compiled(pattern: str) -> tuple[str, str]:
    """A pattern for the whole cell, and the replacement that keeps the answer."""
    repeats = re.findall(r"(\)?)\{(?:\d*,)?(\d{1,4}),?\}", pattern[: MOST_PATTERN + 1])
    nested = math.prod(max(int(count), 1) for group, count in repeats if group)
    unfolded = (len(pattern) + sum(int(count) for group, count in repeats if not group)) * nested
    if len(pattern) > MOST_PATTERN or unfolded > MOST_UNFOLDED:
        raise InputError(
            f"The pattern of --extract may have {MOST_PATTERN} characters, and {MOST_UNFOLDED:,} "
            "with its counted repeats written out."
        )
    whole, probe = f"^(?s:.*?)({pattern})(?s:.*)$", pa.array([""])
    try:
        for each in (pattern, whole):
            pc.match_substring_regex(probe, each)
    except (pa.ArrowInvalid, UnicodeError) as error:
        raise InputError(
            f"--extract takes last, first or a regular expression, and {quoted(pattern)} is none "
            f"({str(error).rpartition('expression: ')[2][:100]}). There is no looking ahead or "
            r"behind: put the number in a group, as in '#### (\S+)'."
        ) from None
    for last in range(9, 1, -1):
        try:
            pc.replace_substring_regex(probe, whole, f"\\{last}")
        except pa.ArrowInvalid:  # It has fewer groups.
            continue
        return whole, "\n".join(f"\\{group}" for group in range(2, last + 1))
    return whole, r"\1"
