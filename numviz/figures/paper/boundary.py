"""The Softmax boundary: the joint distribution of independently chosen tokens."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from numviz.analysis.boundary import Boundary, Outcome, Position, read_edits, softmax_boundary
from numviz.figures.chart import Axis, Chart, Grid, Label, Panel, Series, Table
from numviz.figures.common import TOKEN_LOSS_LABELS, MallConstants, categories, preset
from numviz.figures.figure import Figure
from numviz.figures.schemes import NST_SCHEMES
from numviz.figures.settings import choice, slider, text
from numviz.reading import plain_text, read_number
from numviz.writing.numbers import short_text

MOST_SHOWN = 8
MOST_CELLS = 6
# Every frame of a sweep lists all outcomes, so the page allows fewer than the command.
MOST_OUTCOMES = 1000


@dataclass(frozen=True)
class BoundarySettings(MallConstants):
    coherence: float = slider(
        0, 0, 1, "Independent → coherent", step=0.025,
        help="At 0 each position is drawn alone. At 1 the positions move together.",
    )  # fmt: skip
    temperature: float = slider(1.0, 0.01, 100, "Temperature", log=True)
    candidates: str = text("1999; 2000", "Candidates", help="Separated by semicolons.")
    weights: str = text("", "Their weights", placeholder="equal", help="As in 3; 1.")
    target: str = text("2000", "Target", limit=60)
    edits: str = text(
        "",
        "Edit a position",
        placeholder="2 = 0.9 : 0.1",
        help="A position's number, then the probability of each of its tokens, in the table's "
        "order. Separate positions with semicolons.",
    )
    scheme: str = choice("nst3", NST_SCHEMES | {"bpe-r2l": "bpe-r2l"}, "Tokenizer")
    loss: str = choice("mall", TOKEN_LOSS_LABELS, "Loss")


def boundary(s: BoundarySettings) -> Chart:
    candidates = [read_number(part) for part in _parts(s.candidates)]
    target = read_number(s.target)
    result = softmax_boundary(
        [reading.value for reading in candidates],
        target.value,
        weights=[float(read_number(part).value) for part in _parts(s.weights)] or None,
        edits=read_edits(_parts(s.edits)),
        coherence=s.coherence,
        temperature=s.temperature,
        scheme=s.scheme,
        loss=s.loss_function(s.loss),
        limit=MOST_OUTCOMES,
    )
    notes = [reading.note for reading in (*candidates, target) if reading.note]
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
            ("Phantom probability", f"{result.phantom_probability:.3f}"),
            ("Expected per-token loss", short_text(result.per_token_loss, 5)),
            ("Expected decoded loss", short_text(result.decoded_loss)),
            (
                f"Deferred loss of {plain_text(result.argmax_value)}",
                short_text(result.deferred_loss),
            ),
        ],
        notes=notes,
        data=Table(
            ("value", "probability", "phantom", "loss"),
            [(plain_text(o.value), o.probability, o.phantom, o.loss) for o in result.outcomes],
        ),
    )


def _parts(listing: str) -> list[str]:
    return [part.strip() for part in re.split(r";|,\s", listing) if part.strip()]


def _names(position: Position) -> list[str]:
    return [token.text if token else "–" for token in position.tokens]


def _spelled(position: Position) -> str:
    shares = zip(_names(position), position.probabilities, strict=True)
    return "     ".join(f"{name}: {share:.3f}" for name, share in shares)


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
            return f"{outcome.probability:.2f}{' ✕' if outcome.phantom else ''}"
        kind = "\nphantom" if outcome.phantom else ""
        return f"{plain_text(outcome.value)}\np = {outcome.probability:.3f}{kind}"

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
    look_for="A model torn between 1999 and 2000 that draws each token alone also writes 1000 and "
    "2999, half of the time. Slide toward coherent: the phantoms go and the decoded loss falls, "
    "but the per-token loss does not move, since it sees one position at a time. The paper prints "
    "about 3.8 for that loss; the formulas give 2.1485.",
    formula=r"P(a, b) = p_1(a)\,p_2(b) \qquad "
    r"L_{\text{per-token}} = \sum_i \sum_a p_i(a)\,L(a, t_i)",
    assumed="a phantom is any outcome that is no candidate. Temperature acts on each position, and "
    "the deferred loss scores the likeliest token of each; a tie goes to the earlier candidate.",
    presets={
        "Coherent: the same per-token loss": preset(coherence=1),
        "Cold: the favourite wins": preset(weights="2; 3", temperature=0.1),
        "Across a million": preset(candidates="999999; 1000000", target=1000000),
    },
)
