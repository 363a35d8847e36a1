"""A landscape's figure: its controls, its words and its CSV."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numviz.analysis.landscape.grid import grid_points
from numviz.analysis.landscape.panels import (
    cut,
    cut_panel,
    label_of,
    path_panel,
    pulls_panel,
    surface_panels,
)
from numviz.analysis.landscape.results import Heights
from numviz.figures.chart import Chart, Table
from numviz.figures.figure import Figure
from numviz.figures.settings import Several, Slider, choice, setting, slider
from numviz.writing.numbers import percent_text, short_text

_MOST_QUICK_CELLS = 20_000
_PLANES = {
    "random": "The plane is random, with each filter scaled to the norm of the model's own.",
    "hessian": "The plane is that of the Hessian's two sharpest directions, each of length 1.",
    "paths": "The plane is the one through the model that is nearest to all checkpoints.",
}


@dataclass(frozen=True, kw_only=True)
class _Losses(Several):
    """Its values are places in the list, since a formula's name may hold commas. Names do too."""

    names: tuple[str, ...]

    def read(self, text: str) -> tuple[str, ...]:
        rest, places = f",{text},", []
        for place, name in sorted(enumerate(self.names, 1), key=lambda item: -len(item[1])):
            if f",{name}," in rest and not name.isdecimal():
                rest = rest.replace(f",{name},", ",")
                places.append(str(place))
        return super().read(",".join([*places, rest]))


def landscape_figure(heights: Heights) -> Figure[Any]:
    return Figure(
        id="surface",
        title="Loss landscape",
        settings=_settings(heights),
        build=functools.partial(_chart, heights),
        slow=lambda _: sum(z.size for z in heights.values.values()) > _MOST_QUICK_CELLS,
        look_for=(
            "Each point is the model with other weights, and its height is the mean loss over all "
            "the data. A slice that looks smooth does not show that other directions are."
        ),
    )


def _settings(heights: Heights) -> type:
    names, views = tuple(heights.values), {"map": "Map", "3d": "3-D", "cut": "Cut"}
    views |= {"paths": "Along the paths"} if heights.paths else {}
    views |= {"pulls": "Who pulls"} if heights.pulls else {}
    options = {str(i): label_of(heights, name) for i, name in enumerate(names, 1)}
    stops = tuple(sorted({float(f"{at:.4g}") for at in (0, *heights.y, *heights.x)}))
    in_cut = ("view", ["cut"])
    fields = {
        "view": choice("map", views, "View"),
        "losses": setting(
            tuple(options),
            _Losses(label="Losses", options=lambda: options, names=names, hidden=len(names) == 1),
        ),
        "along": choice("x", {"x": "x", "y": "y"}, "Cut along", when=in_cut),
        "at": setting(
            0.0,
            Slider(
                label="Place of the cut",
                low=min(stops[0], heights.x[0], heights.y[0]),
                high=max(stops[-1], heights.x[-1], heights.y[-1]),
                stops=stops,
                log=False,
                whole=False,
                playable=False,
                when=("view", ["map", "cut"]) if not heights.paths else in_cut,
            ),
        ),
        "progress": slider(
            1.0,
            0,
            1,
            "Share of training",
            step=0.02,
            playable=True,
            hidden=not heights.paths,
            when=("view", ["map", "3d", "paths"]),
        ),
    }
    return dataclasses.make_dataclass(
        "LandscapeSettings", [(name, Any, field) for name, field in fields.items()], frozen=True
    )


def _chart(heights: Heights, s: Any) -> Chart:
    names = [list(heights.values)[int(place) - 1] for place in s.losses]
    cuts = [cut_panel(heights, name, s.along, s.at) for name in names]
    paths = [path_panel(heights, name, s.progress) for name in names if heights.paths]
    if s.view == "pulls" and heights.pulls:
        shown = [pulls_panel(heights, heights.pulls, names)]
    elif s.view in ("cut", "paths"):
        shown = cuts if s.view == "cut" else paths
    else:
        shown = surface_panels(heights, names, s.view == "3d", s.progress)
    if s.view == "map":
        shown += [dataclasses.replace(panel, small=True) for panel in paths or cuts]
    return Chart(
        shown,
        readouts=_readouts(heights, names),
        notes=_notes(heights, names, s.view),
        data=functools.partial(_table, heights, names, s),
    )


def _readouts(heights: Heights, names: Sequence[str]) -> list[tuple[str, str]]:
    readouts = [
        (f"{label_of(heights, name)} of the model", _value_text(heights.centre[name]))
        for name in names
    ]
    if heights.eigenvalues is not None:
        first = label_of(heights, next(iter(heights.values)))
        readouts.append(
            (f"Largest eigenvalues of {first}", ", ".join(map(short_text, heights.eigenvalues)))
        )
    return readouts + [
        (f"Share of {name[:36]} in the plane", percent_text(path.held))
        for name, path in heights.paths.items()
    ]


def _notes(heights: Heights, names: Sequence[str], view: str) -> list[str]:
    labels = {name: label_of(heights, name) for name in names}
    own = [f"{labels[name]} {heights.notes[name]}." for name in names if name in heights.notes]
    if view == "pulls" and heights.pulls:
        shares = heights.pulls.shares
        return [
            "A decade's pull is the length of the gradient of its targets' losses, at the model.",
            *own,
            *(
                f"{label} has no gradient to share out."
                for name, label in labels.items()
                if name not in shares or np.isnan(shares[name]).any()
            ),
        ]
    notes = [_PLANES[heights.plane]]
    if heights.paths and view in ("map", "3d"):
        notes.append(
            "A checkpoint lies off the plane, so the map shows its shadow, and the curves its "
            "true loss."
            if view == "map"
            else "A path is drawn at its true loss, so it may pass over or under the surface."
        )
    notes += own
    for name, label in labels.items():
        if missing := np.isnan(heights.values[name]).mean():
            notes.append(
                f"{label} has no value on {percent_text(missing)} of the plane, which is left "
                "blank: there, some example has no finite loss."
            )
    return notes


def _table(heights: Heights, names: Sequence[str], s: Any) -> Table:
    """The losses themselves, whatever scale the chart puts them on."""
    rows: list[tuple[Any, ...]] = []
    if s.view == "pulls" and (pulls := heights.pulls):
        decades = ["zero" if decade is None else decade for decade in pulls.decades]
        for name in filter(pulls.shares.__contains__, names):
            columns = decades, pulls.counts.tolist(), pulls.shares[name].tolist()
            rows += [(name, *row) for row in zip(*columns, strict=True)]
        return Table(("loss", "decade", "targets", "share"), rows)
    points = grid_points(heights.x, heights.y)
    for name in names:
        cells = np.column_stack([points, heights.values[name].ravel()])
        if s.view == "cut":
            at = cut(heights, name, s.along, s.at)[2]
            cells = cells[cells[:, int(s.along == "x")] == at]
        rows += [(name, None, None, *cell) for cell in cells.tolist() if s.view != "paths"]
        for run, path in heights.paths.items() if s.view != "cut" else ():
            cells = np.column_stack([path.steps, path.x, path.y, path.values[name]])
            rows += [(name, run, int(step), *cell) for step, *cell in cells.tolist()]
    return Table(("loss", "path", "step", "x", "y", "value"), rows)


def _value_text(value: float) -> str:
    return "no value" if np.isnan(value) else short_text(value)
