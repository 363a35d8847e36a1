"""The boundary page's real model: a prompt, and the distribution of the number after it."""

import functools
from dataclasses import dataclass, replace
from decimal import Decimal

from numviz.analysis.distribution.asking import number_distribution
from numviz.analysis.distribution.chart import TITLE, distribution_chart, read_target
from numviz.analysis.distribution.phantoms import Phantom, Phantoms
from numviz.analysis.distribution.result import NumberDistribution
from numviz.figures.chart import Chart
from numviz.figures.common import preset
from numviz.figures.figure import Figure
from numviz.figures.loss_settings import LossSettings, loss_choice
from numviz.figures.settings import choice, text
from numviz.hf import pretrained
from numviz.hf.numbers import load_causal
from numviz.tokenizers import hub

_MILLENNIUM = "The song was released at the turn of the millennium, in"
_MADE_UP = "none"
# Two of the usual models. Any other kind that is listed is refused once its files say so.
_NOT_CAUSAL = ("google-bert/bert-base-uncased", "google-t5/t5-small")


def _models() -> dict[str, str]:
    return {name: name for name in hub.offered_models() if name not in _NOT_CAUSAL}


@dataclass(frozen=True)
class ModelSettings(LossSettings):
    model: str = choice(_MADE_UP, lambda: {_MADE_UP: "Made up"} | _models(), "Model")
    prompt: str = text(_MILLENNIUM, "Prompt", limit=pretrained.MOST_PROMPT_CHARACTERS)
    target: str = text("2000", "Target", limit=60, placeholder="none")
    loss: str = loss_choice("mall")


def model_chart(s: ModelSettings) -> Chart:
    target, loss = read_target(s.target), s.bound(s.loss)
    if s.model != _MADE_UP:
        return distribution_chart(_asked(s.model, s.prompt), target, loss)
    if not hub.is_installed():
        next_step = hub.HOW_TO_INSTALL
    elif not _models():
        next_step = f"This server lists no causal model. Set {hub.MODELS_VARIABLE} to offer one."
    else:
        next_step = "Choose a model or a preset. Nothing is downloaded until you agree."
    chart = distribution_chart(_torn(), target, loss)
    own, independent = chart.panels
    panels = [replace(own, title="A made-up model, which ignores the prompt"), independent]
    return replace(chart, panels=panels, notes=[next_step, *chart.notes])


@functools.cache
def _torn() -> NumberDistribution:
    """It stands in until a visitor asks for a model, so that opening the page loads none."""
    masses = {Decimal(1999): 0.5, Decimal(2000): 0.5}
    numbers = NumberDistribution(masses, masses, 1.0, 1.0, greedy=1999.0, seed=0)
    mixes = {v: p for v, p in numbers.independent.masses.items() if v not in masses}
    examples = tuple(Phantom(float(value), chance, 0.0) for value, chance in mixes.items())
    numbers.phantoms = Phantoms(sum(mixes.values()), 0.0, examples)
    return numbers


@functools.lru_cache(maxsize=16)
def _asked(name: str, prompt: str) -> NumberDistribution:
    pretrained.require_prompt(prompt)
    with pretrained.lock:
        return number_distribution(*load_causal(name), prompt, phantoms=True)


def _preset(prompt: str, target: object, **more: object) -> dict[str, str]:
    # The last of the usual models writes digit by digit, as the paper's argument assumes.
    model = next(reversed(_models()), _MADE_UP)
    return dict(preset(model=model, prompt=prompt, target=target, **{"loss": "mall"} | more))


REAL_MODEL = Figure(
    id="numbers",
    title=TITLE,
    page="next_number",
    settings=ModelSettings,
    build=model_chart,
    slow=lambda s: s.model != _MADE_UP,
    swept=(),
    lead="Choose a model and start a sentence, to see how likely it finds each number that could "
    "follow.",
    look_for="A real model draws each token given the earlier ones, so after 19 it does not go on "
    "as it would after 20. The first chart is its own distribution over the whole next number. The "
    "second keeps each digit's probabilities but draws the digits independently, as the paper "
    "assumes. A phantom is a value that this makes at least 100 times as likely.",
    assumed="sampling at temperature 1. The search's width can be set in Python and in numviz "
    "inspect. The phantoms that are marked are a sample of all.",
    presets={
        "At a boundary: phantoms need independence": _preset(_MILLENNIUM, 2000),
        "Within a decade: hardly any phantoms": _preset("The Second World War ended in", 1945),
        "Greedy is not the median": _preset("The new stadium will cost $", ""),
        "No number is coming": _preset("The capital of France is", ""),
    },
)
