"""MALL with its constants bound, on NumPy arrays, for SciPy's searches."""

import math
from dataclasses import asdict, dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq

from numviz.losses import mall_terms
from numviz.losses.magnitude_aware import EXPONENT, FLOOR, GAIN, POWER
from numviz.tokenizers.digits import PLACES, WHOLE_DIGITS

Floats = NDArray[np.float64]
LOWEST, HIGHEST = -PLACES, WHOLE_DIGITS
"""The paper's range, as powers of ten."""


@dataclass(frozen=True)
class Mall:
    exponent: float = EXPONENT
    floor: float = FLOOR
    gain: float = GAIN
    power: float = POWER

    @property
    def constants(self) -> dict[str, float]:
        return asdict(self)

    @property
    def changes(self) -> dict[str, float]:
        """The constants that are not the paper's."""
        return {name: x for name, x in self.constants.items() if x != getattr(Mall, name)}

    def __call__(self, v: ArrayLike, t: ArrayLike) -> Floats:
        return np.add(*self.terms(v, t))

    def terms(self, v: ArrayLike, t: ArrayLike) -> tuple[Floats, Floats]:
        with torch.inference_mode():
            t1, t2 = self._terms(_tensor(v), _tensor(t))
        return t1.numpy(), t2.numpy()

    def slope(self, v: ArrayLike, t: ArrayLike) -> Floats:
        """dL/dv."""
        pred, target = map(_tensor, np.broadcast_arrays(v, t))
        with torch.enable_grad():
            t1, t2 = self._terms(pred.requires_grad_(), target)
            return torch.autograd.grad((t1 + t2).sum(), pred)[0].numpy()

    def log_slope(self, v: ArrayLike, t: ArrayLike) -> Floats:
        """dL/dlog10 v."""
        return self.slope(v, t) * np.asarray(v) * math.log(10)

    def takeover(self, target: float, side: int) -> float:
        """How many decades above (`side` 1) or below (−1) the target T2 passes T1 for good.

        Infinite if T1 is still the larger across the paper's whole range.
        """

        def lead(decades: ArrayLike) -> Floats:
            t1, t2 = self.terms(target * 10.0 ** (side * np.asarray(decades)), target)
            return t2 - t1

        steps = np.linspace(0, HIGHEST - LOWEST, 1000)
        last = np.flatnonzero(lead(steps) <= 0)[-1]
        if last == len(steps) - 1:
            return math.inf
        return float(brentq(lead, steps[last], steps[last + 1], xtol=1e-4))

    def _terms(self, v: torch.Tensor, t: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return mall_terms(
            v, t, exponent=self.exponent, floor=self.floor, gain=self.gain, power=self.power
        )


def _tensor(values: ArrayLike) -> torch.Tensor:
    return torch.from_numpy(np.array(values, dtype=np.float64))
