"""The home page's chart: a prediction that rolls down a loss by real gradient steps."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from numviz.analysis.descent.hills import Course, Hill, Track, require_sizes, symlog_for
from numviz.analysis.descent.outcomes import Ending, outcome_of, place_of
from numviz.analysis.descent.runs import Constants, Path, Run
from numviz.analysis.descent.shared_paths import shared_paths
from numviz.figures.chart import Chart, Label, Panel, Rule, Series
from numviz.figures.common import preset, sign_notes, signed_magnitude
from numviz.figures.figure import Figure
from numviz.figures.loss_settings import LossChoice, LossSettings
from numviz.figures.settings import setting, slider, toggle
from numviz.figures.stops import all_of, each
from numviz.figures.swept_loss import settings_of
from numviz.losses import BoundLoss, Loss, all_losses
from numviz.writing.numbers import exact_text, short_text

STEPS = 60
REACH = 2
"""How many decades from the true value the ball can start."""
MARGIN = 0.3
SCALES = {"÷ 1,000,000": -6, "": 0, "× 1,000,000": 6}
MORE = "More"
_HILL_POINTS = 180


def _full_names() -> dict[str, str]:
    return {name: loss.full_name for name, loss in all_losses().items()}


@dataclass(frozen=True)
class BallSettings(LossSettings):
    target: float = signed_magnitude(1.0, "True value", thumb=False)
    loss: str = setting("mse", LossChoice(label="Loss", options=_full_names))
    step: int = slider(0, 0, STEPS, "Step", whole=True, playable=True)
    start: float = slider(
        -1.0, -REACH, REACH, "Start, in factors of ten", step=0.05,
        help="-1 is a tenth of the true value, and 2 a hundred times it.",
    )  # fmt: skip
    rate: float = slider(
        0.1, 1e-15, 1e12, "Learning rate", log=True, group=MORE,
        help="A step moves the ball by the slope times this, in factors of ten.",
    )  # fmt: skip
    signed: bool = toggle(False, "Allow predictions of 0 and below", group=MORE)

    @functools.cached_property
    def runs(self) -> dict[str, Run]:
        """The run that is drawn, and the same one at other scales. 0 has no other scale."""
        loss = self.bound(self.loss)
        return _runs(loss.loss, settings_of(loss), self.target, self.start, self.rate, self.signed)


@each
def _runs(
    loss: Loss, constants: Constants, target: float, offset: float, rate: float, signed: bool
) -> dict[str, Run]:
    require_sizes(target=target)
    runs = {}
    for words, power in (SCALES if target else {"": 0}).items():
        t = float(f"{target * 10.0**power:.15g}") if power else target
        symlog = _symlog(t, signed)
        start = _track(t, symlog).value(place_of(t, symlog) + offset)
        runs[words] = Run(loss, float(f"{start:.12g}") if offset else t, t, rate, constants, symlog)
    return runs


@each
def _symlog(target: float, signed: bool) -> float:
    return symlog_for(target) if signed or target <= 0 else 0


def _track(target: float, symlog: float) -> Track:
    return Track.around((target, target), REACH + MARGIN, symlog)


def prepare(every: Sequence[BallSettings]) -> Iterator[None]:
    runs = {run for s in every for scales in all_of(s.runs) for run in scales.values()}
    return shared_paths("sgd", True).compute(runs)


def roll(s: BallSettings) -> Chart:
    loss, symlog = s.bound(s.loss), _symlog(s.target, s.signed)
    notes = sign_notes([loss]) if symlog else []
    track = each(_track)(s.target, symlog)
    hill = Course(track, s.target, _HILL_POINTS).hill(loss)
    return _chart(loss, s.runs, hill.at_stops(), s.step, notes)


@each
def _chart(loss: BoundLoss, runs: dict[str, Run], hill: Hill, step: int, notes: list[str]) -> Chart:
    paths = shared_paths("sgd", True).of(runs.values())
    found = {words: paths[run] for words, run in runs.items()}
    outcomes = {words: outcome_of(runs[words], path, STEPS) for words, path in found.items()}
    run, outcome = runs[""], outcomes[""]
    panel = _landscape(loss, run, found[""], hill, step)
    subject = "" if outcome.kind == "no value" else ": the ball"
    panel.title = f"{loss.loss.title or loss.label}{subject} {_in_words(outcome)}"
    readouts = [
        (f"True value {words or exact_text(run.target)}", _in_words(outcomes[words]).capitalize())
        for words in runs
    ]
    description = (
        f"The loss as a hill over the predictions, for the true value {exact_text(run.target)}. "
        f"A ball that starts at {short_text(run.start, 3)} {_in_words(outcome)}. "
        "The Start slider moves it, and Play lets it roll."
    )
    return Chart([panel], readouts=readouts, notes=notes, description=description)


def _in_words(outcome: Ending) -> str:
    steps = f"{outcome.step} step{'s' * (outcome.step != 1)}"
    return {
        "arrives": f"gets close in {steps}" if outcome.step else "is close from the start",
        "bounces": "bounces to and fro",
        "rolls on": "is still on its way",
        "stalls": "stalls",
        "explodes": "explodes",
        "falls off": "falls off the curve",
        "no value": "has no finite value here",
        "no slope": "finds no slope",
    }[outcome.kind]


def _landscape(loss: BoundLoss, run: Run, path: Path, hill: Hill, step: int) -> Panel:
    track = _track(run.target, run.symlog)
    v, losses, slopes = (each[: STEPS + 1] for each in (path.values, path.losses, path.slopes))
    y_axis = hill.axis("Loss: the cost of being wrong", losses[0])
    bottom, top = y_axis.range or (0, 1)
    height, now = top - bottom, min(step, len(v) - 1)
    # A ball that is thrown out of the picture waits just inside its edge.
    x = Track(track.low + 0.06, track.high - 0.06, run.symlog).kept(v)
    y = np.where(np.isnan(losses), bottom + height / 2, losses.clip(bottom, top - 0.04 * height))
    is_seen = (x == v) & (y == losses)
    held = np.where(is_seen, y, np.nan)
    series = [
        Series(loss.label, hill.v, hill.losses, loss.colour, size=3.5),
        Series("Steps", x, y, "grey", dash="dotted", size=1.2),
        Series("Steps ahead", x[now + 1 :], held[now + 1 :], "blue", "points", size=7, opacity=0.5),
        Series("Steps taken", x[:now], held[:now], "blue", "points", size=7),
    ]
    words = [f"prediction {short_text(v[now], 3)}"]
    if is_seen[now] and math.isfinite(slopes[now]):
        series.append(_tangent(track, v[now], y[now], slopes[now], height))
        words.append(f"slope {short_text(slopes[now], 2)}")
    elif is_seen[now]:
        words.append("no slope here")
    elif math.isfinite(v[now]) and not math.isfinite(losses[now]) and path.failure != "diverged":
        words.append("no finite loss here")
    else:
        words = ["thrown off the chart"]
    series.append(Series("Ball", x[now : now + 1], y[now : now + 1], "blue", "points", size=20))
    label = Label(x[now], y[now] + 0.05 * height, "\n".join(words))
    if not step:
        label.hint, label.text = "Drag me, then let go", words[-1]
    if y[now] > bottom + 0.75 * height:
        label.y, label.side = y[now] - 0.06 * height, "below"
    if is_seen[now] and abs(slopes[now]) > height:  # Beside a wall, not across it.
        way = math.copysign(0.04, slopes[now])
        label.x, label.y = track.value(place_of(x[now], run.symlog) + way), y[now]
        label.side = "right" if way > 0 else "left"
    if is_seen[: now + 1].all() and not is_seen.all():
        out = int(is_seen.argmin())
        series.append(Series("Way out", [x[out]], [y[out]], "red", "points", "solid", "cross", 11))
    for one in series:
        one.legend = False
    return Panel(
        track.axis("Prediction"),
        y_axis,
        series,
        rules=[Rule("x", run.target, "true value")],
        labels=[label],
        picks=["start"],
        picks_from=run.target,
        plays="step",
    )


def _tangent(track: Track, v: float, loss: float, slope: float, height: float) -> Series:
    """About as long on the screen whether it is flat or steep."""
    width = track.high - track.low
    reach = 0.09 * width / math.hypot(1, 0.4 * slope * width / height)
    along = np.array([-reach, reach])
    x = np.array([track.value(place_of(v, track.symlog) + step) for step in along])
    return Series("Slope", x, loss + slope * along, "red", size=2.5)


BALL = Figure(
    id="ball",
    title="Roll a prediction downhill",
    settings=BallSettings,
    build=roll,
    batch=lambda _: 32,  # Only the hills are a batch, and each chart still takes its time.
    prepare=prepare,
    lead="A **loss** says how wrong a prediction is, and training rolls it downhill: drag the "
    "ball and let go.",
    look_for="Training knows only the **slope** under the ball: the steeper, the longer the step. "
    "Where the loss is flat the ball stalls, and where it is very steep the ball is thrown off.",
    assumed=lambda s: (
        f"{STEPS} steps of gradient descent. Each moves the ball along the axis by "
        f"{exact_text(s.rate)} times the slope, in factors of ten. It is close once it stays "
        + ("within 0.3 of those factors." if s.runs[""].symlog else "within a factor of 2.")
    ),
    presets={
        "Tiny numbers: it stalls": preset(loss="mse", target=1e-6, start=-1, rate=0.1),
        "Huge numbers: it explodes": preset(loss="mse", target=1e6, start=-1, rate=0.1),
        "A loss that copes with both": preset(loss="log-ratio", target=1e6, start=-1, rate=0.1),
    },
)
