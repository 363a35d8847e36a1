"""A loss on a plane through the weights, and the training path as seen on that plane."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from numviz.analysis.playground.network import Training
from numviz.numerics.search import Floats

CELLS = 41
ALONG, ASIDE, MARGIN = (-0.3, 1.3), (-0.4, 0.6), 0.1
_POINTS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Surface:
    """Distances count the way from the first weights to the last as 1."""

    along: Floats
    aside: Floats
    losses: Floats
    """[aside, along]."""
    path: Floats
    """Each step's along, aside, and true loss, which is not the plane's under it."""
    held: float
    """The share of the path's squared distances from the start that lies in the plane."""

    def changes(self, losses: Floats) -> Floats:
        """Put losses on a scale that all runs share: 0 at the start, and −1 at the run's best.

        A ratio would be upside down for a loss below 0. A run that never falls counts its rise.
        """
        moves = self.path[:, 2] - self.path[0, 2]
        moves = moves[np.isfinite(moves)]
        with np.errstate(all="ignore"):
            return (losses - self.path[0, 2]) / (-moves.min(initial=0) or moves.max(initial=0) or 1)


def slice_weights(training: Training, row: int) -> Generator[None, None, Surface | None]:
    """Take the plane through the first and last weights that is nearest to the rest of the path.

    There is none if the weights have not moved. It yields between small steps.
    """
    history = training.history[:, row].double()
    moves = history - history[0]
    way = moves[-1]
    if not way.any():
        return None
    along = moves @ way / (way @ way)
    rest = moves - along[:, None] * way
    side = torch.linalg.svd(rest, full_matrices=False).Vh[0] * way.norm()
    aside = rest @ side / (way @ way)
    if aside.sum() < 0:
        side, aside = -side, -aside
    places, plane = torch.stack([along, aside], 1), torch.stack([way, side])
    across, up = _steps(along, *ALONG), _steps(aside, *ASIDE)
    every = torch.cat([history, history[0] + torch.cartesian_prod(up, across).flip(1) @ plane])

    network, means = training.network, []
    for part in every.split(max(_POINTS_AT_ONCE // len(network.inputs), 1)):
        v = network.predict(part)
        means.append(training.losses[row].values(v, network.targets).mean(1))
        yield
    on_path, on_grid = torch.cat(means).split([len(places), CELLS**2])
    return Surface(
        across.numpy(),
        up.numpy(),
        on_grid.reshape(CELLS, CELLS).numpy(),
        np.column_stack([places.numpy(), on_path.numpy()]),
        float((places @ plane).square().sum() / moves.square().sum()),
    )


def _steps(path: Tensor, low: float, high: float) -> Tensor:
    """From `low` to `high`, or further if the path goes there."""
    low, high = min(low, float(path.min()) - MARGIN), max(high, float(path.max()) + MARGIN)
    return torch.linspace(low, high, CELLS, dtype=torch.float64)
