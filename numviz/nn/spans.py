"""Finding the numbers in a batch of labels, in shapes that the batch's own shape fixes.

Each label is spelled out as atoms: a run of digits, a point, a comma, a sign or something else.
Numbers are found among the atoms, so it does not matter where a tokenizer cuts them.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from numviz.nn import spelling
from numviz.nn.spelling import COMMA, DIGITS, EXPONENT, MINUS, OPEN, PLUS, POINT, Atom, Piece
from numviz.nn.tables import Tables
from numviz.nn.vocabulary import NumberVocabulary

# A longer run of digits is an identifier, and would overflow the losses.
MOST_DIGITS = 40


class Spans(NamedTuple):
    """Each tensor but the last has one entry for each position of the text, row after row."""

    ids: Tensor
    run: Tensor  # how many numbers have begun so far
    member: Tensor  # whether it holds digits of a number that can be read
    side: Tensor  # -1 before that number's point, 1 after it, and 0 if it holds it or there is none
    decimals: Tensor  # how many of that number's digits follow its point
    minus: Tensor  # whether it holds the minus sign of a number
    unread: Tensor  # how many numbers that cannot be read begin in it
    ends: Tensor  # how many numbers end in it, read or not
    labelled: Tensor  # the positions of the labels

    def total(self, amounts: Tensor) -> Tensor:
        """Give each member the sum of `amounts` over its number."""
        return _total(self.run, torch.where(self.member, amounts, 0))

    def running(self, amounts: Tensor) -> Tensor:
        """Give each member the sum of whole `amounts` from the start of its number up to itself."""
        return _running(self.run, torch.where(self.member, amounts, 0))


class NumberFinder(Tables):
    """Finds numbers along the last dimension of a batch of token ids.

    It reads 12, 3.10, .5 and 1,000,000.5, and lists such as 1,2,3. It leaves unread what may mean
    something else (1.2.3, 1e-5, 12,345,67), has more than `most_digits` digits, or has digits in a
    token that is no `Piece`, such as "10th" or "7:30".
    """

    _spellings: Tensor
    _atoms: Tensor
    _sizes: Tensor
    _traits: Tensor

    def __init__(
        self, vocabulary: NumberVocabulary, pieces: list[Piece | None], most_digits: int
    ) -> None:
        super().__init__()
        self.most_digits = most_digits
        slots = vocabulary.slots.tolist() if vocabulary.has_places else None
        known: dict[tuple[tuple[Atom, ...], bool, bool], int] = {}
        spellings = []
        # The added text stands for ignored labels and the ids of a padded vocabulary.
        for index, (text, piece) in enumerate(
            zip([*vocabulary.written(), " "], [*pieces, None], strict=True)
        ):
            atoms = spelling.atoms_of(text)
            if slots and piece:
                atoms = (Atom(DIGITS, joins=False, slot=slots[index]),)
            key = atoms, piece is not None, piece is not None and piece.decimals > 0
            spellings.append(known.setdefault(key, len(known)))
        width = max(len(atoms) for atoms, _, _ in known)
        self.keep(
            _spellings=np.array(spellings),
            _atoms=np.array(
                [[*atoms, *[Atom(OPEN)] * (width - len(atoms))] for atoms, *_ in known]
            ),
            _sizes=np.array([len(atoms) for atoms, _, _ in known]),
            _traits=np.array([traits for _, *traits in known]),
        )

    def forward(self, labels: Tensor, context: Tensor | None, ignore_index: int) -> Spans:
        ids, labelled = self._text(torch.atleast_1d(labels), context, ignore_index)
        spelled = self._spellings[ids]
        atoms, owner = self._spell(spelled)
        digits = atoms[0] == DIGITS
        number, point, minus, sound = _numbers(atoms)

        def per_token(amounts: Tensor) -> Tensor:
            return torch.zeros_like(ids).index_add(0, owner, amounts.long())

        rank = _running(number, digits.long())
        first, last = digits & (rank == 1), digits & (rank == _total(number, digits.long()))
        after_point = _running(number, point.long()) > 0
        # A token takes part if it is a piece of one number, and its own point is that number's.
        is_piece, has_decimals = self._traits[spelled].unbind(1)
        count = per_token(digits)
        lowest = torch.full_like(ids, len(number)).scatter_reduce(
            0, owner, torch.where(digits, number, len(number)), "amin"
        )
        shared = per_token(digits & (number != lowest[owner])) > 0
        holds_point = per_token(point & (number == lowest[owner])) > 0
        holds_decimals = holds_point & (per_token(digits & after_point) > 0)
        fits = is_piece & ~shared & (holds_decimals | ~has_decimals)
        readable = (
            sound
            & (_total(number, (digits & ~fits[owner]).long()) == 0)
            & (_total(number, atoms[1]) <= self.most_digits)
        )

        decimals = _total(number, atoms[1] * after_point)
        side = torch.where(after_point, 1, -(_total(number, point.long()) > 0).long())
        each = count.clamp_min(1)
        return Spans(
            ids=ids,
            run=per_token(first & readable).cumsum(0),
            member=per_token(digits & readable) > 0,
            side=torch.where(holds_point, 0, per_token(side * digits) // each),
            decimals=per_token(decimals * digits) // each,
            minus=per_token(minus & _after(readable)) > 0,
            unread=per_token(first & ~readable),
            ends=per_token(last),
            labelled=labelled,
        )

    def _text(
        self, labels: Tensor, context: Tensor | None, ignore_index: int
    ) -> tuple[Tensor, Tensor]:
        """Return the ids of all rows, with a blank after each, and where the labels are in them."""
        blank = len(self._spellings) - 1
        ids = labels
        if context is not None:
            context = torch.atleast_1d(context)
            ids = pad(labels, (context.shape[-1] - labels.shape[-1], 0), value=ignore_index)
            ids = torch.where(ids == ignore_index, context, ids)
        ids = ids.masked_fill((ids == ignore_index) | (ids < 0) | (ids > blank), blank)
        ids = pad(ids, (0, 1), value=blank)
        positions = torch.arange(ids.numel(), device=ids.device).reshape(ids.shape)
        return ids.flatten(), positions[..., -1 - labels.shape[-1] : -1].flatten()

    def _spell(self, spelled: Tensor) -> tuple[Tensor, Tensor]:
        """Return the fields of the atoms in reading order, and the position that each is from.

        Tokens have unequal numbers of atoms. The room that is left over repeats the last blank.
        """
        sizes = self._sizes[spelled]
        ends = sizes.cumsum(0)
        index = torch.arange(len(spelled) * self._atoms.shape[1], device=spelled.device)
        starts = ends - sizes
        owner = torch.zeros_like(index).index_fill(0, starts, 1).cumsum(0) - 1
        within = (index - starts[owner]).clamp_max(self._atoms.shape[1] - 1)
        return self._atoms[spelled[owner], within].T, owner


def _numbers(atoms: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Give each atom its number's index, and say if it is its point or sign, and if it is sound."""
    kind, length, joins, zero, year, slot = atoms
    digits = kind == DIGITS
    between = _before(digits) & _after(digits)
    sign = (kind == MINUS) | (kind == PLUS)
    opens = _before((kind == OPEN) | (kind == COMMA))

    # Within an NST number the slots fall, and a comma can follow only its higher ones.
    placed_comma = (kind == COMMA) & between & (_before(slot) > 0)
    joined = digits & _before(digits) & (joins.bool() | (slot < _before(slot)))
    group = _total((~joined).cumsum(0) - 1, length)
    # WordPiece spells "2019. 5" as it does "2019.5". After a year, the first is far more common.
    ends_year = _before(year.bool() & ~_before(kind == POINT))
    point = (kind == POINT) & between & ~ends_year
    leading_point = (kind == POINT) & _after(digits) & (opens | _before(sign))
    signed = sign & _after(digits) & _before((kind == EXPONENT) & _before(digits))
    exponent = signed | _after(signed) | ((kind == EXPONENT) & between)
    comma = (kind == COMMA) & between & ~placed_comma & ~ends_year

    def runs(links: Tensor) -> Tensor:
        return (~(joined | links | _before(links | leading_point))).cumsum(0) - 1

    # Commas group digits if any of them has three digits after it, and part a list if none has.
    links = point | exponent | placed_comma
    chain = runs(links | comma)
    triple = _after(group) == 3
    grouping = comma & (_total(chain, (comma & triple).long()) > 0)
    number = runs(links | grouping)

    points = _running(number, (point | leading_point).long())
    padded = digits & zero.bool() & ~joined
    odd = (
        exponent
        | (points > 1)
        | (grouping & (~triple | (_before(group) > 3) | (points > 0)))
        | (padded & (number != _before(number)) & (_total(number, grouping.long()) > 0))
    )
    # 3,05 is no list.
    odd_list = comma & ~grouping & _after(padded & (group > 1))
    sound = (_total(number, odd.long()) == 0) & (_total(chain, odd_list.long()) == 0)
    minus = (kind == MINUS) & opens & _after(digits | leading_point)
    return number, point | leading_point, minus, sound


# Every row ends with a blank, so nothing that matters wraps around.
def _before(atoms: Tensor) -> Tensor:
    return atoms.roll(1)


def _after(atoms: Tensor) -> Tensor:
    return atoms.roll(-1)


def _sums(run: Tensor, amounts: Tensor) -> Tensor:
    # One to spare: a rising index that starts at 1 can reach the length.
    return amounts.new_zeros(len(amounts) + 1).index_add(0, run, amounts)


def _total(run: Tensor, amounts: Tensor) -> Tensor:
    return _sums(run, amounts)[run]


def _running(run: Tensor, amounts: Tensor) -> Tensor:
    sums = _sums(run, amounts)
    return amounts.cumsum(0) - (sums.cumsum(0) - sums)[run]
