"""Charts of a training job: its curves, its scores, and one decoder's predictions and neurons."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from numviz.figures.chart import Axis, Chart, Label, Panel, Rule, Series, Table
from numviz.figures.common import categories
from numviz.lab import report
from numviz.lab.decoders import Design
from numviz.lab.model import Epoch
from numviz.lab.number_line import BENFORD, leading_digit_shares
from numviz.lab.probe import Neurons
from numviz.lab.results import Score
from numviz.numerics.metrics import same_decade
from numviz.writing.numbers import fixed_text

COLOURS = (
    "grey",
    "orange",
    "blue",
    "green",
    "pink",
    "red",
    "violet",
    "sky",
    "brown",
    "teal",
    "olive",
    "crimson",
)
MOST_POINTS, MOST_NEURONS = 1500, 600

Floats = NDArray[np.float64]


def learning_curves(
    curves: Mapping[tuple[str, int], Sequence[Epoch]], decoders: Sequence[str]
) -> Chart:
    """One line for each decoder and seed. The later seeds are faint."""
    longest = max([5, *map(len, curves.values())])

    def panel(title: str, metric: str, scale: float, axis: Axis) -> Panel:
        series = [
            Series(
                decoder,
                [epoch.number for epoch in curve],
                [scale * getattr(epoch, metric) for epoch in curve],
                COLOURS[decoders.index(decoder)],
                "line" if curve[1:] else "points",
                opacity=0.35 if seed and (decoder, 0) in curves else 1.0,
                label=Design.of(decoder).title,
            )
            for (decoder, seed), curve in curves.items()
            if curve
        ]
        return Panel(Axis("Epoch", range=(0, longest + 0.5)), axis, series, title)

    return Chart(
        [
            panel("Right decade, on dev", "dev_e_acc", 100, Axis("E-Acc, %", range=(0, 100))),
            panel("Decades off, on dev", "dev_log_mae", 1, Axis("LogMAE", log=True)),
        ]
    )


def standings(scores: Sequence[Score], decoders: Sequence[str]) -> Chart:
    """The test scores with their intervals, the lowest LogMAE first, and their table."""
    ranked = report.best_first(scores)
    names = categories(Design.of(score.decoder).title for score in reversed(ranked))

    def panel(title: str, metric: str, scale: float, axis: Axis) -> Panel:
        series = []
        for row, score in enumerate(reversed(ranked)):
            if (value := getattr(score, metric)) is not None:
                ends = scale * np.array(getattr(score, f"{metric}_interval"))
                name, colour = score.decoder, COLOURS[decoders.index(score.decoder)]
                series += [
                    Series(name, ends, [row, row], colour, size=3, legend=False),
                    Series(name, [scale * value], [row], colour, "points", size=10, legend=False),
                ]
        return Panel(axis, Axis(range=(-0.6, len(ranked) - 0.4), ticks=names), series, title)

    worst = max(
        (score.log_mae_interval[1] for score in ranked if score.log_mae_interval), default=0
    )
    rows = [
        {"decoder": Design.of(score.decoder).title, "code name": score.decoder}
        | {name: cell for name, cell in report.score_row(score).items() if name != "decoder"}
        for score in ranked
    ]
    exact = [*map(report.exact_row, ranked)]
    # A decoder that is still on its first seed has no spread yet.
    columns = [*max(rows, key=len)]
    return Chart(
        [
            panel("Right decade: higher is better", "e_acc", 100, Axis("E-Acc, %", range=(0, 100))),
            panel(
                "Decades off: lower is better",
                "log_mae",
                1,
                Axis("LogMAE", range=(0, 1.05 * worst or 1)),
            ),
        ],
        Table(columns, [[row.get(name, "–") for name in columns] for row in rows]),
        notes=[report.heading(scores[0])],
        data=Table(list(exact[0]), [list(row.values()) for row in exact]),
    )


def predictions_chart(predictions: Floats, targets: Floats) -> Chart:
    """Predicted against true, and the mantissas of both. NaN is an invalid prediction."""
    valid = np.flatnonzero(~np.isnan(predictions))
    shown = valid[:: max(1, math.ceil(len(valid) / MOST_POINTS))]
    v, t = predictions[shown], targets[shown]
    hit, both = same_decade(v, t), np.concatenate([v, targets])
    ends = float(both.min()) / 3, float(both.max()) * 3
    scatter = [
        Series("Exact", ends, ends, "grey", dash="dotted", legend=False),
        Series("Right decade", t[hit], v[hit], "blue", "points", size=5, opacity=0.55),
        Series("Wrong decade", t[~hit], v[~hit], "red", "points", size=5, opacity=0.55),
    ]
    digits = np.arange(1, 10)
    shares = [100 * leading_digit_shares(values) for values in (targets, predictions)]
    histogram = [
        Series("True", digits + 0.29, shares[0], "grey", "bars", size=0.4),
        Series("Predicted", digits + 0.71, shares[1], "orange", "bars", size=0.4),
        Series("Benford's law", np.arange(1, 11).repeat(2)[1:-1], 100 * BENFORD.repeat(2)),
    ]
    axes = Axis("True", True, ends), Axis("Predicted", True, ends)
    notes = [f"The left panel shows {len(shown):,} of {len(targets):,} sentences."]
    return Chart(
        [
            Panel(*axes, scatter, "Predicted against true"),
            Panel(Axis("Mantissa", range=(1, 10)), Axis("Share, %"), histogram, "Mantissas"),
        ],
        notes=notes if len(shown) < len(targets) else [],
        data=Table(
            ("target", "prediction"),
            [(t, None if math.isnan(v) else v) for t, v in np.c_[targets, predictions].tolist()],
        ),
    )


def probe_chart(neurons: Neurons) -> Chart:
    """Each neuron as a detector of one decade."""
    order = np.argsort(-neurons.f1, axis=None, kind="stable")[:MOST_NEURONS]
    layers, places = np.unravel_index(order, neurons.f1.shape)
    precision, recall, f1 = (values[layers, places] for values in neurons[:3])
    names = [f"layer {layer}, neuron {place}" for layer, place in zip(layers, places, strict=True)]
    series = [
        Series("Neurons", recall, precision, "blue", "points", size=5, opacity=0.5, hover=names),
        Series("Highest F1", recall[:1], precision[:1], "red", "points", size=11, hover=names[:1]),
    ]
    panel = Panel(
        Axis("Recall", range=(-0.02, 1.04)),
        Axis("Precision", range=(-0.03, 1.05)),
        series,
        rules=[Rule("y", neurons.share, "firing at random")],
        labels=[Label(recall[0], precision[0], names[0], "red", "left")],
    )
    best = {"Highest F1": f1[0], "Its precision": precision[0], "Its recall": recall[0]}
    cut = f"These are the best {MOST_NEURONS} of {neurons.f1.size:,} neurons."
    return Chart(
        [panel],
        readouts=[(name, fixed_text(value, 2)) for name, value in best.items()],
        notes=[cut] if neurons.f1.size > MOST_NEURONS else [],
    )
