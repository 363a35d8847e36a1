"""Each loss on a plane through the weights, with its training path."""

import numpy as np

from numviz.analysis.playground.settings import Runs
from numviz.analysis.playground.surface import Surface
from numviz.figures.chart import Axis, Grid, Panel, Series, Table
from numviz.writing.numbers import percent_text

SCALE = Axis("Loss: 0 at the start, −1 at its best", range=(-1.5, 1.5))
PATH_EVERY = 6
PATH_COLOUR = "ramp:0"  # The surface is pale on a dark page too.


def surface_panels(runs: Runs, step: int, in_3d: bool) -> list[Panel]:
    return [
        _panel(surface, runs.losses[row].label, step, in_3d)
        for row, surface in runs.surfaces.items()
        if surface
    ]


def surface_notes(runs: Runs, in_3d: bool) -> list[str]:
    labels = [loss.label for loss in runs.losses]
    held = [f"{labels[row]} {percent_text(s.held)}" for row, s in runs.surfaces.items() if s]
    notes = [
        f"{labels[row]} has no plane: "
        + ("its first step diverged." if row in runs.diverged else "its weights have not moved.")
        for row, surface in runs.surfaces.items()
        if not surface
    ]
    notes += [
        f"{labels[row]} has no value where its plane is blank."
        for row, surface in runs.surfaces.items()
        if surface and np.isnan(surface.losses).any()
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
            cells = np.dstack([*np.meshgrid(surface.along, surface.aside), surface.losses])
            points = np.vstack([cells.reshape(-1, 3), surface.path[: step + 1]])
            points = np.column_stack([points, surface.changes(points[:, 2])]).tolist()
            steps = [*[None] * surface.losses.size, *range(step + 1)]
            rows += [(runs.losses[row].name, at, *p) for at, p in zip(steps, points, strict=True)]
    return Table(("loss", "step", "along", "aside", "mean_loss", "change"), rows)


def _panel(surface: Surface, label: str, step: int, in_3d: bool) -> Panel:
    path = surface.path[[*range(0, step, PATH_EVERY), step]]

    def drawn(name: str, points: np.ndarray) -> Series:
        along, aside, losses = np.ascontiguousarray(points.T)
        return Series(name, along, aside, PATH_COLOUR, z=surface.changes(losses) if in_3d else None)

    line, start, now = drawn("Path", path), drawn("Start", path[:1]), drawn("This step", path[-1:])
    start.kind, start.marker, start.size = "points", "ring", 10
    now.kind, now.size = "points", 10
    heights = surface.changes(surface.losses)
    return Panel(
        Axis("Start → end"),
        Axis("Sideways"),
        [line, start, now],
        label,
        grid=Grid(surface.along, surface.aside, heights, SCALE, "diverging", in_3d),
    )
