"""The descent race as a chart: the histories of the runs, and a lane for each."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from numviz.analysis.descent.hills import Course, Track
from numviz.analysis.descent.outcomes import (
    places,
)
from numviz.analysis.descent.race_settings import RaceSettings
from numviz.analysis.descent.runs import STEPS, Path
from numviz.figures.chart import Axis, Chart, Label, Panel, Rule, Series, Table
from numviz.figures.common import sign_notes, target_rule
from numviz.figures.grids import Points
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
from numviz.losses import BoundLoss
from numviz.writing.numbers import short_text

MARGIN = 2
"""How many decades the chart reaches beyond the start and the target."""
_FAR = 1e100
_STEPS = np.arange(STEPS + 1.0)
_HILL_POINTS = 48
_PATH_FIELDS = "values", "losses", "failure"
_STEP_AXIS = Axis("Step", range=(-2, STEPS + 3))
_ERROR_AXIS = Axis("Factors of ten off", True, (5e-6, 200))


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
