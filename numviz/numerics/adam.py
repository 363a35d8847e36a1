"""torch's Adam without its class, which loads torch's compiler: over a second, and 80 MB."""

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """Moves `weights` in place, with torch's default constants."""

    def __init__(self, weights: list[Tensor]) -> None:
        self._weights = weights
        self._means = [torch.zeros_like(weight) for weight in weights]
        self._squares = [torch.zeros_like(weight) for weight in weights]
        self._counts = [weight.new_zeros((), dtype=torch.float32) for weight in weights]

    def step(self, gradients: list[Tensor], rate: float) -> None:
        adam(
            self._weights, gradients, self._means, self._squares, [], self._counts,
            lr=rate, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0,
            amsgrad=False, maximize=False, fused=True,
        )  # fmt: skip
