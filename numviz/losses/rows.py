"""MALL in float32 between many tokens and a batch's labels, the bulk of a training loss's work."""

import torch
from torch import Tensor

from numviz.losses.magnitude_aware import EXPONENT, FLOOR, GAIN, LN10, POWER


def mall(v: Tensor, t: Tensor, gap: Tensor) -> Tensor:
    """MALL with the paper's constants, for values that are 0 or from 1e-34 to 1e35.

    `gap` is v − t, which float32 cannot work out next to the target. It is overwritten.
    """
    gap = gap.abs_()
    # The clamp turns the 0/0 of two zeros into 0.
    high = torch.maximum(v, t.clamp_min(1e-34))
    ratio = gap / torch.minimum(v, t).add_(high, alpha=FLOOR)
    t1 = gap.log_().mul_(EXPONENT - 1).exp_().mul_(ratio).log1p_().mul_(1 / LN10)
    # Against a zero the difference is infinite or NaN, and T2 is 0.
    decades = (v.log10() - t.log10()).abs_().nan_to_num_(0, 0)
    return t1.add_(decades.pow_(POWER), alpha=GAIN)
