"""The Softmax boundary: the joint distribution of independently chosen tokens."""

import functools
import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from numviz.analysis.boundary.outcomes import Boundary, Outcome, Position, softmax_boundary
from numviz.analysis.boundary.typed import edit_notices, entries_of, read_edits, read_numbers
from numviz.figures.blaming import blaming
from numviz.figures.chart import Axis, Chart, Grid, Label, Panel, Series, Table
from numviz.figures.common import categories, preset
from numviz.figures.figure import Figure
from numviz.figures.loss_settings import LossSettings, loss_choice
from numviz.figures.schemes import SLOTTED_SCHEMES
from numviz.figures.settings import choice, slider, text
from numviz.tokenizers import get_tokenizer
from numviz.tokenizers.base import number_notices
from numviz.writing.numbers import fixed_text, plain_text, short_text

MOST_SHOWN = 8
MOST_CELLS = 6
# Every frame of a sweep lists all outcomes, so the page allows fewer than the command.
MOST_OUTCOMES = 1000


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
    weights: str = text("", "Their weights", placeholder="equal", help="As in 3; 1.")
    target: str = text("2000", "Target", limit=60)
    edits: str = text(
        "",
        "Edit a position",
        placeholder="2 = 0.9 : 0.1",
        help="As in 2 = 0.9 : 0.1: the position, then a probability for each of its tokens in the "
        "table. Semicolons separate positions.",
    )
    scheme: str = choice("nst3", SLOTTED_SCHEMES, "Tokenizer")
    loss: str = loss_choice("mall", tokens=True)


def boundary(s: BoundarySettings) -> Chart:
    given, notes = _read_fields(s.candidates, s.target, s.weights, s.edits, s.scheme)
    result = softmax_boundary(
        **given,
        coherence=s.coherence,
        temperature=s.temperature,
        scheme=s.scheme,
        loss=s.bound(s.loss).values,
        limit=MOST_OUTCOMES,
    )
    notes = [*notes, *result.notices]
    if not (result.notices or math.isfinite(result.per_token_loss + result.decoded_loss)):
        notes.append(f"{s.bound(s.loss).label} has no finite value for some tokens or outcomes.")
    is_even = all(len(set(filter(None, p.probabilities))) == 1 for p in result.positions)
    if s.temperature != 1 and is_even and not (s.weights.strip() or s.edits.strip()):
        notes.append("Temperature changes nothing while no token is a favourite. Give weights.")
    heat_map, is_whole = _heat_map(result)
    if not is_whole or len(result.outcomes) > MOST_SHOWN:
        count = len(result.outcomes)
        notes.append(f"The charts show the likeliest of {count:,} outcomes; the totals use all.")
    return Chart(
        [heat_map, _outcome_bars(result.outcomes)],
        table=Table(
            ("Position", "Tokens and their probabilities"),
            [(str(i + 1), _spelled(position)) for i, position in enumerate(result.positions)],
        ),
        readouts=[
            ("Phantom probability", fixed_text(result.phantom_probability)),
            ("Expected per-token loss", short_text(result.per_token_loss, 5)),
            ("Expected decoded loss", short_text(result.decoded_loss)),
            (
                f"Deferred loss of {plain_text(result.argmax_value)}",
                short_text(result.deferred_loss),
            ),
        ],
        notes=notes,
        data=lambda: Table(
            ("value", "probability", "phantom", "loss"),
            [(plain_text(o.value), o.probability, o.phantom, o.loss) for o in result.outcomes],
        ),
    )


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


def _names(position: Position) -> list[str]:
    return [token.text if token else "–" for token in position.tokens]


def _spelled(position: Position) -> str:
    shares = zip(_names(position), position.probabilities, strict=True)
    return "     ".join(f"{name}: {fixed_text(share)}" for name, share in shares)


def _heat_map(result: Boundary) -> tuple[Panel, bool]:
    """Rows are the tokens up to the first uncertain position; columns are the rest."""
    cut = next((i for i, p in enumerate(result.positions) if len(p.tokens) > 1), 0) + 1
    names = [_names(position) for position in result.positions]
    masses: list[dict[tuple[int, ...], float]] = [defaultdict(float), defaultdict(float)]
    for outcome in result.outcomes:
        masses[0][outcome.choices[:cut]] += outcome.probability
        masses[1][outcome.choices[cut:]] += outcome.probability
    heads, tails = (sorted(sorted(m, key=m.__getitem__, reverse=True)[:MOST_CELLS]) for m in masses)
    by_choices = {outcome.choices: outcome for outcome in result.outcomes}
    cells = [[by_choices[head + tail] for tail in tails] for head in heads]
    roomy = max(len(heads), len(tails)) <= 3

    def ticks(paths: list[tuple[int, ...]], start: int) -> list[tuple[float, str]]:
        return categories(" ".join(names[start + i][c] for i, c in enumerate(p)) for p in paths)

    def label(outcome: Outcome) -> str:
        if not roomy:
            return f"{_share(outcome.probability, 2)}{' ✕' if outcome.phantom else ''}"
        share = _share(outcome.probability, 3)
        equals = "= " * share[0].isdigit()
        kind = "\nphantom" if outcome.phantom else ""
        return f"{plain_text(outcome.value)}\np {equals}{share}{kind}"

    z = np.array([[outcome.probability for outcome in row] for row in cells])
    panel = Panel(
        Axis("Following tokens", ticks=ticks(tails, cut)),
        Axis("Leading tokens", ticks=ticks(heads, 0)),
        title="Joint distribution" if roomy else "Joint distribution (✕ marks a phantom)",
        grid=Grid(range(len(tails)), range(len(heads)), z, Axis("Probability", range=(0, 1))),
        labels=[
            Label(x, y, label(outcome), "red" if outcome.phantom else "ink", "centre")
            for y, row in enumerate(cells)
            for x, outcome in enumerate(row)
        ],
    )
    return panel, z.size == len(result.outcomes)


def _outcome_bars(outcomes: list[Outcome]) -> Panel:
    likeliest = sorted(outcomes, key=lambda outcome: -outcome.probability)[:MOST_SHOWN]
    shown = sorted(likeliest, key=lambda outcome: outcome.value)
    series = [
        Series(
            name,
            [x for x, outcome in enumerate(shown) if outcome.phantom == phantom],
            [outcome.probability for outcome in shown if outcome.phantom == phantom],
            colour,
            "bars",
        )
        for name, colour, phantom in (("Candidate", "blue", False), ("Phantom", "red", True))
    ]
    x = Axis("Number", ticks=categories(plain_text(outcome.value) for outcome in shown))
    return Panel(x, Axis("Probability", range=(0, 1)), series, "What the model would write")


BOUNDARY = Figure(
    id="boundary",
    title="Phantom numbers at a Softmax boundary",
    page="boundary",
    settings=BoundarySettings,
    build=boundary,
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
