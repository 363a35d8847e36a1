"""The fits at one step, their error in each decade, and the points that each loss listens to."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from numviz.analysis.playground.data import Data
from numviz.analysis.playground.network import Training
from numviz.figures.chart import Axis, Panel, Rule, Series, Table
from numviz.numerics.search import Floats
from numviz.writing.numbers import fixed_text, percent_text

CURVE_POINTS = 64
MOST_BINS = 12
HEARD = 0.95
"""The strongest points that give this share of the gradient count as heard."""
ERRORS, PULLS = (0.002, 30), (0.0007, 70)


@dataclass(frozen=True)
class Bins:
    """Equal ranges of decades. Empty ones are left out."""

    middles: Floats
    members: NDArray[np.intp]
    """Each point's bin."""

    def means(self, rows: Floats) -> Floats:
        return np.array([np.bincount(self.members, row) for row in rows]) / np.bincount(
            self.members
        )


@dataclass(frozen=True)
class Frame:
    """What all steps of all runs on some data share."""

    x: Axis
    y: Axis
    curve_x: Floats
    by_truth: Bins
    by_target: Bins


class Moment:
    """All runs at one step."""

    def __init__(self, training: Training, step: int) -> None:
        self.training, self.step, self.data = training, step, training.data
        self.frame, self.weights = _frame(self.data), training.weights(step)
        self.predictions = training.network.predict(self.weights).numpy()
        decades = self.data.scale.decades
        self.errors = abs(decades(self.predictions) - decades(self.data.truth))
        self.diverged = {row: at for row, at in training.diverged.items() if at <= step}

    @functools.cached_property
    def pulls(self) -> Floats:
        return self.training.network.pulls(self.weights, self.training.losses).numpy()

    def readouts(self) -> list[tuple[str, str]]:
        readouts = []
        for row, loss in enumerate(self.training.losses):
            off = f"{fixed_text(self.errors[row].mean(), 2)} decades off"
            failure = self.diverged.get(row)
            readouts.append((loss.label, off if failure is None else f"diverged at step {failure}"))
        return readouts

    def overview(self) -> list[Panel]:
        frame, data = self.frame, self.data
        fits = [Series("Data", data.x, data.y, "grey", "points", size=5, opacity=0.6)]
        values = Axis(data.names[1], frame.y.log, symlog=frame.y.symlog)
        return [
            Panel(frame.x, frame.y, [*fits, *self._curves()], "What each has learnt"),
            Panel(
                values,
                Axis("Decades off", True, ERRORS),
                self._means(frame.by_truth, self.errors),
                "Error in each decade",
            ),
            Panel(
                values,
                Axis("Pull of a point; 1 is an equal share", True, PULLS),
                self._means(frame.by_target, len(data.x) * self.pulls),
                "Where each listens",
                [Rule("y", 1)],
            ),
        ]

    def heard_points(self) -> list[Panel]:
        x, y, panels = self.data.x, self.data.y, []
        every = Series("Hardly heard", x, y, "grey", "points", size=4, opacity=0.45)
        for curve, pulls in zip(self._curves(), self.pulls, strict=True):
            heard = strongest(pulls)
            curve.size = 1.5
            dots = Series(curve.name, x[heard], y[heard], curve.colour, "points", size=7)
            dots.opacity, dots.legend = 0.7, False
            share = f"{len(heard):,} of {len(x):,} points give {percent_text(HEARD)}"
            title = f"{curve.name}: {share if len(heard) else 'no point pulls'}"
            panels.append(Panel(self.frame.x, self.frame.y, [every, dots, curve], title))
        return panels

    def table(self) -> Table:
        columns = self.data.x.tolist(), self.data.y.tolist()
        return Table(
            ("loss", "x", "target", "prediction", "decades_off", "share_of_gradient"),
            [
                (loss.name, *row)
                for loss, *found in zip(
                    self.training.losses, self.predictions, self.errors, self.pulls, strict=True
                )
                for row in zip(*columns, *(values.tolist() for values in found), strict=True)
            ],
        )

    def _curves(self) -> list[Series]:
        x = self.frame.curve_x
        curves = self.training.network.predict(self.weights, self.data.inputs(x)).numpy()
        return self._lines(x, curves)

    def _means(self, bins: Bins, values: Floats) -> list[Series]:
        """A log axis has no place for 0, so that lies far below it."""
        return self._lines(bins.middles, bins.means(values).clip(min=1e-100))

    def _lines(self, x: Floats, heights: Floats) -> list[Series]:
        # Later lines are thinner, so that lines which coincide can all be seen.
        return [
            Series(
                loss.label, x, y, loss.colour, size=max(3.2 - 0.5 * row, 1.5),
                dash="dotted" if row in self.diverged else "solid",
                label=loss.loss.full_name + ", before it exploded" * (row in self.diverged),
            )
            for row, (loss, y) in enumerate(zip(self.training.losses, heights, strict=True))
        ]  # fmt: skip


def strongest(pulls: Floats) -> NDArray[np.intp]:
    """The indices of the fewest points that together have the share `HEARD`."""
    order = np.argsort(-pulls)
    before = np.cumsum(pulls[order]) - pulls[order]
    return np.sort(order[(before < HEARD) & (pulls[order] > 0)])


@functools.lru_cache(maxsize=256)
def _frame(data: Data) -> Frame:
    scale, decades = data.scale, data.scale.decades(data.y)
    margin = 0.12 * np.ptp(decades)
    low, high = scale.values([decades.min() - margin, decades.max() + margin]).tolist()
    spaced = np.geomspace if data.has_wide_inputs else np.linspace
    return Frame(
        Axis(data.names[0], data.has_wide_inputs),
        Axis(data.names[1], not scale.unit, (low, high), symlog=scale.unit),
        spaced(data.x[0], data.x[-1], CURVE_POINTS),
        _bins(data, data.truth),
        _bins(data, data.y),
    )


def _bins(data: Data, values: Floats) -> Bins:
    decades = data.scale.decades(values)
    width = next(
        w for w in (0.1, 0.25, 0.5, 1, 2, 3, 6, 12) if np.ptp(decades) <= w * (MOST_BINS + 1)
    )
    # A sliver of data beyond a bin's edge joins that bin.
    first, last = round(decades.min() / width), round(decades.max() / width) - 1
    places = np.floor(decades / width).clip(first, max(first, last))
    filled, members = np.unique(places, return_inverse=True)
    return Bins(data.scale.values((filled + 0.5) * width), members)
