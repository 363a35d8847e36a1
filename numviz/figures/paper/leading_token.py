"""Figures 3 and 4: the loss of the leading token alone."""

import functools
from dataclasses import dataclass

from torch import Tensor

from numviz.figures.chart import Axis, Chart, Panel, Series
from numviz.figures.common import MallConstants, array, on_device, target_rule
from numviz.figures.figure import Figure
from numviz.figures.grids import Points, integer_grid
from numviz.figures.schemes import NST_SCHEMES, bpe_schemes, needs_hub
from numviz.figures.settings import choice, slider
from numviz.losses import LOSSES
from numviz.tokenizers import get_tokenizer

FORMULA = r"L\big(\text{leading token of } v,\ \text{leading token of } t\big)"


@dataclass(frozen=True)
class TokenSettings(MallConstants):
    target: int = slider(1, 1, 1e12, "Target t", log=True, whole=True)
    high: int = slider(10**9, 1e3, 1e15, "Largest prediction", log=True, whole=True)
    scheme: str = choice("bpe-r2l", bpe_schemes, "Tokenizer for NTL")
    nst: str = choice("nst3", NST_SCHEMES, "Tokenizer for MALL")

    @property
    def axis(self) -> Axis:
        """With a margin, so that a fall at the very end is seen."""
        return Axis("Prediction v", True, (0.6, self.high / 0.6))


@dataclass(frozen=True)
class LeftToRightSettings(TokenSettings):
    scheme: str = choice("bpe-l2r", bpe_schemes, "Tokenizer for NTL")


def leading_tokens(s: TokenSettings, faint_scheme: str | None = None) -> Chart:
    def curve(scheme: str, loss: str, opacity: float = 1) -> Series:
        v, tokens, target_token = _leading_values(scheme, s.high, s.target)
        losses = array(s.loss_function(loss)(tokens, target_token))
        name = f"{scheme} + {LOSSES[loss].label}"
        return Series(name, v, losses, LOSSES[loss].colour, opacity=opacity)

    def panel(title: str, label: str, series: list[Series]) -> Panel:
        return Panel(s.axis, Axis(label), series, title, [target_rule(s.target)])

    faint = [curve(faint_scheme, "ntl", 0.3)] if faint_scheme and faint_scheme != s.scheme else []
    return Chart(
        [
            panel("Face values", "NTL of the leading token", [*faint, curve(s.scheme, "ntl")]),
            panel("Values with magnitude", "MALL of the leading token", [curve(s.nst, "mall")]),
        ]
    )


@functools.lru_cache(maxsize=256)
def _leading_values(scheme: str, high: int, target: int) -> tuple[Points, Tensor, Tensor]:
    """Kept, because MALL's constants do not change the tokens."""
    v = integer_grid(high, target)
    tokens = get_tokenizer(scheme).tokenize_batch(on_device([target, *v.tolist()]).long()).leading()
    return v, tokens[1:], tokens[0]


FIGURE_3 = Figure(
    id="fig3",
    number="Figure 3",
    title="The leading token, cut from the right",
    page="aggregation",
    settings=TokenSettings,
    build=leading_tokens,
    slow=lambda s: needs_hub(s.scheme),
    look_for="BPE's token 1 is the same in 1, in 1,000 and in 1,000,000, so its loss falls from "
    "998 to 0 at each of them: the worst predictions look perfect. NST's token carries its "
    "magnitude, and its loss never falls.",
    formula=FORMULA,
    assumed="the two losses have separate panels, since their scales differ a hundredfold.",
)

FIGURE_4 = Figure(
    id="fig4",
    number="Figure 4",
    title="The leading token, cut from the left",
    page="aggregation",
    settings=LeftToRightSettings,
    build=lambda s: leading_tokens(s, faint_scheme="bpe-r2l"),
    slow=lambda s: needs_hub(s.scheme),
    look_for="Cut from the left, the leading token runs from 100 to 999 in every decade, so the "
    "loss falls from 998 to 99 each time. The paper's text describes a fall to about 0 in this "
    "figure; the formulas give that for the right-to-left cut, drawn faintly here.",
    formula=FORMULA,
    assumed="the right-to-left curve is added for comparison.",
)
