"""The costs between thousands of numeric tokens, from a table far smaller than all their pairs.

The targets are cut into bands of neighbouring values. Against a token well outside a band, a cost
is a smooth function of the target's logarithm. So a target's row is a weighted sum of a few rows
that its band shares, by Chebyshev interpolation. The tokens in and around the band keep their
exact costs.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

PairCosts = Callable[[Tensor, Tensor], Tensor]

NODES = 8
# A band spans at most this much of ln t, and tokens within MARGIN times its span count as near.
WIDEST, MARGIN = 1.5, 0.45
NEAR_TOKENS = 384
# With fewer tokens, the table is no faster than computing the costs.
FEWEST_TOKENS = 1500
MOST_BYTES = 64 << 20
# The relative error that is allowed at a band's ends, where interpolation is at its worst.
TOLERANCE = 1e-5


@dataclass(frozen=True)
class BandedCosts:
    """A float32 table on the CPU, for K tokens in B bands."""

    node_costs: Tensor
    """(B·NODES, K): every token's cost against each band's nodes."""
    near: Tensor
    """(B, NEAR_TOKENS): the tokens around each band."""
    band: Tensor
    """(K,): each target's band."""
    weights: Tensor
    """(K, NODES): each target's weights for its band's nodes."""
    near_costs: Tensor
    """(K, NEAR_TOKENS): each target's costs for the tokens around its band."""

    def rows(self, targets: Tensor) -> Tensor:
        """Return the costs of all tokens, (rows, K), given each row's true token."""
        band = self.band[targets]
        nodes = band[:, None] * NODES + torch.arange(NODES, device="cpu")
        # Unlike a matrix product, this keeps its precision under autocast and TF32 settings.
        weights = self.weights[targets]
        costs = embedding_bag(nodes, self.node_costs, per_sample_weights=weights, mode="sum")
        near_costs = self.near_costs.index_select(0, targets)
        return costs.scatter_(1, self.near.index_select(0, band), near_costs)

    @classmethod
    def build(cls, values: Tensor, pair_costs: PairCosts) -> Self | None:
        """Return the table, or None if it would not pay or would not be accurate.

        `pair_costs(v, t)` takes float64 values (K,) and (rows, 1), and gives float32.
        """
        size = len(values)
        if size < FEWEST_TOKENS or values.min() < 0:
            return None
        ordered, order = values.sort()
        bands = list(_bands(ordered.numpy()))
        if 4 * size * (len(bands) * NODES + NEAR_TOKENS) > MOST_BYTES:
            return None
        table = cls(
            node_costs=values.new_empty(len(bands) * NODES, size, dtype=torch.float32),
            near=torch.stack([order[near] for _, near in bands]),
            band=torch.empty_like(order),
            weights=values.new_empty(size, NODES, dtype=torch.float32),
            near_costs=values.new_empty(size, NEAR_TOKENS, dtype=torch.float32),
        )
        for index, (members, near) in enumerate(bands):
            targets, truths = order[members], ordered[members, None]
            nodes, weights = _interpolation(truths[:, 0])
            table.band[targets], table.weights[targets] = index, weights.float()
            table.near_costs[targets] = pair_costs(ordered[near], truths)
            costs = pair_costs(values, torch.cat([nodes[:, None], truths[[0, -1]]]))
            table.node_costs[index * NODES : (index + 1) * NODES] = costs[:NODES]
            if not table.rows(targets[[0, -1]]).allclose(costs[NODES:], rtol=TOLERANCE, atol=0):
                return None
        return table


def _bands(ordered: np.ndarray) -> Iterator[tuple[slice, slice]]:
    """Cut rising values into the widest bands that fit. Yield each with the values around it."""
    start = 0
    while start < len(ordered):
        low = ordered[start]
        highs = ordered[start : start + NEAR_TOKENS]
        highs = highs[highs <= low * math.exp(WIDEST)]
        reach = (highs / low) ** MARGIN if low else np.ones_like(highs)
        firsts = ordered.searchsorted(low / reach, "left")
        stops = ordered.searchsorted(highs * reach, "right")
        # Targets of one value need no exact neighbours, as their nodes are that value.
        count = int(((stops - firsts <= NEAR_TOKENS) | (highs == low)).sum())
        first = min(int(firsts[count - 1]), len(ordered) - NEAR_TOKENS)
        yield slice(start, start + count), slice(first, first + NEAR_TOKENS)
        start += count


def _interpolation(targets: Tensor) -> tuple[Tensor, Tensor]:
    """Return the Chebyshev nodes in ln t for rising targets, and each target's weights for them."""
    low = targets[0]
    logarithms = (targets / low).log() if low else targets
    span = logarithms[-1]
    degrees = torch.arange(NODES).to(targets)
    node_angles = (degrees + 0.5) * math.pi / NODES
    angles = (2 * logarithms / span - 1).nan_to_num(0).acos()
    # T_n(cos θ) = cos nθ, and these polynomials are orthogonal over the nodes.
    products = (angles[:, None] * degrees).cos() @ (degrees[:, None] * node_angles).cos()
    return low * (span * (1 + node_angles.cos()) / 2).exp(), (2 * products - 1) / NODES
