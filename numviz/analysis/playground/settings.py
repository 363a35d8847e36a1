"""The playground's controls, and the runs that they stand for."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cachetools import TTLCache, cached

from numviz.analysis.landscape import Landscape
from numviz.analysis.playground.data import OUTLIER_DECADES, Data, make_data
from numviz.analysis.playground.network import OPTIMISERS, STEPS, Regime, Training
from numviz.analysis.playground.surface import PATH_EVERY, run_landscape
from numviz.figures.loss_settings import LossSettings, loss_choices
from numviz.figures.settings import choice, slider, toggle
from numviz.losses import BoundLoss

VIEWS = {"fits": "Fits", "points": "Points", "map": "Map", "surface": "3-D"}
SHAPES = {"growth": "Growth", "peak": "Peak", "stairs": "Stairs", "waves": "Waves"}
DATA, TRAINING = "Data", "Training"
# One loss's run takes 0.1 MB with its surface, and a whole class may be scrubbing their own.
KEPT_RUNS, KEPT_SECONDS = 400, 600


@dataclass(frozen=True)
class RunSettings(LossSettings):
    """All but the data."""

    step: int = slider(STEPS, 0, STEPS, "Training step", step=PATH_EVERY, whole=True, playable=True)
    view: str = choice(
        "fits", VIEWS, "View",
        help="Points shows which of them each loss listens to. Map and 3-D show the loss surface.",
    )  # fmt: skip
    losses: tuple[str, ...] = loss_choices(("mall", "ntl", "msle"))
    optimiser: str = choice("adam", OPTIMISERS, "Optimiser", group=TRAINING)
    rate: float = slider(Regime.rate, 1e-6, 1, "Learning rate", log=True, group=TRAINING)
    seed: int = slider(0, 0, 20, "Seed", whole=True, typed_up_to=10**6, group=TRAINING)

    def runs(self, data: Data) -> "Runs":
        losses = tuple(map(self.bound, self.losses))
        return _runs(data, losses, Regime(self.optimiser, self.rate, self.seed))

    @property
    def shows_surface(self) -> bool:
        return self.view in ("map", "surface")


@dataclass(frozen=True)
class DataSettings:
    shape: str = choice("growth", SHAPES, "Shape", group=DATA)
    span: float = slider(
        12, 0.5, 24, "Span, in decades", step=0.5, group=DATA, help="A decade is a factor of ten."
    )
    middle: float = slider(1.0, 1e-12, 1e12, "Middle value", log=True, group=DATA)
    noise: float = slider(0.1, 0, 1, "Noise, in decades", step=0.05, group=DATA)
    outliers: float = slider(
        0, 0, 40, "Outliers, %", step=2.5, group=DATA,
        help=f"Points that lie {OUTLIER_DECADES} decades too high.",
    )  # fmt: skip
    signs: bool = toggle(False, "Negative values too", group=DATA)


@dataclass(frozen=True)
class PlaygroundSettings(RunSettings, DataSettings):
    @property
    def data(self) -> Data:
        return make_data(
            self.shape, self.span, self.middle, self.noise, self.outliers / 100, self.signs,
            self.seed,
        )  # fmt: skip


class Runs(Training):
    """A training and its surfaces. Everyone who waits for them advances the same work."""

    def __init__(self, data: Data, losses: Sequence[BoundLoss], regime: Regime) -> None:
        super().__init__(data, losses, regime)
        self.surfaces: dict[int, Landscape | None] = {}
        self._steps, self._lock = self.train(), threading.Lock()
        self._failure: Exception | None = None

    def compute(self, with_surfaces: bool) -> Iterator[None]:
        while self._advance():
            yield
        for row in range(len(self.losses) if with_surfaces else 0):
            if row not in self.surfaces:
                self.surfaces[row] = run_landscape(self, row)
                yield

    def _advance(self) -> bool:
        with self._lock:
            if self._failure:  # A generator that has raised looks like one that has finished.
                raise self._failure
            try:
                return next(self._steps, self) is None
            except Exception as error:
                self._failure = error
                raise


_runs = cached(
    TTLCache(KEPT_RUNS, KEPT_SECONDS, getsizeof=lambda runs: len(runs.losses) or 1),
    lock=threading.Lock(),
)(Runs)
