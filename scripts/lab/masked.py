"""The decoders on a masked-number corpus: each weight tuned on dev, then three seeds on test."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from numviz import lab
from numviz.lab.recipe import READOUTS
from numviz.lab.results import Result
from scripts.lab.tuning import Trial, best_weight, tune

SEEDS = (0, 1, 2)
# Every decoder's epoch is picked by one read-out, which never gives an invalid number.
RECIPE = lab.Recipe(readout="median", patience=5)


class Arm(NamedTuple):
    """A decoder, the weight that is tuned for it, and the decoder that it sets out to improve."""

    decoder: str
    base: str = ""
    weight: str = ""
    steps: range = range(0)


ARMS = [
    Arm("median"),
    Arm("dexp"),
    Arm("vocab-gm", "dexp"),
    Arm("digit"),
    Arm("digit-ntl", "digit", "weight", range(-3, 0, 2)),
    Arm("digit-mall", "digit", "weight", range(-1, 2, 2)),
    Arm("digit-mall-place", "digit", "weight", range(-1, 2, 2)),
    Arm("nst"),
    Arm("nst-ntl", "nst", "ntl_weight", range(-3, 0, 2)),
    Arm("nst-mall", "nst", "mall_weight", range(-1, 2, 2)),
    Arm("nst-mall-deferred", "nst-mall", "deferred_weight", range(-6, -3, 2)),
    Arm("nst-mall-triangle", "nst-mall", "triangle_weight", range(-6, -3, 2)),
    Arm("nst-mall-repair", "nst-mall"),
    Arm("xval-mall"),
    Arm("xval-msle", "xval-mall"),
    Arm("xval-mse", "xval-mall"),
    Arm("subword", "digit"),
]


def trials(corpus: lab.Corpus, folder: Path) -> Iterator[Trial]:
    """Each arm with the weight that is best on dev. Finished runs are kept in `folder`."""
    recipes = {"": RECIPE}
    for arm in ARMS:
        recipe, tried = recipes[arm.base], {}
        if arm.weight:
            tried = tune(functools.partial(_on_dev, corpus, arm, recipe, folder), arm.steps)
            recipe = _weighted(recipe, arm, best_weight(tried))
        recipes[arm.decoder] = recipe
        results = lab.compare(
            corpus, [arm.decoder], SEEDS, recipe=recipe, folder=folder, readouts=[*READOUTS]
        )
        yield Trial(arm.decoder, arm.base, tried, list(results))


def _weighted(recipe: lab.Recipe, arm: Arm, weight: Any) -> lab.Recipe:
    return replace(recipe, **{arm.weight: weight})


def _on_dev(
    corpus: lab.Corpus, arm: Arm, recipe: lab.Recipe, folder: Path, weight: float
) -> Result:
    tried = _weighted(recipe, arm, weight)
    return next(lab.compare(corpus, [arm.decoder], [0], recipe=tried, split="dev", folder=folder))
