"""The logit view's controls, and the tokens and logits that they choose."""

from dataclasses import dataclass

import torch
from torch import Tensor

from numviz.analysis.logits import distributions
from numviz.errors import InputError
from numviz.figures.loss_settings import LossSettings, loss_choices
from numviz.figures.settings import choice, slider, text, toggle
from numviz.figures.stops import column, same
from numviz.hf.pretrained import MOST_PROMPT_CHARACTERS
from numviz.hf.steps import NumberStep
from numviz.nn.spelling import EXACT_DIGITS
from numviz.tokenizers import hub

SOURCES = {"digits": "Digits", "decades": "Decades", "places": "A number", "model": "A model"}
ONE_TOKEN, WALKED = ("source", ["digits", "decades"]), ("source", ["places", "model"])
MADE_UP, REAL = ("source", ["digits", "decades", "places"]), ("source", ["model"])


def _models() -> dict[str, str]:
    return {name: name for name in hub.offered_models()}


@dataclass(frozen=True)
class LogitSettings(LossSettings):
    source: str = choice("digits", SOURCES, "Tokens")
    losses: tuple[str, ...] = loss_choices(("mall", "ntl"), tokens=True)
    model: str = choice(next(iter(_models()), ""), _models, "Model", when=REAL)
    prompt: str = text(
        "The number of days in a week is", "Prompt", limit=MOST_PROMPT_CHARACTERS, when=REAL
    )
    target: str = text("7", "Right number", limit=60, when=WALKED)
    step: int = slider(
        1, 1, 8, "Token of that number", whole=True, typed_up_to=EXACT_DIGITS, when=WALKED
    )
    label: int = slider(4, 0, 9, "Right token", whole=True, help="Counted from 0.", when=ONE_TOKEN)
    peak: float = slider(6, 0, 9, "Peak", step=0.25, when=MADE_UP)
    width: float = slider(2, 0.25, 6, "Width", step=0.25, when=MADE_UP)
    second: float = slider(0, 0, 9, "Second peak", step=0.25, when=MADE_UP)
    share: float = slider(0, 0, 1, "Its share", step=0.05, when=MADE_UP)
    temperature: float = slider(1.0, 0.01, 100, "Temperature", log=True)
    same_scale: bool = toggle(False, "One scale for all gradients")

    @property
    def walks(self) -> bool:
        return self.source in WALKED[1]


def steps_of(s: LogitSettings) -> tuple[NumberStep, ...]:
    if s.source == "places":
        return distributions.digit_by_digit(s.target)
    if s.source != "model":
        return distributions.one_token(s.source, same(s.label))
    if not hub.is_installed():
        raise InputError(hub.HOW_TO_INSTALL, setting="source")
    if not s.model:
        raise InputError(f"This server lists no model. Set {hub.MODELS_VARIABLE} to offer one.")
    return distributions.predicted(s.model, s.prompt, s.target)


def logits_of(s: LogitSettings, step: NumberStep) -> Tensor:
    if s.source == "model":
        return step.logits
    return distributions.belief(s.peak, s.second, s.share, s.width)


def logits_with_words(s: LogitSettings, step: NumberStep) -> Tensor:
    """The logits after temperature. A real model has one more, for all its other tokens."""
    temperature = torch.from_numpy(column(s.temperature))
    logits = logits_of(s, step) / temperature
    if step.other_logits is None:
        return logits
    return torch.cat([logits, (step.other_logits / temperature).logsumexp(-1, keepdim=True)], -1)


def probabilities(logits: Tensor, step: NumberStep) -> Tensor:
    """Among the numeric tokens alone."""
    return logits[..., : len(step.texts)].log_softmax(-1).exp()
