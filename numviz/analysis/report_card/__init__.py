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
from numviz.analysis.report_card.loss_in_range import LossInRange
from numviz.argument_values import HIGH, LOW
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
    """Judge a loss by each of the report card's checks.

    A check searches for a counterexample, so a failure is certain but a pass is no proof.

    Args:
        loss: A name, a `formula:…` or an elementwise function `loss(prediction, target)`.
        low: The smallest positive value that your data has.
        high: The largest one.
        **constants: Values for the loss's constants.

    Returns:
        A `Check` for each question, with its `id`, its `question`, whether it `holds`, and the
        `evidence` as a sentence.

    Raises:
        InputError: If the loss or a constant is unknown, or if the range does not lie in 1e-100 to
            1e100 with `high` at least twice `low`.

    Examples:
        >>> [check.id for check in report_card("mse") if check.holds][:4]
        ['zero-at-target', 'finite', 'monotone', 'symmetric']
    """
    judged = LossInRange(bind_loss(loss, **constants), low, high)
    return [run_check(name, judged) for name in CHECKS]


def report_answers(
    loss: AnyLoss, *, low: float = LOW, high: float = HIGH, **constants: float
) -> list[Answer]:
    """Say which side a loss punishes more, and which quantile a model learns under it.

    Args:
        loss: A name, a `formula:…` or an elementwise function `loss(prediction, target)`.
        low: The smallest positive value that your data has.
        high: The largest one.
        **constants: Values for the loss's constants.

    Returns:
        Two of `Answer`, each with its `id`, `question`, `answer` and `evidence`. The second has a
        `quantile` from 0 to 1, if a model learns the same one whatever the targets are.

    Raises:
        InputError: If the loss or a constant is unknown, or if the range does not lie in 1e-100 to
            1e100 with `high` at least twice `low`.

    Examples:
        >>> pinball = "formula:max(q*(t-v), (q-1)*(t-v))"
        >>> [found.answer for found in report_answers(pinball, q=0.9)]
        ['too low costs more', 'the 90% quantile']
    """
    return answers_for(LossInRange(bind_loss(loss, **constants), low, high))
