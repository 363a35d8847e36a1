"""The Softmax boundary: the joint distribution of independently chosen tokens."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import getitem
from typing import Any

import numpy as np

from numviz.analysis.boundary.mix import Mix
from numviz.analysis.boundary.outcomes import Odds, odds_of
from numviz.analysis.boundary.typed import edit_notices, entries_of, read_edits, read_numbers
from numviz.figures.blaming import blaming
from numviz.figures.chart import Axis, Chart, Grid, Label, Panel, Series, Table
from numviz.figures.common import batch_of, categories, preset
from numviz.figures.figure import Figure
from numviz.figures.grids import Points
from numviz.figures.loss_settings import LossSettings, loss_choice
from numviz.figures.schemes import SLOTTED_SCHEMES
from numviz.figures.settings import choice, slider, text
from numviz.figures.stops import each, listed, only_if, picked, same
from numviz.tokenizers import get_tokenizer
from numviz.tokenizers.base import number_notices
from numviz.writing.numbers import fixed_text, plain_text, short_text

MOST_SHOWN = 8
MOST_CELLS = 6
# Every frame of a sweep lists all outcomes, so the page allows fewer than the command.
MOST_OUTCOMES = 1000
FINER = "Weights and tokens"


@dataclass(frozen=True)
class BoundarySettings(LossSettings):
    coherence: float = slider(
        0, 0, 1, "Independent → coherent", step=0.025,
        help="At 0 each position is drawn alone. At 1 the positions move together.",
    )  # fmt: skip
    temperature: float = slider(
        1.0,
        0.01,
        100,
        "Temperature",
        log=True,
        help="Below 1 the likeliest token gains, and above 1 it loses. It needs unequal weights.",
    )
    candidates: str = text("1999; 2000", "Candidates", help="Separated by semicolons.")
    weights: str = text("", "Their weights", placeholder="equal", help="As in 3; 1.", group=FINER)
    target: str = text("2000", "Target", limit=60)
    edits: str = text(
        "",
        "Edit a position",
        placeholder="2 = 0.9 : 0.1",
        help="As in 2 = 0.9 : 0.1: the position, then a probability for each of its tokens in the "
        "table. Semicolons separate positions.",
        group=FINER,
    )
    scheme: str = choice("nst3", SLOTTED_SCHEMES, "Tokenizer", group=FINER)
    loss: str = loss_choice("mall", tokens=True)


def boundary(s: BoundarySettings) -> Chart:
    given, notes = _read_fields(s.candidates, s.target, s.weights, s.edits, s.scheme)
    loss = s.bound(s.loss)
    odds = odds_of(
        **given,
        coherence=s.coherence,
        temperature=s.temperature,
        scheme=s.scheme,
        loss=loss.values,
        limit=MOST_OUTCOMES,
    )
    mix, notes = odds.mix, [*notes, *odds.mix.notices]
    if not mix.notices:
        is_finite = np.isfinite(odds.per_token_loss) & np.isfinite(odds.decoded_loss)
        note = f"{loss.label} has no finite value for some tokens or outcomes."
        notes += only_if(listed(~is_finite), note)
    if not (s.weights.strip() or s.edits.strip()):
        note = "Temperature changes nothing while no token is a favourite. Give weights."
        notes += only_if(_is_idle(s.temperature, odds.marginals), note)
    heat_map, is_whole = _heat_map(odds)
    if not is_whole or len(mix.values) > MOST_SHOWN:
        count = len(mix.values)
        notes.append(f"The charts show the likeliest of {count:,} outcomes; the totals use all.")
    spelled = each(lambda index: f"Deferred loss of {plain_text(mix.values[index])}")
    return Chart(
        [heat_map, _outcome_bars(odds)],
        table=Table(("Position", "Tokens and their probabilities"), _rows(mix, odds.marginals)),
        readouts=[
            ("Phantom probability", each(fixed_text)(listed(odds.phantom_probability))),
            ("Expected per-token loss", each(short_text)(listed(odds.per_token_loss), 5)),
            ("Expected decoded loss", each(short_text)(listed(odds.decoded_loss))),
            (
                spelled(listed(odds.argmax)),
                each(short_text)(listed(picked(odds.losses, odds.argmax))),
            ),
        ],
        notes=notes,
        data=lambda: _data(odds),
    )


def _data(odds: Odds) -> Table:
    columns = odds.joint.tolist(), odds.mix.is_phantom.tolist(), odds.losses.tolist()
    rows = list(zip(map(plain_text, odds.mix.values), *columns, strict=True))
    return Table(("value", "probability", "phantom", "loss"), [rows[i] for i in odds.mix.by_value])


@each
def _is_idle(temperature: float, marginals: list[list[float]]) -> bool:
    return temperature != 1 and all(len(set(filter(None, p))) == 1 for p in marginals)


@functools.lru_cache(maxsize=32)
def _read_fields(
    candidates: str, target: str, weights: str, edits: str, scheme: str
) -> tuple[dict[str, Any], list[str]]:
    """The typed fields as arguments, and notices. Kept, because no slider changes them."""
    tokenizer = get_tokenizer(scheme)
    with blaming("candidates"):
        numbers, notes = read_numbers(candidates)
        notes += filter(None, map(tokenizer.notice, numbers))
    with blaming("target"):
        notes += number_notices(target, tokenizer)
    with blaming("weights"):
        shares, remarks = read_numbers(weights, expects_several=len(numbers) > 1)
    with blaming("edits"):
        changes = read_edits(entries_of(edits))
    given: dict[str, Any] = {"candidates": numbers, "target": target, "edits": changes}
    given["weights"] = [float(share) for share in shares] or None
    return given, [*notes, *remarks, *edit_notices(changes)]


def _share(probability: float, places: int) -> str:
    """Short enough for a cell, and never 0 or 1 unless it is."""
    least = 10.0**-places
    if 0 < probability < least or 1 - least < probability < 1 - 1e-12:
        return f"<{least:.{places}f}" if probability < least else f">{1 - least:.{places}f}"
    return fixed_text(probability, places)


def _names(mix: Mix) -> list[list[str]]:
    return [[token.text if token else "–" for token in tokens] for tokens in mix.options]


@each
def _rows(mix: Mix, marginals: list[list[float]]) -> list[tuple[str, str]]:
    return [
        (str(place), "     ".join(map("{}: {}".format, names, map(fixed_text, p))))
        for place, (names, p) in enumerate(zip(_names(mix), marginals, strict=True), 1)
    ]


def _likeliest(probabilities: Points, order: Sequence[int], most: int) -> list[int]:
    """Which those are. Between equals, the earlier in `order` wins."""
    if len(order) <= most:
        return list(order)
    # In float32, so that the rounding of a sum breaks no tie.
    ranks = np.argsort(-probabilities[..., order].astype(np.float32), stable=True)
    return [order[rank] for rank in same(each(tuple)(listed(np.sort(ranks[..., :most]), 1)))]


def _heat_map(odds: Odds) -> tuple[Panel, bool]:
    """Rows are the tokens up to the first uncertain position; columns are the rest."""
    mix, names = odds.mix, _names(odds.mix)
    cut = next((i for i, tokens in enumerate(names) if len(tokens) > 1), 0) + 1
    width = math.prod(map(len, names[cut:]))
    table = odds.joint.reshape(*odds.joint.shape[:-1], -1, width)
    rising_rows = [index // width for index in mix.by_value if not index % width]
    rising_columns = [index for index in mix.by_value if index < width]
    heads = sorted(_likeliest(table.sum(-1), rising_rows, MOST_CELLS))
    tails = sorted(_likeliest(table.sum(-2), rising_columns, MOST_CELLS))
    cells = np.add.outer(np.multiply(heads, width), tails)
    roomy = max(cells.shape) <= 3

    def ticks(outcomes: Points, part: slice) -> list[tuple[float, str]]:
        spellings: list[Any] = [[*map(getitem, names, mix.choices[index])] for index in outcomes]
        return categories(" ".join(tokens[part]) for tokens in spellings)

    def label(x: int, y: int, index: int) -> Label:
        number, is_phantom = plain_text(mix.values[index]), bool(mix.is_phantom[index])
        words = _cell_text(number if roomy else "", is_phantom, listed(odds.joint[..., index]))
        return Label(x, y, words, "red" if is_phantom else "ink", "centre")

    z = odds.joint[..., cells]
    panel = Panel(
        Axis("Following tokens", ticks=ticks(cells[0], slice(cut, None))),
        Axis("Leading tokens", ticks=ticks(cells[:, 0], slice(cut))),
        title="Joint distribution" if roomy else "Joint distribution (✕ marks a phantom)",
        grid=Grid(range(len(tails)), range(len(heads)), z, Axis("Probability", range=(0, 1))),
        labels=[label(x, y, index) for (y, x), index in np.ndenumerate(cells)],
    )
    return panel, cells.size == len(mix.values)


@each
def _cell_text(number: str, is_phantom: bool, probability: float) -> str:
    """A small cell has no room for its number."""
    if not number:
        return f"{_share(probability, 2)}{' ✕' if is_phantom else ''}"
    share = _share(probability, 3)
    kind = "\nphantom" if is_phantom else ""
    return f"{number}\np {'= ' * share[0].isdigit()}{share}{kind}"


def _outcome_bars(odds: Odds) -> Panel:
    shown = _likeliest(odds.joint, odds.mix.by_value, MOST_SHOWN)
    series = []
    for name, colour, is_phantom in (("Candidate", "blue", False), ("Phantom", "red", True)):
        places = [x for x, index in enumerate(shown) if odds.mix.is_phantom[index] == is_phantom]
        heights = listed(odds.joint[..., [shown[x] for x in places]], 1)
        series.append(Series(name, places, heights, colour, "bars"))
    x = Axis("Number", ticks=categories(plain_text(odds.mix.values[index]) for index in shown))
    return Panel(x, Axis("Probability", range=(0, 1)), series, "What the model would write")


BOUNDARY = Figure(
    id="boundary",
    title="Phantom numbers at a Softmax boundary",
    page="boundary",
    settings=BoundarySettings,
    build=boundary,
    batch=lambda _: batch_of(MOST_OUTCOMES),
    lead="A model that is torn between 1999 and 2000 may mix their tokens, and write 1000 or 2999.",
    look_for="A model that is torn between numbers, and draws each token alone, also writes "
    "mixtures of them: phantoms. Slide toward coherent: the phantoms go, but the per-token loss "
    "does not move, since it sees one position at a time.",
    finding="Torn between 1999 and 2000, the model writes 1000 or 2999 half of the time. The paper "
    "prints about 3.8 for the per-token loss; the formulas give 2.1485.",
    formula=r"P(a, b) = p_1(a)\,p_2(b) \qquad "
    r"L_{\text{per-token}} = \sum_i \sum_a p_i(a)\,L(a, t_i)",
    assumed="a phantom is any outcome that is no candidate. Temperature acts on each position, and "
    "the deferred loss scores the likeliest token of each; a tie goes to the earlier candidate.",
    presets={
        "Coherent: the same per-token loss": preset(coherence=1),
        "Cold: the favourite wins": preset(
            candidates="1999; 2000", target=2000, weights="2; 3", edits="", temperature=0.1
        ),
        "Across a million": preset(
            candidates="999999; 1000000", target=1000000, weights="", edits=""
        ),
    },
)
