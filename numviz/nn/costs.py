"""MALL between all numeric tokens and a batch's labels, the bulk of the work with NST."""

import torch
from torch import Tensor

from numviz.losses.magnitude_aware import EXPONENT, FLOOR, GAIN, LN10, POWER

# Between these and at 0, no step of `mall_rows` leaves float32's range.
SMALLEST, LARGEST = 1e-20, 1e20


def suits_float32(values: Tensor) -> bool:
    return bool(((values == 0) | ((values >= SMALLEST) & (values <= LARGEST))).all())


def mall_rows(values: Tensor, targets: Tensor) -> Tensor:
    """Return MALL with the paper's constants as (targets, values) in float32, from float64 input.

    Only the subtraction needs float64, and T2's logarithms are taken once a token, not once a pair.
    """
    v, t = values.float(), targets.float()[:, None]
    gap = (values - targets[:, None]).float().abs_()
    # The clamp turns the 0/0 of two zeros into 0.
    high = torch.maximum(v, t.clamp_min(SMALLEST / 2))
    denominator = torch.minimum(v, t).add_(high, alpha=FLOOR)
    t1 = gap.log_().mul_(EXPONENT).exp_().div_(denominator).log1p_().mul_(1 / LN10)
    # Against a zero the difference is infinite or NaN, and T2 is 0.
    decades = (v.log10() - t.log10()).abs_().nan_to_num_(0, 0)
    return t1.add_(decades.pow_(POWER), alpha=GAIN)
