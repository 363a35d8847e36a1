"""A token's text as the atoms of a number, and as digits that could replace another token's."""

import functools
import re
from typing import NamedTuple

from numviz.nn.separators import SPACERS, TIES, UNSEEN, spellings
from numviz.nn.vocabulary import UNSPACED

# The kinds of atom. After OPEN (a space, a bracket, a currency) a point or a minus sign can start
# a number. After WORD it cannot. HIDDEN stands for any text at all.
OPEN, WORD, DIGITS, POINT, COMMA, MINUS, PLUS, HIDDEN = range(8)
# As many digits as a 64-bit integer holds.
EXACT_DIGITS = 18

_KINDS = {".": POINT, ",": COMMA, "-": MINUS, "+": PLUS}
_KINDS |= dict.fromkeys(" \t\r\n([{<>=~≈±*/:;|$£€¥", OPEN)
_SEPARATORS = spellings(TIES + SPACERS)
LONGEST_SEPARATOR = max(map(len, _SEPARATORS))
# Each character of a separator has a number, and all other characters share one.
_OTHER = 1
_MARKS = {mark: index for index, mark in enumerate(sorted(set("".join(_SEPARATORS))), 2)}
MARK_BASE = len(_MARKS) + 2
# Not \d, which also takes other scripts' digits.
_STRETCHES = re.compile(r"[0-9]+|[^0-9]+")
_PIECE = re.compile(
    r"(?:[\W_](?<![.])|\.(?![0-9]))*"
    r"(?P<whole>[0-9][0-9,]*)?(?:\.(?P<fraction>[0-9]+))?(?<=[0-9,])(?P<stop>\.?)[\W_]*"
)


class Atom(NamedTuple):
    kind: int
    length: int = 0
    joins: bool = True
    """Whether its digits continue any that come straight before."""
    zero: bool = False
    """Whether its first digit is 0."""
    mark: int = 0
    """Which character it is, unless it is digits or hidden text."""
    slot: int = 0


BLANK = Atom(OPEN, mark=_OTHER)


class Piece(NamedTuple):
    """A numeric token: digits with at most one point among them, and no letters around them."""

    digits: int
    length: int
    decimals: int
    """How many of its digits follow its point."""
    stop: bool
    """Whether a point follows its digits, which is a decimal point if more digits do."""


def atoms_of(text: str) -> tuple[Atom, ...]:
    """One atom for each run of digits and for each character near enough to matter."""
    if text.startswith(UNSEEN):
        return (Atom(HIDDEN),)
    atoms: list[Atom] = []
    for stretch in _STRETCHES.findall(text.removeprefix(UNSPACED)):
        if "0" <= stretch[0] <= "9":
            atoms.append(Atom(DIGITS, len(stretch), text[0] != UNSPACED, stretch[0] == "0"))
        elif len(stretch) <= LONGEST_SEPARATOR and _MARKS.keys() >= set(stretch):
            atoms += _marks(stretch)
        else:  # No separator, so only its end matters: it may open a number, as " -" does.
            atoms += [Atom(WORD, mark=_OTHER)] * (len(stretch) > 2) + _marks(stretch[-2:])
    return tuple(atoms) or (BLANK,)


@functools.lru_cache(maxsize=4096)
def _marks(characters: str) -> list[Atom]:
    return [Atom(_KINDS.get(x, WORD), mark=_MARKS.get(x, _OTHER)) for x in characters]


def code_of(separator: str) -> int:
    """One integer for a separator or a part of one, as `Grammar` computes it from atoms."""
    return sum(_MARKS[mark] * MARK_BASE**place for place, mark in enumerate(separator))


def piece_of(text: str) -> Piece | None:
    """Return the digits of a token such as "12", " $1", "5%", "3." or ",000", or None.

    >>> piece_of(" $1,250.5"), piece_of("10th"), piece_of("7:30")
    (Piece(digits=12505, length=5, decimals=1, stop=False), None, None)
    """
    parts = _PIECE.fullmatch(text)
    if parts is None:
        return None
    fraction = parts["fraction"] or ""
    digits = (parts["whole"] or "").replace(",", "") + fraction
    if not 0 < len(digits) <= EXACT_DIGITS:
        return None
    return Piece(int(digits), len(digits), len(fraction), bool(parts["stop"]))
