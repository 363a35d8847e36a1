"""A distribution on the number line, beside what independent digits would make of it."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from numviz.analysis.distribution.distribution import Distribution
from numviz.errors import InputError
from numviz.figures.chart import Axis, Chart, Panel, Rule, Series, Table
from numviz.figures.figure import Figure
from numviz.figures.loss_settings import LossSettings, loss_choice
from numviz.figures.settings import text
from numviz.losses import BoundLoss
from numviz.reading import read_number
from numviz.render.scales import own_span, value_at
from numviz.writing.numbers import exact_text, percent_text, short_text

TITLE = "What the model believes about the next number"
_MOST_STEMS, _LEAST_IN_STEMS = 120, 0.9
_RANGES, _STEMS_IN_RANGES = 24, 5
_SHOWN = (0.02, 0.98)
_MOST_ROWS = 3


@dataclass(frozen=True)
class AnswerSettings(LossSettings):
    target: str = text("", "Target", limit=60, placeholder="none")
    loss: str = loss_choice("mall")


@dataclass(frozen=True)
class _NoSettings:
    pass


def distribution_figure(numbers: Distribution) -> Figure[Any]:
    def build(s: AnswerSettings) -> Chart:
        return distribution_chart(numbers, read_target(s.target), s.bound(s.loss))

    return Figure(id="numbers", title=TITLE, settings=AnswerSettings, build=build, swept=())


def finished_figure(chart: Chart) -> Figure[Any]:
    """A figure without controls, for a live file."""
    return Figure(id="numbers", title=TITLE, settings=_NoSettings, build=lambda _: chart)


def read_target(typed: str) -> float | None:
    try:
        return float(read_number(typed).value) if typed.strip() else None
    except InputError as error:
        raise InputError(str(error), setting="target") from None


def distribution_chart(numbers: Distribution, target: float | None, loss: BoundLoss) -> Chart:
    chance = percent_text(numbers.number_probability, 1)
    title = f"A number is unlikely here: {chance}" if numbers.is_unlikely else "The model's numbers"
    readouts, notes = summary(numbers, target, loss)
    return Chart(
        [_model_panel(numbers, target, title), _independent_panel(numbers, target)],
        _likeliest_table(numbers),
        readouts,
        notes,
        data=functools.partial(_data, numbers, target, loss),
        description=numbers.headline,
    )


def summary(
    numbers: Distribution, target: float | None, loss: BoundLoss
) -> tuple[list[tuple[str, str]], list[str]]:
    """The readouts, and notes on how rough they are and on what the loss could not score."""
    about = "about " * numbers.is_rough
    readouts = [
        ("A number comes next", percent_text(numbers.number_probability, 1)),
        ("Greedy", "no number" if numbers.greedy is None else exact_text(numbers.greedy)),
        ("Mode", exact_text(numbers.mode)),
        ("Median", about + exact_text(numbers.median)),
    ]
    notes = numbers.cautions
    try:
        guess = short_text(numbers.best_guess(loss), 5)
        readouts.append((f"Best guess under {loss.label}", about + guess))
        if target is not None:
            expected = short_text(numbers.expected_loss(loss, target))
            readouts.append((f"Expected {loss.label}", about + expected))
        if numbers.is_rough:
            notes.append(
                "A few large sampled values can rule an expected loss, or a best guess such as "
                "MSE's, which is then off many times over. Compare seeds."
            )
        negative = numbers.probabilities[numbers.values < 0].sum()
        if loss.loss.needs_magnitudes and negative >= 0.0005:
            share = percent_text(negative, 1)
            notes.append(f"{loss.label} is taken without the {share} of negative numbers.")
    except InputError as error:
        notes.append(str(error))
    if phantoms := numbers.phantoms:
        readouts += [
            ("Phantoms with independent digits", percent_text(phantoms.probability, 1)),
            ("Phantoms in the model", percent_text(phantoms.model_probability, 2)),
        ]
    return [*readouts, ("Enumerated exactly", percent_text(numbers.exact_share))], notes


def _model_panel(numbers: Distribution, target: float | None, title: str) -> Panel:
    x = _axis([numbers], [numbers.greedy, target])
    series, height, y = _probabilities(numbers, x)
    marks = [Series("Median", [numbers.median], [height], "green", "points", size=9)]
    if numbers.greedy is not None:
        ring: dict[str, Any] = {"marker": "ring", "size": 14}
        marks.append(Series("Greedy", [numbers.greedy], [height], "orange", "points", **ring))
    return Panel(x, y, [*series, *marks], title, _target_rule(target))


def _independent_panel(numbers: Distribution, target: float | None) -> Panel:
    x = _axis([numbers, numbers.independent], [target])
    series, height, y = _probabilities(numbers.independent, x)
    if numbers.phantoms and numbers.phantoms.examples:
        values = [phantom.value for phantom in numbers.phantoms.examples]
        hover = [f"Phantom {exact_text(value)}" for value in values]
        top = [height] * len(values)
        series.append(Series("Phantom", values, top, "red", "points", marker="cross", hover=hover))
    return Panel(x, y, series, "If its digits were independent", _target_rule(target))


def _target_rule(target: float | None) -> list[Rule]:
    return [] if target is None else [Rule("x", target, "target")]


def _axis(distributions: list[Distribution], marks: list[float | None]) -> Axis:
    """The bulk of the probability and all marks, on a logarithmic scale if they span decades."""
    ends = [one.quantile(q) for one in distributions for q in _SHOWN]
    points = np.array([*ends, *(mark for mark in marks if mark is not None)])
    low, high = float(points.min()), float(points.max())
    sizes = np.abs([*points, *(one.median for one in distributions)])
    smallest = float(sizes[sizes > 0].min(initial=np.inf))
    if sizes.max() <= 50 * smallest:
        margin = 0.04 * (high - low) or 0.01 * abs(high) or 1
        if not (points % 1).any():  # So that years get no ticks such as 1999.2.
            margin = max(margin, 2)
        return Axis("Number", range=(low - margin, high + margin))
    if low > 0:
        return Axis("Number", log=True, range=(low / 1.5, high * 1.5))
    linear = min(smallest, 1.0)
    return Axis(
        "Number", symlog=linear, range=(1.5 * low - linear / 2, 1.5 * max(high, 0) + linear)
    )


def _probabilities(numbers: Distribution, x: Axis) -> tuple[list[Series], float, Axis]:
    """Stems, under sums over ranges if they leave much out; the height for marks; and the axis."""
    values, own = np.array(numbers.likeliest(_MOST_STEMS)).T
    series, label = [], "Probability, given a number"
    if own.sum() < _LEAST_IN_STEMS:
        series, label = [_ranges(numbers, x)], "Probability in each range, given a number"
        values, own = values[:_STEMS_IN_RANGES], own[:_STEMS_IN_RANGES]
    y = np.column_stack([0 * own, own, np.nan * own]).ravel()
    series.append(Series("One value", np.repeat(values, 3), y, "blue", size=3))
    height = 1.08 * max(float(np.nanmax(np.asarray(one.y))) for one in series)
    return series, height, Axis(label, range=(0, 1.1 * height))


def _ranges(numbers: Distribution, x: Axis) -> Series:
    """A histogram's outline. A chart's own bars cannot stand on a logarithmic axis."""
    low, high = own_span(x)
    step = (high - low) / _RANGES
    if step > 0.5 and not (x.log or x.symlog):  # Each range gets equally many whole numbers.
        low, step = np.floor(low) - 0.5, np.ceil(step)
    edges = [value_at(x, low + step * i) for i in range(round((high - low) / step) + 1)]
    sums = np.histogram(numbers.values, edges, weights=numbers.probabilities)[0]
    y = np.column_stack([0 * sums, sums, sums, 0 * sums]).ravel()
    return Series("Sum over a range", np.repeat(edges, 4)[2:-2], y, "blue", opacity=0.45)


def _likeliest_table(numbers: Distribution) -> Table:
    def row(value: float, kind: str, *chances: float) -> list[str]:
        # A phantom's score stops at 0 once it is negligible, which must not read as impossible.
        return [exact_text(value), kind, *(percent_text(max(p, 1e-300), 2) for p in chances)]

    rows = [
        row(value, "likely", chance, numbers.independent_probability(value))
        for value, chance in numbers.likeliest(_MOST_ROWS)
    ]
    examples = numbers.phantoms.examples[:_MOST_ROWS] if numbers.phantoms else ()
    marked = [(len(rows) + at, 0) for at in range(len(examples))]
    rows += [row(one.value, "phantom", one.model, one.independent) for one in examples]
    return Table(("Number", "Kind", "The model", "Independent digits"), rows, marked)


def _data(numbers: Distribution, target: float | None, loss: BoundLoss) -> Table:
    rows: list[tuple[Any, ...]] = []
    for name, one in (("model", numbers), ("independent", numbers.independent)):
        costs = np.full(len(one.values), np.nan)
        if target is not None:
            scored = (np.minimum(one.values, target) >= 0) | (not loss.loss.needs_magnitudes)
            costs[scored] = loss.values(one.values[scored], target).numpy(force=True)
        columns = one.values.tolist(), one.probabilities.tolist(), costs.tolist()
        rows += [(name, *cells) for cells in zip(*columns, strict=True)]
    return Table(("distribution", "value", "probability", "loss"), rows)
