"""A report card for any loss. Each verdict is computed, and a failure shows its counterexample.

The checks search positive values between `low` and `high`; only two look at 0 and at signs.
"""

from numviz.analysis.report_card.answers import Answer, answers_for
from numviz.analysis.report_card.checks import (
    CHECKS,
    MISS,
    Check,
    run_check,
    slopes_at_a_miss,
)
from numviz.analysis.report_card.falls import fall_away
from numviz.analysis.report_card.loss_in_range import HIGH, LOW, LossInRange
from numviz.losses import AnyLoss, bind_loss

__all__ = [
    "FORMAT_VERSION",
    "HIGH",
    "LOW",
    "MISS",
    "Answer",
    "Check",
    "LossInRange",
    "fall_away",
    "report_answers",
    "report_card",
    "run_check",
    "slopes_at_a_miss",
]


FORMAT_VERSION = 1


def report_card(
    loss: AnyLoss, *, low: float = LOW, high: float = HIGH, **constants: float
) -> list[Check]:
    """Judge a loss over values from `low` to `high`.

    >>> [check.id for check in report_card("mse") if check.holds][:4]
    ['zero-at-target', 'finite', 'monotone', 'symmetric']
    """
    judged = LossInRange(bind_loss(loss, **constants), low, high)
    return [run_check(name, judged) for name in CHECKS]


def report_answers(
    loss: AnyLoss, *, low: float = LOW, high: float = HIGH, **constants: float
) -> list[Answer]:
    """Say which side a loss punishes more, and which quantile a model learns under it.

    >>> [found.answer for found in report_answers("formula:max(q*(t-v), (q-1)*(t-v))", q=0.9)]
    ['too low costs more', 'the 90% quantile']
    """
    return answers_for(LossInRange(bind_loss(loss, **constants), low, high))
