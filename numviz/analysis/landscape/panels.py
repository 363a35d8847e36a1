"""The panels of a landscape's figure: surfaces, cuts, paths and who pulls."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import contourpy
import numpy as np
from numpy.typing import NDArray

from numviz.analysis.landscape.results import Floats, Heights, Pulls, TrainingPath
from numviz.figures.chart import Axis, Grid, Panel, Rule, Series
from numviz.render.scales import along
from numviz.writing.numbers import power_text, short_text

LOSS_COLOURS = ("blue", "orange", "green", "pink", "violet", "brown", "teal", "olive", "crimson")
# The maps are pale on a dark page too, so these are the colours that are dark on both.
_PATH_COLOURS = ("ramp:0", "green", "crimson", "violet", "olive", "brown")
# Their lowest parts are dark all the same, so a path has a bright edge.
_EDGE = "ramp:1"
_AXES = {
    "random": ("Random direction x", "Random direction y"),
    "hessian": ("Sharpest, x", "Next sharpest, y"),
    "paths": ("Principal direction x", "Principal direction y"),
}
_CONTOURS = 10
_LONGEST_LABEL = 36


def surface_panels(
    heights: Heights, names: Sequence[str], in_3d: bool = False, progress: float = 1
) -> list[Panel]:
    """A map or a 3-D surface of each loss, with the paths up to that share of their steps."""
    scale, measures = _colour_scale(heights, names)
    x_label, y_label = _AXES[heights.plane]
    panels = []
    for name, measure in zip(names, measures, strict=True):
        z = measure(heights.values[name])
        series = [] if in_3d else [_contours(heights, z, scale)]
        for (run, path), colour in zip(heights.paths.items(), itertools.cycle(_PATH_COLOURS)):
            count = _shown(heights, path, progress)
            x, y, true = path.x[:count], path.y[:count], path.values[name][:count]
            up = measure(true) if in_3d else None
            hover = [
                f"Step {step:,.0f}: true loss {short_text(value)}"
                for step, value in zip(path.steps, true, strict=False)
            ]
            if not in_3d:
                series.append(Series(_short(run), x, y, _EDGE, size=4.6, legend=False, hover=hover))
            series.append(Series(_short(run), x, y, colour, hover=hover, z=up))
            end = None if up is None else up[-1:]
            series.append(
                Series(_short(run), x[-1:], y[-1:], colour, "points", size=8, legend=False, z=end)
            )
        own = measure(np.array([heights.centre[name]])) if in_3d else None
        if not in_3d:
            series.append(Series("The model", [0.0], [0.0], _EDGE, "points", size=15, legend=False))
        series.append(
            Series("The model", [0.0], [0.0], "ramp:0", "points", marker="cross", size=9, z=own)
        )
        title = label_of(heights, name)
        if len(names) > 1 and np.isfinite(z).any():
            title += f": {measure.key()}"
        panels.append(
            Panel(
                Axis(x_label, range=_edges(heights.x)),
                Axis(y_label, range=_edges(heights.y)),
                series,
                title,
                grid=Grid(heights.x, heights.y, z, scale, "diverging", in_3d),
            )
        )
    return panels


def cut(heights: Heights, name: str, direction: str, at: float) -> tuple[Floats, Floats, float]:
    """The grid's line along `direction` nearest to `at`: its places, values and own `at`."""
    z = heights.values[name]
    places, others, z = (
        (heights.x, heights.y, z) if direction == "x" else (heights.y, heights.x, z.T)
    )
    line = int(abs(others - at).argmin())
    return places, z[line], float(others[line])


def cut_panel(heights: Heights, name: str, direction: str, at: float) -> Panel:
    places, values, at = cut(heights, name, direction, at)
    label = label_of(heights, name)
    return Panel(
        Axis(_AXES[heights.plane][direction == "y"], range=(places[0], places[-1])),
        _loss_axis("Mean loss", values),
        [Series(label, places, values, _colour(heights, name), legend=False)],
        f"{label} at {'y' if direction == 'x' else 'x'} = {short_text(at, 3)}",
        rules=[Rule("x", 0)],
    )


def path_panel(heights: Heights, name: str, progress: float) -> Panel:
    paths = heights.paths
    series = []
    for (run, path), colour in zip(paths.items(), itertools.cycle(_PATH_COLOURS)):
        count = _shown(heights, path, progress)
        kind: Any = "line" if count > 1 else "points"
        series.append(
            Series(_short(run), path.steps[:count], path.values[name][:count], colour, kind)
        )
    steps = np.concatenate([path.steps for path in paths.values()])
    every = np.concatenate([path.values[name] for path in paths.values()])
    x = Axis("Step", range=(steps.min(), max(steps.max(), steps.min() + 1)))
    return Panel(x, _loss_axis("True loss", every), series, label_of(heights, name))


def pulls_panel(heights: Heights, pulls: Pulls, names: Sequence[str]) -> Panel:
    bars = [("The targets themselves", pulls.counts / pulls.counts.sum(), "grey")]
    bars += [
        (label_of(heights, name), pulls.shares[name], _colour(heights, name))
        for name in names
        if name in pulls.shares
    ]
    places, width = np.arange(len(pulls.decades), dtype=float), 0.8 / len(bars)
    series = [
        Series(name, places + (i + 0.5) * width - 0.4, 100 * shares, colour, "bars", size=width)
        for i, (name, shares, colour) in enumerate(bars)
    ]
    texts = ["0" if decade is None else power_text(decade) for decade in pulls.decades]
    ticks = list(zip(places.tolist(), texts, strict=True))[:: len(texts) // 16 + 1]
    x = Axis("The target's decade", range=(-0.5, len(places) - 0.5), ticks=ticks)
    return Panel(
        x,
        Axis("Share, %", range=(0, 100)),
        series,
        "Who pulls: each decade's share of the gradient",
    )


def label_of(heights: Heights, name: str) -> str:
    """Short, and told apart from a loss that differs only in its constants."""
    labels = [_short(label) for label in heights.labels.values()]
    place = list(heights.labels).index(name)
    return labels[place] + f" ({place + 1})" * (labels.count(labels[place]) > 1)


@dataclass(frozen=True)
class _Rise:
    """A loss's distance from the centre's, as a share of the largest distance.

    A ratio would be upside down for a loss below 0. Beyond the `typical` distance the measure is
    logarithmic, or one steep wall would leave the whole basin in one colour.
    """

    zero: float
    typical: float
    largest: float

    def __call__(self, losses: Floats) -> Floats:
        return np.arcsinh((losses - self.zero) / self.typical) / self._top()

    def key(self) -> str:
        losses = self.zero + self.typical * np.sinh(np.array([0, 1]) * self._top())
        for digits in range(3, 16):
            if len({f"{x:.{digits}g}" for x in losses}) == len(losses):
                break
        return " to ".join(short_text(x, digits) for x in losses)

    def _top(self) -> float:
        return float(np.arcsinh(self.largest / self.typical))


def _colour_scale(heights: Heights, names: Sequence[str]) -> tuple[Axis, list[Any]]:
    """The scale, and what puts each loss on it. One loss is shown as it is."""
    measures, lowest = [], 0.0
    for name in names:
        on_paths = [path.values[name][_is_inside(heights, path)] for path in heights.paths.values()]
        values = np.concatenate([heights.values[name].ravel(), *on_paths])
        values, zero = values[np.isfinite(values)], heights.centre[name]
        if len(names) == 1:
            return _loss_axis("Mean loss", values, margin=0), [np.asarray]
        if np.isnan(zero):  # The model itself has no value, so the lowest point stands in.
            zero = values.min() if len(values) else 0.0
        distances = abs(values - zero)[values != zero]
        typical, largest = np.quantile(distances, [0.5, 1]) if len(distances) else (1, 1)
        measures.append(rise := _Rise(zero, typical, largest))
        lowest = float(rise(values).min(initial=lowest))
    return Axis("Rise from the model's loss", range=(lowest, 1)), measures


def _loss_axis(label: str, values: Floats, margin: float = 0.04) -> Axis:
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
    if low > 0 and high > 30 * low:
        room = (high / low) ** margin
        return Axis(label, log=True, range=(low / room, high * room))
    room = margin * (high - low) if high > low else abs(low) / 10 or 1
    return Axis(label, range=(low - room, high + room))


def _contours(heights: Heights, z: Floats, scale: Axis) -> Series:
    low, high = along(scale, np.array(scale.range))
    tracer = contourpy.contour_generator(
        heights.x, heights.y, along(scale, z), line_type="ChunkCombinedNan"
    )
    levels = tracer.multi_lines(np.linspace(low, high, _CONTOURS + 2)[1:-1])
    gap = np.full((1, 2), np.nan)
    lines = [part for ((line,),) in levels if line is not None for part in (line, gap)]  # type: ignore[misc]
    x, y = np.concatenate(lines or [gap]).T.copy()
    return Series("Equal loss", x, y, "ramp:0", size=0.6, opacity=0.35, legend=False)


def _shown(heights: Heights, path: TrainingPath, progress: float) -> int:
    last = max(other.steps[-1] for other in heights.paths.values())
    return max(int((path.steps <= progress * last).sum()), 1)


def _is_inside(heights: Heights, path: TrainingPath) -> NDArray[np.bool_]:
    x, y = heights.x, heights.y
    inside = (x[0] <= path.x) & (path.x <= x[-1]) & (y[0] <= path.y) & (path.y <= y[-1])
    return inside


def _edges(steps: Floats) -> tuple[float, float]:
    half = (steps[1] - steps[0]) / 2
    return float(steps[0] - half), float(steps[-1] + half)


def _colour(heights: Heights, name: str) -> str:
    return LOSS_COLOURS[list(heights.values).index(name) % len(LOSS_COLOURS)]


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
