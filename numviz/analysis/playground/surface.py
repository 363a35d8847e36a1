"""A run's loss landscape, on a plane through its first and last weights."""

from torch import Tensor, nn

from numviz.analysis.comparison import LN10
from numviz.analysis.landscape import Landscape, loss_landscape
from numviz.analysis.playground.network import UNITS, Network, Training

PATH_EVERY = 6
"""The path has a point at every this many steps."""
LOSS, PATH = "loss", "path"


def run_landscape(training: Training, row: int) -> Landscape | None:
    """Its loss is named `LOSS`, and its path `PATH`. There is none if no weight has moved."""
    history, network = training.history[::PATH_EVERY, row].double(), training.network
    if (history == history[0]).all():
        return None
    return loss_landscape(
        _Module(network, history[-1]),
        (network.inputs[:, None], network.targets),
        {LOSS: training.losses[row]},
        plane="paths",
        paths={PATH: [_named(weights) for weights in history]},
        through_start=True,
        pulls=False,
        progress=False,
        distributed=False,
    )


class _Module(nn.Module):
    """`Network` for one set of weights."""

    def __init__(self, network: Network, weights: Tensor) -> None:
        super().__init__()
        self.network = network
        self.w1, self.b1, self.w2, self.b2 = map(nn.Parameter, _named(weights).values())

    def forward(self, x: Tensor) -> Tensor:
        network, linear = self.network, nn.functional.linear
        z = linear(linear(x, self.w1, self.b1).tanh(), self.w2, self.b2)
        logarithm = z * (network.reach * LN10) + network.centre * LN10
        return logarithm.sinh() * (2 * network.unit) if network.unit else logarithm.exp()


def _named(weights: Tensor) -> dict[str, Tensor]:
    w1, b1, w2, b2 = weights.split_with_sizes((UNITS, UNITS, UNITS, 1))
    return {"w1": w1[:, None], "b1": b1, "w2": w2[None], "b2": b2}
