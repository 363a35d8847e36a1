"""Figure 5: the loss summed over all tokens of a number."""

import functools
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from numviz.analysis.aggregation.leading_figures import (
    PAIRS,
    PAPERS_PAIRS,
    WHICH_CAUSE,
    TokenSettings,
    is_drawn,
    spans_many_decades,
)
from numviz.analysis.aggregation.sums import lined_up, pairs_by_slot, token_places
from numviz.figures.chart import Axis, Chart, Panel, Series
from numviz.figures.common import array, batch_of, on_device, preset, target_rule
from numviz.figures.figure import Figure
from numviz.figures.grids import Points
from numviz.figures.more_losses import every_loss, gap_notes, more_losses
from numviz.figures.schemes import needs_hub, scheme_label
from numviz.figures.settings import choice, several, slider
from numviz.figures.stops import cached, column, each, first, padded, stacked
from numviz.losses import BoundLoss
from numviz.tokenizers import get_tokenizer
from numviz.writing.numbers import exact_text

CURVES = PAIRS | {"decoded-mall": "Decoded MALL", "decoded-ntl": "Decoded NTL"}
PAIRINGS = {"auto": "By slot, if it has slots", "position": "By position"}
PAIRING_HELP = (
    "Slots count from the decimal point; BPE (L2R) and real models have none. Teacher forcing "
    "pairs by position from the left."
)


@dataclass(frozen=True)
class AggregatedSettings(TokenSettings):
    window: int = slider(30, 1, 200, "Moving average, points", log=True, whole=True)
    points: int = slider(2000, 200, 4000, "Points", step=200, whole=True)
    pairing: str = choice("auto", PAIRINGS, "Pair tokens", help=PAIRING_HELP)
    curves: tuple[str, ...] = several(PAPERS_PAIRS, CURVES, "Curves")
    losses: tuple[str, ...] = more_losses(*TokenSettings.always, tokens=True)


def aggregated(s: AggregatedSettings) -> Chart:
    grid, is_target = _grid(s.high, s.points, s.target)
    v = np.where(is_target, column(s.target), grid)
    x, rules, panels = first(v, s.points), [target_rule(s.target)], []
    for loss in every_loss(s):
        solid = "bpe" if f"bpe-{loss.name}" in PAPERS_PAIRS else "nst"
        curves = {
            source: _sums(source, loss, s, v, is_target)
            for source in ("nst", "bpe", "decoded")
            if is_drawn(source, loss, s.curves)
        }
        if curves:
            series = [
                line
                for source, raw in curves.items()
                for line in _lines(source, loss, s, x, raw, is_solid=source == solid)
            ]
            y = Axis(f"Aggregated {loss.label}", log=spans_many_decades(curves.values()))
            panels.append(Panel(s.axis, y, series, rules=rules))
    return Chart(panels, notes=gap_notes(panels))


def moving_average(values: Points, window: int, count: int | None = None) -> Points:
    """The centred mean of `window` points, or of those that exist near the ends.

    A row has `count` points, and the rest of it is padding.
    """
    places, half = np.arange(values.shape[-1]), column(window) // 2
    end = len(places) if count is None else column(count)
    sizes = np.minimum(places - half + column(window), end) - np.maximum(places - half, 0)
    sums = stacked(each(_window_sums)(np.where(places < end, values, 0), window))
    return sums / np.maximum(sizes, 1)


def _window_sums(values: Points, window: int) -> Points:
    """Made of runs of 1, 2, 4 … points, one for each binary digit of `window`."""
    # Not from a running sum, which would carry a gap onward and lose small values after huge ones.
    count = values.shape[-1]
    runs = np.zeros((*values.shape[:-1], count + window))
    runs[..., window // 2 : window // 2 + count] = values
    sums, start, length = np.zeros(values.shape), 0, 1
    with np.errstate(over="ignore", invalid="ignore"):
        while True:
            if window & length:
                sums += runs[..., start : start + count]
                start += length
            if start == window:
                return sums
            runs, length = runs[..., :-length] + runs[..., length:], 2 * length


def _lines(
    source: str, loss: BoundLoss, s: AggregatedSettings, v: Points, raw: Points, is_solid: bool
) -> list[Series]:
    y = first(raw, s.points)
    if source == "decoded":
        name = f"Decoded {loss.label}"
        return [Series(name, v, y, loss.colour, dash="dotted", label=name)]
    scheme = s.nst if source == "nst" else s.scheme
    name, label = (f"{words} + {loss.label}" for words in (scheme, scheme_label(scheme)))
    # Two jagged curves of one colour could not be told apart.
    colour = loss.colour if is_solid else "violet" if loss.colour in ("orange", "blue") else "blue"
    return [
        Series(f"{name}, raw", v, y, colour, size=0.8, opacity=0.33, label=f"{label}, raw"),
        Series(
            f"{name}, average",
            v,
            first(moving_average(raw, s.window, s.points), s.points),
            colour,
            dash="solid" if is_solid else "dashed",
            label=each("{}, {}-point average".format)(label, s.window),
        ),
    ]


def _sums(
    source: str, loss: BoundLoss, s: AggregatedSettings, v: Points, is_target: Points
) -> Points:
    if source == "decoded":
        return array(loss.values(on_device(v), on_device(column(s.target))))
    scheme = s.nst if source == "nst" else s.scheme
    pred, true, has_pred, has_true = _tokens(scheme, s.high, s.points, s.target, s.pairing)
    # Padding is no token: where neither side has one, there is nothing to score.
    sums, at_target = (
        array(loss.values(tokens, true).where(has_token, 0).sum(-true.ndim))
        for tokens, has_token in ((pred, has_pred | has_true), (true, has_true))
    )
    return np.where(is_target, at_target, sums)


@functools.lru_cache(maxsize=128)
def _steps(high: int, points: int) -> Points:
    v = np.round(np.exp(np.linspace(0, np.log(high), points)))
    v[-1] = high
    return v


@cached(1)
def _rows(high: int, points: int) -> Points:
    return padded(each(_steps)(high, points))


def _grid(high: int, points: int, target: int) -> tuple[Points, Points]:
    """The predictions, and the one among them that is moved onto the target."""
    v, t = _rows(high, points), column(target)
    nearest = np.abs(v - t).argmin(-1, keepdims=True)
    return v, (np.arange(v.shape[-1]) == nearest) & (t <= column(high))


@cached(96)
def _tokens(scheme: str, high: int, points: int, target: int, pairing: str) -> list[Tensor]:
    """The tokens of the predictions and of the target, and which exist. Places come first."""
    tokenizer = get_tokenizer(scheme)
    by_slot = pairs_by_slot(tokenizer, pairing)
    sides = _rows(high, points), column(target)
    rank = max(side.ndim for side in sides)
    batches = [tokenizer.tokenize_batch(on_device(x.ravel()).long()) for x in sides]
    return [
        table.T.reshape(-1, *[1] * (rank - side.ndim), *side.shape).contiguous()
        for tables in (lined_up(batches, by_slot=by_slot), token_places(batches, by_slot=by_slot))
        for table, side in zip(tables, sides, strict=True)
    ]


def _batch(s: AggregatedSettings) -> int:
    return 1 if needs_hub(s.scheme) else batch_of(2 * s.points * len(s.curves + s.losses))


def _assumed(s: AggregatedSettings) -> str:
    pairing = "position" if s.pairing == "position" else "slot where they have slots"
    return (
        f"the target is {exact_text(s.target)}, the {s.points:,} points are evenly spaced in the "
        f"logarithm and rounded to whole numbers, the moving average takes {s.window} of them, "
        f"and tokens are paired by {pairing}."
    )


FIGURE_5 = Figure(
    id="fig5",
    number="Figure 5",
    title="The loss summed over all tokens",
    page="aggregation",
    settings=AggregatedSettings,
    build=aggregated,
    batch=_batch,
    slow=lambda s: needs_hub(s.scheme),
    lead="A model is scored on each token, and the sum can be a poor score for the whole number.",
    look_for="BPE + NTL is jagged and says little about how far off a number is. NST + MALL rises "
    "with the error, but in steps: each new token adds its own loss. Only the decoded loss, which "
    "compares whole numbers, is smooth.",
    finding="TST + MALL steps up at 1,000 and at 1,000,000, where a number gains a token.",
    formula=r"\sum_{\text{slots } i} L(v_i,\ t_i), \qquad \text{a missing token counts as } 0",
    assumed=_assumed,
    presets={
        "Against the decoded loss": preset(curves="nst-mall,decoded-mall"),
        WHICH_CAUSE: preset(curves=",".join(PAIRS)),
    },
)
