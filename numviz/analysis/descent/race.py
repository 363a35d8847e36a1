"""The descent race: each loss drives the same optimiser from the same start."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np

from numviz.analysis.descent.hills import Course, Track, require_sizes, symlog_for
from numviz.analysis.descent.outcomes import (
    SETTLING,
    Ending,
    outcome_of,
    places,
    winners,
)
from numviz.analysis.descent.runs import STEPS, Path, Run
from numviz.analysis.descent.shared_paths import shared_paths
from numviz.figures.chart import Axis, Chart, Label, Panel, Rule, Series, Table
from numviz.figures.common import batch_of, preset, sign_notes, signed_magnitude, target_rule
from numviz.figures.figure import Figure
from numviz.figures.grids import Points
from numviz.figures.loss_settings import LossSettings, loss_choices
from numviz.figures.settings import choice, slider, write_settings
from numviz.figures.stops import (
    all_of,
    column,
    each,
    first,
    listed,
    only_if,
    padded,
    picked,
    stacked,
)
from numviz.figures.swept_loss import settings_of
from numviz.losses import BoundLoss
from numviz.writing.numbers import exact_text, short_text

OPTIMISER_LABELS = {"sgd": "SGD", "momentum": "Momentum", "rmsprop": "RMSProp", "adam": "Adam"}
MARGIN = 2
"""How many decades the chart reaches beyond the start and the target."""
_FAR = 1e100
_STEPS = np.arange(STEPS + 1.0)
_HILL_POINTS = 48
_PATH_FIELDS = "values", "losses", "failure"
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


_USUAL = RaceSettings()


@each
def _symlog(start: float, target: float) -> float:
    require_sizes(start=start, target=target)
    return symlog_for(start, target) if min(start, target) <= 0 else 0


def _runs(every: Sequence[RaceSettings]) -> set[Run]:
    return {run for s in every for lane in s.lanes.values() for run in all_of(lane)}


def prepare(every: Sequence[RaceSettings]) -> Iterator[None]:
    """Compute the paths that are not yet known. A sweep has one optimiser and one parameter."""
    return shared_paths(every[0].optimiser, every[0].parameter == "log").compute(_runs(every))


def race(s: RaceSettings) -> Chart:
    track = each(_track)(s.start, s.target, s.symlog)
    course = Course(track, s.target, _HILL_POINTS)
    v_axis, lane_axis = (each(Track.axis)(track, "Prediction v", margin) for margin in (0.3, 0.5))
    paths = s.paths(s.optimiser)
    positions: list[Series] = []
    errors: list[Series] = []
    lanes, readouts = [], []
    for row, (loss, path) in enumerate(paths.items()):
        now = _Progress.of(path, s.step)
        label, colour, hill = loss.label, loss.colour, course.hill(loss)
        loss_axis = hill.axis("" if row else "Loss", now.losses[..., 0])
        # Under the run's own name, a print would give the hill marks that pass for positions.
        curve = Series(f"{label} over v", hill.v, hill.losses, colour, size=1.8, legend=False)
        title = loss.loss.title or label
        lanes.append(lane := Panel(lane_axis, loss_axis, [], title, [Rule("x", s.target)]))
        lane.small = True
        if not listed(np.isfinite(now.losses[..., 0])):
            readouts.append((label, "no finite value here"))
            lane.labels = [_in_the_middle(track, loss_axis, "no finite\nvalue here")]
            lane.series = [*only_if(listed(~np.isnan(hill.losses).all(-1)), curve)]
            continue
        readouts.append((label, _state(path, now.last)))
        # Later runs are thinner, so that runs which coincide can all be seen.
        behind = min(len(paths) - 1 - row, 4)
        v, off = _as_drawn(now.values, s.target, s.symlog)
        for series, y, axis in ((positions, v, v_axis), (errors, off, _ERROR_AXIS)):
            steps = _STEPS[: y.shape[-1]]
            line = Series(label, now.so_far(steps), now.so_far(y), colour, size=1.8 + 0.5 * behind)
            dot, is_seen = now.mark(loss, steps, y, _within(y, axis), 8 + 3 * behind)
            series += [line, *only_if(listed(is_seen), dot)]
        is_inside = _within(v, lane_axis) & _within(now.losses, loss_axis)
        ball, is_seen = now.mark(loss, v, now.losses, is_inside, 13)
        lane.series = [curve, *only_if(listed(is_seen), ball)]
        if (is_lost := ~is_seen & np.isfinite(picked(now.losses, now.index))).any():
            lane.labels = only_if(
                listed(is_lost), _in_the_middle(track, loss_axis, "off the chart")
            )
    history = [
        Panel(_STEP_AXIS, v_axis, positions, "Where each is", [target_rule(s.target, "y")]),
        Panel(_STEP_AXIS, _ERROR_AXIS, errors, "How far off"),
    ]
    notes = sign_notes(paths) if any(all_of(s.symlog)) else []
    notes = each(lambda symlog: notes if symlog else [])(s.symlog)
    return Chart(
        [*history, *lanes], readouts=readouts, notes=notes, data=lambda: _data(paths, s.step)
    )


@dataclass(frozen=True)
class _Progress:
    """A run, as far as the replay has come."""

    values: Points
    losses: Points
    index: Points
    """Of the step that it has reached."""
    has_failed: Points

    @classmethod
    def of(cls, path: Path, step: int) -> "_Progress":
        values, losses, failure = (each(attrgetter(name))(path) for name in _PATH_FIELDS)
        end = stacked(each(len)(values)) - 1
        index = np.minimum(stacked(step), end).astype(int)
        has_failed = (index == end) & (stacked(each(bool)(failure)) > 0)
        return cls(padded(values), padded(losses), index, has_failed)

    @property
    def last(self) -> int:
        step: int = listed(self.index)
        return step

    def so_far(self, points: Points) -> Points:
        return first(points, listed(self.index + 1))

    def mark(
        self, loss: BoundLoss, x: Points, y: Points, is_inside: Points, size: float
    ) -> tuple[Series, Points]:
        """A dot where it is, and whether that is in view. After a failure, a cross where it was."""
        at, marker = self.index, "dot"
        if self.has_failed.any():
            latest = np.maximum.accumulate(is_inside * np.arange(is_inside.shape[-1]), -1)
            at = np.where(self.has_failed, picked(latest, at), at)
            marker = listed(np.where(self.has_failed, "cross", "dot"))
        style: Any = {"marker": marker, "size": size, "legend": False}
        place = [listed(picked(x, at))], [listed(picked(y, at))]
        return Series(loss.label, *place, loss.colour, "points", **style), picked(is_inside, at)


@each
def _state(path: Path, step: int) -> str:
    if path.failure and step == len(path.values) - 1:
        return f"{path.failure} at step {step}"
    return f"v = {short_text(path.values[step])}"


def _within(points: Points, axis: Axis) -> Points:
    ends = stacked(each(attrgetter("range"))(axis))
    return (ends[..., :1] <= points) & (points <= ends[..., 1:])


def _in_the_middle(track: Track, loss_axis: Axis, text: str) -> Label:
    x, y = each(attrgetter("middle"))(track), listed(stacked(loss_axis.range).mean(-1))
    return Label(x, y, text, side="centre")


def _track(start: float, target: float, symlog: float) -> Track:
    return Track.around((start, target), MARGIN, symlog)


def _as_drawn(v: Points, target: float, symlog: float) -> tuple[Points, Points]:
    """A run's v and its distance from the target. What no axis can hold lies far outside."""
    off = abs(places(v, column(symlog)) - places(column(target), column(symlog)))
    least = np.where(column(symlog), -_FAR, 1 / _FAR)
    return np.minimum(np.maximum(v, least), _FAR), np.minimum(np.maximum(off, 1 / _FAR), _FAR)


def _data(paths: dict[BoundLoss, Path], step: int) -> Table:
    rows = [
        (loss.name, *row)
        for loss, path in paths.items()
        for row in enumerate(path.values[: step + 1].tolist())
    ]
    return Table(("loss", "step", "v"), rows)


def finding(s: RaceSettings) -> str:
    """The winner, and whether that is the optimiser's doing."""
    optimiser = s.optimiser
    here, name = _outcomes(s, optimiser), OPTIMISER_LABELS[optimiser]
    result = f"With {name}, {_result(here)}."
    # A second race doubles the work. Under SGD it is run only where all visitors share it.
    if len(here) < 2 or (optimiser == "sgd" and s.lanes != _USUAL.lanes):
        return result
    other, changer = ("adam", "Adam") if optimiser == "sgd" else ("sgd", name)
    there, rival = _outcomes(s, other), OPTIMISER_LABELS[other]
    if winners(here) == winners(there):
        return f"{result} With {rival} too, {_result(there)}."
    return f"{result} {changer} changes the winner: with {rival}, {_result(there)}."


def _outcomes(s: RaceSettings, optimiser: str) -> dict[str, Ending]:
    return {
        loss.label: outcome_of(s.lanes[loss], path) for loss, path in s.paths(optimiser).items()
    }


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
    lanes = s.lanes.items()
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
    usual = write_settings(_USUAL)
    return {name: usual[name] for name in names} | dict(preset(**changes))


RACE = Figure(
    id="race",
    title="Which loss finds the target?",
    page="race",
    settings=RaceSettings,
    build=race,
    batch=lambda s: batch_of(STEPS * len(s.losses)),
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
