"""The losses at many points of a plane. Each forward pass serves all of them."""

import contextlib
import functools
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from numviz.analysis.landscape.chain import find_chain
from numviz.analysis.landscape.first_layers import FirstLayers
from numviz.analysis.landscape.kernels import convolutions, faster, linear_layers
from numviz.analysis.landscape.objective import Objective, Piece
from numviz.analysis.landscape.pairing import predictions
from numviz.analysis.landscape.planes import Plane
from numviz.analysis.landscape.results import Floats

_MOST_IN_A_BLOCK, _MOST_STACKED = 256, 64
_FEWEST_FOR_VMAP = 32
_LONG_WEIGHTS = 2**20


def grid_points(x: Floats, y: Floats) -> Floats:
    """Every (x, y), row by row, so that their values reshape to [y, x]."""
    return np.stack(np.meshgrid(x, y), -1).reshape(-1, 2)


def losses_at(objective: Objective, plane: Plane, points: Floats, progress: Any) -> Floats:
    """Return the mean of each loss (P, losses) at `points` (P, 2). The model is left at one."""
    # Row by row, and outward from x = 0, so that most points are one step from the last.
    order = np.lexsort((abs(points[:, 0]), points[:, 0] < 0, points[:, 1]))
    totals = np.zeros((len(points), len(objective.criteria)))
    walk = _Walk(objective, plane)
    with warnings.catch_warnings(), contextlib.ExitStack() as stack:
        warnings.filterwarnings("ignore", "There is a performance drop")  # From vmap.
        ways = walk.faster_ways(points[abs(points).sum(1).argmax()], stack) if len(points) else []
        for group in objective.groups():
            way, length = walk.choose(ways, group)
            for start in range(0, len(points), length):
                block = order[start : start + length]
                totals[block] += way(group, points[block])
                progress.update(len(block) * len(group) / objective.piece_count)
    return totals


Way = Callable[[list[Piece], Floats], Floats]
Shortcut = Callable[[], contextlib.AbstractContextManager[None]]


class _Walk:
    """Four ways to the same numbers. Small work is mostly overhead, so it is done in blocks."""

    def __init__(self, objective: Objective, plane: Plane) -> None:
        self.objective, self.plane = objective, plane
        self.moved = {name: objective.weights[name] for name in plane.across}
        self.size = sum(weight.numel() for weight in self.moved.values())
        self.is_wide = all(weight.element_size() >= 4 for weight in self.moved.values())
        self.first_layers = FirstLayers(objective, plane)
        self.place, self.writes = (math.nan, math.nan), 0

    def one_by_one(self, group: list[Piece], points: Floats) -> Floats:
        parts = [
            [self.objective.parts(piece) for piece in group] for _ in self._visit(group, points)
        ]
        totals: Floats = np.sum(parts, 1)
        return totals

    def losses_together(self, group: list[Piece], points: Floats) -> Floats:
        forward = self.objective.forward
        outputs = [
            [predictions(forward(piece.batch, piece.number)).clone() for piece in group]
            for _ in self._visit(group, points)
        ]
        stacks = map(torch.stack, zip(*outputs, strict=True))
        return self._scored(group, stacks, len(points))

    def all_together(self, group: list[Piece], points: Floats) -> Floats:
        def forward(weights: Any, piece: Piece) -> Tensor:
            return predictions(self.objective.forward(piece.batch, weights=weights))

        weights = self.plane.stacked(points)
        stacks = (torch.vmap(lambda w, piece=piece: forward(w, piece))(weights) for piece in group)
        return self._scored(group, stacks, len(points))

    def chained(self, group: list[Piece], points: Floats) -> Floats:
        assert self.chain
        weights = self.plane.stacked(points)
        stacks = (self.chain.run(piece.batch.inputs, weights, len(points)) for piece in group)
        return self._scored(group, stacks, len(points))

    def faster_ways(self, far: Floats, stack: contextlib.ExitStack) -> list[Way]:
        """Try each shortcut on one piece, and keep those that agree with the plain way.

        A loss may read the weights itself, and a model may `view` what has its channels last.
        The faster kernels stay in use until `stack` closes.
        """
        objective, first = self.objective, [next(self.objective.pieces())]
        # One point is near the centre, since far out a loss may have no value to compare.
        both, count = far * np.array([[0.03], [1]]), 2 if self.size <= _LONG_WEIGHTS else 1
        trials, expected = both[:count], self._plain_values(first[0], both)[:count]

        def agrees(way: Way, *shortcuts: Shortcut) -> bool:
            with contextlib.suppress(Exception), contextlib.ExitStack() as trial:
                for shortcut in shortcuts:
                    trial.enter_context(shortcut())
                return np.allclose(way(first, trials), expected, rtol=1e-5, atol=0, equal_nan=True)
            return False

        ways: list[Way] = []
        stacks = self.size <= _LONG_WEIGHTS and all(x.takes_stacks for x in objective.criteria)
        is_narrow = first[0].width <= objective.room / 8
        if stacks and objective.suits_vmap and self.is_wide and is_narrow:
            self.chain = find_chain(objective, first[0].batch, self.moved)
            way = self.chained if self.chain else self.all_together
            ways = [way] if self._length(way, first) > 1 and agrees(way) else []
        shortcuts = [] if self.all_together in ways else self._shortcuts(first[0].width)
        together = stacks and self._length(self.losses_together, first) > 1
        # One trial usually serves for all that is left.
        way = self.losses_together if together else self.one_by_one
        if (together or shortcuts) and not agrees(way, *shortcuts):
            together = together and agrees(way)
            shortcuts = [one for one in shortcuts if agrees(self.one_by_one, one)]
        for shortcut in shortcuts:
            stack.enter_context(shortcut())
        return [*ways, self.losses_together] if together else ways

    def _plain_values(self, piece: Piece, points: Floats) -> Floats:
        """Also see whether the model clips its weights there, if it did not at the centre."""
        writes, self.objective.writes_weights = self.objective.writes_weights, True
        values = []
        for _ in self._visit([piece], points):
            before = self._checksums()
            values.append(self.objective.parts(piece))
            writes = writes or before != self._checksums()
        self.objective.writes_weights = writes
        return np.array(values)

    def _checksums(self) -> list[int]:
        """Of the bits, so that one changed weight among millions shows, and with no copy."""
        bits = (weight.detach().reshape(-1).view(torch.int16) for weight in self.moved.values())
        return [int(one.sum(dtype=torch.int16)) for one in bits]

    def _shortcuts(self, width: float) -> list[Shortcut]:
        kinds = linear_layers(self.objective.model, width), convolutions(self.objective.model)
        found: list[Shortcut] = [functools.partial(faster, layers) for layers in kinds if layers]
        if self.first_layers.layers and not self.objective.writes_weights:
            found.append(self.first_layers.summed)
        return found

    def choose(self, ways: list[Way], group: list[Piece]) -> tuple[Way, int]:
        """The fastest way that has room for this group, and how many points it takes at once."""
        for way in ways:
            if (length := self._length(way, group)) > 1:
                return way, length
        return self.one_by_one, 16 if self.objective.size <= _LONG_WEIGHTS else 1

    def _length(self, way: Way, group: list[Piece]) -> int:
        room = self.objective.room
        if way == self.chained:
            return min(
                room // max(self.size, *(piece.outputs for piece in group)), _MOST_IN_A_BLOCK
            )
        if way == self.all_together:
            length = int(room / max(self.size, *(piece.width for piece in group)))
            return min(length, _MOST_IN_A_BLOCK) if length >= _FEWEST_FOR_VMAP else 1
        return min(room // 4 // max(sum(piece.outputs for piece in group), 1), _MOST_STACKED)

    def _scored(self, group: list[Piece], stacks: Iterator[Tensor], count: int) -> Floats:
        totals = np.zeros((count, len(self.objective.criteria)))
        for piece, stack in zip(group, stacks, strict=True):
            for column, criterion in enumerate(self.objective.criteria):
                if share := piece.shares[column]:
                    means = criterion.stacked_means(stack, piece.batch).cpu().double()
                    totals[:, column] += share * means.numpy()
        return totals

    def _visit(self, group: list[Piece], points: Floats) -> Iterator[None]:
        self.first_layers.use(group)
        moved, across = [x.data for x in self.moved.values()], list(self.plane.across.values())
        # A step reads half as much memory as a fresh sum. Its rounding adds up, so steps go only
        # outward along one row, and never in half precision or from weights that were clipped.
        can_step = self.is_wide and not self.objective.writes_weights
        for x, y in points.tolist():
            (last_x, last_y), writes = self.place, self.objective.count_writes()
            is_step = y == last_y and x * last_x >= 0 and abs(x) > abs(last_x)
            if is_step and can_step and writes == self.writes:
                torch._foreach_add_(moved, across, alpha=x - last_x)
            else:
                for name, weight in self.moved.items():
                    self.plane.at(name, x, y, out=weight.data)
            self.place = self.first_layers.place = x, y
            self.writes = writes
            yield
