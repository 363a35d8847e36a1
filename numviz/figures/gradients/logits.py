"""The logit view: what each loss does to a distribution over number tokens."""

import functools
from dataclasses import dataclass

import torch
from torch import Tensor

from numviz.analysis.gradients import cross_entropy_gradient, logit_gradient, two_peaks
from numviz.errors import InputError
from numviz.figures.chart import Axis, Chart, Panel, Rule, Series, Table
from numviz.figures.common import TOKEN_LOSS_LABELS, MallConstants, array, categories, preset
from numviz.figures.figure import Figure
from numviz.figures.settings import choice, several, slider, text, toggle
from numviz.hf.inspection import MOST_PROMPT_CHARACTERS, next_token_numbers
from numviz.losses import LOSSES
from numviz.reading import read_number
from numviz.tokenizers import get_tokenizer, hub
from numviz.writing.numbers import short_text

SOURCES = {"digits": "Digits", "decades": "Decades", "model": "A model"}
MADE_UP, REAL = ("source", ["digits", "decades"]), ("source", ["model"])
DECADES = range(-3, 7)
MOST_BARS = 11


def _models() -> dict[str, str]:
    return {name: name for name in hub.listed_models()}


@dataclass(frozen=True)
class LogitSettings(MallConstants):
    source: str = choice("digits", SOURCES, "Tokens")
    losses: tuple[str, ...] = several(("mall", "ntl"), TOKEN_LOSS_LABELS, "Losses")
    label: int = slider(4, 0, 9, "Right token", whole=True, help="Counted from 0.", when=MADE_UP)
    peak: float = slider(6, 0, 9, "Peak", step=0.25, when=MADE_UP)
    width: float = slider(2, 0.25, 6, "Width", step=0.25, when=MADE_UP)
    second: float = slider(0, 0, 9, "Second peak", step=0.25, when=MADE_UP)
    share: float = slider(0, 0, 1, "Its share", step=0.05, when=MADE_UP)
    model: str = choice(next(iter(_models()), ""), _models, "Model", when=REAL)
    prompt: str = text(
        "The number of days in a week is", "Prompt", limit=MOST_PROMPT_CHARACTERS, when=REAL
    )
    target: str = text("7", "Right number", limit=60, when=REAL)
    temperature: float = slider(1.0, 0.01, 100, "Temperature", log=True)
    same_scale: bool = toggle(False, "One scale for all gradients")


@dataclass(frozen=True)
class Distribution:
    texts: tuple[str, ...]
    values: Tensor
    logits: Tensor
    target: float
    label: int | None
    """The index of the right token, if the target is one token."""
    word_mass: float | None = None


def logit_view(s: LogitSettings) -> Chart:
    d = _distribution(s)
    p = (d.logits / s.temperature).softmax(0)
    costs = {name: s.loss_function(name)(d.values, d.target) for name in s.losses}
    gradients = {name: logit_gradient(p, cost) for name, cost in costs.items()}
    readouts = [(f"Expected {LOSSES[n].label}", short_text(float(p @ c))) for n, c in costs.items()]
    notes = []
    if d.label is None:
        notes.append("No single token has that value, so cross-entropy has no label here.")
    else:
        gradients = {"cross-entropy": cross_entropy_gradient(p, d.label)} | gradients
        surprise = -(d.logits / s.temperature).log_softmax(0)[d.label]
        readouts.insert(0, ("Cross-entropy", short_text(float(surprise))))
    if d.word_mass is not None:
        notes.append(
            f"The bars show the likeliest of {len(p):,} numeric tokens. The softmax is over those "
            f"alone: the model gives {d.word_mass:.0%} to words."
        )
    likeliest = d.logits.topk(min(MOST_BARS, len(p))).indices.tolist()
    shown = sorted({*likeliest, *([] if d.label is None else [d.label])})
    x = Axis("Token", ticks=categories(d.texts[index] for index in shown))
    rules = [] if d.label is None else [Rule("x", shown.index(d.label), "right")]

    def panel(title: str, y: Axis, heights: Tensor, colour: str) -> Panel:
        bars = Series(title, range(len(shown)), array(heights)[shown], colour, "bars", legend=False)
        return Panel(x, y, [bars], title, rules)

    panels = [panel("The model's belief", Axis("Probability"), p, "grey")]
    reach = (
        1.1 * max(float(g[shown].abs().max()) for g in gradients.values()) if s.same_scale else 0
    )
    y = Axis("Logit gradient", range=(-reach, reach) if reach else None)
    for name, gradient in gradients.items():
        loss = LOSSES.get(name)
        title, colour = (loss.label, loss.colour) if loss else ("Cross-entropy", "blue")
        panels.append(panel(title, y, gradient, colour))

    def data() -> Table:
        columns = (column.tolist() for column in (d.values, p, *gradients.values()))
        rows = list(zip(d.texts, *columns, strict=True))
        return Table(("token", "value", "probability", *gradients), rows)

    return Chart(panels, readouts=readouts, notes=notes, data=data)


def _distribution(s: LogitSettings) -> Distribution:
    if s.source == "model":
        if not s.model:
            raise InputError(f"This server lists no model. Set {hub.MODELS_VARIABLE} to offer one.")
        return _predicted(s.model, s.prompt, float(read_number(s.target).value))
    texts, values = _tokens(s.source)
    logits = two_peaks(len(texts), s.peak, s.second, s.share, s.width)
    return Distribution(texts, values, logits, float(values[s.label]), s.label)


@functools.cache
def _tokens(source: str) -> tuple[tuple[str, ...], Tensor]:
    numbers = range(10) if source == "digits" else [f"1e{power}" for power in DECADES]
    tokens = [get_tokenizer("nst3").tokenize(number) for number in numbers]
    texts = tuple(next((t for t in row if t.value), row[0]).text for row in tokens)
    return texts, torch.tensor([float(number) for number in numbers], dtype=torch.float64)


@functools.lru_cache(maxsize=64)
def _predicted(model: str, prompt: str, target: float) -> Distribution:
    found = next_token_numbers(model, prompt)
    # Of several tokens with the right value, such as "7" and " 7", the likeliest is the label.
    right = found.logits.masked_fill(found.values != target, -torch.inf)
    label = int(right.argmax()) if right.isfinite().any() else None
    return Distribution(found.texts, found.values, found.logits, target, label, found.word_mass)


def script(s: LogitSettings) -> str:
    if s.source == "model":
        imports = "from numviz.hf import next_token_numbers\n"
        tokens = (
            f"found = next_token_numbers({s.model!r}, {s.prompt!r})\n"
            "values, logits = found.values, found.logits\n"
            f"target = {float(read_number(s.target).value)!r}"
        )
    else:
        d, imports = _distribution(s), ""
        tokens = (
            f"values = torch.tensor({d.values.tolist()}, dtype=torch.float64)\n"
            f"logits = torch.tensor({d.logits.tolist()}, dtype=torch.float64)\n"
            f"target = {d.target!r}"
        )
    return f"""\
import torch

{imports}from numviz.losses import get_loss

{s.losses_as_python(s.losses)}
{tokens}

logits = (logits / {s.temperature!r}).requires_grad_()
p = logits.softmax(0)
totals = {{name: p @ loss(values, target) for name, loss in losses.items()}}
if (values == target).any():
    totals = {{"cross-entropy": -logits.log_softmax(0)[values == target].max(), **totals}}
gradients = [torch.autograd.grad(x, logits, retain_graph=True)[0] for x in totals.values()]

print("value", "probability", *totals, sep=",")
for row in torch.stack([values, p, *gradients], 1).tolist():
    print(*row, sep=",")
"""


LOGITS = Figure(
    id="logits",
    title="The push on each token",
    page="logits",
    settings=LogitSettings,
    build=logit_view,
    script=script,
    slow=lambda s: s.source == "model",
    look_for="A bar below 0 raises its token, and a bar above 0 lowers it. Cross-entropy raises "
    "only the right token, however near the others are. A number loss raises every token that is "
    "better than the model's average, and lowers the others, each in proportion to its "
    "probability.",
    formula=r"\frac{\partial\,\mathbb{E}[L]}{\partial z_i} = p_i\,\big(L_i - \mathbb{E}[L]\big) "
    r"\qquad \frac{\partial\,\mathrm{CE}}{\partial z_i} = p_i - [\,i \text{ is right}\,]",
    assumed="z is the logit after temperature, and the softmax runs over numeric tokens only.",
    presets={
        "NTL sees only the giants": preset(source="decades", peak=4, label=3, width=3),
        "Sure and wrong: only cross-entropy acts": preset(
            peak=9, label=1, width=0.25, same_scale="on"
        ),
        "Two peaks around the truth": preset(peak=8, second=1, share=0.5, width=0.75),
        "A real model": preset(source="model"),
    },
)
