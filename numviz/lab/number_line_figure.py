"""One typed number on the number line: its tokens, its bins, and the error that they impose."""

import math
from dataclasses import dataclass
from decimal import Context, Decimal

import numpy as np

from numviz.figures.chart import Axis, Chart, Panel, Rule, Series, Table
from numviz.figures.common import categories, preset
from numviz.figures.figure import Figure
from numviz.figures.settings import slider, text
from numviz.lab.number_line import VOCABULARIES, Bin, Writing, bin_of, writings
from numviz.numerics.metrics import log_errors, log_mae
from numviz.reading import read_number
from numviz.writing.numbers import decimal_text, grouped, short_text

COLOURS = {"vocab-am": "orange", "vocab-gm": "blue", "vocab-21-paper": "green"}
LABELS = {"vocab-am": "Vocab-AM", "vocab-gm": "Vocab-GM", "vocab-21-paper": "Vocab-21"}
DECODERS = {
    "subword": "Subwords",
    "digit": "Digits",
    "scientific": "Scientific notation",
    "nst": "Tokens with a suffix",
    "dexp": "Decade and mantissa",
    "vocab-am": "Decade, read as 5",
    "vocab-gm": "Decade, read as √10",
    "vocab-21-paper": "The paper's 21 bins",
}


@dataclass(frozen=True)
class NumberLineSettings:
    number: str = text("12345.6", "Number", limit=60)
    decades: float = slider(3, 1, 16, "Decades shown", step=0.5)


def number_line(s: NumberLineSettings) -> Chart:
    value, note = read_number(s.number)
    written, at = writings(value), float(value)
    low, high = max(at / 10 ** (s.decades / 2), 1e-15), min(at * 10 ** (s.decades / 2), 1e18)
    ribbons, errors = [], []
    for row, (name, every) in enumerate(VOCABULARIES.items()):
        shown = [each for each in every if each.high > low and each.low < high]
        ribbons += _ribbon(name, row, shown, bin_of(name, value))
        errors += _errors(name, shown, low, high, value)

    def axis() -> Axis:
        return Axis("Number", log=True, range=(low, high))

    rows = Axis(range=(-0.6, len(LABELS) - 0.3), ticks=categories(LABELS.values()))
    rules = [Rule("x", at, short_text(value, 7))]
    return Chart(
        [
            Panel(axis(), rows, ribbons, "Bins, and what each decodes to", rules),
            Panel(axis(), Axis("Decades off"), errors, "The error with the right bin", rules),
        ],
        Table(
            ("Decoder", "Writes", "Tokens", "Decodes to", "Decades off"),
            [_row(writing, value) for writing in written],
        ),
        notes=[note] if note else [],
        data=Table(
            ("decoder", "tokens", "decoded"),
            [
                (w.decoder, " ".join(w.tokens), w.decoded and decimal_text(w.decoded))
                for w in written
            ],
        ),
    )


def _ribbon(name: str, row: int, shown: list[Bin], own: Bin) -> list[Series]:
    label, colour = LABELS[name], COLOURS[name]
    edges = np.array([(each.low, each.high) for each in shown], dtype=float).ravel()
    decoded = [float(each.decoded) for each in shown]
    ticks = np.tile([row - 0.2, row + 0.2, math.nan], len(edges))
    return [
        Series(
            label,
            [float(own.low), float(own.high)],
            [row] * 2,
            colour,
            size=16,
            opacity=0.3,
            legend=False,
        ),
        Series(label, edges, [row] * len(edges), colour, size=1.5),
        Series(label, edges.repeat(3), ticks, colour, size=1.5),
        Series(label, decoded, [row] * len(decoded), colour, "points", size=7, legend=False),
    ]


def _errors(name: str, shown: list[Bin], low: float, high: float, value: Decimal) -> list[Series]:
    # On a logarithmic axis the error is straight from each edge to the decoded number.
    corners = np.array([(each.low, each.decoded, each.high) for each in shown], dtype=float)
    x = corners.clip(low, high)
    y = log_errors(corners[:, [1]], x)
    own = log_mae(float(bin_of(name, value).decoded), float(value))
    label, colour = LABELS[name], COLOURS[name]
    return [
        Series(label, x.ravel(), y.ravel(), colour),
        Series(label, [float(value)], [own], colour, "points", size=10, legend=False),
    ]


def _row(writing: Writing, value: Decimal) -> tuple[str, ...]:
    decoder, tokens, decoded = writing
    if decoded is None:
        back, error = "no valid number", "–"
    elif decoded == value:
        back, error = "itself", "0"
    else:
        back, error = _beside(decoded, value), short_text(abs((decoded / value).log10()), 3)
    return f"{DECODERS[decoder]} ({decoder})", " │ ".join(tokens), str(len(tokens)), back, error


def _beside(decoded: Decimal, value: Decimal) -> str:
    """With enough digits to show three of its difference from the value."""
    digits = max(4, 3 + decoded.adjusted() - abs(decoded - value).adjusted())
    shown = decoded.normalize(Context(digits))
    return f"{'≈ ' * (shown != decoded)}{grouped(decimal_text(shown))}"


NUMBER_LINE = Figure(
    id="line",
    title="One number, every decoder",
    page="number_line",
    settings=NumberLineSettings,
    build=number_line,
    lead="One token can stand for a whole range of numbers, but even the right token is then a "
    "little off.",
    look_for="Digits and subwords can write a number exactly, but the model must get every token "
    "right. A bin is one token and one choice, and costs an error even when that choice is right. "
    "Vocab-AM and Vocab-GM have a bin for each decade, and Vocab-21 follows the data.",
    assumed="subwords are groups of three digits from the left. Vocab-21 has the paper's edges. A "
    "bin decodes to the geometric middle of its two edges; the first has only the edge 1, and "
    "decodes to it. The outer bins also take all that lies beyond the edges. In training, a bin "
    "decodes to the median of its numbers.",
    presets={
        "A year": preset(number=2018),
        "Just under a power of ten": preset(number=999_999),
        "Below the paper's bins": preset(number="0.004", decades=8),
        "Too long for its padding": preset(number="123456789012.123456789012"),
    },
)
