"""An audit of a whole text, in one pass and in bounded memory."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import BinaryIO

from numviz.analysis.audit.cutters import IdealCutter, RealCutter, cutter_for
from numviz.analysis.audit.result import Audit, Decade, SchemeAudit
from numviz.analysis.audit.ways import Ways
from numviz.analysis.audit.windows import numbers_by_window
from numviz.errors import InputError, quoted
from numviz.reading import Found
from numviz.reading.text import stream_text
from numviz.tokenizers import Tokenizer

DECIMAL_MARKS = {"point": ".", "comma": ","}
LISTED = 10


def audit_text(
    text: str | Iterable[str],
    schemes: str | Sequence[str | Tokenizer] = "nst3",
    *,
    decimal: str | None = None,
    listed: int = LISTED,
) -> Audit:
    """Count a text's numbers by decade, with the tokens that they take where they stand.

    Args:
        text: The text, or its pieces in order, such as an open file. Pieces may end anywhere.
        schemes: One or more names for `get_tokenizer`.
        decimal: "." or "," fixes the decimal mark, as in `find_numbers`.
        listed: How many inconsistently cut spellings, and shapes, to list for each scheme.

    Returns:
        An `Audit`. Its fields, and its `to_dict()`, are those of `numviz tokenize --text --json`.

    Raises:
        InputError: A scheme is unknown or cannot be loaded.

    Examples:
        >>> audit = audit_text("Sales rose from 950 to $1.2 million.", ["nst3", "nst1"])
        >>> [[(row.decade, row.mean_tokens) for row in s.by_decade] for s in audit.schemes]
        [[(2, 1.0), (6, 3.0)], [(2, 3.0), (6, 7.0)]]
    """
    names = [schemes] if isinstance(schemes, str) else schemes
    cutters = {cutter.name: cutter for cutter in map(cutter_for, names)}
    if not cutters:
        raise InputError("Name at least one scheme.")
    characters = numbers = negative = 0

    def measured() -> Iterator[str]:
        nonlocal characters
        for piece in [text] if isinstance(text, str) else text:
            characters += len(piece)
            yield piece

    with contextlib.ExitStack() as stack:
        tallies = [
            _Tally(cutter, stack.enter_context(contextlib.closing(Ways())))
            for cutter in cutters.values()
        ]
        # A real tokenizer releases the GIL, so the next window's numbers are found meanwhile.
        thread = stack.enter_context(ThreadPoolExecutor(1))
        running: list[Future[None]] = []
        for window, found in numbers_by_window(measured(), decimal):
            decades = [value.adjusted() if value else None for _, _, value in found]
            numbers += len(found)
            negative += sum([value.is_signed() for _, _, value in found])
            _finish(running)
            running = [thread.submit(t.add, window, found, decades) for t in tallies if found]
        _finish(running)
        return Audit(characters, numbers, negative, [tally.result(listed) for tally in tallies])


def audit_file(
    file: BinaryIO,
    schemes: Sequence[str],
    *,
    encoding: str | None = None,
    decimal: str | None = None,
    listed: int = LISTED,
    progress: Callable[[int], object] = lambda _: None,
) -> Audit:
    """As `audit_text`, for a file in any usual encoding.

    `decimal` is "point" or "comma", and `progress` gets the length of each piece that is read.
    """
    if decimal is not None and decimal not in DECIMAL_MARKS:
        raise InputError(f"The decimal mark is point or comma, not {quoted(decimal)}.")
    note = None

    def pieces() -> Iterator[str]:
        nonlocal note
        for piece in stream_text(file, encoding=encoding):
            note = piece.note
            progress(len(piece.text))
            yield piece.text

    mark = DECIMAL_MARKS.get(decimal or "")
    audit = audit_text(pieces(), schemes, decimal=mark, listed=listed)
    return replace(audit, note=note)


def _finish(running: list[Future[None]]) -> None:
    for work in running:
        work.result()


class _Tally:
    """One scheme's counts so far."""

    def __init__(self, cutter: IdealCutter | RealCutter, ways: Ways) -> None:
        self._cutter, self._ways = cutter, ways
        self._sizes: Counter[tuple[int | None, int]] = Counter()
        self._unspelled = 0

    def add(self, text: str, numbers: list[Found], decades: list[int | None]) -> None:
        cuts = self._cutter.cut(text, numbers)
        self._sizes.update(zip(decades, cuts.sizes, strict=True))
        self._unspelled += cuts.unspelled
        self._ways.add(cuts.ways)

    def result(self, listed: int) -> SchemeAudit:
        decades = sorted({decade for decade, _ in self._sizes if decade is not None})
        return SchemeAudit(
            self._cutter.name,
            _mean([(size, count) for (_, size), count in self._sizes.items()]),
            self._unspelled,
            self._decade(None),
            [self._decade(decade) for decade in decades],
            self._ways.inconsistency("cut", listed),
            self._ways.inconsistency("pattern", listed),
        )

    def _decade(self, decade: int | None) -> Decade:
        sizes = [(size, count) for (own, size), count in self._sizes.items() if own == decade]
        return Decade(decade, sum(count for _, count in sizes), _mean(sizes))


def _mean(sizes: list[tuple[int, int]]) -> float | None:
    """The mean size of the numbers that have tokens, from (size, count) pairs."""
    with_tokens = sum(count for size, count in sizes if size)
    return sum(size * count for size, count in sizes) / with_tokens if with_tokens else None
