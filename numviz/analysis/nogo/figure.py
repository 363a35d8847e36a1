"""The No-Go theorem: the jump of a per-token sum, and the range that the linear way out needs."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from torch import Tensor

from numviz.analysis.nogo import theorem
from numviz.figures.chart import Axis, Chart, Label, Panel, Rule, Series
from numviz.figures.common import array, categories, on_device, preset
from numviz.figures.figure import Figure
from numviz.figures.grids import Points
from numviz.figures.loss_settings import constant_control
from numviz.figures.schemes import NST_SCHEMES
from numviz.figures.settings import choice, setting, slider
from numviz.losses import LossFunction, find_loss
from numviz.tokenizers import NSTTokenizer
from numviz.writing.numbers import exact_text, short_text

FUNCTIONS = {"linear": "Linear", "power": "Power", "log": "Log", "mall": "MALL"}
COLOURS = {"linear": "orange", "power": "violet", "log": "green", "mall": "ink"}
UNSETTLED = (
    f"With this f the sum is still growing after {theorem.TAIL_PLACES} nines, so F just below is "
    "given as a bound."
)
# Each slider changes one part of the chart, so the other parts are kept.
_token_function = functools.lru_cache(maxsize=64)(theorem.token_function)
_float_ranges = functools.lru_cache(maxsize=128)(theorem.float_ranges)


def _mall_constant(name: str, *, acts: bool = True) -> Any:
    constant = find_loss("mall").constants[name]
    control = constant_control(constant, f"MALL {name}")
    return setting(constant.default, replace(control, when=("function", ["mall"]), hidden=not acts))


@dataclass(frozen=True)
class NoGoSettings:
    function: str = choice("log", FUNCTIONS, "Loss f of one token")
    degree: float = slider(
        0.5, 0.1, 1.5, "Degree", step=0.05, when=("function", ["power"]), help="f(x) = x^degree"
    )
    exponent: float = _mall_constant("exponent")
    floor: float = _mall_constant("floor")
    # T2 is 0 against 0, so these change nothing. A link may still hold them.
    gain: float = _mall_constant("gain", acts=False)
    power: float = _mall_constant("power", acts=False)
    k: int = slider(3, -12, 15, "Boundary 10ᵏ", whole=True)
    slope: float = slider(1.0, 1e-15, 1e15, "Slope of a linear f", log=True)
    nst: str = choice("nst1", NST_SCHEMES, "Tokenizer")


def no_go(s: NoGoSettings) -> Chart:
    slope = s.slope if s.function == "linear" else 1.0
    f = _token_function(
        s.function, degree=s.degree, slope=slope, exponent=s.exponent, floor=s.floor
    )
    size, colour = int(s.nst[-1]), COLOURS[s.function]
    k, relative, limits, values, has_limit = _jumps(f, size)
    here = int(np.searchsorted(k, s.k))
    boundary, below, at = float(f"1e{s.k}"), float(limits[here]), float(values[here])
    x, sums = _sums(f, s.k, size)
    total = Panel(
        Axis("x"),
        Axis("F(x), the sum over tokens"),
        [
            Series("F(x)", x, sums, colour, size=1.5),
            Series(
                "Limit of 0.999…·10^k",
                [boundary] * has_limit,
                [below] * has_limit,
                "red",
                "points",
                marker="ring",
                size=11,
                label="Limit from below",
            ),
            Series("At 10^k", [boundary], [at], "red", "points", label="At the power of ten"),
        ],
        f"Around {exact_text(boundary)}",
        [Rule("x", boundary)],
    )
    every = Panel(
        Axis("k"),
        Axis("Jump ÷ larger side", range=(-1, 1)),
        [Series("Jump", k, relative, colour, "bars", legend=False)],
        "The jump at every 10^k",
        [Rule("x", s.k)],
    )
    ranges = _float_ranges(s.slope)
    holding = [r.name for r in ranges if r.holds_linear]
    more, less = ("", "") if has_limit else ("> ", "< ")
    return Chart(
        [total, every, _range_panel(s.slope, ranges)],
        readouts=[
            ("F just below", more + short_text(below)),
            (f"F at {exact_text(boundary)}", short_text(at)),
            ("Jump", less + short_text(at - below if relative[here] else 0)),
            ("A linear f runs", " to ".join(map(short_text, theorem.linear_range(s.slope)))),
            ("A linear f fits", ", ".join(holding) or "none of the three"),
        ],
        notes=[] if has_limit else [UNSETTLED],
    )


def _range_panel(slope: float, ranges: list[theorem.FloatRange]) -> Panel:
    spans = {r.name: (r.smallest, r.largest) for r in ranges} | {
        "linear f": theorem.linear_range(slope)
    }
    series, labels = [], []
    for row, (name, (low, high)) in enumerate(spans.items()):
        colour = "orange" if name == "linear f" else "grey"
        series.append(Series(name, [low, high], [row, row], colour, size=8, legend=False))
        decades = short_text(round(np.log10(high / low), 9), 2)
        labels.append(Label((low * high) ** 0.5, row, f"{decades} decades"))
    return Panel(
        Axis("Value", True, (1e-42, 1e42)),
        Axis(range=(-0.5, len(spans) - 0.3), ticks=categories(spans)),
        series,
        "The range that a linear f needs",
        [Rule("x", end) for end in spans["linear f"]],
        labels,
    )


@functools.lru_cache(maxsize=64)
def _jumps(f: LossFunction, size: int) -> tuple[Points, Points, Points, Points, bool]:
    """Every k, with its relative jump, F's limit from below F at 10^k and `has_limit`."""
    jumps = theorem.jumps(f, size)
    k, relative, below, at = map(array, (jumps.k, jumps.relative, jumps.below, jumps.at))
    return k, relative.round(12), below, at, jumps.has_limit


@functools.lru_cache(maxsize=128)
def _sums(f: LossFunction, k: int, size: int) -> tuple[Points, Points]:
    x, token_values = _around(k, size)
    return x, array(f(token_values).sum(1))


@functools.lru_cache(maxsize=64)
def _around(k: int, size: int) -> tuple[Points, Tensor]:
    """Numbers of three digits from 0 to 2·10^k, and their tokens' values."""
    x = np.array([float(f"{m}e{k - 3}") for m in sorted({*range(0, 2001, 10), 999})])
    return x, NSTTokenizer(size).tokenize_batch(on_device(x)).values


NO_GO = Figure(
    id="nogo",
    title="A sum over tokens jumps, unless it is linear",
    page="no_go",
    settings=NoGoSettings,
    build=no_go,
    lead="999.99… and 1000 are equal but share no token, so a loss that sums tokens jumps between "
    "them.",
    look_for="999.99… and 1000 are the same number with different tokens. Their sums agree only "
    "if f is linear, and a linear f must span 33 decades. That is beyond float16. bfloat16 and "
    "float32 have the range, but carry only 2 and 7 digits, so in one sum the small tokens are "
    "lost.",
    formula=r"F(x) = \sum_i f(v_i(x)) \text{ is continuous} \iff f(x) = c\,x",
    assumed="MALL as a function of one token is MALL(x, 0), and the log is log10(1 + x).",
    presets={
        "Linear: no jump": preset(function="linear"),
        "Power: drag the degree to 1": preset(function="power"),
        "MALL jumps everywhere": preset(function="mall"),
    },
)
