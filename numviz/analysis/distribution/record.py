"""A distribution as the JSON that `numviz inspect` prints."""

import math
from collections.abc import Callable
from typing import Any

from numviz.analysis.distribution.distribution import Distribution
from numviz.errors import InputError
from numviz.losses import BoundLoss

JSON_VERSION = 1


def as_json(numbers: Distribution, target: float | None, loss: BoundLoss) -> dict[str, Any]:
    """What the loss has no value for is null."""
    phantoms = numbers.phantoms
    return {
        "version": JSON_VERSION,
        "number_probability": numbers.number_probability,
        "exact_share": numbers.exact_share,
        "greedy": numbers.greedy,
        "mode": numbers.mode,
        "median": numbers.median,
        "loss": loss.name,
        "constants": dict(loss.constants),
        "best_guess": _or_none(numbers.best_guess, loss),
        "target": target,
        "expected_loss": None if target is None else _or_none(numbers.expected_loss, loss, target),
        "phantoms": phantoms
        and phantoms._asdict() | {"examples": [one._asdict() for one in phantoms.examples]},
        "values": numbers.values.tolist(),
        "probabilities": numbers.probabilities.tolist(),
    }


def _or_none(compute: Callable[..., float], *args: Any) -> float | None:
    try:
        result = compute(*args)
    except InputError:
        return None
    return result if math.isfinite(result) else None
