"""The descent race: each loss drives the same optimiser from the same start."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numviz.analysis.descent.hills import Hills, Track, require_sizes, symlog_for
from numviz.analysis.descent.outcomes import (
    SETTLING,
    Ending,
    outcome_of,
    place_of,
    places,
    winners,
)
from numviz.analysis.descent.runs import STEPS, Path, Run
from numviz.analysis.descent.shared_paths import shared_paths
from numviz.figures.chart import Axis, Chart, Label, Panel, Rule, Series, Table
from numviz.figures.common import preset, sign_notes, signed_magnitude
from numviz.figures.figure import Figure
from numviz.figures.grids import Points
from numviz.figures.loss_settings import LossSettings, loss_choices
from numviz.figures.settings import choice, slider, write_settings
from numviz.losses import BoundLoss
from numviz.writing.numbers import exact_text, short_text

OPTIMISER_LABELS = {"sgd": "SGD", "momentum": "Momentum", "rmsprop": "RMSProp", "adam": "Adam"}
MARGIN = 2
"""How many decades the chart reaches beyond the start and the target."""
_FAR = 1e100
_STEPS = np.arange(STEPS + 1.0)
_HILLS = Hills(48)
_STEP_AXIS = Axis("Step", range=(-2, STEPS + 3))
_ERROR_AXIS = Axis("Factors of ten off", True, (5e-6, 200))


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
    positions: list[Series] = []
    errors: list[Series] = []
    lanes, readouts, at_target = [], [], [Rule("x", s.target)]
    for row, (loss, path) in enumerate(paths.items()):
        label, colour, hill = loss.label, loss.colour, _HILLS.of(loss, s.target, track)
        last = min(s.step, len(path.values) - 1)
        failure = path.failure if last == len(path.values) - 1 else None
        loss_axis = hill.axis("" if row else "Loss", path.losses[0])
        # Under the run's own name, a print would give the hill marks that pass for positions.
        curve = Series(f"{label} over v", hill.v, hill.losses, colour, size=1.8, legend=False)
        lane = Panel(lane_axis, loss_axis, [curve], loss.loss.title or label, at_target, small=True)
        lanes.append(lane)
        if not np.isfinite(path.losses[0]):
            readouts.append((label, "no finite value here"))
            lane.labels = [_in_the_middle(lane, track, "no finite\nvalue here")]
            lane.series = [] if np.isnan(hill.losses).all() else [curve]
            continue
        state = f"{failure} at step {last}" if failure else f"v = {short_text(path.values[last])}"
        readouts.append((label, state))
        # Later runs are thinner, so that runs which coincide can all be seen.
        behind, end = min(len(paths) - 1 - row, 4), last + 1
        steps, (v, off) = _STEPS[:end], (y[:end] for y in _as_drawn(path, s.target, s.symlog))
        for series, y, axis in ((positions, v, v_axis), (errors, off, _ERROR_AXIS)):
            line = Series(label, steps, y, colour, size=1.8 + 0.5 * behind)
            series += [line, *_mark(line, _STEP_AXIS, axis, bool(failure), 8 + 3 * behind)]
        rolled = Series(label, v, path.losses[:end], colour)
        ball = _mark(rolled, lane_axis, loss_axis, bool(failure), 13)
        lane.series = [curve, *ball]
        if not ball and np.isfinite(path.losses[last]):
            lane.labels = [_in_the_middle(lane, track, "off the chart")]
    target = Rule("y", s.target, f"t = {exact_text(s.target)}")
    history = [
        Panel(_STEP_AXIS, v_axis, positions, "Where each is", [target]),
        Panel(_STEP_AXIS, _ERROR_AXIS, errors, "How far off"),
    ]
    notes = sign_notes(paths) if s.symlog else []
    return Chart(
        [*history, *lanes], readouts=readouts, notes=notes, data=lambda: _data(paths, s.step)
    )


def _mark(run: Series, across: Axis, up: Axis, has_failed: bool, size: float) -> list[Series]:
    """A dot where the run is, if that is in view. A failed run has a cross where it last was."""
    x, y = np.asarray(run.x), np.asarray(run.y)
    (left, right), (bottom, top) = across.range or (0, 0), up.range or (0, 0)
    marker: Any = "cross" if has_failed else "dot"
    for at in reversed(range(0 if has_failed else len(x) - 1, len(x))):
        if left <= x[at] <= right and bottom <= y[at] <= top:
            style: Any = {"marker": marker, "size": size, "legend": False}
            return [Series(run.name, [float(x[at])], [float(y[at])], run.colour, "points", **style)]
    return []


def _in_the_middle(lane: Panel, track: Track, text: str) -> Label:
    x, y = track.value((track.low + track.high) / 2), sum(lane.y.range or ()) / 2
    return Label(x, y, text, side="centre")


@functools.lru_cache(maxsize=128)
def _course(start: float, target: float, symlog: float) -> tuple[Track, Axis, Axis]:
    track = Track.around((start, target), MARGIN, symlog)
    return track, track.axis("Prediction v", 0.3), track.axis("Prediction v", 0.5)


@functools.lru_cache(maxsize=64)
def _as_drawn(path: Path, target: float, symlog: float) -> tuple[Points, Points]:
    """A run's v and its distance from the target. What no axis can hold lies far outside."""
    off = abs(places(path.values, symlog) - place_of(target, symlog))
    return path.values.clip(-_FAR if symlog else 1 / _FAR, _FAR), off.clip(1 / _FAR, _FAR)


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


def _outcomes(field: Field, optimiser: str) -> dict[str, Ending]:
    runs = zip(field.lanes.items(), field.paths(optimiser), strict=True)
    return {loss.label: outcome_of(run, path) for (loss, run), path in runs}


def _result(outcomes: dict[str, Ending]) -> str:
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
        f"a factor of 2 of the target ({logarithm} within 0.3) for {SETTLING} steps or more. It "
        "has diverged beyond 1e30, or below 1e-30 in logs. A ✕ stands where a failed run last was "
        "in that chart."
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
    lead="Press Play, and each ball rolls down its own loss towards the target.",
    look_for="A ball crawls towards the target t where its loss is flat, and is thrown off where "
    "that is steep, which a ✕ marks.",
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
