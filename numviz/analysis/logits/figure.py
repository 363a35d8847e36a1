"""The logit view: what each loss does to a distribution over number tokens."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from numviz.analysis.logits.notes import gap_notes, readable, reading_notes, shown_tokens
from numviz.analysis.logits.script import script
from numviz.analysis.logits.settings import (
    LogitSettings,
    logits_with_words,
    probabilities,
    steps_of,
)
from numviz.figures.chart import Axis, Chart, Panel, Rule, Series, Table
from numviz.figures.common import categories, preset
from numviz.figures.figure import Figure
from numviz.figures.grids import joined
from numviz.figures.stops import cached, each, listed, same
from numviz.hf.steps import NumberStep
from numviz.losses import BoundLoss
from numviz.numerics.gradients import cross_entropy_gradient, logit_gradient
from numviz.writing.numbers import exact_text, short_text


class BarRow(NamedTuple):
    """A row of bars: one loss, applied to face values or to whole numbers."""

    column: str
    title: str
    colour: str
    opacity: float = 1.0

    def bars(self, x: ArrayLike, y: ArrayLike, **style: Any) -> Series:
        return Series(self.title, x, y, self.colour, "bars", opacity=self.opacity, **style)


BELIEF = BarRow("probability", "The model's belief", "grey")
ENTROPY = BarRow("cross-entropy", "Cross-entropy", "blue")


def logit_view(s: LogitSettings) -> Chart:
    steps, losses = steps_of(s), tuple(map(s.bound, s.losses))
    index = min(same(s.step), len(steps)) - 1
    step, cost_rows = steps[index], _bar_rows(losses, s.walks)
    logits, costs = logits_with_words(s, step), _costs(step, losses, s.walks)
    # Cross-entropy is over the whole vocabulary, and a number loss over numeric tokens alone.
    p, log_all = probabilities(logits, step), logits.log_softmax(-1)
    entropy, count = cross_entropy_gradient(log_all.exp(), step.label).numpy(), len(step.texts)
    rows, gaps = [p.numpy(), entropy[..., :count]], list[str]()  # The belief, then the gradients.
    for cost_row, cost in zip(cost_rows, costs, strict=True):
        rows.append(logit_gradient(p, cost).numpy())
        if (is_lacking := ~np.isfinite(cost.numpy())).any():
            rows[-1] = np.where(is_lacking.any(-1, keepdims=True), np.nan, rows[-1])
            gaps += gap_notes(step, cost_row.title, is_lacking)
    shown, names = shown_tokens(step)
    heights = [row[..., shown] for row in rows]
    if len(names) > len(shown):
        others = (np.delete(row, shown, -1).sum(-1, keepdims=True) for row in rows)
        heights = [*map(joined, heights, others)]
    if is_real := entropy.shape[-1] > count:
        words = [np.zeros(1), entropy[..., -1:], *[np.zeros(1)] * len(costs)]
        heights, names = [*map(joined, heights, words)], [*names, "words"]

    x, rules = Axis("Token", ticks=categories(names)), [Rule("x", shown.index(step.label), "right")]
    y = Axis("Logit gradient")
    if s.same_scale:
        reach = 1.1 * np.fmax.reduce(abs(joined(*heights[1:])), -1)
        y.range = each(lambda reach: (-reach, reach) if reach else None)(listed(reach))
    kinds, places = [BELIEF, ENTROPY, *cost_rows], np.arange(len(names))
    axes = [
        Axis("Probability among numbers" if is_real else "Probability"),
        *[y] * len(heights[1:]),
    ]
    panels = [
        Panel(x, axis, [kind.bars(places, bars, legend=False)], kind.title, rules)
        for kind, axis, bars in zip(kinds, axes, heights, strict=True)
    ]
    totals = {"Cross-entropy": -log_all[..., step.label]} | {
        f"Expected {cost_row.title}": (cost * p).sum(-1)
        for cost_row, cost in zip(cost_rows, costs, strict=True)
    }
    readouts = [(name, each(short_text)(listed(total))) for name, total in totals.items()]

    def data() -> Table:
        columns = ["token", "value", *(kind.column for kind in kinds)]
        cells = [step.texts, step.values.tolist(), *(row.tolist() for row in rows)]
        if s.walks:
            columns, cells = [*columns, "number"], [*cells, step.numbers.tolist()]
        return Table(columns, list(zip(*cells, strict=True)))

    if not s.walks:
        return Chart(panels, readouts=readouts, notes=gaps, data=data)
    # Each loss has a row: the whole number, then this token both ways.
    walks = _walk_panels(s, steps, losses, index)
    triples = zip(walks, panels[2::2], panels[3::2], strict=True)
    panels = [*itertools.chain(*triples), *(replace(panel, small=True) for panel in panels[:2])]
    spelled = (f"[{t}]" if at == step.position else t for at, t in enumerate(step.spelling))
    readouts.insert(0, (f"Token {index + 1} of {len(steps)}", " ".join(map(readable, spelled))))
    notes = [*gaps, *reading_notes(steps, step, listed(entropy[..., -1]) if is_real else None)]
    return Chart(panels, _cost_table(step, losses), readouts, notes, data)


def _bar_rows(losses: Sequence[BoundLoss], both_ways: bool) -> list[BarRow]:
    if not both_ways:
        return [BarRow(loss.name, loss.label, loss.colour) for loss in losses]
    ways = [("", "face value", 0.4), (" place-aware", "place-aware", 1.0)]
    return [
        BarRow(loss.name + suffix, f"{loss.label}, {way}", loss.colour, opacity)
        for loss in losses
        for suffix, way, opacity in ways
    ]


def _costs(step: NumberStep, losses: tuple[BoundLoss, ...], both_ways: bool) -> list[Tensor]:
    """One row for each of `_bar_rows`."""
    return [_cost(step, loss, is_placed) for loss in losses for is_placed in range(1 + both_ways)]


@cached(512)
def _cost(step: NumberStep, loss: BoundLoss, is_placed: int) -> Tensor:
    values = step.numbers if is_placed else step.values
    return loss.values(values, values[step.label])


def _walk_panels(
    s: LogitSettings, steps: Sequence[NumberStep], losses: tuple[BoundLoss, ...], index: int
) -> list[Panel]:
    totals = []
    for step in steps:
        p = probabilities(logits_with_words(s, step), step)
        totals.append(
            [(cost * p).sum(-1).numpy()[..., None] for cost in _costs(step, losses, True)]
        )
    places = np.arange(1, len(steps) + 1)
    names = [readable(step.texts[step.label]) for step in steps]
    x = Axis("The number's tokens", ticks=list(enumerate(names, 1)))
    bars = [
        cost_row.bars(places + shift, heights, size=0.38)
        for cost_row, heights, shift in zip(
            _bar_rows(losses, True), map(joined, *totals), itertools.cycle((-0.2, 0.2))
        )
    ]
    y, rules = Axis("Expected cost"), [Rule("x", index + 1, "shown")]
    return [
        Panel(x, y, pair, f"{loss.label} along the number", rules, picks=("step",))
        for loss, *pair in zip(losses, bars[::2], bars[1::2], strict=True)
    ]


def _cost_table(step: NumberStep, losses: tuple[BoundLoss, ...]) -> Table:
    (shown, names), costs = shown_tokens(step), _costs(step, losses, True)
    numbers = [exact_text(float(f"{x:.15g}")) for x in step.numbers[shown].tolist()]
    if step.numbers[shown].max() >= 1e15:  # float64 has lost their last digits.
        numbers = [short_text(x) for x in step.numbers[shown].tolist()]
    return Table(
        ["Token", "The number it makes", *(cost_row.title for cost_row in _bar_rows(losses, True))],
        [
            [name, number, *(each(short_text)(listed(cost[..., token])) for cost in costs)]
            for name, number, token in zip(names, numbers, shown, strict=False)
        ],
        [(shown.index(step.label), 0)],
        "What each token costs here. The right one is marked.",
    )


def _finding(s: LogitSettings) -> str:
    if not s.walks:
        return ""
    return (
        "By face value a token is compared with the right token. Place-aware, the number that it "
        "would make is compared with the right number, so a leading digit counts for more than a "
        "last one."
    )


def _assumed(s: LogitSettings) -> str:
    made_up = " The belief is made up, and the same at every digit." * (s.source == "places")
    return (
        "z is the logit after temperature. Cross-entropy takes the softmax over all tokens, and a "
        f"number loss over the numeric ones.{made_up}"
    )


_BELL = {"peak": 6, "width": 2, "share": 0, "temperature": 1}
LOGITS = Figure(
    id="logits",
    title="The push on each token",
    page="logits",
    settings=LogitSettings,
    build=logit_view,
    batch=lambda s: 4 if s.source == "model" else 64,  # A real model has a large vocabulary.
    script=script,
    slow=lambda s: s.source == "model",
    lead="A language model has only a score for each token, and each loss pushes those scores its "
    "own way.",
    look_for="A logit is a token's score, and training steps against the gradient: a bar below 0 "
    "raises its token, and a bar above 0 lowers it. Cross-entropy raises only the right token, "
    "however near the others are. A number loss raises every token that is better than the "
    "model's average, and lowers the others, each in proportion to its probability.",
    finding=_finding,
    formula=r"\frac{\partial\,\mathbb{E}[L]}{\partial z_i} = p_i\,\big(L_i - \mathbb{E}[L]\big) "
    r"\qquad \frac{\partial\,\mathrm{CE}}{\partial z_i} = p_i - [\,i \text{ is right}\,]",
    assumed=_assumed,
    presets={
        "NTL sees only the giants": preset(
            **_BELL | {"peak": 4, "width": 3}, source="decades", label=3, losses="mall,ntl"
        ),
        "Sure and wrong: only cross-entropy acts": preset(
            **_BELL | {"peak": 9, "width": 0.25}, source="digits", label=1, same_scale="on"
        ),
        "Two peaks around the truth": preset(
            **_BELL | {"peak": 8, "width": 0.75, "share": 0.5}, source="digits", label=4, second=1
        ),
        "Face values forget their place": preset(
            **_BELL, source="places", target=1000, step=4, losses="mall"
        ),
        "A real model": preset(
            source="model",
            prompt="The value of pi is",
            target="3.14159",
            step=2,
            losses="mall",
        ),
    },
)
