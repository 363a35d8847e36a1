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
from numviz.figures.common import array, on_device, preset, target_rule
from numviz.figures.figure import Figure
from numviz.figures.grids import Points
from numviz.figures.more_losses import every_loss, gap_notes, more_losses
from numviz.figures.schemes import needs_hub, scheme_label
from numviz.figures.settings import choice, several, slider
from numviz.losses import BoundLoss
from numviz.tokenizers import TokenBatch, get_tokenizer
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
    panels = []
    for loss in every_loss(s):
        solid = "bpe" if f"bpe-{loss.name}" in PAPERS_PAIRS else "nst"
        series = [
            line
            for source in ("nst", "bpe", "decoded")
            if is_drawn(source, loss, s.curves)
            for line in _lines(source, loss, s, is_solid=source == solid)
        ]
        if series:
            y = Axis(f"Aggregated {loss.label}", log=spans_many_decades(series))
            panels.append(Panel(s.axis, y, series, rules=[target_rule(s.target)]))
    return Chart(panels, notes=gap_notes(panels))


def moving_average(values: Points, window: int) -> Points:
    """The centred mean of `window` points, or of those that exist near the ends."""
    # Not from a running sum, which would carry a gap onward and lose small values after huge ones.
    start, ones = window - 1 - window // 2, np.ones(window)
    sums = np.convolve(values, ones)[start : start + len(values)]
    return sums / _window_sizes(len(values), window)


@functools.lru_cache(maxsize=64)
def _window_sizes(count: int, window: int) -> Points:
    starts = np.arange(count) - window // 2
    return (starts + window).clip(max=count) - starts.clip(min=0)


def _lines(source: str, loss: BoundLoss, s: AggregatedSettings, is_solid: bool) -> list[Series]:
    v, _ = _predictions(s.high, s.points, s.target)
    if source == "decoded":
        name, decoded = f"Decoded {loss.label}", array(loss.values(on_device(v), s.target))
        return [Series(name, v, decoded, loss.colour, dash="dotted", label=name)]
    scheme = s.nst if source == "nst" else s.scheme
    raw = _sums(loss, scheme, s.high, s.points, s.target, s.pairing)
    name, label = (f"{words} + {loss.label}" for words in (scheme, scheme_label(scheme)))
    # Two jagged curves of one colour could not be told apart.
    colour = loss.colour if is_solid else "violet" if loss.colour in ("orange", "blue") else "blue"
    return [
        Series(f"{name}, raw", v, raw, colour, size=0.8, opacity=0.33, label=f"{label}, raw"),
        Series(
            f"{name}, average",
            v,
            moving_average(raw, s.window),
            colour,
            dash="solid" if is_solid else "dashed",
            label=f"{label}, {s.window}-point average",
        ),
    ]


@functools.lru_cache(maxsize=64)
def _grid(high: int, points: int) -> tuple[Points, Points, Points]:
    """The predictions, the different ones among them, and which of those each is."""
    v = np.round(np.exp(np.linspace(0, np.log(high), points)))
    v[-1] = high
    is_new = np.append(True, v[1:] != v[:-1])
    return v, v[is_new], is_new.cumsum() - 1


@functools.lru_cache(maxsize=64)
def _predictions(high: int, points: int, target: int) -> tuple[Points, list[int]]:
    """The grid with its nearest point moved onto the target, and that point's index, if any."""
    v = _grid(high, points)[0].copy()
    moved = [int(np.abs(v - target).argmin())] if target <= high else []
    v[moved] = target
    return v, moved


@functools.lru_cache(maxsize=96)
def _sums(
    loss: BoundLoss, scheme: str, high: int, points: int, target: int, pairing: str
) -> Points:
    """Kept, because the window and other losses' constants do not change them."""
    v, t, rows = _token_pairs(scheme, high, points, target, pairing)
    *_, which = _grid(high, points)
    by_number = np.bincount(rows, array(loss.values(v, t)), which[-1] + 2)
    sums = by_number[which]
    sums[_predictions(high, points, target)[1]] = by_number[-1]
    return sums


@functools.lru_cache(maxsize=96)
def _token_pairs(
    scheme: str, high: int, points: int, target: int, pairing: str
) -> tuple[Tensor, Tensor, Points]:
    """Every pair of tokens, and the number that it is of. The target itself comes last."""
    by_slot = pairs_by_slot(get_tokenizer(scheme), pairing)
    batches = [_tokens(scheme, high, points), _tokens(scheme, target)]
    v, t = map(array, lined_up(batches, by_slot=by_slot))
    # Padding is no token: where neither side has one, there is nothing to score.
    has_v, has_t = map(array, token_places(batches, by_slot=by_slot))
    places = np.flatnonzero(np.concatenate([has_v | has_t, has_t]))
    rows, columns = np.divmod(places, v.shape[1])
    return on_device(np.concatenate([v, t]).take(places)), on_device(t[0].take(columns)), rows


@functools.lru_cache(maxsize=96)
def _tokens(scheme: str, high: int, points: int | None = None) -> TokenBatch:
    """Of a grid's different numbers, or of `high` alone. Neither depends on the other."""
    numbers = _grid(high, points)[1] if points else [high]
    return get_tokenizer(scheme).tokenize_batch(on_device(numbers).long())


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
