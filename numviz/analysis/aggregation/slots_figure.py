"""Two typed numbers, compared token by token."""

import math
from dataclasses import dataclass

from numviz.analysis.aggregation.sum_figure import PAIRING_HELP, PAIRINGS
from numviz.analysis.aggregation.sums import compare, comparison_notices
from numviz.figures.blaming import blaming
from numviz.figures.chart import Axis, Chart, Label, Panel, Series, Table
from numviz.figures.common import categories, preset
from numviz.figures.figure import Figure
from numviz.figures.loss_settings import LossSettings, loss_choice
from numviz.figures.schemes import SLOTTED_SCHEMES, all_schemes, needs_hub
from numviz.figures.settings import choice, text
from numviz.tokenizers import Token, get_tokenizer
from numviz.writing.numbers import plain_text, short_text

MOST_BARS = 12


@dataclass(frozen=True)
class SlotSettings(LossSettings):
    pred: str = text("999", "Prediction", limit=60)
    target: str = text("1000", "Target", limit=60)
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
    result = compare(s.pred, s.target, tokenizer, loss.values, pairing=s.pairing)
    shown = result.pairs[:MOST_BARS]
    names = [f"{_text(pair.pred)} : {_text(pair.target)}" for pair in shown]
    heights = [pair.loss for pair in shown] + [result.aggregated, result.decoded]
    count, bars = len(shown), [y if math.isfinite(y) else math.nan for y in heights]
    panel = Panel(
        Axis("Predicted token : target token", ticks=categories([*names, "Sum", "Decoded"])),
        Axis(loss.label),
        [
            Series("Per token", range(count), bars[:count], loss.colour, "bars", opacity=0.45),
            Series(
                "Whole number",
                [count, count + 1],
                bars[count:],
                loss.colour,
                "bars",
                label="In all",
            ),
        ],
        labels=[
            Label(x, y if math.isfinite(y) else 0, short_text(y)) for x, y in enumerate(heights)
        ],
    )
    notes = comparison_notices(s.pred, s.target, s.scheme)
    if not all(map(math.isfinite, [*heights, result.leading])):
        notes.append(f"{loss.label} has no finite value for some of these pairs.")
    if count < len(result.pairs):
        notes.append(
            f"The bars show the first {count} of {len(result.pairs)} pairs; the CSV has all."
        )
    return Chart(
        [panel],
        readouts=[
            ("Leading token", short_text(result.leading, 5)),
            ("Aggregated", short_text(result.aggregated, 5)),
            ("Decoded", short_text(result.decoded, 5)),
        ],
        notes=notes,
        data=Table(
            ("pred_token", "pred_value", "target_token", "target_value", "loss"),
            [(*_cells(pair.pred), *_cells(pair.target), pair.loss) for pair in result.pairs],
        ),
    )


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
