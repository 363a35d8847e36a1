"""The evidence for claims that no other page shows: NST's vocabulary, and the deferred step."""

from dataclasses import dataclass

import numpy as np

from numviz.analysis.claims.training import deferred_step
from numviz.figures.chart import Axis, Chart, Panel, Rule, Series
from numviz.figures.common import categories
from numviz.figures.figure import Figure
from numviz.figures.schemes import NST_SCHEMES
from numviz.figures.settings import choice, slider
from numviz.tokenizers import NSTTokenizer


@dataclass(frozen=True)
class VocabularySettings:
    nst: str = choice("nst3", NST_SCHEMES, "Tokenizer")


def vocabulary(s: VocabularySettings) -> Chart:
    tokenizer = NSTTokenizer(int(s.nst[-1]))
    powers = [slot * tokenizer.size for slot in tokenizer.slots]
    sizes = [len(tokenizer.faces(slot)) for slot in tokenizer.slots]
    bars = Series("Tokens", powers, sizes, "blue", "bars", size=0.8 * tokenizer.size, legend=False)
    distinct = sum(sizes) - len(sizes) + 1  # Every slot has a zero.
    return Chart(
        [Panel(Axis("k, where the slot's unit is 10^k"), Axis("Tokens"), [bars])],
        readouts=[
            ("Numeric tokens", f"{sum(sizes):,}"),
            ("Distinct values", f"{distinct:,}"),
            ("Triples, with one zero", f"{distinct - 2:,}"),
            ("Triples, with every zero", f"{sum(sizes) - 2:,}"),
        ],
    )


@dataclass(frozen=True)
class DeferredSettings:
    target: int = slider(5, 0, 9, "True digit", whole=True)


def deferred_steps(s: DeferredSettings) -> Chart:
    before, after = np.array(deferred_step(s.target))
    change = 100 * (after - before)
    series = [
        Series(name, np.flatnonzero(these), change[these], colour, "bars", size=0.7)
        for name, these, colour in (
            ("The wrong digit loses", change < 0, "blue"),
            ("The wrong digit gains", change > 0, "red"),
        )
    ]
    x = Axis("Chosen digit", range=(-0.6, 9.6), ticks=categories("0123456789"))
    y = Axis("Change of its probability, points")
    return Chart([Panel(x, y, series, rules=[Rule("x", s.target, "true digit")])])


VOCABULARY = Figure(
    id="vocabulary",
    title="NST's vocabulary",
    page="claims",
    settings=VocabularySettings,
    build=vocabulary,
    lead="Tokens that carry their place need a larger vocabulary, and the group size sets how "
    "large.",
    look_for="Each slot from 1e-15 to 1e18 has a token for every group of digits. One of them is "
    "worth 0 in every slot, so there are fewer values to order than there are tokens.",
)

DEFERRED = Figure(
    id="deferred",
    title="One step of the deferred loss, as printed",
    page="claims",
    settings=DeferredSettings,
    build=deferred_steps,
    lead="With the sign that the paper prints, a training step can make a wrong digit more likely.",
    look_for="A descent step should make a wrong choice less likely. With the printed sign, it "
    "does so above the true digit and does the opposite below it. `DeferredNumberLoss` therefore "
    "puts the same slope on the expected digit by default.",
    formula=r"\partial L / \partial p = \operatorname{sign}(V - V_\text{true})\,"
    r"\mathrm{MALL}(V, V_\text{true}) / N",
    assumed="a number of one digit, a lead of 2 for the chosen logit, and a step size of 1.",
)
