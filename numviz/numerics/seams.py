"""Where a loss switches from one piece to another, or has a pole.

A grid steps over such places. So the loss is run while its torch calls are watched, and wherever
a comparison turns or a part changes sign, the search closes in to neighbouring floats. This works
for a formula and for a user's function alike.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.overrides import TorchFunctionMode

from numviz.losses import BoundLoss
from numviz.numerics.search import Floats

Flags = NDArray[np.bool_]
MOST_SEAMS = 300
"""A periodic loss has no end of them. Those nearest to 1 are kept."""
_ZOOM, _ROUNDS = np.linspace(0, 1, 17), 14
# Where the loss is looked at on each side of a seam, as shares of its position.
_BESIDE = np.array([0, 2.0**-46, 2.0**-38, 2.0**-20, 0.1])[:, None]
_CHOICES = {"min", "max", "minimum", "maximum", "clamp", "clip", "clamp_min", "clamp_max"}
_STAIRS = {"floor", "ceil", "round", "trunc", "floor_divide", "floordiv"}
_STEPS = {"sign", "sgn", "heaviside", "copysign", "atan2", "arctan2", "hardshrink"}


@dataclass(frozen=True)
class Lines:
    """Lines through the plane of (v, t). On each, one of the two is fixed and the other moves."""

    fixed: Floats
    moves_v: Flags

    def pairs(self, line: NDArray[np.intp], x: Floats) -> Floats:
        """The v and t of the points at `x` on these lines."""
        fixed, moves_v = self.fixed[line], self.moves_v[line]
        return np.array([np.where(moves_v, x, fixed), np.where(moves_v, fixed, x)])


@dataclass(frozen=True)
class Seams:
    line: NDArray[np.intp]
    """Which line each lies on."""
    ends: Floats
    """Two rows: the last position before each seam, and the first after it."""
    losses: Floats
    """Indexed by side, by the distances of `_BESIDE`, and by seam."""
    switches: Flags
    """Whether an operation that can jump, such as a comparison, turns there."""

    @property
    def is_pole(self) -> Flags:
        """The loss has no value there alone, or grows without bound toward it."""
        at, nearest, _, near, _ = abs(self.losses).max(0)
        is_gap = ~np.isfinite(at) & np.isfinite(near)
        return np.asarray(is_gap | ((at > 4 * nearest) & (nearest > 100 * near) & (near > 0)))

    @property
    def is_pit(self) -> Flags:
        """A pole toward which the loss falls without bound, from either side."""
        _, nearest, nearer, near, _ = self.losses.swapaxes(0, 1)
        falls = (nearest < nearer) & (nearer - nearest > (near - nearer) / 10) & (nearer < near)
        return np.asarray(self.is_pole & falls.any(0))

    def is_jump(self, noise: float) -> Flags:
        """The loss changes far more across the seam than beside it, and more than rounding does."""
        step = abs(self.losses[1, 0] - self.losses[0, 0])
        beside = abs(self.losses[:, 2] - self.losses[:, 1]).max(0)
        rounding = noise + 1e-9 * np.nan_to_num(abs(self.losses[:, -1]), posinf=0).min(0)
        return np.asarray(self.switches & (step > 10 * beside + rounding))


def find_seams(loss: BoundLoss, lines: Lines, grid: Floats) -> Seams:
    """The seams that lie between neighbours of `grid`, which rises, on any of the lines."""
    line = np.arange(len(lines.fixed))
    x = np.tile(grid, (len(line), 1))
    for _ in range(_ROUNDS + 1):
        pieces, branches = _pieces(loss, *lines.pairs(line[:, None], x))
        rows, columns = np.nonzero(pieces[:, 1:] != pieces[:, :-1])
        sizes = np.log(abs(lines.pairs(line[rows], x[rows, columns])) + 1e-300)
        kept = abs(sizes).sum(0).argsort(kind="stable")[:MOST_SEAMS]
        rows, sides = rows[kept], columns[kept] + np.array([[0], [1]])
        line, ends, switches = line[rows], x[rows, sides], np.not_equal(*branches[rows, sides])
        if not len(line):
            break
        x = ends[0, :, None] + np.diff(ends.T) * _ZOOM
        x[:, -1] = ends[1]
    # A seam at 0 has no size of its own, so it takes that of the line's fixed value.
    size = np.where(ends.all(0), abs(ends).max(0), abs(lines.fixed[line]))
    beside = np.where(ends.all(0), ends, 0)[:, None] + np.array([-_BESIDE, _BESIDE]) * size
    losses = loss.values(*torch.from_numpy(lines.pairs(line, beside))).detach().numpy()
    return Seams(line, ends, losses, switches)


def _pieces(loss: BoundLoss, v: Floats, t: Floats) -> tuple[Floats, Floats]:
    """For each pair, a number that changes at every seam, and one that changes at a switch."""
    pair = torch.from_numpy(v), torch.from_numpy(t)
    with torch.no_grad(), _Watcher(v.shape) as watcher:
        loss.loss.formula(*pair, **loss.constants)
    branches = _checksum(watcher.switches, v.shape)
    return _checksum(watcher.signs, v.shape) + branches * 2**20, branches


def _checksum(labels: list[Tensor], shape: tuple[int, ...]) -> Floats:
    total = torch.zeros(shape, dtype=torch.float64, device="cpu")
    for place, label in enumerate(labels):
        # Scattered whole weights, so that two changes at one seam do not cancel.
        total.add_(label, alpha=pow(7, place + 9, 65521))
    return total.numpy()


class _Watcher(TorchFunctionMode):
    """Notes, for each pair, the sign of every step and the side that every choice takes."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.shape = shape
        self.signs: list[Tensor] = []
        self.switches: list[Tensor] = []

    def __torch_function__(
        self,
        function: Callable[..., Any],
        _: Any,
        arguments: Sequence[Any] = (),
        kwargs: Any = None,
    ) -> Any:
        result = function(*arguments, **kwargs or {})
        if not isinstance(result, Tensor) or result.shape != self.shape:
            return result
        name = getattr(function, "__name__", "").strip("_")
        if name in ("remainder", "mod", "fmod"):
            self.switches.append(torch.div(*arguments).floor().remainder(7).nan_to_num())
        elif name in _STAIRS or not result.is_floating_point():
            self.switches.append(result.double().remainder(7).nan_to_num())
        elif name in _CHOICES:
            self.signs.append(result == arguments[0])
        else:
            (self.switches if name in _STEPS else self.signs).append(result.sign())
        return result
