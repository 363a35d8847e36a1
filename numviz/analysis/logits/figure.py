"""The logit view: what each loss does to a distribution over number tokens."""

import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from numviz.analysis.logits import distributions
from numviz.errors import InputError
from numviz.figures.chart import Axis, Chart, Panel, Rule, Series, Table
from numviz.figures.common import categories, preset
from numviz.figures.figure import Figure
from numviz.figures.loss_settings import LossSettings, loss_choices
from numviz.figures.settings import choice, slider, text, toggle
from numviz.hf.pretrained import MOST_PROMPT_CHARACTERS
from numviz.hf.steps import NumberStep
from numviz.losses import BoundLoss
from numviz.nn.spelling import EXACT_DIGITS
from numviz.numerics.gradients import cross_entropy_gradient, logit_gradient
from numviz.tokenizers import hub
from numviz.writing.numbers import exact_text, percent_text, short_text

SOURCES = {"digits": "Digits", "decades": "Decades", "places": "A number", "model": "A model"}
ONE_TOKEN, WALKED = ("source", ["digits", "decades"]), ("source", ["places", "model"])
MADE_UP, REAL = ("source", ["digits", "decades", "places"]), ("source", ["model"])
MOST_BARS = 10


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


class Charge(NamedTuple):
    """A row of bars: one loss, applied to face values or to whole numbers."""

    column: str
    title: str
    colour: str
    opacity: float = 1.0

    def bars(self, x: ArrayLike, y: ArrayLike, **style: Any) -> Series:
        return Series(self.title, x, y, self.colour, "bars", opacity=self.opacity, **style)


BELIEF = Charge("probability", "The model's belief", "grey")
ENTROPY = Charge("cross-entropy", "Cross-entropy", "blue")


def logit_view(s: LogitSettings) -> Chart:
    steps, losses = _steps(s), tuple(map(s.bound, s.losses))
    index = min(s.step, len(steps)) - 1
    step, charges = steps[index], _charges(losses, s.walks)
    p, costs = _log_probabilities(s, step).exp(), _costs(step, losses, s.walks)
    # Cross-entropy is over the whole vocabulary, and a number loss over numeric tokens alone.
    log_all = _with_words(s, step).log_softmax(0)
    entropy = cross_entropy_gradient(log_all.exp(), step.label)
    # The belief, then the gradients.
    rows = torch.vstack([p, entropy[: len(p)], logit_gradient(p, costs)])
    rows[2:][~costs.isfinite().all(1)] = torch.nan
    shown, names = _shown(step)
    heights = rows.numpy()[:, shown]
    if len(names) > len(shown):
        others = np.delete(rows.numpy(), shown, 1).sum(1)
        heights = np.column_stack([heights, others])
    is_real = len(entropy) > len(p)
    if is_real:
        heights, names = np.column_stack([heights, 0 * heights[:, 0]]), [*names, "words"]
        heights[1, -1] = entropy[-1]

    x, rules = Axis("Token", ticks=categories(names)), [Rule("x", shown.index(step.label), "right")]
    reach = 1.1 * float(np.nanmax(np.abs(heights[1:]))) if s.same_scale else 0
    y = Axis("Logit gradient", range=(-reach, reach) if reach else None)
    kinds, places = [BELIEF, ENTROPY, *charges], np.arange(len(names))
    axes = [
        Axis("Probability among numbers" if is_real else "Probability"),
        *[y] * len(heights[1:]),
    ]
    panels = [
        Panel(x, axis, [kind.bars(places, bars, legend=False)], kind.title, rules)
        for kind, axis, bars in zip(kinds, axes, heights, strict=True)
    ]
    totals = zip(charges, (costs @ p).tolist(), strict=True)
    readouts = [
        ("Cross-entropy", short_text(-float(log_all[step.label]))),
        *((f"Expected {charge.title}", short_text(total)) for charge, total in totals),
    ]
    gaps = _gap_notes(step, charges, costs)

    def data() -> Table:
        columns = ["token", "value", *(kind.column for kind in kinds)]
        cells = [step.texts, step.values.tolist(), *rows.tolist()]
        if s.walks:
            columns, cells = [*columns, "number"], [*cells, step.numbers.tolist()]
        return Table(columns, list(zip(*cells, strict=True)))

    if not s.walks:
        return Chart(panels, readouts=readouts, notes=gaps, data=data)
    # Each loss has a row: the whole number, then this token both ways.
    walks = _walk_panels(s, steps, losses, index)
    triples = zip(walks, panels[2::2], panels[3::2], strict=True)
    panels = [*itertools.chain(*triples), *(replace(panel, small=True) for panel in panels[:2])]
    spelled = (f"[{t}]" if at == step.position else t for at, t in enumerate(step.spelling))
    readouts.insert(0, (f"Token {index + 1} of {len(steps)}", " ".join(map(_readable, spelled))))
    notes = gaps + _notes(steps, step, float(entropy[-1]) if is_real else None)
    return Chart(panels, _cost_table(step, losses), readouts, notes, data)


def _steps(s: LogitSettings) -> tuple[NumberStep, ...]:
    if s.source == "places":
        return distributions.digit_by_digit(s.target)
    if s.source != "model":
        return distributions.one_token(s.source, s.label)
    if not hub.is_installed():
        raise InputError(hub.HOW_TO_INSTALL, setting="source")
    if not s.model:
        raise InputError(f"This server lists no model. Set {hub.MODELS_VARIABLE} to offer one.")
    return distributions.predicted(s.model, s.prompt, s.target)


def _logits(s: LogitSettings, step: NumberStep) -> Tensor:
    if s.source == "model":
        return step.logits
    return distributions.belief(s.peak, s.second, s.share, s.width)


def _log_probabilities(s: LogitSettings, step: NumberStep) -> Tensor:
    return (_logits(s, step) / s.temperature).log_softmax(0)


def _with_words(s: LogitSettings, step: NumberStep) -> Tensor:
    """The logits after temperature. A real model has one more, for all its other tokens."""
    logits = _logits(s, step) / s.temperature
    if step.other_logits is None:
        return logits
    return torch.cat([logits, (step.other_logits / s.temperature).logsumexp(0, keepdim=True)])


def _charges(losses: Sequence[BoundLoss], both_ways: bool) -> list[Charge]:
    if not both_ways:
        return [Charge(loss.name, loss.label, loss.colour) for loss in losses]
    ways = [("", "face value", 0.4), (" place-aware", "place-aware", 1.0)]
    return [
        Charge(loss.name + suffix, f"{loss.label}, {way}", loss.colour, opacity)
        for loss in losses
        for suffix, way, opacity in ways
    ]


def _costs(step: NumberStep, losses: tuple[BoundLoss, ...], both_ways: bool) -> Tensor:
    """One row for each of `_charges`."""
    rows = [_cost(step, loss, is_placed) for loss in losses for is_placed in range(1 + both_ways)]
    return torch.stack(rows)


@functools.lru_cache(maxsize=512)
def _cost(step: NumberStep, loss: BoundLoss, is_placed: int) -> Tensor:
    values = step.numbers if is_placed else step.values
    return loss.values(values, values[step.label])


@functools.lru_cache(maxsize=128)
def _shown(step: NumberStep) -> tuple[list[int], list[str]]:
    """The tokens that get a bar of their own, and the name of each bar."""
    everything = len(step.texts) <= MOST_BARS
    likeliest = range(len(step.texts)) if everything else step.logits.topk(7).indices.tolist()
    shown = sorted({*likeliest, step.label})
    return shown, [_readable(step.texts[index]) for index in shown] + ["others"] * (not everything)


def _walk_panels(
    s: LogitSettings, steps: Sequence[NumberStep], losses: tuple[BoundLoss, ...], index: int
) -> list[Panel]:
    totals = [_costs(step, losses, True) @ _log_probabilities(s, step).exp() for step in steps]
    places = np.arange(1, len(steps) + 1)
    names = [_readable(step.texts[step.label]) for step in steps]
    x = Axis("The number's tokens", ticks=list(enumerate(names, 1)))
    bars = [
        charge.bars(places + shift, heights, size=0.38)
        for charge, heights, shift in zip(
            _charges(losses, True), torch.stack(totals, 1).numpy(), itertools.cycle((-0.2, 0.2))
        )
    ]
    y, rules = Axis("Expected cost"), [Rule("x", index + 1, "shown")]
    return [
        Panel(x, y, pair, f"{loss.label} along the number", rules, picks=("step",))
        for loss, *pair in zip(losses, bars[::2], bars[1::2], strict=True)
    ]


@functools.lru_cache(maxsize=128)
def _cost_table(step: NumberStep, losses: tuple[BoundLoss, ...]) -> Table:
    (shown, names), costs = _shown(step), _costs(step, losses, True)
    numbers = [exact_text(float(f"{x:.15g}")) for x in step.numbers[shown].tolist()]
    if step.numbers[shown].max() >= 1e15:  # float64 has lost their last digits.
        numbers = [short_text(x) for x in step.numbers[shown].tolist()]
    return Table(
        ["Token", "The number it makes", *(charge.title for charge in _charges(losses, True))],
        [
            [name, number, *map(short_text, row)]
            for name, number, row in zip(names, numbers, costs.T[shown].tolist(), strict=False)
        ],
        [(shown.index(step.label), 0)],
        "What each token costs here. The right one is marked.",
    )


def _gap_notes(step: NumberStep, charges: Sequence[Charge], costs: Tensor) -> list[str]:
    def name(index: int) -> str:
        return _readable(step.texts[index])

    return [
        f"{charge.title} has no finite value for the token {name(lacking.argmax())} against "
        f"{name(step.label)}, so it has no gradient here."
        for charge, lacking in zip(charges, ~np.isfinite(costs.numpy()), strict=True)
        if lacking.any()
    ]


def _notes(steps: Sequence[NumberStep], step: NumberStep, word_mass: float | None) -> list[str]:
    shown, names = _shown(step)
    notes = []
    if len(steps) == 1:
        notes.append("This number is one token, so its face value is its whole value.")
    elif len({len(re.sub(r"\D", "", step.texts[index])) for index in shown}) > 1:
        notes.append("A token of another length moves the digits around it to other places.")
    if len(names) > len(shown):
        notes.append(
            f"“Others” sums the {len(step.texts) - len(shown):,} less likely numeric tokens."
        )
    if word_mass is not None:
        notes.append(
            f"“Words” sums the tokens that cannot stand in this number, to which the model gives "
            f"{percent_text(word_mass)}. Only cross-entropy sees them."
        )
    written = "".join([*names, *map(_readable, step.spelling)])
    if "-" in "".join(step.spelling):
        notes.append("It compares sizes. The minus sign is left to cross-entropy.")
    meanings = {"␣": "a token that starts with a space", "##": "a token that continues a word"}
    return notes + [f"{mark} marks {what}." for mark, what in meanings.items() if mark in written]


def _readable(token: str) -> str:
    return re.sub("[Ġ▁]", "␣", token)


def script(s: LogitSettings) -> str:
    steps = _steps(s)
    index = min(s.step, len(steps)) - 1
    step, imports = steps[index], ""
    if s.source == "model":
        imports = "from numviz.hf import number_steps\n"
        tokens = (
            f"step = number_steps({s.model!r}, {s.prompt!r}, {s.target!r})[{index}]\n"
            "values, numbers, logits, label = step.values, step.numbers, step.logits, step.label\n"
            "others = step.other_logits"
        )
    else:
        tensors = {"values": step.values, "logits": _logits(s, step)}
        tensors |= {"numbers": step.numbers} if s.walks else {}
        tokens = "".join(
            f"{name} = torch.tensor({x.tolist()}, dtype=torch.float64)\n"
            for name, x in tensors.items()
        )
        tokens += f"label, others = {step.label}, torch.empty(0)"
    placed = '    totals[f"{name} place-aware"] = p @ loss(numbers, numbers[label])\n'
    return f"""\
import torch

{imports}from numviz.losses import get_loss

{s.losses_as_python(s.losses)}
{tokens}

logits = (logits / {s.temperature!r}).requires_grad_()
p = logits.softmax(0)
every = torch.cat([logits, others / {s.temperature!r}])
totals = {{"cross-entropy": -every.log_softmax(0)[label]}}
for name, loss in losses.items():
    totals[name] = p @ loss(values, values[label])
{placed * s.walks}
gradients = [torch.autograd.grad(x, logits, retain_graph=True)[0] for x in totals.values()]

print("value", "probability", *totals, sep=",")
for row in torch.stack([values, p, *gradients], 1).tolist():
    print(*row, sep=",")
"""


def _finding(s: LogitSettings) -> str:
    if not s.walks:
        return ""
    return (
        "By face value a token is compared with the right token. Place-aware, the number that it "
        "would make is compared with the right number, so a leading digit counts for more than a "
        "last one."
    )


def _assumed(s: LogitSettings) -> str:
    made_up = " The belief is made up, and the same at every digit." * (s.source == "places")
    return (
        "z is the logit after temperature. Cross-entropy takes the softmax over all tokens, and a "
        f"number loss over the numeric ones.{made_up}"
    )


_BELL = {"peak": 6, "width": 2, "share": 0, "temperature": 1}
LOGITS = Figure(
    id="logits",
    title="The push on each token",
    page="logits",
    settings=LogitSettings,
    build=logit_view,
    script=script,
    slow=lambda s: s.source == "model",
    look_for="A logit is a token's score, and training steps against the gradient: a bar below 0 "
    "raises its token, and a bar above 0 lowers it. Cross-entropy raises only the right token, "
    "however near the others are. A number loss raises every token that is better than the "
    "model's average, and lowers the others, each in proportion to its probability.",
    finding=_finding,
    formula=r"\frac{\partial\,\mathbb{E}[L]}{\partial z_i} = p_i\,\big(L_i - \mathbb{E}[L]\big) "
    r"\qquad \frac{\partial\,\mathrm{CE}}{\partial z_i} = p_i - [\,i \text{ is right}\,]",
    assumed=_assumed,
    presets={
        "NTL sees only the giants": preset(
            **_BELL | {"peak": 4, "width": 3}, source="decades", label=3, losses="mall,ntl"
        ),
        "Sure and wrong: only cross-entropy acts": preset(
            **_BELL | {"peak": 9, "width": 0.25}, source="digits", label=1, same_scale="on"
        ),
        "Two peaks around the truth": preset(
            **_BELL | {"peak": 8, "width": 0.75, "share": 0.5}, source="digits", label=4, second=1
        ),
        "Face values forget their place": preset(
            **_BELL, source="places", target=1000, step=4, losses="mall"
        ),
        "A real model": preset(
            source="model",
            prompt="The value of pi is",
            target="3.14159",
            step=2,
            losses="mall",
        ),
    },
)
