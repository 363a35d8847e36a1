"""Figures 3 and 4: the loss of the leading token alone."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from numviz.figures.chart import Axis, Chart, Panel, Series
from numviz.figures.common import array, batch_of, on_device, preset, target_rule
from numviz.figures.figure import Figure
from numviz.figures.grids import POINTS, Points, integer_grid
from numviz.figures.loss_settings import LossSettings
from numviz.figures.more_losses import every_loss, gap_notes, more_losses
from numviz.figures.schemes import NST_SCHEMES, bpe_schemes, needs_hub, scheme_label
from numviz.figures.settings import choice, several, slider
from numviz.figures.stops import cached, column, each, listed
from numviz.losses import BoundLoss
from numviz.tokenizers import get_tokenizer
from numviz.writing.numbers import exact_text

FORMULA = r"L\big(\text{leading token of } v,\ \text{leading token of } t\big)"
PAIRS = {
    "nst-mall": "NST + MALL",
    "bpe-ntl": "BPE + NTL",
    "bpe-mall": "BPE + MALL",
    "nst-ntl": "NST + NTL",
}
PAPERS_PAIRS = ("nst-mall", "bpe-ntl")
WHICH_CAUSE = "Is it the tokens or the loss?"


@dataclass(frozen=True)
class TokenSettings(LossSettings):
    always = ("ntl", "mall")

    target: int = slider(1, 1, 1e12, "Target t", log=True, whole=True)
    high: int = slider(10**9, 1e3, 1e15, "Largest prediction", log=True, whole=True)
    scheme: str = choice("bpe-r2l", bpe_schemes, "BPE tokenizer")
    nst: str = choice("nst3", NST_SCHEMES, "NST tokenizer")

    @property
    def axis(self) -> Axis:
        """With a margin, so that a fall at the very end is seen."""
        return Axis("Prediction v", True, each(lambda high: (0.6, high / 0.6))(self.high))


@dataclass(frozen=True)
class LeadingSettings(TokenSettings):
    pairs: tuple[str, ...] = several(PAPERS_PAIRS, PAIRS, "Tokenizer and loss")
    losses: tuple[str, ...] = more_losses(*TokenSettings.always, tokens=True)


@dataclass(frozen=True)
class LeftToRightSettings(LeadingSettings):
    scheme: str = choice("bpe-l2r", bpe_schemes, "BPE tokenizer")


def is_drawn(source: str, loss: BoundLoss, chosen: tuple[str, ...]) -> bool:
    """A further loss is drawn with each kind of token that the chosen pairs use."""
    if loss.name in TokenSettings.always:
        return f"{source}-{loss.name}" in chosen
    return any(pair.startswith(source) for pair in chosen)


def leading_tokens(s: LeadingSettings, *faint_schemes: str) -> Chart:
    """A row of panels for each loss: face values, then values with their magnitude."""
    v = integer_grid(s.high, s.target)

    def curve(scheme: str, loss: BoundLoss, is_faint: bool = False) -> Series:
        losses = array(loss.values(*_leading_values(scheme, s.high, s.target)))
        name, label = (f"{words} + {loss.label}" for words in (scheme, scheme_label(scheme)))
        if is_faint:
            return Series(name, v, losses, "grey", dash="dashed", size=1.4, label=label)
        return Series(name, v, losses, loss.colour, label=label)

    panels = []
    for loss in every_loss(s):
        label, rules = f"{loss.label} of the leading token", [target_rule(s.target)]
        if is_drawn("bpe", loss, s.pairs):
            faint = [curve(name, loss, True) for name in faint_schemes if name != s.scheme]
            series = [*faint, curve(s.scheme, loss)]
            panels.append(Panel(s.axis, Axis(label), series, "Face values", rules))
        if is_drawn("nst", loss, s.pairs):
            series = [curve(s.nst, loss)]
            y = Axis(label, symlog=each(float)(spans_many_decades([np.asarray(series[0].y)])))
            panels.append(Panel(s.axis, y, series, "Values with magnitude", rules))
    return Chart(panels, notes=gap_notes(panels))


def spans_many_decades(curves: Iterable[Points]) -> bool:
    """As NTL does on true values. A linear axis would show only the last decade."""
    tops = (np.fmax.reduce(y, -1) for y in curves)
    is_wide: bool = listed(functools.reduce(np.fmax, tops) > 1e5)
    return is_wide


@cached(256)
def _leading_values(scheme: str, high: int, target: int) -> tuple[Tensor, Tensor]:
    """Of the predictions and of the target. Kept, because a loss's constants do not change them."""
    numbers, *places = _distinct(high, target)
    tokens = get_tokenizer(scheme).tokenize_batch(numbers).leading()
    return tokens[places[0]], tokens[places[1]]


@cached(64)
def _distinct(high: int, target: int) -> tuple[Tensor, Tensor, Tensor]:
    """The numbers, and where each prediction and target is among them. Stops share most."""
    v, t = integer_grid(high, target), column(target)
    numbers, places = (
        on_device(np.concatenate([v, t], axis=None)).long().unique(return_inverse=True)
    )
    return numbers, places[: v.size].view(v.shape), places[v.size :].view(t.shape)


def _batch(s: LeadingSettings) -> int:
    return 1 if needs_hub(s.scheme) else batch_of(9 * POINTS * len(every_loss(s)))


def _assumed(s: TokenSettings) -> str:
    return (
        f"the target is {exact_text(s.target)}, and each pair of tokenizer and loss has its own "
        "panel, since their scales differ."
    )


FIGURE_3 = Figure(
    id="fig3",
    number="Figure 3",
    title="The loss of the leading token",
    page="aggregation",
    settings=LeadingSettings,
    build=leading_tokens,
    batch=_batch,
    slow=lambda s: needs_hub(s.scheme),
    lead="A token that does not know its place lets a far larger number look perfect.",
    look_for="BPE cuts digits from right to left (R2L) or from left to right (L2R). Either way its "
    "token says nothing about its place, so a far larger number can look perfect. A token of NST "
    "carries its magnitude; with groups of three digits that is TST.",
    finding="BPE's token 1 is the same in 1, in 1,000 and in 1,000,000, so its loss falls from 998 "
    "to 0 at each of them. TST's loss never falls.",
    formula=FORMULA,
    assumed=_assumed,
    presets={WHICH_CAUSE: preset(pairs=",".join(PAIRS))},
)

FIGURE_4 = Figure(
    id="fig4",
    number="Figure 4",
    title="The leading token and the direction of the cut",
    page="aggregation",
    settings=LeftToRightSettings,
    build=lambda s: leading_tokens(s, "bpe-r2l"),
    batch=_batch,
    slow=lambda s: needs_hub(s.scheme),
    lead="Whichever way the digits are cut, the first token's loss starts over again and again.",
    look_for="Cut from the left, BPE's leading token runs from 100 to 999 in every decade, so its "
    "loss starts over at each power of ten. Cut from the right, it starts over at every third.",
    finding="BPE (L2R) falls from 998 to 99 at each power of ten from 1,000 on. The paper's text "
    "describes a fall to about 0 in this figure; the formulas give that for BPE (R2L), drawn "
    "dashed.",
    formula=FORMULA,
    assumed=lambda s: (
        _assumed(s)
        + " BPE (R2L) is added for comparison."
        * (s.scheme != "bpe-r2l" and any("bpe" in pair for pair in s.pairs))
    ),
    presets={WHICH_CAUSE: preset(pairs=",".join(PAIRS))},
)
