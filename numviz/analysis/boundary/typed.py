"""The boundary's lists and edits as people type them."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from numviz.errors import InputError, quoted
from numviz.reading import read_number
from numviz.writing.numbers import short_text

_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?")
_BY_COMMAS = re.compile(r"[0-9.e+-]+(,[0-9.e+-]+)+")


def entries_of(listing: str) -> list[str]:
    """Split at semicolons, and at commas that a space follows."""
    return [part.strip() for part in re.split(r";|,\s", listing) if part.strip()]


def read_numbers(listing: str, *, expects_several: bool = True) -> tuple[list[Decimal], list[str]]:
    """Return a list's numbers, and notices on how they were read.

    A list of one makes no boundary, so 1999,2000 alone is two numbers and not 1999.2.
    """
    entries, notices, whole = entries_of(listing), [], listing.strip()
    if expects_several and _THOUSANDS.fullmatch(whole):
        notices.append(f"Read {quoted(whole)} as one number. Separate several with semicolons.")
    elif expects_several and _BY_COMMAS.fullmatch(whole):
        entries = whole.split(",")
        notices.append(
            f"Read {quoted(whole)} as {len(entries)} numbers. If a comma is a decimal mark, "
            "separate the numbers with semicolons."
        )
    readings = [read_number(entry) for entry in entries]
    return [r.value for r in readings], notices or [r.note for r in readings if r.note]


def read_edits(entries: Iterable[str]) -> dict[int, list[float]]:
    """Read entries such as "2 = 0.9 : 0.1", whose positions count from 1, as `edits`."""
    edits = {}
    for entry in entries:
        position, _, shares = (part.strip() for part in entry.partition("="))
        if not (position.isdecimal() and len(position) < 5 and shares):
            raise InputError(f"Write {quoted(entry)} as position = p : p, as in 2 = 0.9 : 0.1.")
        if int(position) - 1 in edits:
            raise InputError(f"Position {int(position)} is edited twice.")
        edits[int(position) - 1] = [float(read_number(p).value) for p in shares.split(":")]
    return edits


def edit_notices(edits: Mapping[int, Sequence[float]]) -> list[str]:
    """Say which positions' probabilities do not add up to 1, and what they become."""
    return [
        f"Position {index + 1}'s probabilities add up to {short_text(float(f'{total:.12g}'))}, so "
        f"they are scaled to {' : '.join(short_text(p / total, 3) for p in shares)}."
        for index, shares in edits.items()
        if (total := sum(shares)) > 0 and not math.isclose(total, 1)
    ]
