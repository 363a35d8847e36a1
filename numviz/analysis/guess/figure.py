"""What each loss makes a model say, for a distribution of targets that one shapes."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from numviz.analysis.guess.search import best_guess, mean_losses
from numviz.errors import InputError
from numviz.figures.chart import Axis, Chart, Label, Panel, Rule, Series, Table
from numviz.figures.common import categories, preset
from numviz.figures.figure import Figure
from numviz.figures.grids import Points
from numviz.figures.loss_settings import LossSettings, loss_choices
from numviz.figures.settings import slider
from numviz.losses import BoundLoss
from numviz.losses.own import STARTERS
from numviz.writing.numbers import short_text

# Standard deviations from a bell's middle.
_STEPS = np.linspace(-5, 5, 201)
_SAME = 0.02


@dataclass(frozen=True)
class GuessSettings(LossSettings):
    losses: tuple[str, ...] = loss_choices(("mall", "ntl", "msle", "mse"))
    centre: float = slider(100.0, 1e-9, 1e12, "Typical target", log=True)
    spread: float = slider(1.0, 0, 1.5, "Spread, in powers of ten", step=0.05)
    share: float = slider(0, 0, 1, "Share of a second group", step=0.025)
    second: float = slider(1e6, 1e-9, 1e12, "Its typical target", log=True)

    @property
    def shape(self) -> tuple[float, float, float, float]:
        return self.centre, self.spread, self.share, self.second


def guesses(s: GuessSettings) -> Chart:
    targets, shares = _targets(s.shape)
    mean, median = float(targets @ shares), _guess_or_cause(s.bound("ntl"), s.shape)
    assert isinstance(median, float)
    outcomes = {loss: _guess_or_cause(loss, s.shape) for loss in map(s.bound, s.losses)}
    found = {loss: v for loss, v in outcomes.items() if isinstance(v, float)}
    centres = [c for c, share in ((s.centre, 1 - s.share), (s.second, s.share)) if share]
    places = [*centres, mean, *(v for v in found.values() if v > 0)]
    margin = 10 ** (0.5 + 2 * s.spread)
    x = Axis("Target, or guess", True, (min(places) / margin, max(places) * margin))
    rules = [Rule("x", median, "median"), Rule("x", mean)]

    def kind(v: float) -> str:
        named = {"the median": median, "the mean": mean}
        return " and ".join(n for n, x in named.items() if abs(v - x) <= _SAME * x) or "neither"

    rows = list(found.items())[::-1]
    answers = Panel(
        x,
        Axis(range=(-0.6, len(rows) + 0.2), ticks=categories(loss.label for loss, _ in rows)),
        [
            Series(loss.label, [v], [row], loss.colour, "points", size=13, legend=False)
            for row, (loss, v) in enumerate(rows)
        ],
        "What each loss makes a model say",
        rules,
        [
            Label(mean, len(rows) - 0.5, "mean", side="right"),
            *(Label(v, row, short_text(v, 3)) for row, (_, v) in enumerate(rows)),
        ],
    )
    return Chart(
        [_distribution(s, x, rules, mean), answers],
        readouts=[(f"{loss.label} says {short_text(v, 3)}", kind(v)) for loss, v in found.items()],
        notes=[cause for cause in outcomes.values() if isinstance(cause, str)],
        data=lambda: Table(
            ("loss", "best_guess", "mean_loss", "mean", "median"),
            [
                (loss.name, v, mean_losses(loss, np.array([v]), targets, shares)[0], mean, median)
                for loss, v in found.items()
            ],
        ),
    )


def _distribution(s: GuessSettings, x: Axis, rules: list[Rule], mean: float) -> Panel:
    assert x.range
    width = max(s.spread, math.log10(x.range[1] / x.range[0]) / 400)
    groups = (math.log10(s.centre), 1 - s.share), (math.log10(s.second), s.share)
    logs = np.unique([centre + width * _STEPS for centre, _ in groups])
    height = sum(share * np.exp(-(((logs - centre) / width) ** 2) / 2) for centre, share in groups)
    likelihood = height / np.max(height)
    return Panel(
        x,
        Axis("How likely", range=(0, 1.2)),
        [Series("Possible targets", 10**logs, likelihood, "grey", size=3, legend=False)],
        "What the target might be",
        rules,
        [Label(mean, 0.9, "mean", side="right")],
    )


@functools.lru_cache(maxsize=256)
def _targets(shape: tuple[float, float, float, float]) -> tuple[Points, Points]:
    centre, spread, share, second = shape
    bell = np.exp(-(_STEPS**2) / 2)
    shares = np.outer([1 - share, share], bell / bell.sum()).ravel()
    targets = np.outer([centre, second], 10 ** (spread * _STEPS)).ravel()
    return targets[shares > 0], shares[shares > 0]


@functools.lru_cache(maxsize=2048)
def _guess_or_cause(loss: BoundLoss, shape: tuple[float, float, float, float]) -> float | str:
    targets, shares = _targets(shape)
    try:
        return best_guess(targets, loss, weights=shares, tolerance=1e-4)
    except InputError as error:
        return str(error)


BEST_GUESS = Figure(
    id="best_guess",
    title="What a loss makes a model say",
    page="own_loss",
    settings=GuessSettings,
    build=guesses,
    lead="A model that cannot know the answer learns the cheapest guess, and each loss has its "
    "own.",
    look_for="A model that cannot know the target learns the guess with the least mean loss. For "
    "the squared error that is the mean, and for the absolute error the median. Other losses can "
    "land where no target ever is.",
    formula=r"v^* = \arg\min_v\ \mathbb{E}_t\big[L(v, t)\big]",
    assumed=f"each group is a bell on the log axis, taken at {len(_STEPS)} points within five "
    "spreads of its middle. A guess within 2% of the mean or the median is called so.",
    presets={
        "Tiny targets: MSLE says the mean": preset(centre=1e-6, spread=1, share=0),
        "Two groups: MALL says neither": preset(centre=1, spread=0, share=0.4, second=1e12),
        "A rare giant moves only MSE": preset(centre=100, spread=0.1, share=0.025, second=1e7),
        "Pinball says a high quantile": preset(
            losses=f"ntl,formula:{STARTERS['Pinball'][0]}", q=0.9, spread=1
        ),
    },
)
