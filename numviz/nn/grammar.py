"""Which atoms of a text make one number, and whether its value is beyond doubt."""

import numpy as np
import torch
from torch import Tensor

from numviz.nn.separators import SPACERS, TIES, spellings
from numviz.nn.spelling import (
    COMMA,
    DIGITS,
    HIDDEN,
    LONGEST_SEPARATOR,
    MARK_BASE,
    MINUS,
    OPEN,
    PLUS,
    POINT,
    code_of,
)
from numviz.nn.tables import Tables


class Grammar(Tables):
    """Runs of digits that any notation could tie together make a chain.

    A chain is read if it is a number such as 12, .5 or 1,000,000.5, or a list such as 1,2,3.
    Any other is in doubt, and so is one that could go on in hidden text.
    """

    _codes: Tensor
    _roles: Tensor
    _places: Tensor

    def __init__(self) -> None:
        super().__init__()
        ties, spacers = spellings(TIES), spellings(SPACERS)
        # What may be left of a separator beside hidden text. A space has its own rule.
        both = ties | spacers
        heads = {text[:end] for text in both for end in range(len(text) + 1)} - {" "}
        tails = {text[start:] for text in both for start in range(len(text) + 1)} - {" "}
        gaps = sorted(heads | tails | both, key=code_of)
        roles = [[gap in kind for kind in (ties, spacers, heads, tails)] for gap in gaps]
        self.keep(
            # The last entry is above every code, and has no role.
            _codes=np.array([*map(code_of, gaps), np.iinfo(np.int64).max]),
            _roles=np.array([*roles, [False] * 4]),
            _places=MARK_BASE ** np.arange(LONGEST_SEPARATOR + 1),
        )

    def forward(self, atoms: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Give each atom its number's index, and say if it is its point or sign, and if the
        number is beyond doubt."""
        kind, length, joins, zero, mark, slot = atoms
        digits = kind == DIGITS
        # Within an NST number the slots fall.
        joined = digits & before(digits) & (joins.bool() | (slot < before(slot)))
        run = (~joined).cumsum(0)
        size = total(run, length)
        # WordPiece spells "12. 5" as it does "12.5", and "1, 200" as it does "1,200".
        unspaced = ~joins.bool() & (length > 0)
        tied, cut = self._links(kind, mark, run, size, unspaced)

        between = before(digits) & after(digits)
        opens = before((kind == OPEN) | (kind == COMMA))
        point = (kind == POINT) & after(digits)
        leading_point = point & (opens | before((kind == MINUS) | (kind == PLUS)))
        comma = (kind == COMMA) & between
        begins = leading_point | (digits & ~joined & ~tied & ~before(leading_point))
        chain = begins.cumsum(0)
        doubt = (
            cut
            | (tied & ~before((point & between) | comma))
            | (unspaced & (tied | before(point)))
            | before(point & ~between & ~leading_point)
        )

        # After one of NST's higher slots, a comma can only group digits.
        comma = comma & (before(slot) <= 0)
        triple = after(size) == 3
        # One comma may be a decimal comma, as in 1420,5. Two or more make a list.
        is_list = (total(chain, comma.long()) > 1) & ~_any(chain, doubt | (comma & triple))
        number = (begins | before(comma & is_list)).cumsum(0)
        point = leading_point | (point & between)
        points, grouping = running(number, point.long()), comma & ~is_list
        doubt = (
            doubt
            | (points > 1)
            | (grouping & (~triple | (before(size) > 3) | (points > 0)))
            | (begins & zero.bool() & _any(number, grouping))
        )
        minus = (kind == MINUS) & opens & after(digits | leading_point)
        return number, point, minus, ~_any(number, doubt)

    def _links(
        self, kind: Tensor, mark: Tensor, run: Tensor, size: Tensor, unspaced: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Say where a separator ties digits to those before, and where one may tie digits to
        hidden text. Each is marked on the atom after the separator."""
        digits, hidden = kind == DIGITS, kind == HIDDEN
        # A stretch is an atom of digits or hidden text, with the characters that follow it.
        stretch = (digits | hidden).cumsum(0)
        place = (running(stretch, torch.ones_like(mark)) - 2).clamp(0, LONGEST_SEPARATOR)
        gap = before(total(stretch, mark * self._places[place]))
        entry = torch.searchsorted(self._codes, gap)
        roles = self._roles.index_select(0, entry) & (self._codes[entry] == gap)[:, None]
        is_tie, is_spacer, is_head, is_tail = roles.unbind(1)
        follows_digits, follows_hidden = (before(_any(stretch, x)) for x in (digits, hidden))

        is_spacer = is_spacer | (unspaced & (gap == 0))
        may_be_triple = hidden | (size == 3) | ((size < 3) & _any(run, after(hidden)))
        groups = is_spacer & may_be_triple & (before(total(stretch, size)) <= 3)
        tied = follows_digits & digits & (groups | is_tie)
        cut_after = follows_digits & hidden & (groups | is_head)
        cut_before = follows_hidden & digits & (groups | is_tail)
        return tied, cut_after | cut_before


# Every row lies between two edges, so nothing that matters wraps around.
def before(atoms: Tensor) -> Tensor:
    return atoms.roll(1)


def after(atoms: Tensor) -> Tensor:
    return atoms.roll(-1)


def total(group: Tensor, amounts: Tensor) -> Tensor:
    """Give each entry the sum of `amounts` over its group. `group` is a rising index."""
    return _sums(group, amounts).index_select(0, group)


def running(group: Tensor, amounts: Tensor) -> Tensor:
    """Give each entry the sum of `amounts` from the start of its group up to itself."""
    sums = _sums(group, amounts)
    return amounts.cumsum(0) - (sums.cumsum(0) - sums).index_select(0, group)


def _any(group: Tensor, flags: Tensor) -> Tensor:
    return total(group, flags.long()) > 0


def _sums(group: Tensor, amounts: Tensor) -> Tensor:
    # One to spare: a rising index that starts at 1 can reach the length.
    return amounts.new_zeros(len(amounts) + 1).scatter_add(0, group, amounts)
