"""The descent race: each loss drives the same optimiser from the same start."""

from collections.abc import Mapping
from dataclasses import replace

from numviz.analysis.descent.outcomes import (
    SETTLING,
    Ending,
    outcome_of,
    winners,
)
from numviz.analysis.descent.race_chart import race
from numviz.analysis.descent.race_settings import OPTIMISER_LABELS, RaceSettings, prepare
from numviz.analysis.descent.runs import STEPS
from numviz.figures.common import batch_of, preset
from numviz.figures.figure import Figure
from numviz.figures.settings import write_settings
from numviz.writing.numbers import exact_text

_USUAL = RaceSettings()


def finding(s: RaceSettings) -> str:
    """The winner, and whether that is the optimiser's doing."""
    optimiser = s.optimiser
    here, name = _outcomes(s, optimiser), OPTIMISER_LABELS[optimiser]
    result = f"With {name}, {_result(here)}."
    # A second race doubles the work. Under SGD it is run only where all visitors share it.
    if len(here) < 2 or (optimiser == "sgd" and s.lanes != _USUAL.lanes):
        return result
    other, changer = ("adam", "Adam") if optimiser == "sgd" else ("sgd", name)
    there, rival = _outcomes(s, other), OPTIMISER_LABELS[other]
    if winners(here) == winners(there):
        return f"{result} With {rival} too, {_result(there)}."
    return f"{result} {changer} changes the winner: with {rival}, {_result(there)}."


def _outcomes(s: RaceSettings, optimiser: str) -> dict[str, Ending]:
    return {
        loss.label: outcome_of(s.lanes[loss], path) for loss, path in s.paths(optimiser).items()
    }


def _result(outcomes: dict[str, Ending]) -> str:
    *others, last = winners(outcomes) or [""]
    if not last:
        return f"no loss arrives in {STEPS} steps"
    if not outcomes[last].step:
        return f"the start is already close, and it stays so under {', '.join([*others, last])}"
    alone = f"{last} arrives{' first,' * (len(outcomes) > 1)}"
    who = f"{', '.join(others)} and {last} tie" if others else alone
    return f"{who} at step {outcomes[last].step}"


def assumed(s: RaceSettings) -> str:
    logarithm = f"asinh(v / {exact_text(s.symlog)}) / ln 10" if s.symlog else "log10 v"
    return (
        f"torch's optimisers with their defaults (momentum 0.9), in float64, moving "
        f"x = {logarithm if s.parameter == 'log' else 'v'}. A run has arrived once it stays within "
        f"a factor of 2 of the target ({logarithm} within 0.3) for {SETTLING} steps or more. It "
        "has diverged beyond 1e30, or below 1e-30 in logs. A ✕ stands where a failed run last was "
        "in that chart."
    )


def script(s: RaceSettings) -> str:
    # Not a loop of its own: a run that bounces chaotically magnifies any other rounding.
    lanes = s.lanes.items()
    runs = "".join(f"    {replace(run, loss=loss.name)!r},\n" for loss, run in lanes)
    return f"""\
import csv
import sys

from numviz.analysis.descent import Run, descend

runs = [
{runs}]
# The steps are those of torch's own optimiser, in float64.
paths = descend(runs, {s.optimiser!r}, in_logs={s.parameter == "log"}, steps={s.step})

table = csv.writer(sys.stdout, lineterminator="\\n")
table.writerow(["loss", "step", "v"])
for run in runs:
    for step, v in enumerate(paths[run].values.tolist()):
        table.writerow([run.loss, step, v])
"""


def _whole(**changes: object) -> Mapping[str, str]:
    """A preset makes its point only on the whole course that it was made for."""
    names = ("losses", "optimiser", "parameter", "rate", "start", "target")
    usual = write_settings(_USUAL)
    return {name: usual[name] for name in names} | dict(preset(**changes))


RACE = Figure(
    id="race",
    title="Which loss finds the target?",
    page="race",
    settings=RaceSettings,
    build=race,
    batch=lambda s: batch_of(STEPS * len(s.losses)),
    prepare=prepare,
    script=script,
    lead="Press Play, and each ball rolls down its own loss towards the target.",
    look_for="A ball crawls towards the target t where its loss is flat, and is thrown off where "
    "that is steep, which a ✕ marks.",
    finding=finding,
    formula=r"x \leftarrow x - \eta\,\frac{dL}{dx} \quad\text{(SGD, with learning rate }\eta)",
    assumed=assumed,
    presets={
        "From far below, only MALL moves": _whole(start=1e-6),
        "From above, NTL and MSE overshoot": _whole(start=1e6, target=0.01),
        "Adam hides the slope's size": _whole(optimiser="adam", rate=0.3),
        "On v itself, MALL overshoots": _whole(parameter="v", start=0.01, target=1e-4, rate=0.001),
        "The log ratio keeps up": _whole(losses="mall,log-ratio"),
        "Through zero, to a negative target": _whole(
            losses="mall,msle,asinh", start=100, target=-1000
        ),
    },
)
