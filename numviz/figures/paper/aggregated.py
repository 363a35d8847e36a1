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
from numviz.figures.paper.leading_token import TokenSettings
from numviz.figures.schemes import needs_hub
from numviz.figures.settings import choice, several, slider
from numviz.losses import LOSSES

CURVES = {
    "nst-mall": "NST + MALL",
    "bpe-ntl": "BPE + NTL",
    "bpe-mall": "BPE + MALL",
    "nst-ntl": "NST + NTL",
    "decoded-mall": "Decoded MALL",
    "decoded-ntl": "Decoded NTL",
}
PAIRINGS = {"auto": "By slot, if it has slots", "position": "By position"}
PAIRING_HELP = (
    "Slots count from the decimal point; bpe-l2r and real models have none. Teacher forcing pairs "
    "by position from the left."
)


@dataclass(frozen=True)
class AggregatedSettings(TokenSettings):
    window: int = slider(30, 1, 200, "Moving average, points", log=True, whole=True)
    points: int = slider(2000, 200, 4000, "Points", step=200, whole=True)
    pairing: str = choice("auto", PAIRINGS, "Pair tokens", help=PAIRING_HELP)
    curves: tuple[str, ...] = several(("nst-mall", "bpe-ntl"), CURVES, "Curves")


def aggregated(s: AggregatedSettings) -> Chart:
    v = _predictions(s.high, s.points, s.target)
    panels = []
    for loss in ("ntl", "mall"):
        sources = [curve.split("-")[0] for curve in s.curves if curve.endswith(loss)]
        if sources:
            # NTL on true values spans nine decades; on face values it does not.
            y = Axis(f"Aggregated {LOSSES[loss].label}", log=loss == "ntl" and sources != ["bpe"])
            series = [line for source in sources for line in _lines(source, loss, v, s)]
            panels.append(Panel(s.axis, y, series, rules=[target_rule(s.target)]))
    return Chart(panels)


def moving_average(values: Points, window: int) -> Points:
    """The centred mean of `window` points, or of those that exist near the ends."""
    sums = np.concatenate([[0], np.cumsum(values)])
    first, last = _window_ends(len(values), window)
    return (sums[last] - sums[first]) / (last - first)


@functools.lru_cache(maxsize=64)
def _window_ends(count: int, window: int) -> tuple[Any, Any]:
    starts = np.arange(count) - window // 2
    return starts.clip(min=0), (starts + window).clip(max=count)


def _lines(source: str, loss: str, v: Points, s: AggregatedSettings) -> list[Series]:
    label, colour, function = LOSSES[loss].label, LOSSES[loss].colour, s.loss_function(loss)
    if source == "decoded":
        decoded = array(function(on_device(v), s.target))
        return [Series(f"Decoded {label}", v, decoded, colour, dash="dotted")]
    scheme = s.nst if source == "nst" else s.scheme
    raw = array(function(*_token_pairs(scheme, s.high, s.points, s.target, s.pairing)).sum(1))
    name = f"{scheme} + {label}"
    is_papers_pair = (source, loss) in (("nst", "mall"), ("bpe", "ntl"))
    return [
        Series(f"{name}, raw", v, raw, colour, size=0.8, opacity=0.3),
        Series(
            f"{name}, average",
            v,
            moving_average(raw, s.window),
            colour,
            dash="solid" if is_papers_pair else "dashed",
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
def _token_pairs(
    scheme: str, high: int, points: int, target: int, pairing: str
) -> tuple[Tensor, Tensor]:
    """Kept, because MALL's constants and the window do not change the tokens."""
    v = on_device(_predictions(high, points, target)).long()
    return paired_values(v, on_device(target).long(), scheme, pairing=pairing)


FIGURE_5 = Figure(
    id="fig5",
    number="Figure 5",
    title="The loss summed over all tokens",
    page="aggregation",
    settings=AggregatedSettings,
    build=aggregated,
    slow=lambda s: needs_hub(s.scheme),
    look_for="BPE + NTL is jagged and says little about how far off a number is. NST + MALL rises "
    "with the error, but in steps: each new token at 1e3 and 1e6 adds its own loss. Only the "
    "decoded loss, which compares whole numbers, is smooth.",
    formula=r"\sum_{\text{slots } i} L(v_i,\ t_i), \qquad \text{a missing token counts as } 0",
    assumed="the target is 1, the 2,000 points are evenly spaced in the logarithm and rounded to "
    "whole numbers, and tokens are paired by slot.",
    presets={
        "Against the decoded loss": preset(curves="nst-mall,decoded-mall"),
        "Is it the tokens or the loss?": preset(curves="nst-mall,bpe-ntl,bpe-mall,nst-ntl"),
    },
)
