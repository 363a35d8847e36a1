"""The studies as paired differences, tables and a chart."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from numviz.figures.chart import Axis, Chart, Panel, Rule, Series
from numviz.figures.common import categories
from numviz.lab.decoders import Design
from numviz.lab.report import figure, share, signed, with_interval
from numviz.lab.results import Interval, Result
from numviz.writing.numbers import exact_text
from scripts.lab import causal
from scripts.lab.tuning import Trial, best_weight

Studies = dict[str, dict[str, Trial]]
"""By corpus and method."""
Measure = Callable[[Result], NDArray[np.generic]]

CAUSAL = "gsm8k"
_RESAMPLES = 2000
_COLOURS = {CAUSAL: "ink", "finance": "blue", "science": "orange", "fermi": "green"}
_CHARTED = {
    "NTL on digits": ("digits-ntl", "digit-ntl"),
    "MALL on face values": ("digits-mall", "digit-mall"),
    "Place-aware MALL": ("digits-mall-place", "digit-mall-place"),
    "MALL on NST tokens": ("nst1-mall", "nst-mall"),
}


def by_seed(
    trial: Trial, readout: str, measure: Measure = Result.log_errors
) -> NDArray[np.float64]:
    """(seeds, quantities)."""
    return np.array([measure(r.quantities()) for r in trial.results if r.readout == readout], float)


def paired(gaps: NDArray[np.float64]) -> tuple[float, Interval]:
    """The mean of (seeds, rows) differences, with a 99% bootstrap interval that resamples both."""
    random = np.random.default_rng(0)
    seeds, rows = (random.multinomial(n, np.full(n, 1 / n), _RESAMPLES) / n for n in gaps.shape)
    low, high = np.quantile((seeds @ gaps * rows).sum(1), [0.005, 0.995])
    return float(gaps.mean()), (float(low), float(high))


def change(
    study: dict[str, Trial], method: str, readout: str, measure: Measure = Result.log_errors
) -> tuple[float, Interval]:
    own, base = (by_seed(study[name], readout, measure) for name in (method, study[method].base))
    return paired(own - base)


def tables(studies: Studies) -> Iterator[list[Sequence[str]]]:
    steps = studies[CAUSAL]
    masked = {name: study for name, study in studies.items() if name != CAUSAL}
    yield [
        ("method", "LogMAE", "change", "exact", "change", "LogMAE, sampled", "change"),
        *((causal.ARMS[method].title, *_causal_cells(steps, method)) for method in steps),
    ]
    methods = next(iter(masked.values()))
    columns = [(name, readout) for name in masked for readout in ("mode", "median")]
    yield [
        ("decoder", *(f"{name}, {readout}" for name, readout in columns)),
        *(
            (Design.of(method).title, *(_masked_cell(masked[n], method, r) for n, r in columns))
            for method in methods
        ),
    ]
    yield [
        ("weight of", "best (range tried)"),
        *((causal.ARMS[name].title, _weight_cell(t)) for name, t in steps.items() if t.tried),
    ]
    yield [
        ("weight of", *masked),
        *(
            (Design.of(method).title, *(_weight_cell(study[method]) for study in masked.values()))
            for method, trial in methods.items()
            if trial.tried
        ),
    ]


def chart(studies: Studies) -> Chart:
    def panel(title: str, readout: str, corpora: Sequence[str]) -> Panel:
        series = []
        for place, name in enumerate(corpora):
            for row, methods in enumerate(reversed(_CHARTED.values())):
                mean, ends = change(studies[name], methods[name != CAUSAL], readout)
                y, colour = row + 0.22 * ((len(corpora) - 1) / 2 - place), _COLOURS[name]
                series += [
                    Series("Interval", ends, [y, y], colour, size=2, legend=False),
                    Series(name, [mean], [y], colour, "points", size=8),
                ]
        rows = Axis(range=(-0.6, len(_CHARTED) - 0.4), ticks=categories(reversed(_CHARTED)))
        return Panel(Axis("Change in LogMAE"), rows, series, title, [Rule("x", 0)])

    others = [name for name in studies if name != CAUSAL]
    return Chart(
        [
            panel("Causal, greedy", "greedy", [CAUSAL]),
            panel("Masked, by the mode", "mode", others),
            panel("Masked, by the median", "median", others),
        ],
        notes=["Against the same tokens under cross-entropy. Left is better. 99% intervals."],
        share_y=True,
    )


def _causal_cells(study: dict[str, Trial], method: str) -> Iterator[str]:
    for readout, measure, write in (
        ("greedy", Result.log_errors, figure),
        ("greedy", Result.is_exact, share),
        ("sampled", Result.log_errors, figure),
    ):
        yield write(float(by_seed(study[method], readout, measure).mean()))
        gap = change(study, method, readout, measure) if study[method].base else None
        yield with_interval(*gap, signed(write)) if gap else ""


def _weight_cell(trial: Trial) -> str:
    best, low, high = (exact_text(pick(trial.tried)) for pick in (best_weight, min, max))
    return f"{best} ({low} to {high})"


def _masked_cell(study: dict[str, Trial], method: str, readout: str) -> str:
    """An arrow marks a difference from the method's base whose interval leaves out 0."""
    low, high = change(study, method, readout)[1] if study[method].base else (0, 0)
    return (
        figure(float(by_seed(study[method], readout).mean())) + " ↓" * (high < 0) + " ↑" * (low > 0)
    )
