"""The settings of the descent race, and the runs that they ask for."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from numviz.analysis.descent.hills import require_sizes, symlog_for
from numviz.analysis.descent.runs import STEPS, Path, Run
from numviz.analysis.descent.shared_paths import shared_paths
from numviz.figures.common import signed_magnitude
from numviz.figures.loss_settings import LossSettings, loss_choices
from numviz.figures.settings import choice, slider
from numviz.figures.stops import (
    all_of,
    each,
)
from numviz.figures.swept_loss import settings_of
from numviz.losses import BoundLoss

OPTIMISER_LABELS = {"sgd": "SGD", "momentum": "Momentum", "rmsprop": "RMSProp", "adam": "Adam"}


@dataclass(frozen=True)
class RaceSettings(LossSettings):
    step: int = slider(STEPS, 0, STEPS, "Step", whole=True, playable=True)
    losses: tuple[str, ...] = loss_choices(("mall", "ntl", "msle", "mse"))
    optimiser: str = choice("sgd", OPTIMISER_LABELS, "Optimiser")
    parameter: str = choice("log", {"v": "v itself", "log": "its logarithm"}, "The optimiser moves")
    rate: float = slider(0.1, 1e-6, 1e3, "Learning rate", log=True)
    start: float = signed_magnitude(0.01, "Start")
    target: float = signed_magnitude(100.0, "Target t")

    @functools.cached_property
    def symlog(self) -> float:
        return _symlog(self.start, self.target)

    @functools.cached_property
    def lanes(self) -> dict[BoundLoss, Run]:
        course = self.start, self.target, self.rate
        return {
            loss: each(Run)(loss.loss, *course, settings_of(loss), self.symlog)
            for loss in map(self.bound, self.losses)
        }

    def paths(self, optimiser: str) -> dict[BoundLoss, Path]:
        found = shared_paths(optimiser, self.parameter == "log").of(_runs([self]))
        return {loss: each(found.__getitem__)(run) for loss, run in self.lanes.items()}


@each
def _symlog(start: float, target: float) -> float:
    require_sizes(start=start, target=target)
    return symlog_for(start, target) if min(start, target) <= 0 else 0


def _runs(every: Sequence[RaceSettings]) -> set[Run]:
    return {run for s in every for lane in s.lanes.values() for run in all_of(lane)}


def prepare(every: Sequence[RaceSettings]) -> Iterator[None]:
    """Compute the paths that are not yet known. A sweep has one optimiser and one parameter."""
    return shared_paths(every[0].optimiser, every[0].parameter == "log").compute(_runs(every))
