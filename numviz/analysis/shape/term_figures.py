"""Figures 1 and 2: MALL's two terms around a target, and inside one triad."""

import functools
import itertools
from dataclasses import dataclass
from decimal import Decimal
from operator import truediv
from typing import Any

import numpy as np

from numviz.figures.chart import Axis, Chart, Label, Panel, Rule, Series
from numviz.figures.common import MALL_FORMULA, array, batch_of, magnitude, on_device, preset
from numviz.figures.figure import Figure
from numviz.figures.grids import POINTS, Points, log_grid
from numviz.figures.loss_settings import MallSettings
from numviz.figures.settings import slider
from numviz.figures.stops import column, each, listed, only_if, padded, stacked
from numviz.figures.swept_loss import constants_beside
from numviz.losses import mall_terms
from numviz.writing.numbers import exact_text, power_text, short_text

TRIADS = [float(f"1e{power}") for power in range(-15, 18, 3)]
TRIAD_NAMES = [f"s = {exact_text(triad)}" for triad in TRIADS]
TRIAD_LABELS = [f"s = {power_text(power)}" for power in range(-15, 18, 3)]
_SCALES = np.array(TRIADS)[:, None]
# Every token up to 40, where the curves bend most, and ever fewer beyond.
FACES = np.unique(np.round(np.geomspace(1, 999, 130)))


@dataclass(frozen=True)
class LandscapeSettings(MallSettings):
    target: float = magnitude(1.0, "Middle target t")
    spread: int = slider(6, 0, 15, "Decades apart", whole=True, help="Between the targets.")
    decades: float = slider(20, 1, 33, "Decades shown", help="The width of each panel.")


def landscape(s: LandscapeSettings) -> Chart:
    t = stacked(_targets(s.target, s.spread))
    reach = each(lambda decades: 10 ** (decades / 2))(s.decades)
    ratios = log_grid(each(truediv)(1, reach), reach, 1.0)
    v = t[..., None] * ratios[..., None, :]
    t1, t2 = _terms(s, v, t[..., None])
    total = t1 + t2

    def panel(row: int) -> Panel:
        x, target = v[..., row, :], listed(t[..., row])
        return Panel(
            Axis("Prediction v", log=True),
            Axis("Loss"),
            [
                Series("T1, precision", x, t1[..., row, :], "blue"),
                Series("T2, magnitude", x, t2[..., row, :], "red", dash="dashed"),
                Series("MALL", x, total[..., row, :], "ink"),
            ],
            title=each(lambda target: f"Target t = {exact_text(target)}")(target),
            rules=[Rule("x", target)],
        )

    return Chart([panel(row) for row in range(3)], share_y=True)


@each
def _targets(middle: float, spread: int) -> list[float]:
    exact = Decimal(repr(middle))
    return [float(exact.scaleb(-spread)), float(middle), float(exact.scaleb(spread))]


@dataclass(frozen=True)
class TriadSettings(MallSettings):
    target: int = slider(1, 1, 999, "Target token", log=True, whole=True)
    high: int = slider(999, 10, 999, "Largest token", log=True, whole=True)


def triads(s: TriadSettings) -> Chart:
    k, t1, t2 = _triad_terms(s)
    # Room on the right for the names at the curves' ends.
    x = Axis("Token k, worth k·s", range=each(lambda high: (-0.03 * high, 1.3 * high))(s.high))

    def curves(rows: Points, colour: str, dashes: list[Any]) -> list[Series]:
        return [
            Series(name, k, rows[..., row, :], colour, dash=dash, size=1.8, legend=False)
            for (row, name), dash in zip(enumerate(TRIAD_NAMES), itertools.cycle(dashes))
        ]

    every = Label(s.high, listed(t2[..., -1, -1]), "every s", "red", "right")
    return Chart(
        [
            Panel(
                x,
                Axis("T1"),
                curves(t1, "blue", ["solid", "dashed"]),
                "T1: one curve for each triad",
                labels=_triad_labels(s.high, t1),
            ),
            Panel(
                x,
                Axis("T2"),
                curves(t2, "red", ["solid"]),
                "T2: the same in every triad",
                labels=[every],
            ),
        ]
    )


def _triad_terms(s: TriadSettings) -> tuple[Points, Points, Points]:
    k = padded(each(_faces)(s.target, s.high))
    return k, *_terms(s, k[..., None, :] * _SCALES, column(s.target)[..., None] * _SCALES)


def _terms(s: MallSettings, v: Points, t: Points) -> tuple[Points, Points]:
    pred = on_device(v)
    constants = constants_beside(s.bound("mall"), pred)
    t1, t2 = mall_terms(pred, on_device(t), **constants, check=False)
    return array(t1), array(t2)


@functools.lru_cache(maxsize=512)
def _faces(target: int, high: int) -> Points:
    near = target + np.array([-20, -10, -5, -2, -1, 0, 1, 2, 5, 10, 20])
    return np.unique(np.concatenate([FACES, near, [high]]).clip(1, high))


def _triad_labels(x: float, t1: Points) -> list[Label]:
    """Name each curve at its end, or as many as have room, the outermost first."""
    ends, room = t1[..., -1], t1.max((-2, -1))[..., None, None] / 16
    is_close = abs(ends[..., None] - ends[..., None, :]) <= room
    is_bundle = is_close[..., 0, -1]
    is_named = np.zeros(ends.shape, bool)
    for row in (0, len(TRIADS) - 1, *range(1, len(TRIADS) - 1)):
        is_named[..., row] = ~(is_bundle | (is_close[..., row] & is_named).any(-1))
    labels: list[Label] = []
    for row, text in enumerate(TRIAD_LABELS):
        label = Label(x, listed(ends[..., row]), text, "blue", "right")
        labels += only_if(listed(is_named[..., row]), label)
    if is_bundle.any():
        is_one = np.isclose(t1, t1[..., :1, :], rtol=1e-9).all((-2, -1))
        label = Label(x, listed(ends[..., -1]), "every s", "blue", "right")
        labels += only_if(listed(is_bundle & is_one), label)
    return labels


def _at_the_largest_token(s: TriadSettings) -> str:
    _, t1, t2 = _triad_terms(s)
    return (
        f"For token {s.high} in place of {s.target}, T1 is {short_text(t1[0, -1])} in the smallest "
        f"triad and {short_text(t1[-1, -1])} in the largest. T2 is {short_text(t2[0, -1], 3)} in "
        "all."
    )


FIGURE_1 = Figure(
    id="fig1",
    number="Figure 1",
    title="MALL's landscape at three scales",
    page="landscape",
    settings=LandscapeSettings,
    build=landscape,
    batch=lambda _: batch_of(3 * POINTS),
    lead="MALL scores a prediction by adding one term for its digits and one for its size.",
    look_for="The loss is 0 at the target. With the paper's constants it rises on both sides: T1 "
    "gives the notch and then flattens, and T2 grows with the number of decades. With an exponent "
    "above 1 the notch is deeper for large targets, and at 1 the three panels are the same.",
    finding="MALL is the sum of T1 and the dashed T2. T2 takes over from T1 "
    "several decades from the target.",
    formula=MALL_FORMULA,
    assumed=lambda s: f"each panel's {exact_text(s.decades)} decades are centred on its target.",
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
    batch=lambda _: batch_of(len(TRIADS) * len(FACES)),
    lead="The same mistake in three digits can cost more among millions than among ones.",
    look_for="A triad is a group of three digits, and s is its unit: 1, a thousand, a million, and "
    "so on. Each curve compares a triad's tokens k·s with one target token. With an exponent above "
    "1, T1 charges more for the same mistake in a larger triad. T2 sees only the ratio, so its "
    "curves coincide.",
    finding=_at_the_largest_token,
    formula=r"T_1(k\,s,\ t) ,\quad T_2(k\,s,\ t), \qquad t = \text{target token}\cdot s",
    assumed="one curve for each of TST's eleven triads.",
)
