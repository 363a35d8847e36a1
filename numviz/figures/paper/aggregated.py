"""Figure 5: the loss summed over all tokens of a number."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from numviz.analysis.aggregation import paired_values
from numviz.figures.chart import Axis, Chart, Panel, Series
from numviz.figures.common import array, on_device, preset, target_rule
from numviz.figures.figure import Figure
from numviz.figures.grids import Points
from numviz.figures.paper.leading_token import (
    PAIRS,
    PAPERS_PAIRS,
    WHICH_CAUSE,
    TokenSettings,
    is_drawn,
    spans_many_decades,
)
from numviz.figures.paper.more_losses import every_loss, gap_notes, more_losses
from numviz.figures.schemes import needs_hub, scheme_label
from numviz.figures.settings import choice, several, slider
from numviz.losses import BoundLoss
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
    shown = (line for panel in panels for line in panel.series if line.opacity == 1)
    return Chart(panels, notes=gap_notes((line.label, line.y) for line in shown))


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
    v = _predictions(s.high, s.points, s.target)
    if source == "decoded":
        name, decoded = f"Decoded {loss.label}", array(loss.values(on_device(v), s.target))
        return [Series(name, v, decoded, loss.colour, dash="dotted", label=name)]
    scheme = s.nst if source == "nst" else s.scheme
    raw = _sums(loss, scheme, s.high, s.points, s.target, s.pairing)
    name, label = (f"{words} + {loss.label}" for words in (scheme, scheme_label(scheme)))
    return [
        Series(f"{name}, raw", v, raw, loss.colour, size=0.8, opacity=0.4, label=f"{label}, raw"),
        Series(
            f"{name}, average",
            v,
            moving_average(raw, s.window),
            loss.colour,
            dash="solid" if is_solid else "dashed",
            label=f"{label}, {s.window}-point average",
        ),
    ]


@functools.lru_cache(maxsize=64)
def _predictions(high: int, points: int, target: int) -> Points:
    v = np.round(np.exp(np.linspace(0, np.log(high), points)))
    v[-1] = high
    if target <= high:
        v[np.abs(v - target).argmin()] = target
    return v


@functools.lru_cache(maxsize=96)
def _sums(loss: BoundLoss, *tokens: Any) -> Points:
    """Kept, because the window and other losses' constants do not change them."""
    return array(loss.values(*_token_pairs(*tokens)).sum(1))


@functools.lru_cache(maxsize=96)
def _token_pairs(
    scheme: str, high: int, points: int, target: int, pairing: str
) -> tuple[Tensor, Tensor]:
    """Kept, because a loss's constants do not change the tokens."""
    v = on_device(_predictions(high, points, target)).long()
    return paired_values(v, on_device(target).long(), scheme, pairing=pairing)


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
