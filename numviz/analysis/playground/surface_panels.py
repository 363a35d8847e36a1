"""Each loss on a plane through the weights, with its training path."""

import numpy as np

from numviz.analysis.landscape import Landscape, grid_points
from numviz.analysis.playground.settings import Runs
from numviz.analysis.playground.surface import LOSS, PATH, PATH_EVERY
from numviz.figures.chart import Axis, Grid, Panel, Series, Table
from numviz.numerics.search import Floats
from numviz.writing.numbers import percent_text

SCALE = Axis("Loss: 0 at the start, −1 at its best", range=(-1.5, 1.5))
PATH_COLOUR = "ramp:0"  # The surface is pale on a dark page too.


def surface_panels(runs: Runs, step: int, in_3d: bool) -> list[Panel]:
    return [
        _panel(surface, runs.losses[row].label, step, in_3d)
        for row, surface in runs.surfaces.items()
        if surface
    ]


def surface_notes(runs: Runs, in_3d: bool) -> list[str]:
    labels = [loss.label for loss in runs.losses]
    held = [
        f"{labels[row]} {percent_text(surface.paths[PATH].held)}"
        for row, surface in runs.surfaces.items()
        if surface
    ]
    notes = [
        f"{labels[row]} has no plane: "
        + ("its first step diverged." if row in runs.diverged else "its weights have not moved.")
        for row, surface in runs.surfaces.items()
        if not surface
    ]
    notes += [
        f"{labels[row]} has no value where its plane is blank."
        for row, surface in runs.surfaces.items()
        if surface and np.isnan(surface.values[LOSS]).any()
    ]
    if held:
        notes.append(
            "Each plane runs through that run's first and last weights, and is turned to lie "
            f"nearest to the path. It holds this much of the path: {', '.join(held)}. "
            + (
                "The path is drawn at its true loss, so it may pass over or under the surface."
                if in_3d
                else "The map shows the path's shadow."
            )
        )
    return notes


def surface_table(runs: Runs, step: int) -> Table:
    """Each plane's cells, which have no step, and then its path."""
    rows: list[tuple[object, ...]] = []
    for row, surface in runs.surfaces.items():
        if surface:
            cells = np.column_stack(
                [grid_points(surface.x, surface.y), surface.values[LOSS].ravel()]
            )
            points = np.vstack([cells, _path(surface, step)])
            points = np.column_stack([points, _changes(surface, points[:, 2])]).tolist()
            steps = [*[None] * len(cells), *range(0, step + 1, PATH_EVERY)]
            rows += [(runs.losses[row].name, at, *p) for at, p in zip(steps, points, strict=True)]
    return Table(("loss", "step", "along", "aside", "mean_loss", "change"), rows)


def _path(surface: Landscape, step: int) -> Floats:
    """Each point's x, y and true loss, up to the step."""
    path = surface.paths[PATH]
    return np.column_stack([path.x, path.y, path.values[LOSS]])[: step // PATH_EVERY + 1]


def _changes(surface: Landscape, losses: Floats) -> Floats:
    """Put losses on a scale that all runs share: 0 at the start, and −1 at the run's best.

    A ratio would be upside down for a loss below 0. A run that never falls counts its rise.
    """
    along = surface.paths[PATH].values[LOSS]
    moves = along[np.isfinite(along)] - along[0]
    with np.errstate(all="ignore"):
        return (losses - along[0]) / (-moves.min(initial=0) or moves.max(initial=0) or 1)


def _panel(surface: Landscape, label: str, step: int, in_3d: bool) -> Panel:
    path = _path(surface, step)

    def drawn(name: str, points: Floats) -> Series:
        x, y, losses = np.ascontiguousarray(points.T)
        return Series(name, x, y, PATH_COLOUR, z=_changes(surface, losses) if in_3d else None)

    line, start, now = drawn("Path", path), drawn("Start", path[:1]), drawn("This step", path[-1:])
    start.kind, start.marker, start.size = "points", "ring", 10
    now.kind, now.size = "points", 10
    heights = _changes(surface, surface.values[LOSS])
    return Panel(
        Axis("Start → end"),
        Axis("Sideways"),
        [line, start, now],
        label,
        grid=Grid(surface.x, surface.y, heights, SCALE, "diverging", in_3d),
    )
