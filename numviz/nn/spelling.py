"""A token's text as the atoms of a number, and as digits that could replace another token's."""

import functools
import re
from typing import NamedTuple

from numviz.nn.vocabulary import UNSPACED

# The kinds of atom. After OPEN (a space, a bracket, a currency) a point or a minus sign can start
# a number. After WORD it cannot.
OPEN, WORD, DIGITS, POINT, COMMA, MINUS, PLUS, EXPONENT = range(8)
# As many digits as a 64-bit integer holds.
EXACT_DIGITS = 18

_KINDS = {".": POINT, ",": COMMA, "-": MINUS, "+": PLUS, "e": EXPONENT, "E": EXPONENT}
_KINDS |= dict.fromkeys(" \t\r\n([{<>=~≈±*/:;|$£€¥", OPEN)
# Not \d, which also takes other scripts' digits.
_STRETCHES = re.compile(r"[0-9]+|[^0-9]+")
_YEAR = re.compile(rf"{UNSPACED}(19|20)[0-9][0-9]")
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
    year: bool = False
    slot: int = 0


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
    if _YEAR.fullmatch(text):
        return (Atom(DIGITS, 4, joins=False, year=True),)
    atoms: list[Atom] = []
    for stretch in _STRETCHES.findall(text.removeprefix(UNSPACED)):
        if "0" <= stretch[0] <= "9":
            atoms.append(Atom(DIGITS, len(stretch), text[0] != UNSPACED, stretch[0] == "0"))
        else:
            atoms += _marks(stretch[-2:], len(stretch) > 2)
    return tuple(atoms) or (Atom(OPEN),)


@functools.lru_cache(maxsize=4096)
def _marks(characters: str, shortened: bool) -> list[Atom]:
    return [Atom(WORD)] * shortened + [Atom(_KINDS.get(mark, WORD)) for mark in characters]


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
