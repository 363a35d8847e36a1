"""The descent race: each loss drives the same optimiser from the same start."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from numviz.analysis.descent import OPTIMISERS, STEPS, Run
from numviz.figures.chart import Axis, Chart, Panel, Rule, Series, Table
from numviz.figures.common import LOSS_LABELS, MallConstants, magnitude, preset
from numviz.figures.figure import Figure
from numviz.figures.gradients.race_paths import SharedPaths
from numviz.figures.grids import Points
from numviz.figures.settings import choice, several, slider
from numviz.losses import LOSSES
from numviz.writing.numbers import short_text

MARGIN = 100
ERRORS = (1e-5, 1e2)
_STEPS = np.arange(STEPS + 1.0)
_shared_paths = functools.cache(SharedPaths)


@dataclass(frozen=True)
class RaceSettings(MallConstants):
    step: int = slider(STEPS, 0, STEPS, "Step", whole=True, playable=True)
    losses: tuple[str, ...] = several(("mall", "ntl", "msle", "mse"), LOSS_LABELS, "Losses")
    optimiser: str = choice("sgd", {"sgd": "SGD", "adam": "Adam"}, "Optimiser")
    parameter: str = choice("log", {"v": "v", "log": "log10 v"}, "Parameter")
    rate: float = slider(0.1, 1e-6, 1e3, "Learning rate", log=True)
    start: float = magnitude(0.01, "Start")
    target: float = magnitude(100.0, "Target t")

    def runs(self) -> list[Run]:
        return [
            Run(name, self.start, self.target, self.rate, tuple(self.constants_of(name).items()))
            for name in self.losses
        ]

    @property
    def paths(self) -> SharedPaths:
        return _shared_paths(self.optimiser, self.parameter == "log")


def prepare(every: Sequence[RaceSettings]) -> Iterator[None]:
    """Compute the paths that are not yet known. A sweep has one optimiser and one parameter."""
    yield from every[0].paths.compute({run for s in every for run in s.runs()})


def race(s: RaceSettings) -> Chart:
    for _ in prepare([s]):
        pass
    paths = {run.loss: s.paths.known[run] for run in s.runs()}
    low, high = min(s.start, s.target) / MARGIN, max(s.start, s.target) * MARGIN
    positions: list[Series] = []
    errors: list[Series] = []
    readouts = []
    for place, (name, path) in enumerate(paths.items()):
        label, colour, v = LOSS_LABELS[name], LOSSES[name].colour, path.values[: s.step + 1]
        last, has_failed = len(v) - 1, path.failure and len(v) == len(path.values)
        # What leaves the chart runs along its edge, and v ≤ 0 is infinitely many decades off.
        off = abs(np.log10(_bounded(v, 1e-200, 1e200) / s.target))
        # Later runs are thinner, so that runs which coincide can all be seen.
        behind = len(paths) - 1 - place
        for series, y in ((positions, _bounded(v, low, high)), (errors, _bounded(off, *ERRORS))):
            head = Series(
                label, [last], y[-1:], colour, "points", size=8 + 3 * behind, legend=False
            )
            head.marker = "cross" if has_failed else "dot"
            series += [Series(label, _STEPS[: len(v)], y, colour, size=1.8 + 0.5 * behind), head]
        state = f"{path.failure} at step {last}" if has_failed else f"v = {short_text(v[-1])}"
        readouts.append((label, state))
    x = Axis("Step", range=(-2, STEPS + 3))
    target = Rule("y", s.target, f"t = {short_text(s.target)}")
    return Chart(
        [
            Panel(x, Axis("v", True, (low / 2, high * 2)), positions, "Where each is", [target]),
            Panel(
                x,
                Axis("Decades from the target", True, (ERRORS[0] / 2, ERRORS[1] * 2)),
                errors,
                "How far off",
            ),
        ],
        readouts=readouts,
        data=lambda: Table(
            ("loss", "step", "v"),
            [
                (name, *row)
                for name, path in paths.items()
                for row in enumerate(path.values[: s.step + 1].tolist())
            ],
        ),
    )


def _bounded(values: Points, low: float, high: float) -> Points:
    """Clip, with NaN at the top."""
    return np.maximum(np.fmin(values, high), low)


def script(s: RaceSettings) -> str:
    # Not a loop of its own: a run that bounces chaotically magnifies any other rounding.
    runs = "".join(f"    {run!r},\n" for run in s.runs())
    return f"""\
from numviz.analysis.descent import Run, descend

runs = [
{runs}]
# Each step is one of torch.optim.{OPTIMISERS[s.optimiser].__name__}, in float64.
paths = descend(runs, {s.optimiser!r}, in_logs={s.parameter == "log"}, steps={s.step})

print("loss,step,v")
for run in runs:
    for step, v in enumerate(paths[run].values):
        print(run.loss, step, v, sep=",")
"""


RACE = Figure(
    id="race",
    title="Which loss finds the target?",
    page="race",
    settings=RaceSettings,
    build=race,
    prepare=prepare,
    script=script,
    look_for="Press play. From four decades below the target MALL walks steadily up, NTL and MSLE "
    "barely start, and MSE speeds up until it diverges, which a ✕ marks. Then change the start "
    "and the rate: with a fixed rate, no loss with a sharp minimum comes to rest.",
    formula=r"x \leftarrow x - \eta\,\frac{dL}{dx} \quad\text{(SGD)}, \qquad x = v "
    r"\ \text{ or }\ x = \log_{10} v",
    assumed="torch's SGD and Adam with their defaults, in float64. A run has diverged beyond 1e30, "
    "or below 1e-30 in logs. MALL and the log ratio have no value below 0. A run outside the chart "
    "is drawn along its edge.",
    presets={
        "From far below, only MALL moves": preset(start=1e-6),
        "From above, NTL and MSE overshoot": preset(start=1e6, target=0.01),
        "Adam hides the slope's size": preset(optimiser="adam", rate=0.3),
        "On v itself, MALL overshoots": preset(parameter="v", start=0.01, target=1e-4, rate=0.001),
        "The log ratio keeps up": preset(losses="mall,log-ratio"),
    },
)
