"""The check of whether a loss can be computed in float16 or bfloat16."""

import functools

import numpy as np
import torch
from numpy.typing import NDArray

from numviz.analysis.report_card.loss_in_range import (
    Finding,
    LossInRange,
)
from numviz.numerics.gradients import precision_failures
from numviz.writing.numbers import exact_text, percent_text


def in_narrow_float(name: str, loss: LossInRange) -> Finding:
    sizes, dtype = torch.tensor(loss.sizes), getattr(torch, name)
    formula = functools.partial(loss.loss.loss.formula, **loss.loss.constants)
    vanishes, overflows = precision_failures(formula, sizes, sizes[:, None], "loss", dtype)
    failed = (vanishes | overflows).numpy() | ~np.isfinite(loss.table)
    if not failed.any():
        if loss.gap:
            return False, loss.says_of_gap(loss.gap)
        return True, f"It neither vanishes nor overflows for any of {failed.size:,} pairs."
    order = np.abs(np.log(loss.sizes))
    t, v = np.unravel_index(np.where(failed, order + order[:, None], np.inf).argmin(), failed.shape)
    evidence = (
        f"It fails for {percent_text(failed.mean())} of the pairs tried: L("
        f"{exact_text(loss.sizes[v])}, {exact_text(loss.sizes[t])}) "
        f"{'vanishes' if vanishes[t, v] else 'overflows' if overflows[t, v] else 'has no value'}."
    )
    first, last = _widest_block(failed)
    if last > first:
        ends = exact_text(loss.sizes[first]), exact_text(loss.sizes[last])
        evidence += " None fails from {} to {}.".format(*ends)
    return False, evidence


def _widest_block(failed: NDArray[np.bool_]) -> tuple[int, int]:
    """The longest run of sizes among which no pair fails."""
    failed, best, first = failed | failed.T, (0, 0), 0
    for last in range(len(failed)):
        first += 1 + int(np.flatnonzero(failed[last, first : last + 1]).max(initial=-1))
        best = max(best, (first, last), key=lambda ends: ends[1] - ends[0])
    return best
