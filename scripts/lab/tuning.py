"""Choosing a weight on the dev split."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from numviz.lab.results import Result

Number = TypeVar("Number", int, float)
MOST_TRIES = 14


class Trial(NamedTuple):
    """One method on one corpus."""

    method: str
    base: str
    """The method that it is compared with, if any."""
    tried: dict[float, Result]
    """On the dev split, for each weight that was tried."""
    results: list[Result]
    """On the test split, for each seed and read-out."""


def weight_at(step: int) -> float:
    """Half decades: … 0.1, 0.3, 1, 3, 10 …, with 1 at step 0."""
    return float(f"{3 if step % 2 else 1}e{step // 2}")


def tune(on_dev: Callable[[float], Result], steps: range) -> dict[float, Result]:
    """The result at each weight tried. The range widens until its best weight is at no edge."""
    tried = {step: on_dev(weight_at(step)) for step in steps}
    while (best := best_weight(tried)) in (min(tried), max(tried)):
        if len(tried) >= MOST_TRIES:
            raise RuntimeError(f"The best weight, {weight_at(best):g}, is still at an edge.")
        further = best + steps.step * (1 if best == max(tried) else -1)
        tried[further] = on_dev(weight_at(further))
    return {weight_at(step): tried[step] for step in sorted(tried)}


def best_weight(tried: Mapping[Number, Result]) -> Number:
    """By the LogMAE of quantities. Weights too small to act all tie, and the largest is taken."""
    return min(tried, key=lambda weight: (tried[weight].quantities().log_errors().mean(), -weight))
