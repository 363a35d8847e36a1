"""Tokens, their sums, and phantom numbers."""

import functools
from dataclasses import dataclass

import numpy as np

from numviz.analysis.aggregation import aggregated_loss, compare
from numviz.analysis.boundary import Boundary, softmax_boundary
from numviz.figures.chart import Axis, Chart, Label, Panel, Rule, Series
from numviz.figures.common import array, categories, on_device, preset
from numviz.figures.grids import Points, integer_grid
from numviz.figures.settings import choice, slider
from numviz.lesson.drawing import cost
from numviz.lesson.step import Spot, Step
from numviz.tokenizers import get_tokenizer
from numviz.writing.numbers import percent_text, short_text

TARGET = 2000
TORN = (1999, 2000)
BELIEFS = {"1; 1": "50% and 50%", "1; 3": "25% and 75%", "1; 9": "10% and 90%"}
_NUMBERS = integer_grid(1e9, 1)
_THOUSANDS = np.add.outer(
    np.arange(1000, 10_000, 1000), [0, 1, 3, 10, 30, 100, 300, 600, 999]
).ravel()
_COHERENCES = np.linspace(0, 1, 11)


@dataclass(frozen=True)
class Written:
    pred: int = slider(45_678, 1, 1e9, "A number", log=True, whole=True)


@dataclass(frozen=True)
class Predicted:
    pred: int = slider(2400, 1000, 9900, "Prediction v", step=100, whole=True)


@dataclass(frozen=True)
class Belief:
    weights: str = choice("1; 1", BELIEFS, "Belief in 1999 and in 2000")


@dataclass(frozen=True)
class Coherence:
    coherence: float = slider(0, 0, 1, "Coherence", step=0.05)


def _tokens(scheme: str, number: int) -> str:
    return " ".join(f"[{token.text}]" for token in get_tokenizer(scheme).tokenize(number))


def _first_token(numbers: Points | list[int]) -> Points:
    return array(get_tokenizer("bpe-r2l").tokenize_batch(on_device(numbers)).leading())


def _first_tokens(s: Written, _: bool) -> Chart:
    name = "The value of its first token"
    panel = Panel(
        Axis("Number", True, (0.5, 2e9)),
        Axis("Value", True, (0.1, 2e9)),
        [
            Series("The number itself", [1, 1e9], [1, 1e9], "grey", dash="dashed"),
            Series(name, _NUMBERS, _first_token(_NUMBERS), "orange"),
            Series(
                name,
                [s.pred],
                _first_token([s.pred]),
                "orange",
                "points",
                size=11,
                legend=False,
            ),
        ],
        picks=["pred"],
    )
    return Chart([panel], readouts=[(f"The tokens of {s.pred:,}", _tokens("bpe-r2l", s.pred))])


def _sums(s: Predicted, is_answered: bool) -> Chart:
    name, found = "MALL, summed over the tokens", compare(s.pred, TARGET)
    whole = cost("mall", _THOUSANDS, TARGET)
    series = [
        Series("MALL of the whole number", _THOUSANDS, whole, "grey", dash="dashed"),
        Series(name, [s.pred], [found.aggregated], kind="points", size=11, legend=not is_answered),
    ]
    if is_answered:
        sums = array(aggregated_loss(on_device(_THOUSANDS), on_device(TARGET)))
        series.append(Series(name, _THOUSANDS, sums, size=1.5))
    panel = Panel(
        Axis("Prediction v", range=(0, 10_300)),
        Axis("Loss", range=(-0.3, 6)),
        series,
        rules=[Rule("x", TARGET, f"target {_tokens('nst3', TARGET)}")],
        picks=["pred"],
    )
    pairs = [
        (f"[{pair.pred.text}] against [{pair.target.text}]", short_text(pair.loss, 3))
        for pair in found.pairs
        if pair.pred and pair.target
    ]
    return Chart([panel], readouts=[*pairs, ("Sum", short_text(found.aggregated, 3))])


@functools.lru_cache(maxsize=64)
def _torn(weights: str = "1; 1", coherence: float = 0) -> Boundary:
    shares = [float(share) for share in weights.split(";")]
    return softmax_boundary(TORN, TARGET, weights=shares, coherence=coherence)


def _draws(s: Belief, is_answered: bool) -> Chart:
    found = _torn(s.weights)
    ticks: list[str] = []
    series = []
    for name, colour, position in zip(
        ("First token", "Second token"), ("sky", "green"), found.positions, strict=True
    ):
        places = [len(ticks), len(ticks) + 1]
        series.append(Series(name, places, 100 * np.array(position.probabilities), colour, "bars"))
        ticks += [f"[{token.text}]" for token in position.tokens if token]
    written = _outcomes(s)
    if is_answered:
        x, y = np.array([(spot.x, spot.y) for spot in written.values()]).T
        series.append(Series("What it writes", x, y, "orange", "bars"))
    unknown = [Label(spot.x, 0, "?") for spot in written.values() if not is_answered]
    named = [*categories(ticks), *((spot.x, name) for name, spot in written.items())]
    x_axis = Axis(range=(-0.6, 9), ticks=named)
    return Chart([Panel(x_axis, Axis("Probability, %", range=(0, 100)), series, labels=unknown)])


def _outcomes(s: Belief) -> dict[str, Spot]:
    found = _torn(s.weights)
    shares = {str(o.value): o.probability for o in found.outcomes if not o.phantom}
    shares["Neither"] = found.phantom_probability
    return {
        name: Spot(4.8 + 1.6 * place, 100 * share, score=share)
        for place, (name, share) in enumerate(shares.items())
    }


def _both_losses(coherence: float) -> dict[str, float]:
    found = _torn(coherence=coherence)
    return {"The per-token loss": found.per_token_loss, "The decoded loss": found.decoded_loss}


def _coherence(s: Coherence, is_answered: bool) -> Chart:
    series, here = [], _both_losses(s.coherence)
    for (name, loss), colour in zip(here.items(), ("ink", "red"), strict=True):
        series.append(Series(name, [s.coherence], [loss], colour, "points", size=11))
        if is_answered:
            along = [_both_losses(coherence)[name] for coherence in _COHERENCES.tolist()]
            series.append(Series(name, _COHERENCES, along, colour, legend=False))
    panel = Panel(
        Axis(
            "Coherence: 0 is independent",
            range=(-0.05, 1.75),
            ticks=[(x, f"{x:g}") for x in (0, 0.5, 1)],
        ),
        Axis("Mean MALL", range=(-0.2, 2.6)),
        series,
        picks=["coherence"],
    )
    phantoms = percent_text(_torn(coherence=s.coherence).phantom_probability)
    return Chart([panel], readouts=[("Phantoms", phantoms)])


TOKENS = Step(
    id="tokens",
    title="Tokens forget their size",
    text="A language model writes text in pieces, called **tokens**, and is scored on one token at "
    "a time. The usual way to cut them is **byte-pair encoding**, BPE. Here it cuts digits into "
    "threes from the right, so 45,678 becomes [45] [678]. The token [45] is worth 45 wherever it "
    "stands.",
    invitation="Drag the number, or type one.",
    question="The target is 1. Which prediction's first token has the smallest absolute error?",
    measure="Absolute error of the first token",
    says="is off by {}",
    spots=lambda _: {
        f"{v:,}": Spot(v, _first_token([v])[0], side, compare(v, 1, "bpe-r2l", "ntl").leading)
        for v, side in ((5, "right"), (999, "right"), (10**6, "below"))
    },
    pick=min,
    moral="A million begins with the same token as 1, so on that token it looks perfect. No loss "
    "can see a size that the token does not carry.",
    settings=Written,
    draw=_first_tokens,
    full_figure="slots",
    full_settings=preset(target=1, scheme="bpe-r2l", loss="ntl"),
)

CARRY = Step(
    id="carry",
    title="Near in value, far in tokens",
    text="**N-adic Suffix Tokenization**, NST, gives each token its size: 2,400 becomes [2K] "
    "[400], and [2K] is worth 2,000. Each token is scored against the target's token in the same "
    "place, and the sum is the **per-token loss**. The dot shows it for one prediction.",
    invitation="Drag it, or type a number.",
    question=f"The target is {TARGET}, or [2K] [000]. Which prediction has the largest per-token "
    "loss?",
    measure="MALL, summed over the tokens",
    spots=lambda _: {
        str(v): Spot(v, compare(v, TARGET).aggregated, side)
        for v, side in ((1000, "below"), (1999, "above"), (9000, "below"))
    },
    pick=max,
    moral="The nearest number, [1K] [999], has both of its tokens wrong. So the sum jumps at "
    "every **carry**, where 999 rolls over to 000.",
    settings=Predicted,
    draw=_sums,
    full_figure="slots",
    full_settings=preset(target=TARGET),
)

PHANTOMS = Step(
    id="phantoms",
    title="Phantom numbers",
    text="A model gives each possible token a **probability**, and then draws one. Suppose that it "
    "is torn between 1999, which is [1K] [999], and 2000, which is [2K] [000], and that it draws "
    "the second token without regard to the first. A number that it writes but never believed in "
    "is a **phantom**.",
    question="It believes in both equally. What does it write most often: 1999, 2000, or neither?",
    measure="Probability",
    says="\n{}",
    spots=_outcomes,
    pick=max,
    write=percent_text,
    moral="The four pairs of tokens are equally likely, and two of them are phantoms: [1K] [000] "
    "is 1000, and [2K] [999] is 2999.",
    settings=Belief,
    draw=_draws,
    full_figure="boundary",
)

DECODED = Step(
    id="decoded",
    title="Which loss sees phantoms?",
    text="A **coherent** model keeps its tokens together: it still writes [1K] half of the time, "
    "but then always [999]. The per-token loss scores each place alone. The **decoded loss** "
    f"first puts the tokens together, and scores the whole number. The target is {TARGET}.",
    invitation="Drag the coherence.",
    question="The model goes from independent tokens to coherent ones. Which loss falls?",
    measure="How far it falls",
    spots=lambda _: {
        name: Spot(1, loss, "right", round(_both_losses(0)[name] - _both_losses(1)[name], 12))
        for name, loss in _both_losses(1).items()
    },
    pick=max,
    says="\n falls by {}",
    moral="Each token is as likely as before, so the per-token loss cannot tell. Only a loss on "
    "the whole number sees phantoms.",
    settings=Coherence,
    draw=_coherence,
    full_figure="boundary",
)
