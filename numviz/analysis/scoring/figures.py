"""A file's predictions over MALL's landscape, and its means by decade."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from numviz.analysis.scoring.model import ModelScores
from numviz.analysis.scoring.rows import SHARES
from numviz.analysis.scoring.scores import Scores
from numviz.figures.chart import Axis, Chart, Grid, Panel, Rule, Series
from numviz.figures.loss_settings import LossSettings, loss_choices
from numviz.figures.schemes import NST_SCHEMES
from numviz.figures.settings import choice, text
from numviz.losses import bind_loss
from numviz.reading.tables.options import DECIMAL_MARKS, SEPARATORS
from numviz.writing.numbers import short_text

MOST_POINTS = 3000
SCORING = "Metrics"
READING_SETTINGS = ("decimal", "separator", "encoding", "sheet")
_COLOURS = ("ink", "red", "green", "violet", "orange", "pink")
_REACH = 50  # Decades. Values beyond are scored, but would leave no room for the others.


def _marks(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in ("auto", *names)}


@dataclass(frozen=True)
class ScoreSettings(LossSettings):
    """The hidden ones come from a link, and preset how the visitor's first file is read."""

    always: ClassVar[tuple[str, ...]] = ("mall",)

    losses: tuple[str, ...] = loss_choices((), "Also score, and compare by")
    decimal: str = choice("auto", _marks(DECIMAL_MARKS), "Decimal mark", hidden=True)
    separator: str = choice("auto", _marks(SEPARATORS), "Separator", hidden=True)
    encoding: str = text("", "Encoding", hidden=True)
    sheet: str = text("", "Sheet", hidden=True)
    scheme: str = choice("nst3", NST_SCHEMES, "Token boundaries of", group=SCORING)
    interval: str = choice(
        "wilson", {"wilson": "Wilson", "wald": "Wald"}, "E-Acc's interval", group=SCORING
    )
    base: str = choice("10", {"10": "10", "e": "e"}, "MSLE's base", group=SCORING)


def over_landscape(scores: Scores) -> Chart:
    """Each row at its target and its ratio, so that errors of one size lie on a level line."""
    series, notes = [], []
    for place, model in enumerate(scores.models):
        rows, plottable = _rows_to_plot(model, MOST_POINTS // len(scores.models))
        if len(rows) < len(scores.table):
            left_out = len(scores.table) - plottable
            notes.append(
                f"{model.name}: {len(rows):,} of {len(scores.table):,} rows are drawn"
                + (", the worst among them" if len(rows) < plottable else "")
                + (f"; logarithmic axes have no place for {left_out:,}." if left_out else ".")
            )
        size = 8 if len(rows) < 100 else 5 if len(rows) < 500 else 3
        colour = _colour(place, len(scores.models))
        series.append(_points(scores, model, rows, model.name, colour, size))
        if (carried := np.intersect1d(rows, model.at_boundary)).size:
            series.append(_points(scores, model, carried, "At a token boundary", "blue", size + 7))
            series[-1].marker = "ring"
    targets, ratios = (np.log10(np.concatenate([getattr(s, a) for s in series])) for a in "xy")
    if not targets.size:
        return Chart(notes=notes)
    reach = 1.1 * max(np.abs(ratios).max(), 0.1)
    x = np.logspace(targets.min() - 0.5, targets.max() + 0.5, 80)
    y = np.logspace(-reach, reach, 81)
    z = bind_loss("mall", **scores.models[0].scorer.constants).values(np.outer(y, x), x).numpy()
    panel = Panel(
        Axis("Target", True, (x[0], x[-1])),
        Axis("Prediction ÷ target", True, (y[0], y[-1])),
        series,
        rules=[Rule("y", 1)],
        grid=Grid(x, y, z, Axis("MALL", range=(0, float(z[np.isfinite(z)].max())))),
    )
    return Chart([panel], notes=notes)


def by_decade(scores: Scores) -> Chart:
    def panel(key: str, label: str, scale: float = 1) -> Panel:
        series = []
        for place, model in enumerate(scores.models):
            means = {k: part.means[key] for k, part in model.by_decade.items() if k is not None}
            x, y = list(means), scale * np.array(list(means.values()), dtype=float)
            colour = _colour(place, len(scores.models))
            series += [
                Series(model.name, x, y, colour, size=1.5),
                Series(model.name, x, y, colour, "points", size=6, legend=False),
            ]
        return Panel(Axis("Decade k of the target, from 10^k"), Axis(label), series)

    labels = scores.models[0].scorer.labels
    panels = []
    for key in dict.fromkeys((scores.headline, "mall", "log_mae", "e_acc")):
        is_share = key in SHARES
        panels.append(panel(key, labels[key] + ", %" * is_share, 100 if is_share else 1))
        panels[-1].y.range = (-3, 103) if is_share else None
    drawable = [p for p in panels if any(np.isfinite(series.y).any() for series in p.series)]
    notes = [
        f"{model.name}: only {used:,} of {rows:,} rows have an answer above 0, and a mean covers "
        "the rows that have a value."
        for model in scores.models
        if (used := model.used["log_mae"]) < (rows := int((scores.target.floats > 0).sum()))
    ]
    return Chart(drawable, notes=notes if drawable else ["No row has a target above 0."])


@functools.cache
def example_file() -> bytes:
    """Two made-up models: one is close but for a few slipped decades, one knows only the decade."""
    random = np.random.default_rng(0)
    targets = [float(f"{value:.2g}") for value in 10 ** random.uniform(-3, 9, 200)]
    slips = random.choice([0.001, 0.1, 1, 10, 1000], len(targets), p=[0.01, 0.04, 0.9, 0.04, 0.01])
    close = targets * slips * random.lognormal(0, 0.1, len(targets))
    lines = ["item,target,pred_digits,pred_decade"]
    for row, (target, guess) in enumerate(zip(targets, close, strict=True), start=1):
        rough = 10 ** (math.floor(math.log10(target)) + 0.5)
        lines.append(f"made-up row {row},{target:g},{guess:.4g},{rough:.4g}")
    return "\n".join([*lines, "near miss,2000,1999,3162", ""]).encode()


def _rows_to_plot(model: ModelScores, most: int) -> tuple[NDArray[np.intp], int]:
    pair = model.scorer.pred.floats, model.scorer.target.floats
    inside = (np.minimum(*pair) > 10.0**-_REACH) & (np.maximum(*pair) < 10.0**_REACH)
    rows = np.flatnonzero(inside)
    if len(rows) <= most:
        return rows, len(rows)
    notable = np.array([*model.worst(most // 20), *model.at_boundary[: most // 100]], dtype=np.intp)
    sample = np.random.default_rng(0).choice(rows, most - len(notable), replace=False)
    return np.union1d(sample, notable[inside[notable]]), len(rows)


def _points(
    scores: Scores, model: ModelScores, rows: NDArray[np.intp], name: str, colour: str, size: float
) -> Series:
    v, t = model.scorer.pred.floats[rows], scores.target.floats[rows]
    hover = [
        f"{scores.table.place(row)} {scores.label(row)[:40]}: {short_text(a, 6)} for "
        f"{short_text(b, 6)}, MALL {short_text(model.mall[row], 3)}"
        for row, a, b in zip(rows.tolist(), v, t, strict=True)
    ]
    return Series(name, t, v / t, colour, "points", size=size, opacity=0.85, hover=hover)


def _colour(place: int, count: int) -> str:
    return _COLOURS[place] if count <= len(_COLOURS) else f"ramp:{place / (count - 1):.2f}"
