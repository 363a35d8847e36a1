"""The guided lesson. Each step's right answer is computed, never stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from numviz.analysis.aggregation import compare
from numviz.analysis.boundary import softmax_boundary
from numviz.analysis.gradients import loss_or_slope, precision_failures
from numviz.analysis.nogo import FLOAT_TYPES, jumps, token_function
from numviz.figures.common import LOSS_LABELS, on_device, preset
from numviz.figures.gradients.logits import LOGITS
from numviz.losses import LOSSES, get_loss, mall, triangle
from numviz.writing.numbers import short_text


@dataclass(frozen=True)
class Step:
    title: str
    question: str
    measure: str
    """What `evidence` holds, in words."""
    evidence: Callable[[], dict[str, float]]
    """A number for each possible answer."""
    pick: Callable[..., str]
    """`min` or `max`: which of those numbers marks the right answer."""
    moral: str
    figure: str
    start: Mapping[str, str] = field(default_factory=dict)

    def answer(self) -> tuple[str, dict[str, str]]:
        """Return the right option, and each option's number as text."""
        values = self.evidence()
        return self.pick(values, key=values.get), {k: short_text(v) for k, v in values.items()}


def _each_loss(names: str, measure: Callable[[str], object]) -> dict[str, float]:
    return {LOSS_LABELS[name]: float(measure(name)) for name in names.split()}  # type: ignore[arg-type]


def _jump(name: str) -> float:
    found = jumps(token_function(name))
    return round(float(found.relative[found.k == 3].abs()), 12)


def _fall_in_phantoms() -> dict[str, float]:
    loose, coherent = (softmax_boundary([1999, 2000], 2000, coherence=c) for c in (0, 1))
    return {
        "The per-token loss": round(loose.per_token_loss - coherent.per_token_loss, 12),
        "The decoded loss": loose.decoded_loss - coherent.decoded_loss,
    }


def _triangle_losses() -> dict[str, float]:
    angles = np.linspace(0, np.pi, 20)
    arc = np.stack([np.cos(angles), np.sin(angles)], 1)
    noisy = arc + np.random.default_rng(0).normal(0, 0.08, arc.shape)
    shapes = {"A smooth arc": arc, "A noisy arc": noisy, "All in one point": 0 * arc}
    return {name: float(triangle.triangle_loss(on_device(xy))) for name, xy in shapes.items()}


def _push_on_five() -> dict[str, float]:
    bars = LOGITS.chart(losses="mall").panels[1:]
    return {panel.title: float(np.asarray(panel.series[0].y)[5]) for panel in bars}


def _share_failing(type_name: str) -> float:
    v, t = on_device(np.logspace(-15, 18, 331)), on_device(2.0)
    failures = precision_failures(LOSSES["mall"].formula, v, t, "loss", FLOAT_TYPES[type_name])
    return 100 * float((failures[0] | failures[1]).double().mean())


STEPS = (
    Step(
        "A millionfold miss",
        "The true value is 0.000001, and a model says a million times less. Which loss charges "
        "most?",
        "Loss",
        lambda: _each_loss("ntl msle mall", lambda name: get_loss(name)(1e-12, 1e-6)),
        max,
        "NTL and MSLE look at differences, and between small numbers every difference is small. "
        "MALL looks at the ratio too.",
        "fig8",
    ),
    Step(
        "The same mistake at three scales",
        "A prediction is 20 times too high. At which target does MALL charge most?",
        "MALL",
        lambda: {f"t = {t}": float(mall(20 * float(t), float(t))) for t in ("1e-6", "1", "1e6")},
        max,
        "MALL is not scale-invariant: its exponent of 1.2 makes large numbers weigh more. Drag the "
        "exponent to 1 and the three panels agree.",
        "fig1",
    ),
    Step(
        "Tokens forget their size",
        "The target is 1, and BPE cuts threes from the right. Which prediction's first token has "
        "the smallest absolute error?",
        "NTL of the leading token",
        lambda: {f"{v:,}": compare(v, 1, "bpe-r2l", "ntl").leading for v in (2, 999, 10**6)},
        min,
        "A million begins with the same token as 1. NST's token would be 1M, worth a million.",
        "fig3",
    ),
    Step(
        "Near in value, far in tokens",
        "The target is 2000. With NST and MALL summed over the tokens, which prediction is worst?",
        "Aggregated MALL",
        lambda: {str(v): compare(v, 2000).aggregated for v in (1000, 1999, 9000)},
        max,
        "The closest number has both of its tokens wrong. Better tokens do not remove the carry.",
        "slots",
        preset(pred=1999, target=2000),
    ),
    Step(
        "Can another per-token loss mend it?",
        "999.99… and 1000 are the same number. Which loss f of one token gives both the same sum?",
        "Jump, as a share of the larger sum",
        lambda: {name: _jump(name.lower()) for name in ("Log", "MALL", "Linear")},
        min,
        "Only a linear f is continuous, and it must then span 33 decades. That is the No-Go "
        "theorem.",
        "nogo",
    ),
    Step(
        "Phantom numbers",
        "A model torn between 1999 and 2000 also writes 1000 and 2999. Which loss falls when it "
        "learns to keep its two tokens together?",
        "Fall from independent to coherent",
        _fall_in_phantoms,
        max,
        "A per-token loss sees one position at a time, so it cannot see phantoms. That is the case "
        "for a deferred loss on the decoded number.",
        "boundary",
    ),
    Step(
        "A slope to follow",
        "The target is 100 and the prediction 0.000001. Which loss pulls hardest on log v?",
        "|dL/dlog10 v|",
        lambda: _each_loss(
            "mse ntl mall",
            lambda n: loss_or_slope(get_loss(n), on_device(1e-6), on_device(100), "dlog").abs(),
        ),
        max,
        "MSE has by far the largest value here, but an optimiser feels only the slope. Press play.",
        "race",
        preset(step=0, start=1e-6),
    ),
    Step(
        "Sixteen bits",
        "Over 33 decades of predictions, in which type does MALL fail most often?",
        "Per cent of predictions that vanish or overflow",
        lambda: {name: _share_failing(name) for name in FLOAT_TYPES},
        max,
        "MALL's value is small, but v and t must fit the type too. bfloat16 has float32's range.",
        "explorer",
        preset(losses="mall", quantity="loss", precision="float16", target=2),
    ),
    Step(
        "Credit for a near miss",
        "The right digit is 4, and the model's belief peaks at 6. Which loss raises the logit of "
        "the wrong digit 5?",
        "Gradient on the logit of 5; below 0 raises it",
        _push_on_five,
        min,
        "To cross-entropy every wrong token is equally wrong. A number loss raises whatever is "
        "better than the model's present average.",
        "logits",
    ),
    Step(
        "A regulariser's easy way out",
        "Triangle Loss wants each embedding between its two neighbours. Which layout scores best?",
        "Triangle Loss",
        _triangle_losses,
        min,
        "Collapse is perfect for this loss, so it needs a task loss beside it. Raise the steps and "
        "α, and watch the variance.",
        "fig10",
    ),
)
