"""Place-aware costs: a token is worth the whole number that it would make where it stands."""

import math
import re

import numpy as np
import torch
from torch import Tensor

from numviz.errors import InputError
from numviz.losses import BoundLoss
from numviz.nn.spans import MOST_DIGITS, NumberFinder, Spans, Text
from numviz.nn.spelling import EXACT_DIGITS, piece_of
from numviz.nn.values import NumericTokens
from numviz.nn.vocabulary import NumberVocabulary

# A loss must have a cost among these. Beyond them, a token without one is left to cross-entropy.
_EVERYDAY = (0, 1e-6, 0.05, 0.5, 1, 2, 9, 10, 365, 1e3, 1e6, 1e9, 1e12)
_MINUS = re.compile(r" ?[($]?-([0-9]|$)")
_LARGEST_SHIFT = 2 * MOST_DIGITS


class PlacedTokens(NumericTokens):
    """The tokens that are pieces of numbers. A token that would give a number a second point
    cannot stand there.

    Besides the label's index, a row of `targets` has the number's digits before and after the
    label as two integers, the count of those after, and its `decimals` and `side` from `Spans`.
    """

    digits: Tensor
    shape_of: Tensor
    shapes: Tensor
    is_plain: Tensor
    signs: Tensor
    _tens: Tensor

    def __init__(
        self,
        vocabulary: NumberVocabulary,
        loss: BoundLoss,
        whole_texts: bool,
        most_digits: int = EXACT_DIGITS,
    ) -> None:
        pieces = [piece_of(text) for text in vocabulary.texts]
        if not any(pieces):
            raise InputError("This vocabulary has no numeric token, so there is none to train.")
        faces = [piece.digits / 10**piece.decimals if piece else math.nan for piece in pieces]
        super().__init__(vocabulary.values if vocabulary.has_places else faces, loss)
        self.has_places = vocabulary.has_places
        self.finder = NumberFinder(vocabulary, pieces, most_digits, whole_texts)
        table = np.array([piece for piece in pieces if piece])
        # Tokens of one length, with their points in the same place, move a number's digits alike.
        shapes, shape_of = np.unique(table[:, 1:], axis=0, return_inverse=True)
        # For each id and the two edges: whether it writes a minus sign, and whether it is a space.
        signs = [(bool(_MINUS.match(text)), text == " ") for text in [*vocabulary.texts, "", ""]]
        self.has_signs = any(is_minus for is_minus, _ in signs)
        has_value = ~np.isnan(vocabulary.values.numpy())
        self.keep(
            signs=np.array(signs).T.copy(),
            digits=table[:, 0].copy(),
            shape_of=shape_of.reshape(-1),
            shapes=shapes.T.copy(),
            is_plain=has_value[self.ids.numpy()] & ~table[:, 2:].any(1),
            _tens=10 ** np.arange(EXACT_DIGITS + 1),
        )

    def targets(self, text: Text) -> tuple[Tensor, Tensor]:
        spans: Spans = self.finder(text)
        places = self.places(spans.ids)
        length = self.shapes[0, self.shape_of[places]] * spans.member
        following = (spans.total(length) - spans.running(length)) * spans.member
        unit = self._tens[following]
        whole = spans.total(self.digits[places] * unit)
        before, after = whole // self._tens[following + length], whole % unit
        # Elsewhere the last numeric token stands alone, and has the index -1.
        places = torch.where(spans.scored, places, -1)
        fields = [x * spans.scored for x in (before, after, following, spans.decimals, spans.side)]
        return torch.stack([places, *fields], 1).index_select(0, spans.labelled), spans.coverage()

    def truths(self, targets: Tensor) -> Tensor:
        head, tail, unit, _ = self._frames(targets, self.values.dtype)
        own = self.shape_of[targets[:, :1]]
        return (head + tail + unit * self.digits[targets[:, :1]]).gather(1, own)[:, 0]

    def numbers(self, targets: Tensor) -> tuple[Tensor, Tensor]:
        v, t, gap, usable = self._pairs(targets, self.values.dtype)
        return _settled(v, t, gap, usable), usable

    def costs(self, targets: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        kernel = self._kernel(dtype)
        v, t, gap, usable = self._pairs(targets, dtype if kernel else self.values.dtype)
        if kernel:
            return kernel(v, t, gap), usable
        costs = self.loss.unchecked(_settled(v, t, gap, usable), t).detach().to(dtype)
        finite = costs.isfinite()
        # The label always stays, so that no row is empty.
        return torch.where(finite, costs, 0), usable & (finite | (gap == 0))

    def decode(self, spans: Spans, places: Tensor) -> Tensor:
        """Give each member its number, were the positions to hold the numeric tokens `places`."""
        if self.has_places:
            return spans.total(self.values[places])
        length, decimals, _ = self.shapes[:, self.shape_of[places]]
        decimals = torch.where(spans.side > 0, length, decimals)
        whole = length - decimals
        shift = spans.total(whole) - spans.running(whole) - spans.running(decimals)
        scale = 10 ** shift.clamp(-_LARGEST_SHIFT, _LARGEST_SHIFT).to(self.values.dtype)
        return spans.total(self.digits[places] * scale)

    def _frames(self, targets: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For each row and shape of token, the number is head + tail + unit·digits, if it fits."""
        place, before, after, following, decimals, side = targets[:, :, None].unbind(1)
        length, own_decimals, stop = self.shapes
        points = (own_decimals > 0).long() + stop * (following > 0)
        decimals = torch.where(
            side == 0,
            (own_decimals + following) * (points > 0),
            decimals + (length - length[self.shape_of[place]]) * (side > 0),
        )
        head = before * 10 ** (length + following - decimals).to(dtype)
        tail = after * 10 ** -decimals.to(dtype)
        return head, tail, 10 ** (following - decimals).to(dtype), points + side.abs() <= 1

    def _pairs(self, targets: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return v, t and v − t, and which tokens fit. The digits that v and t share cancel
        before they are added, so the difference is accurate in float32 too."""
        head, tail, unit, fits = self._frames(targets, dtype)
        own = self.shape_of[targets[:, :1]]
        shape_of = self.shape_of.expand(len(targets), -1)
        moving = unit.gather(1, shape_of) * self.digits.to(dtype)
        own_moving = moving.gather(1, targets[:, :1] % len(self.digits))
        fixed = head + tail
        shift = (head - head.gather(1, own)) + (tail - tail.gather(1, own))
        return (
            fixed.gather(1, shape_of) + moving,
            fixed.gather(1, own) + own_moving,
            (moving - own_moving) + shift.gather(1, shape_of),
            fits.gather(1, shape_of),
        )

    def _possible_values(self) -> Tensor:
        return torch.tensor(_EVERYDAY, dtype=torch.float64)


def _settled(v: Tensor, t: Tensor, gap: Tensor, usable: Tensor) -> Tensor:
    """v, made from the gap where that is the more accurate, and t for a token that cannot stand."""
    return torch.where(usable, torch.where(gap.abs() < t / 2, t + gap, v), t)
