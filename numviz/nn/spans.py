"""Finding the numbers in a batch of labels, in shapes that the batch's own shape fixes.

Each label is spelled out as atoms: a run of digits, a point, a comma, a sign or something else.
Numbers are found among the atoms, so it does not matter where a tokenizer cuts them.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from numviz.nn.grammar import Grammar, after, running, total
from numviz.nn.separators import UNSEEN
from numviz.nn.spelling import BLANK, DIGITS, HIDDEN, Atom, Piece, atoms_of
from numviz.nn.tables import Tables, is_free_to_read
from numviz.nn.vocabulary import NumberVocabulary

# A longer run of digits is an identifier, and would overflow the losses.
MOST_DIGITS = 40
# Nobody truncates examples to fewer tokens than this.
SHORTEST_TRUNCATION = 16


class Text(NamedTuple):
    """The labels, and what else is known of the text that they come from."""

    labels: Tensor
    ignore_index: int
    context: Tensor | None = None
    position_ids: Tensor | None = None


class Spans(NamedTuple):
    """Each tensor but the last has one entry for each position of the text, row after row."""

    ids: Tensor
    run: Tensor  # how many numbers have begun so far
    member: Tensor  # whether it holds digits of a number that can be read
    side: Tensor  # -1 before that number's point, 1 after it, and 0 if it holds it or there is none
    decimals: Tensor  # how many of that number's digits follow its point
    minus: Tensor  # whether it holds the minus sign of a number
    unread: Tensor  # how many numbers that cannot be read have their first labelled digit in it
    ends: Tensor  # how many numbers end in it, read or not
    scored: Tensor  # whether it is a member and has a label
    labelled: Tensor  # the positions of the labels

    def total(self, amounts: Tensor) -> Tensor:
        """Give each member the sum of `amounts` over its number."""
        return total(self.run, torch.where(self.member, amounts, 0))

    def running(self, amounts: Tensor) -> Tensor:
        """Give each member the sum of whole `amounts` from the start of its number up to itself."""
        return running(self.run, torch.where(self.member, amounts, 0))

    def coverage(self) -> Tensor:
        """Count the numbers with a labelled digit that are read, and those that are not."""
        first = self.scored & (self.running(self.scored.long()) == 1)
        return torch.stack([first.sum(), self.unread.sum()])


class NumberFinder(Tables):
    """Finds numbers along the last dimension of a batch of token ids.

    It reads those that `Grammar` is sure of, unless they have more than `most_digits` digits, or
    digits in a token that is no `Piece`, such as "10th" or "7:30".

    Any text may lie beyond a row, behind an ignored label or before a packed example. A packed
    example ends where the positions restart, unless it may have been truncated. With
    `whole_texts`, a text simply starts or ends at each of these places.
    """

    _spellings: Tensor
    _atoms: Tensor
    _sizes: Tensor
    _traits: Tensor

    def __init__(
        self,
        vocabulary: NumberVocabulary,
        pieces: list[Piece | None],
        most_digits: int,
        whole_texts: bool,
    ) -> None:
        super().__init__()
        self.most_digits = most_digits
        self.grammar = Grammar()
        edge = BLANK if whole_texts else Atom(HIDDEN)
        known: dict[tuple[tuple[Atom, ...], bool, bool], int] = {}
        spellings = []
        # The two added texts are a text's start, and whatever is not a token of the vocabulary.
        for index, (text, piece) in enumerate(
            zip([*vocabulary.texts, "", UNSEEN], [*pieces, None, None], strict=True)
        ):
            atoms = atoms_of(text)
            if atoms[0].kind == HIDDEN:
                atoms = (edge,)
            elif vocabulary.slots and piece:
                atoms = (Atom(DIGITS, joins=False, slot=vocabulary.slots[index]),)
            key = atoms, piece is not None, piece is not None and piece.decimals > 0
            spellings.append(known.setdefault(key, len(known)))
        width = max(len(atoms) for atoms, _, _ in known)
        # The two atoms in front are used only by a token that starts a packed example.
        table = np.array([[BLANK, edge, *x, *[BLANK] * (width - len(x))] for x, _, _ in known])
        self.keep(
            _spellings=np.array(spellings),
            _atoms=table.transpose(2, 0, 1).copy(),  # Field by field, which is faster to read.
            _sizes=np.array([len(atoms) for atoms, _, _ in known]),
            _traits=np.array([traits for _, *traits in known]),
        )

    def forward(self, text: Text) -> Spans:
        ids, asked, restarts, labelled = self._rows(text)
        spelled = self._spellings[ids]
        atoms, owner = self._spell(spelled, restarts)
        digits = atoms[0] == DIGITS
        number, point, minus, sound = self.grammar(atoms)

        def per_token(amounts: Tensor) -> Tensor:
            return torch.zeros_like(ids).scatter_add(0, owner, amounts.long())

        rank = running(number, digits.long())
        first, last = digits & (rank == 1), digits & (rank == total(number, digits.long()))
        has_label = digits & asked[owner]
        first_label = has_label & (running(number, has_label.long()) == 1)
        after_point = running(number, point.long()) > 0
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
            & (total(number, (digits & ~fits[owner]).long()) == 0)
            & (total(number, atoms[1]) <= self.most_digits)
        )

        decimals = total(number, atoms[1] * after_point)
        side = torch.where(after_point, 1, -(total(number, point.long()) > 0).long())
        each = count.clamp_min(1)
        member = per_token(digits & readable) > 0
        return Spans(
            ids=ids,
            run=per_token(first & readable).cumsum(0),
            member=member,
            side=torch.where(holds_point, 0, per_token(side * digits) // each),
            decimals=per_token(decimals * digits) // each,
            minus=per_token(minus & after(readable)) > 0,
            unread=per_token(first_label & ~readable),
            ends=per_token(last),
            scored=member & asked,
            labelled=labelled,
        )

    def _rows(self, text: Text) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Join the rows, each between two edges.

        Return the ids, which of them are labels, how many atoms part each from a packed example
        before it, and where the labels are.
        """
        start, unseen = len(self._spellings) - 2, len(self._spellings) - 1
        ids = labels = torch.atleast_1d(text.labels)
        if text.context is not None:
            ids = pad(labels, (text.context.shape[-1] - ids.shape[-1], 0), value=text.ignore_index)
        asked = ids != text.ignore_index
        if text.context is not None:
            ids = torch.where(asked, ids, text.context)
        ids = ids.masked_fill((ids == text.ignore_index) | (ids < 0) | (ids >= start), unseen)
        ids = pad(ids, (1, 0), value=unseen if text.context is None else start)
        ids = pad(ids, (0, 1), value=unseen)
        restarts = torch.zeros_like(ids)
        if text.position_ids is not None:
            restarts = restarts + pad(_atoms_between(text.position_ids), (2, 1))
        positions = torch.arange(ids.numel(), device=ids.device).reshape(ids.shape)
        labelled = positions[..., -1 - labels.shape[-1] : -1]
        return ids.flatten(), pad(asked, (1, 1)).flatten(), restarts.flatten(), labelled.flatten()

    def _spell(self, spelled: Tensor, restarts: Tensor) -> tuple[Tensor, Tensor]:
        """Return the fields of the atoms in reading order, and the position that each is from.

        Where counting the atoms would mean a wait, there is room for the most that there can be,
        and the last edge is drawn out to fill it.
        """
        sizes, width = self._sizes[spelled] + restarts, self._atoms.shape[2]
        room = int(sizes.sum()) if is_free_to_read(sizes) else len(spelled) * width
        index = torch.arange(room, device=spelled.device)
        starts = sizes.cumsum(0) - sizes
        owner = torch.zeros_like(index).index_fill(0, starts, 1).cumsum(0) - 1
        within = (index - (starts + restarts - 2)[owner]).clamp_max(width - 1)
        cells = (spelled[owner] * width + within).expand(len(self._atoms), -1)
        return self._atoms.flatten(1).gather(1, cells), owner


def _atoms_between(position_ids: Tensor) -> Tensor:
    """Between neighbours: 0 within an example, 1 for an edge, and 2 for an end and an edge.

    Truncation cuts every long example to one length, so only a batch's longest can have been cut.
    """
    last = position_ids[..., :-1]
    is_whole = (last < position_ids.max()) | (last + 1 < SHORTEST_TRUNCATION)
    # A row may have been cut anywhere, so padding after an example does not show its end.
    is_followed = pad(position_ids.diff()[..., 1:] > 0, (0, 1))
    return (position_ids.diff() <= 0) * (1 + (is_whole & is_followed).long())
