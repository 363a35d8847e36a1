"""The playground: one small network learns one curve, once under each loss."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from numviz.analysis.playground.data import Data
from numviz.analysis.playground.fit_panels import HEARD, Moment
from numviz.analysis.playground.network import STEPS, UNITS
from numviz.analysis.playground.script import plain_loop
from numviz.analysis.playground.settings import PlaygroundSettings, Runs, RunSettings
from numviz.analysis.playground.surface_panels import surface_notes, surface_panels, surface_table
from numviz.errors import InputError
from numviz.figures.chart import Chart
from numviz.figures.common import preset, sign_notes
from numviz.figures.figure import Figure
from numviz.figures.settings import write_settings
from numviz.writing.numbers import exact_text, percent_text

QUICK_POINTS = {False: 2000, True: 256}
"""Without and with surfaces. More points wait in the slow queue, and hold up nobody's sliders."""


def playground(s: RunSettings, runs: Runs) -> Chart:
    notes = [
        f"{loss.label} cannot score the negative values."
        if runs.data.is_signed and loss.loss.needs_magnitudes
        else f"{loss.label} cannot score some of these values from the first weights."
        for loss in runs.left_out
    ]
    if not runs.losses:
        raise InputError(f"{' '.join(notes)} Try the loss asinh.", setting="losses")
    notes += sign_notes(runs.losses) if runs.data.is_signed else []
    for _ in runs.compute(s.shows_surface):
        pass
    moment = Moment(runs, s.step)
    readouts = moment.readouts()
    chart = Chart(readouts=readouts, notes=notes, data=moment.table)
    if s.shows_surface:
        chart.panels = surface_panels(runs, s.step, s.view == "surface")
        chart.notes = notes + surface_notes(runs, s.view == "surface")
        chart.data = lambda: surface_table(runs, s.step)
    elif s.view == "points":
        chart.panels = moment.heard_points()
        heard = f"The large points give {percent_text(HEARD)} or more of the gradient at this step."
        chart.notes = [*notes, heard]
    else:
        chart.panels = moment.overview()
    outcome = "; ".join(f"{label}: {text}" for label, text in readouts)
    shown = "Loss surfaces and paths" if s.shows_surface else "Fits to the data"
    chart.description = f"{shown} after {s.step} training steps. {outcome}."
    return chart


def own_playground(data: Data) -> Figure[RunSettings]:
    """The same figure on other data."""
    own: Figure[Any] = _figure(lambda _: data)
    return dataclasses.replace(own, settings=RunSettings, presets={}, finding="")


def _assumed(s: RunSettings, data: Data) -> str:
    unit = data.scale.unit
    return (
        f"{UNITS} tanh units learn from all points at once, at a rate that falls to 0 over {STEPS} "
        "steps. Under every loss the network's output is the logarithm of its prediction"
        + (", with a sign" if data.is_signed else "")
        + (", and it sees the logarithm of its input" if data.has_wide_inputs else "")
        + ". Errors are measured from "
        + ("the data. " if data.truth is data.y else "the curve without noise and outliers. ")
        + (f"Decades count on both sides of 0, from ±{exact_text(unit)} outward. " if unit else "")
        + "A run that has diverged is shown as it last was."
    )


def _case(**changes: object) -> Mapping[str, str]:
    """A preset that sets all that its point depends on, and leaves the view and the seed."""
    usual = PlaygroundSettings()
    names = ("losses", "optimiser", "rate", "shape", "span", "middle", "noise", "outliers", "signs")
    return {name: write_settings(usual)[name] for name in names} | dict(preset(**changes))


def _figure(data_of: Callable[[Any], Data]) -> Figure[PlaygroundSettings]:
    def prepare(every: Sequence[RunSettings]) -> Iterator[None]:
        for runs in dict.fromkeys(s.runs(data_of(s)) for s in every):
            yield from runs.compute(every[0].shows_surface)

    return Figure(
        id="playground",
        title="One network, trained once under each loss",
        page="playground",
        settings=PlaygroundSettings,
        build=lambda s: playground(s, s.runs(data_of(s))),
        prepare=prepare,
        slow=lambda s: len(data_of(s).x) > QUICK_POINTS[s.shows_surface],
        swept=("step",),
        script=lambda s: plain_loop(s, s.runs(data_of(s))),
        lead="Press Play to watch a small network learn a curve whose values run from tiny "
        "to huge.",
        look_for="Every run starts from the same weights, so only the loss differs. A network "
        "learns the points that its gradient listens to. A decade is a factor of ten.",
        finding="NTL listens to the largest values alone, and ends decades off on the rest. "
        "MSLE hardly hears values below 1. MALL hears every decade.",
        assumed=lambda s: _assumed(s, data_of(s)),
        presets={
            "In one decade, any loss will do": _case(
                losses="mall,ntl,mse", span=1, middle=10, noise=0.05
            ),
            "Below 1, MSLE is deaf": _case(losses="mall,msle", middle=1e-9),
            "A plain log ratio does as well": _case(losses="mall,log-ratio"),
            "Outliers drag a squared loss": _case(
                losses="mall,msle,log-ratio", middle=1e6, span=6, outliers=20
            ),
            "Negative values need asinh": _case(
                losses="mall,ntl,msle,asinh", signs="on", span=6, middle=1000
            ),
            "Without Adam, MSE explodes": _case(losses="mall,msle,mse", optimiser="sgd"),
        },
    )


PLAYGROUND = _figure(lambda s: s.data)
