"""What became of a descent, and which of several won."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numviz.analysis.descent.runs import LN10, Path, Run

NEAR = math.log10(2)
"""A run has arrived once it stays within this many decades, for `SETTLING` steps or more."""
SETTLING = 10
THROWN = 2
"""A run has exploded if it ends this many decades further off than it began."""
PATIENCE = 1000
"""A run has stalled if it would not arrive in so many more steps at its last pace."""


@dataclass(frozen=True)
class Ending:
    kind: Literal[
        "arrives", "bounces", "rolls on", "stalls", "explodes", "falls off", "no value", "no slope"
    ]
    step: int
    """When it arrived or failed, or else the last step."""
    decades: float
    """How far off it is at the end."""


def place_of(value: float, symlog: float) -> float:
    """Where a value lies on a log axis, or on a symmetric-log one, in decades."""
    return math.asinh(value / symlog) / LN10 if symlog else math.log10(value)


def places(values: ArrayLike, symlog: ArrayLike) -> NDArray[np.float64]:
    """The same for many. On a log axis, 0 and below lie at −inf."""
    with np.errstate(all="ignore"):
        found: NDArray[np.float64] = np.log10(np.maximum(values, 0.0))
        if np.count_nonzero(symlog):
            found = np.where(symlog, np.arcsinh(np.divide(values, symlog)) / LN10, found)
    return found


@functools.lru_cache(maxsize=1024)
def outcome_of(run: Run, path: Path, steps: int | None = None) -> Ending:
    """Judge a path, or its first `steps` steps."""
    values = path.values[: None if steps is None else steps + 1]
    last = len(values) - 1
    if path.failure and len(values) == len(path.values):
        if path.failure == "diverged":
            return Ending("explodes", last, math.inf)
        if path.failure == "has no slope":
            return Ending("no slope", last, math.inf)
        return Ending("falls off" if last else "no value", last, math.inf)
    off = places(values, run.symlog) - places(run.target, run.symlog)
    far = abs(off)
    arrival = int(np.flatnonzero(far > NEAR).max(initial=-1)) + 1
    decades, recent = float(far[-1]), values[-3 * SETTLING :] > run.target
    if arrival <= last + 1 - SETTLING:
        return Ending("arrives", arrival, decades)
    if np.count_nonzero(recent[1:] != recent[:-1]) > 1:
        return Ending("bounces", last, decades)
    if decades > far[0] + THROWN:
        return Ending("explodes", int(np.argmax(far > far[0] + THROWN)), decades)
    pace = (float(far[-SETTLING - 1 :][0]) - decades) / SETTLING
    return Ending("rolls on" if decades - NEAR < pace * PATIENCE else "stalls", last, decades)


def winners(outcomes: Mapping[str, Ending]) -> list[str]:
    """Those that arrive first: none, one, or several in a dead heat."""
    arrivals = {name: found.step for name, found in outcomes.items() if found.kind == "arrives"}
    return [name for name, step in arrivals.items() if step == min(arrivals.values())]
