"""Figures 1 and 2: MALL's two terms around a target, and inside one triad."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from numviz.figures.chart import Axis, Chart, Label, Panel, Rule, Series
from numviz.figures.common import MALL_FORMULA, MallConstants, array, magnitude, on_device, preset
from numviz.figures.figure import Figure
from numviz.figures.grids import log_grid
from numviz.figures.settings import slider
from numviz.losses import mall_terms
from numviz.writing.numbers import short_text

TRIADS = [float(f"1e{power}") for power in range(-15, 18, 3)]
TRIAD_NAMES = [f"s = {short_text(triad)}" for triad in TRIADS]
# Every token up to 40, where the curves bend most, and ever fewer beyond.
FACES = np.unique(np.round(np.geomspace(1, 999, 130)))


@dataclass(frozen=True)
class LandscapeSettings(MallConstants):
    target: float = magnitude(1.0, "Middle target t")
    spread: int = slider(6, 0, 15, "Decades apart", whole=True, help="Between the targets.")
    decades: float = slider(20, 1, 33, "Decades shown", help="The width of each panel.")


def landscape(s: LandscapeSettings) -> Chart:
    targets = [float(Decimal(repr(s.target)).scaleb(side * s.spread)) for side in (-1, 0, 1)]
    reach = 10 ** (s.decades / 2)
    t = np.array(targets)[:, None]
    v = t * log_grid(1 / reach, reach, 1.0)
    t1, t2 = map(array, mall_terms(on_device(v), on_device(t), **s.constants))
    total = t1 + t2
    panels = [
        Panel(
            Axis("Prediction v", log=True),
            Axis("Loss"),
            [
                Series("T1, precision", v[row], t1[row], "blue"),
                Series("T2, magnitude", v[row], t2[row], "red", dash="dashed"),
                Series("MALL", v[row], total[row], "ink"),
            ],
            title=f"Target t = {short_text(target)}",
            rules=[Rule("x", target)],
        )
        for row, target in enumerate(targets)
    ]
    return Chart(panels, share_y=True)


@dataclass(frozen=True)
class TriadSettings(MallConstants):
    target: int = slider(1, 1, 999, "Target token", log=True, whole=True)
    high: int = slider(999, 10, 999, "Largest token", log=True, whole=True)


def triads(s: TriadSettings) -> Chart:
    near = s.target + np.array([-20, -10, -5, -2, -1, 0, 1, 2, 5, 10, 20])
    k = np.unique(np.concatenate([FACES, near, [s.high]]).clip(1, s.high))
    scales = on_device(TRIADS)[:, None]
    t1, t2 = map(array, mall_terms(on_device(k) * scales, s.target * scales, **s.constants))
    colours = [f"ramp:{row / (len(TRIADS) - 1):.2f}" for row in range(len(TRIADS))]

    def panel(title: str, term: str, rows: np.ndarray, labelled: dict[int, Any]) -> Panel:
        return Panel(
            Axis("Token k, worth k·s"),
            Axis(term),
            [Series(name, k, y, c) for name, y, c in zip(TRIAD_NAMES, rows, colours, strict=True)],
            title=title,
            labels=[
                Label(k[-1], rows[row, -1], f"{rows[row, -1]:.3f}", side=side)
                for row, side in labelled.items()
            ],
        )

    return Chart(
        [
            panel("T1: one curve for each triad", "T1", t1, {0: "below", -1: "above"}),
            panel("T2: the same in every triad", "T2", t2, {-1: "above"}),
        ]
    )


FIGURE_1 = Figure(
    id="fig1",
    number="Figure 1",
    title="MALL's landscape at three scales",
    page="landscape",
    settings=LandscapeSettings,
    build=landscape,
    look_for="The loss is 0 at the target and rises on both sides. T1 gives the notch and then "
    "flattens; T2 takes over several decades out. The notch is deeper for large targets: set the "
    "exponent to 1 and the three panels become the same.",
    formula=MALL_FORMULA,
    assumed="each panel's 20 decades are centred on its target.",
    presets={
        "Scale-invariant at exponent 1": preset(exponent=1),
        "Without T2": preset(gain=0),
        "Close to the target": preset(decades=1),
    },
)

FIGURE_2 = Figure(
    id="fig2",
    number="Figure 2",
    title="The two terms inside one triad",
    page="landscape",
    settings=TriadSettings,
    build=triads,
    look_for="Each curve compares the tokens k·s of one triad with its smallest token. T1 charges "
    "more for the same mistake in a larger triad. T2 sees only the ratio, so its curves coincide.",
    formula=r"T_1(k\,s,\ s) \quad\text{and}\quad T_2(k\,s,\ s), \qquad k = 1 \dots 999",
    assumed="one curve for each of NST's eleven triads.",
)
