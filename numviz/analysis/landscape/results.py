"""The numbers of a loss landscape, which a chart draws and a file stores."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
PLANES = ("random", "hessian", "paths")
MOST_SIZE, MOST_LOSSES, MOST_PATHS, MOST_CHECKPOINTS, LONGEST_NAME = 201, 12, 12, 5000, 1000


@dataclass(frozen=True, eq=False)
class TrainingPath:
    """One run's checkpoints.

    Attributes:
        x: (K,), each checkpoint's shadow on the plane. NaN if its weights are not finite.
        y: (K,), likewise.
        values: For each loss, (K,): the checkpoint's true loss, not the height under its shadow.
        held: The share of the checkpoints' squared distances from the centre that is in the plane.
        steps: (K,), the recorder's step of each checkpoint, or else its place in the list.
    """

    x: Floats
    y: Floats
    values: Mapping[str, Floats]
    held: float
    steps: Floats


@dataclass(frozen=True, eq=False)
class Pulls:
    """Who pulls at the centre.

    Attributes:
        decades: The power of ten of the targets' size, rising: 1 for 12. None stands for 0.
        counts: How many targets each decade has.
        shares: For each loss, the length of each decade's gradient as a share of the sum of those
            lengths. NaN if the loss has no gradient.
    """

    decades: tuple[int | None, ...]
    counts: NDArray[np.int64]
    shares: Mapping[str, Floats]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Heights:
    """All that is known of a plane, without its weights. `Landscape` describes the fields."""

    x: Floats
    y: Floats
    values: Mapping[str, Floats]
    centre: Mapping[str, float]
    labels: Mapping[str, str]
    plane: str
    seed: int = 0
    eigenvalues: Floats | None = None
    paths: Mapping[str, TrainingPath] = field(default_factory=dict)
    pulls: Pulls | None = None
    notes: Mapping[str, str] = field(default_factory=dict)
