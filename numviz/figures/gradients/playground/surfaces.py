"""Each loss on a plane through the weights, with its training path."""

import numpy as np

from numviz.analysis.playground.surface import Surface
from numviz.figures.chart import Axis, Grid, Panel, Series, Table
from numviz.figures.gradients.playground.settings import Runs
from numviz.writing.numbers import percent_text

SCALE = Axis("Loss ÷ loss at the start", True, (0.01, 100))
PATH_EVERY = 6
PATH_COLOUR = "ramp:0"  # The surface is pale on a dark page too.


def surface_panels(runs: Runs, step: int, in_3d: bool) -> list[Panel]:
    return [
        _panel(surface, runs.losses[row].label, step, in_3d)
        for row, surface in runs.surfaces.items()
        if surface
    ]


def surface_notes(runs: Runs) -> list[str]:
    labels = [loss.label for loss in runs.losses]
    held = [f"{labels[row]} {percent_text(s.held)}" for row, s in runs.surfaces.items() if s]
    notes = [
        f"{labels[row]} has no plane: "
        + ("its first step diverged." if row in runs.diverged else "its weights have not moved.")
        for row, surface in runs.surfaces.items()
        if not surface
    ]
    if held:
        notes.append(
            "Each plane runs through that run's first and last weights, and is turned to lie "
            "nearest to the path, whose shadow is drawn. It holds this much of the path: "
            f"{', '.join(held)}."
        )
    return notes


def surface_table(runs: Runs, step: int) -> Table:
    """Each plane's cells, which have no step, and then its path."""
    rows: list[tuple[object, ...]] = []
    for row, surface in runs.surfaces.items():
        if surface:
            name, along, aside = runs.losses[row].name, surface.along, surface.aside
            cells = np.ndenumerate(surface.losses)
            rows += [(name, None, along[i], aside[j], loss) for (j, i), loss in cells]
            rows += [(name, at, *place) for at, place in enumerate(surface.path[: step + 1])]
    return Table(("loss", "step", "along", "aside", "relative_loss"), rows)


def _panel(surface: Surface, label: str, step: int, in_3d: bool) -> Panel:
    path = surface.path[[*range(0, step, PATH_EVERY), step]]

    def drawn(name: str, points: np.ndarray) -> Series:
        along, aside, losses = np.ascontiguousarray(points.T)
        return Series(name, along, aside, PATH_COLOUR, z=losses if in_3d else None)

    line, start, now = drawn("Path", path), drawn("Start", path[:1]), drawn("This step", path[-1:])
    start.kind, start.marker, start.size = "points", "ring", 10
    now.kind, now.size = "points", 10
    return Panel(
        Axis("Start → end"),
        Axis("Sideways"),
        [line, start, now],
        label,
        grid=Grid(surface.along, surface.aside, surface.losses, SCALE, "diverging", in_3d),
    )
