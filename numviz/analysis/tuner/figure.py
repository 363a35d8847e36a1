"""The tuner: how each of MALL's constants moves the balance of precision and magnitude."""

import contextlib
import math
from dataclasses import dataclass, replace

import numpy as np

from numviz.analysis.tuner import tuning
from numviz.errors import InputError
from numviz.figures.chart import Axis, Chart, Panel, Rule, Series
from numviz.figures.common import MALL_FORMULA, magnitude, preset
from numviz.figures.figure import Figure
from numviz.figures.loss_settings import MallSettings
from numviz.figures.settings import Control, Slider, choice, slider, slider_stops
from numviz.losses import BoundLoss
from numviz.numerics.gradients import on_arrays
from numviz.numerics.mall_terms import takeover_distance
from numviz.writing.numbers import exact_text, fixed_text, percent_text, short_text

NAMES = {name: name.title() for name in ("gain", "power", "exponent", "floor")}


@dataclass(frozen=True)
class TunerSettings(MallSettings):
    share: float = slider(
        50, 5, 95, "Weight of magnitude, %", step=5,
        help="T2's share of the mean loss. The rest is T1's, which rewards precision.",
    )  # fmt: skip
    low: float = magnitude(1.0, "Smallest value")
    high: float = magnitude(1e9, "Largest value")
    by: str = choice("gain", NAMES | {"none": "Nothing"}, "Reach it by moving")

    @staticmethod
    def adjust(name: str, control: Control) -> Control:
        """Narrow data needs a far larger gain than the paper's figures offer."""
        if name != "gain" or not isinstance(control, Slider):
            return control
        low, high = tuning.SEARCH_RANGES["gain"]
        stops = slider_stops(control.default, low, high, 1, log=True)
        return replace(control, low=low, high=high, stops=stops, log=True)


def tuner_chart(s: TunerSettings) -> Chart:
    start, chosen = s.bound("mall"), _chosen(s)
    solutions = {name: tuning.solve(s.low, s.high, s.share / 100, start, name) for name in NAMES}
    before, after = (tuning.magnitude_share(s.low, s.high, mall) for mall in (start, chosen))
    small, large = on_arrays(chosen, [1.1 * s.low, 1.1 * s.high], [s.low, s.high])
    takeover = takeover_distance(chosen, math.sqrt(s.low * s.high), 1)
    unreachable = s.by in NAMES and solutions[s.by] is None
    return Chart(
        [_panel(s, name, before, solution) for name, solution in solutions.items()],
        readouts=[
            ("Magnitude", f"{percent_text(before)} → {percent_text(after)}"),
            *((NAMES[name], exact_text(value)) for name, value in chosen.constants.items()),
            (
                "T2 leads after",
                f"{fixed_text(takeover, 1)} decades" if takeover < math.inf else "never",
            ),
            (f"10% off at {exact_text(s.low)}", short_text(small, 3)),
            (f"10% off at {exact_text(s.high)}", short_text(large, 3)),
        ],
        notes=[f"The {s.by} alone cannot reach {exact_text(s.share)}%, so it stays."]
        if unreachable
        else [],
        share_y=True,
    )


def tuned_code(s: TunerSettings) -> str:
    chosen = _chosen(s)
    share = tuning.magnitude_share(s.low, s.high, chosen)
    arguments = ", ".join(f"{name}={exact_text(x)}" for name, x in chosen.constants.items())
    return (
        "import functools\n\nimport torch\n\nimport numviz\n\n"
        f"# For data from {exact_text(s.low)} to {exact_text(s.high)}, "
        f"the magnitude term is {percent_text(share)} of the mean loss.\n"
        f"mall = functools.partial(numviz.mall, {arguments})\n"
        f"print(mall({exact_text(2 * s.low)}, {exact_text(s.low)}))\n\n"
        "# In training, `values` has each vocabulary id's number, and NaN for a word.\n"
        "values = torch.tensor([torch.nan, 1, 10, 100])\n"
        "criterion = numviz.nn.CrossEntropyWithNumberLoss(values, loss=mall)\n"
        "print(criterion(torch.zeros(2, 4), torch.tensor([0, 2])))\n"
    )


def _chosen(s: TunerSettings) -> BoundLoss:
    start = s.bound("mall")
    if s.by in NAMES:
        with contextlib.suppress(InputError):  # The chart's note says that it is out of reach.
            return tuning.tune(s.low, s.high, s.share / 100, by=s.by, start=start)
    return start


def _panel(s: TunerSettings, name: str, share: float, solution: float | None) -> Panel:
    start = s.bound("mall")
    values, shares = tuning.share_curve(s.low, s.high, start, name)
    now = [start.constants[name]]
    reached = np.array([] if solution is None else [solution])
    wanted = np.full_like(reached, s.share)
    return Panel(
        Axis(NAMES[name], name in tuning.LOGARITHMIC),
        Axis("Magnitude, %", range=(0, 100)),
        [
            Series("Moving this constant alone", values, 100 * shares, "red"),
            Series("Starting value", now, [100 * share], "ink", "points", size=9),
            Series("Gives your balance", reached, wanted, "blue", "points", marker="ring", size=13),
        ],
        f"{NAMES[name]}: {'out of reach' if solution is None else exact_text(solution)}",
        [Rule("y", s.share)],
    )


TUNER = Figure(
    id="tuner",
    title="Tune MALL to your data",
    page="tuner",
    settings=TunerSettings,
    build=tuner_chart,
    lead="Give your data's range, and say how much the right size should count against the right "
    "digits.",
    look_for="Each curve moves one constant and keeps the other three. Gain and power act on the "
    "magnitude term T2 alone. The exponent and the floor act on the precision term T1, so moving "
    "them also changes what a near miss costs among small and among large values. "
    "**Copy as Python** gives the code for the chosen values.",
    formula=MALL_FORMULA,
    assumed="the balance is T2's share of the mean loss when target and prediction are "
    "independent and log-uniform in your range, as early in training.",
    presets={
        "Prices, precision first": preset(low=0.01, high=10_000, share=10),
        "Fermi estimates, magnitude first": preset(low=1e-6, high=1e15, share=80),
        "The same at every scale": preset(exponent=1),
    },
    script=tuned_code,
)
