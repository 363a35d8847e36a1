"""The evidence for the claims of "Estimating Numbers without Regression"."""

import math
from dataclasses import dataclass

import numpy as np

from numviz.analysis.claims.estimation import CORPORA, REPORTED, mantissa_error
from numviz.figures.chart import Axis, Chart, Label, Panel, Rule, Series
from numviz.figures.common import categories, preset
from numviz.figures.figure import Figure
from numviz.figures.settings import choice, slider
from numviz.numerics.metrics import wald_interval, wilson_interval
from numviz.writing.numbers import exact_text, fixed_text, percent_text

METRICS = {"e_acc": "E-Acc, %", "log_mae": "LogMAE"}


@dataclass(frozen=True)
class IntervalSettings:
    rows: int = slider(510, 10, 100_000, "Test rows n", log=True, whole=True)
    accuracy: float = slider(32, 0, 100, "Accuracy a, %", step=2)


def intervals(s: IntervalSettings) -> Chart:
    shares = np.sin(np.linspace(0, np.pi / 2, 121)) ** 2  # Denser at the ends, where they differ.
    series, readouts = [], []
    for name, interval, colour in (
        ("Wilson", wilson_interval, "blue"),
        ("Wald, as printed", wald_interval, "orange"),
    ):
        ends = np.array([interval(share, s.rows) for share in shares]).T
        series += [Series(name, 100 * shares, 100 * (end - shares), colour) for end in ends]
        here = interval(s.accuracy / 100, s.rows)
        readouts.append((name, " to ".join(percent_text(end, 1) for end in here)))
    axes = Axis("Accuracy a, %"), Axis("Ends of the interval, points from a")
    return Chart([Panel(*axes, series, rules=[Rule("x", s.accuracy)])], readouts=readouts)


@dataclass(frozen=True)
class MantissaSettings:
    years: float = slider(
        0, 0, 100, "Numbers with mantissa 2, %", step=5, help="Such as the years 2000 to 2022."
    )


def mantissas(s: MantissaSettings) -> Chart:
    every = np.union1d(np.linspace(1, 10, 181), [math.sqrt(10)])
    named = {"Vocab-GM, √10": math.sqrt(10), "Vocab-AM, 5": 5}
    x = list(named.values())
    y = mantissa_error(x, s.years / 100).tolist()
    panel = Panel(
        Axis("Mantissa that a decade is decoded with"),
        Axis("LogMAE", range=(0, 0.75)),
        [
            Series("LogMAE", every, mantissa_error(every, s.years / 100), legend=False),
            Series("The paper's choices", x, y, "blue", "points", size=10, legend=False),
        ],
        labels=[
            Label(a, b - 0.02, name, "blue", "below")
            for name, a, b in zip(named, x, y, strict=True)
        ],
    )
    return Chart(
        [panel], readouts=[(name, fixed_text(b)) for name, b in zip(named, y, strict=True)]
    )


@dataclass(frozen=True)
class ReportedSettings:
    metric: str = choice("e_acc", METRICS, "Metric")


def reported(s: ReportedSettings) -> Chart:
    def panel(corpus: str) -> Panel:
        values = {
            place: getattr(rows[corpus], s.metric)
            for place, rows in enumerate(reversed(REPORTED.values()))
            if corpus in rows
        }
        return Panel(
            Axis(METRICS[s.metric], range=(20, 100) if s.metric == "e_acc" else (0, 1.7)),
            Axis(range=(-0.5, len(REPORTED) - 0.5), ticks=categories(reversed(REPORTED))),
            [Series(corpus, [*values.values()], [*values], "blue", "points", size=9, legend=False)],
            corpus,
            [Rule("x", getattr(REPORTED["DExp"][corpus], s.metric))],
            [
                Label(value, place, exact_text(value), side="right")
                for place, value in values.items()
            ],
        )

    return Chart([panel(corpus) for corpus in CORPORA], share_y=True)


INTERVAL = Figure(
    id="interval",
    title="Wilson's interval and the printed formula",
    page="claims",
    settings=IntervalSettings,
    build=intervals,
    lead="Two error bars for an accuracy agree in the middle, and part near 0% and 100%.",
    look_for="The two 99% intervals nearly agree for middling accuracies and long test sets. At 0% "
    "and 100% the printed one shrinks to a point, and Wilson's does not.",
    formula=r"\text{Wald: } a \pm z\sqrt{\tfrac{a(1-a)}{n}} \qquad \text{Wilson: } "
    r"\frac{a + \frac{z^2}{2n} \pm z\sqrt{\frac{a(1-a)}{n} + \frac{z^2}{4n^2}}}{1 + z^2/n}",
    presets={"A small test set": preset(rows=30, accuracy=96)},
)

MANTISSA = Figure(
    id="mantissa",
    title="The cost of a fixed mantissa",
    page="number_line",
    settings=MantissaSettings,
    build=mantissas,
    lead="A token for a whole power of ten must stand for one number, and the data decide which "
    "is best.",
    look_for="A token for each decade must decode to one number: a power of ten times a fixed "
    "mantissa. For log-uniform data the best mantissa is √10. Add years, and the best moves toward "
    "2. LogMAE is how many decades the result is off.",
    assumed="the decade is predicted correctly, and the other mantissas follow Benford's law.",
)

REPORTED_RESULTS = Figure(
    id="reported",
    title="The results as printed",
    page="claims",
    settings=ReportedSettings,
    build=reported,
    lead="These are the scores of *Estimating Numbers without Regression*, for BERT on its own "
    "corpora.",
    look_for="The values of Table 1 in *Estimating Numbers without Regression*, which are not "
    "recomputed here. The dotted line is DExp. Higher E-Acc and lower LogMAE are better. Vocab-AM "
    "and Vocab-GM have one token for each decade.",
)
