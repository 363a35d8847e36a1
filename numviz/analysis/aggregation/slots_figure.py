"""Two typed numbers, compared token by token."""

from dataclasses import dataclass

import numpy as np

from numviz.analysis.aggregation.sum_figure import PAIRING_HELP, PAIRINGS
from numviz.analysis.aggregation.sums import Comparison, PairedTokens, comparison_notices
from numviz.figures.blaming import blaming
from numviz.figures.chart import Axis, Chart, Label, Panel, Series, Table
from numviz.figures.common import batch_of, categories, preset
from numviz.figures.figure import Figure
from numviz.figures.loss_settings import LossSettings, loss_choice
from numviz.figures.schemes import SLOTTED_SCHEMES, all_schemes, needs_hub
from numviz.figures.settings import choice, text
from numviz.figures.stops import each, listed, only_if, stacked
from numviz.tokenizers import Token, get_tokenizer
from numviz.writing.numbers import plain_text, short_text

MOST_BARS = 12
MOST_DIGITS = 60


@dataclass(frozen=True)
class SlotSettings(LossSettings):
    pred: str = text("999", "Prediction", limit=MOST_DIGITS)
    target: str = text("1000", "Target", limit=MOST_DIGITS)
    scheme: str = choice("nst3", all_schemes, "Tokenizer")
    loss: str = loss_choice("mall", tokens=True)
    pairing: str = choice(
        "auto", PAIRINGS, "Pair tokens", help=PAIRING_HELP, when=("scheme", list(SLOTTED_SCHEMES))
    )


def slot_by_slot(s: SlotSettings) -> Chart:
    loss, tokenizer = s.bound(s.loss), get_tokenizer(s.scheme)
    for name in ("pred", "target"):
        with blaming(name):
            tokenizer.tokenize(getattr(s, name))
    paired = PairedTokens(s.pred, s.target, tokenizer, s.pairing)
    result = each(paired.scored)(listed(loss.values(*paired.operands), 1))
    names = [" : ".join(map(_text, pair)) for pair in paired.pairs[:MOST_BARS]]
    count, costs = len(names), stacked(each(_costs)(result))
    is_finite = np.isfinite(costs)
    bars, feet = (np.where(is_finite, costs, instead) for instead in (np.nan, 0))
    panel = Panel(
        Axis("Predicted token : target token", ticks=categories([*names, "Sum", "Decoded"])),
        Axis(loss.label),
        [
            Series("Per token", range(count), bars[..., :count], loss.colour, "bars", opacity=0.45),
            Series(
                "Whole number",
                [count, count + 1],
                bars[..., count:-1],
                loss.colour,
                "bars",
                label="In all",
            ),
        ],
        labels=[
            Label(x, listed(feet[..., x]), each(short_text)(listed(costs[..., x])))
            for x in range(count + 2)
        ],
    )
    notes = comparison_notices(s.pred, s.target, s.scheme)
    lack = f"{loss.label} has no finite value for some of these pairs."
    notes += only_if(listed(~is_finite.all(-1)), lack)
    if count < len(paired.pairs):
        notes.append(
            f"The bars show the first {count} of {len(paired.pairs)} pairs; the CSV has all."
        )
    totals = {"Leading token": -1, "Aggregated": -3, "Decoded": -2}
    return Chart(
        [panel],
        readouts=[(name, each(short_text)(listed(costs[..., i]), 5)) for name, i in totals.items()],
        notes=notes,
        data=lambda: Table(
            ("pred_token", "pred_value", "target_token", "target_value", "loss"),
            [(*_cells(pair.pred), *_cells(pair.target), pair.loss) for pair in result.pairs],
        ),
    )


def _costs(result: Comparison) -> list[float]:
    """The bars, and last the leading token's loss."""
    shown = [pair.loss for pair in result.pairs[:MOST_BARS]]
    return [*shown, result.aggregated, result.decoded, result.leading]


def _text(token: Token | None) -> str:
    return token.text if token else "–"


def _cells(token: Token | None) -> tuple[str, str]:
    return (token.text, plain_text(token.value)) if token and token.value is not None else ("", "0")


SLOTS = Figure(
    id="slots",
    title="Slot by slot",
    page="aggregation",
    settings=SlotSettings,
    build=slot_by_slot,
    batch=lambda _: batch_of(MOST_DIGITS),
    slow=lambda s: needs_hub(s.scheme),
    lead="Type two numbers, and see what each pair of their tokens adds to the loss.",
    look_for="Type two numbers. Each pale bar scores one pair of tokens. Compare their sum, "
    "the aggregated or per-token loss, with the decoded loss, which scores the whole numbers.",
    finding="999 is almost 1000, yet every one of its tokens is wrong, so the sum over tokens is "
    "large while the decoded loss is tiny.",
    assumed="a token with no partner is compared with 0, and the point and the sign are skipped. "
    "The leading tokens are compared with each other, wherever they stand.",
    presets={
        "1999 for 2000": preset(pred=1999, target=2000, scheme="nst3", loss="mall"),
        "9000 for 2000 scores better": preset(pred=9000, target=2000, scheme="nst3", loss="mall"),
        "BPE misses a thousandfold error": preset(
            pred=500000, target=500, scheme="bpe-l2r", loss="ntl"
        ),
    },
)
