"""The descent race: each loss drives the same optimiser from the same start."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numviz.analysis.descent import STEPS, Path, Run
from numviz.analysis.outcomes import Outcome, outcome_of, place_of, places, winners
from numviz.figures.chart import Axis, Chart, Label, Panel, Rule, Series, Table
from numviz.figures.common import preset, sign_notes, signed_magnitude
from numviz.figures.figure import Figure
from numviz.figures.gradients.hills import Hills, Track, require_sizes, symlog_for
from numviz.figures.gradients.race_paths import shared_paths
from numviz.figures.grids import Points
from numviz.figures.loss_settings import LossSettings, loss_choices
from numviz.figures.settings import choice, slider, write_settings
from numviz.losses import BoundLoss
from numviz.writing.numbers import exact_text, short_text

OPTIMISER_LABELS = {"sgd": "SGD", "momentum": "Momentum", "rmsprop": "RMSProp", "adam": "Adam"}
MARGIN = 2
"""How many decades the chart reaches beyond the start and the target."""
ERRORS = (1e-5, 1e2)
_STEPS = np.arange(STEPS + 1.0)
_HILLS = Hills(48)
_STEP_AXIS = Axis("Step", range=(-2, STEPS + 3))
_ERROR_AXIS = Axis("Factors of ten off", True, (ERRORS[0] / 2, ERRORS[1] * 2))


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
        return symlog_for(self.start, self.target) if min(self.start, self.target) <= 0 else 0

    @functools.cached_property
    def field(self) -> "Field":
        require_sizes(start=self.start, target=self.target)
        losses = tuple(map(self.bound, self.losses))
        return _field(losses, self.start, self.target, self.rate, self.symlog, self.parameter)


@dataclass(frozen=True, eq=False)
class Field:
    """The runs of one race. The frames of a replay share it."""

    lanes: dict[BoundLoss, Run]
    in_logs: bool

    def paths(self, optimiser: str) -> list[Path]:
        return shared_paths(optimiser, self.in_logs).of(self.lanes.values())


@functools.lru_cache(maxsize=128)
def _field(
    losses: tuple[BoundLoss, ...],
    start: float,
    target: float,
    rate: float,
    symlog: float,
    parameter: str,
) -> Field:
    runs = {loss: Run(loss.loss, start, target, rate, loss.settings, symlog) for loss in losses}
    return Field(runs, parameter == "log")


def prepare(every: Sequence[RaceSettings]) -> Iterator[None]:
    """Compute the paths that are not yet known. A sweep has one optimiser and one parameter."""
    races = {s.field: s for s in every}
    paths = shared_paths(every[0].optimiser, every[0].field.in_logs)
    yield from paths.compute({run for field in races for run in field.lanes.values()})
    tracks = [(s, _course(s.start, s.target, s.symlog)[0]) for s in races.values()]
    _HILLS.compute((loss, s.target, track) for s, track in tracks for loss in s.field.lanes)


def race(s: RaceSettings) -> Chart:
    track, v_axis, lane_axis = _course(s.start, s.target, s.symlog)
    paths = dict(zip(s.field.lanes, s.field.paths(s.optimiser), strict=True))
    v, off = _as_drawn(tuple(paths.values()), s.target, track)
    positions: list[Series] = []
    errors: list[Series] = []
    hills, readouts, at_target = [], [], [Rule("x", s.target)]
    for row, (loss, path) in enumerate(paths.items()):
        label, colour, hill = loss.label, loss.colour, _HILLS.of(loss, s.target, track)
        last = min(s.step, len(path.values) - 1)
        has_failed = bool(path.failure) and last == len(path.values) - 1
        loss_axis = hill.axis("" if row else "Loss", path.losses[0])
        bottom, top = loss_axis.range or (0, 1)
        curve = Series(label, hill.v, hill.losses, colour, size=1.8, legend=False)
        lane = Panel(lane_axis, loss_axis, [curve], loss.loss.title or label, at_target, small=True)
        hills.append(lane)
        if has_failed and not last:
            readouts.append((label, "no value here"))
            lane.labels = [Label(s.start, (bottom + top) / 2, "no value\nhere", side="centre")]
            lane.series = [] if np.isnan(hill.losses).all() else [curve]
            continue
        # Later runs are thinner, so that runs which coincide can all be seen.
        behind, end = min(len(paths) - 1 - row, 4), last + 1
        marker: Any = "cross" if has_failed else "dot"
        point: Any = {"colour": colour, "kind": "points", "marker": marker, "legend": False}
        for series, y in ((positions, v[row, :end]), (errors, off[row, :end])):
            series.append(Series(label, _STEPS[:end], y, colour, size=1.8 + 0.5 * behind))
            series.append(Series(label, [last], y[-1:].tolist(), size=8 + 3 * behind, **point))
        height = min(top - 0.07 * (top - bottom), float(path.losses[last]))
        lane.series = [curve, Series(label, [float(v[row, last])], [height], size=13, **point)]
        state = (
            f"{path.failure} at step {last}"
            if has_failed
            else f"v = {short_text(path.values[last])}"
        )
        readouts.append((label, state))
    target = Rule("y", s.target, f"t = {exact_text(s.target)}")
    history = [
        Panel(_STEP_AXIS, v_axis, positions, "Where each is", [target]),
        Panel(_STEP_AXIS, _ERROR_AXIS, errors, "How far off"),
    ]
    notes = sign_notes(paths) if s.symlog else []
    return Chart(
        [*history, *hills], readouts=readouts, notes=notes, data=lambda: _data(paths, s.step)
    )


@functools.lru_cache(maxsize=128)
def _course(start: float, target: float, symlog: float) -> tuple[Track, Axis, Axis]:
    track = Track.around((start, target), MARGIN, symlog)
    return track, track.axis("Prediction v", 0.3), track.axis("Prediction v", 0.5)


@functools.lru_cache(maxsize=16)
def _as_drawn(paths: tuple[Path, ...], target: float, track: Track) -> tuple[Points, Points]:
    """Each run's v and its distance from the target. What leaves a chart runs along its edge."""
    v = np.ones((len(paths), STEPS + 1))
    for row, path in zip(v, paths, strict=True):
        row[: len(path.values)] = path.values
    off = abs(places(v, track.symlog) - place_of(target, track.symlog))
    return track.kept(v), np.maximum(np.fmin(off, ERRORS[1]), ERRORS[0])


def _data(paths: dict[BoundLoss, Path], step: int) -> Table:
    rows = [
        (loss.name, *row)
        for loss, path in paths.items()
        for row in enumerate(path.values[: step + 1].tolist())
    ]
    return Table(("loss", "step", "v"), rows)


def finding(s: RaceSettings) -> str:
    return _who_wins(s.field, s.optimiser)


@functools.lru_cache(maxsize=128)
def _who_wins(field: Field, optimiser: str) -> str:
    """The winner, and whether that is the optimiser's doing."""
    here, name = _outcomes(field, optimiser), OPTIMISER_LABELS[optimiser]
    result = f"With {name}, {_result(here)}."
    # A second race doubles the work. Under SGD it is run only where all visitors share it.
    if len(here) < 2 or (optimiser == "sgd" and field.lanes != RaceSettings().field.lanes):
        return result
    other, changer = ("adam", "Adam") if optimiser == "sgd" else ("sgd", name)
    there, rival = _outcomes(field, other), OPTIMISER_LABELS[other]
    if winners(here) == winners(there):
        return f"{result} With {rival} too, {_result(there)}."
    return f"{result} {changer} changes the winner: with {rival}, {_result(there)}."


def _outcomes(field: Field, optimiser: str) -> dict[str, Outcome]:
    runs = zip(field.lanes.items(), field.paths(optimiser), strict=True)
    return {loss.label: outcome_of(run, path) for (loss, run), path in runs}


def _result(outcomes: dict[str, Outcome]) -> str:
    *others, last = winners(outcomes) or [""]
    if not last:
        return f"no loss arrives in {STEPS} steps"
    if not outcomes[last].step:
        return f"the start is already close, and it stays so under {', '.join([*others, last])}"
    alone = f"{last} arrives{' first,' * (len(outcomes) > 1)}"
    who = f"{', '.join(others)} and {last} tie" if others else alone
    return f"{who} at step {outcomes[last].step}"


def assumed(s: RaceSettings) -> str:
    logarithm = f"asinh(v / {exact_text(s.symlog)}) / ln 10" if s.symlog else "log10 v"
    return (
        f"torch's optimisers with their defaults (momentum 0.9), in float64, moving "
        f"x = {logarithm if s.parameter == 'log' else 'v'}. A run has arrived once it stays within "
        f"a factor of 2 of the target ({logarithm} within 0.3), and has diverged beyond 1e30, or "
        "below 1e-30 in logs. A run outside a chart is drawn along its edge."
    )


def script(s: RaceSettings) -> str:
    # Not a loop of its own: a run that bounces chaotically magnifies any other rounding.
    lanes = s.field.lanes.items()
    runs = "".join(f"    {replace(run, loss=loss.name)!r},\n" for loss, run in lanes)
    return f"""\
import csv
import sys

from numviz.analysis.descent import Run, descend

runs = [
{runs}]
# The steps are those of torch's own optimiser, in float64.
paths = descend(runs, {s.optimiser!r}, in_logs={s.parameter == "log"}, steps={s.step})

table = csv.writer(sys.stdout, lineterminator="\\n")
table.writerow(["loss", "step", "v"])
for run in runs:
    for step, v in enumerate(paths[run].values.tolist()):
        table.writerow([run.loss, step, v])
"""


def _whole(**changes: object) -> Mapping[str, str]:
    """A preset makes its point only on the whole course that it was made for."""
    names = ("losses", "optimiser", "parameter", "rate", "start", "target")
    usual = write_settings(RaceSettings())
    return {name: usual[name] for name in names} | dict(preset(**changes))


RACE = Figure(
    id="race",
    title="Which loss finds the target?",
    page="race",
    settings=RaceSettings,
    build=race,
    prepare=prepare,
    script=script,
    look_for="Press Play. Each ball rolls down its own loss towards the target t: it crawls where "
    "that is flat, and is thrown off where it is steep, which a ✕ marks.",
    finding=finding,
    formula=r"x \leftarrow x - \eta\,\frac{dL}{dx} \quad\text{(SGD, with learning rate }\eta)",
    assumed=assumed,
    presets={
        "From far below, only MALL moves": _whole(start=1e-6),
        "From above, NTL and MSE overshoot": _whole(start=1e6, target=0.01),
        "Adam hides the slope's size": _whole(optimiser="adam", rate=0.3),
        "On v itself, MALL overshoots": _whole(parameter="v", start=0.01, target=1e-4, rate=0.001),
        "The log ratio keeps up": _whole(losses="mall,log-ratio"),
        "Through zero, to a negative target": _whole(
            losses="mall,msle,asinh", start=100, target=-1000
        ),
    },
)
