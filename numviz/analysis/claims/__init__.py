"""The claims ledger: statements of both papers, each judged by a stated criterion.

>>> [check_claims(["scale-invariant"], exponent=e)[0].verdict for e in (1.2, 1)]
['holds under a condition', 'holds']
"""

from numviz.analysis.claims.claim import (
    CONDITIONAL,
    HOLDS,
    NOT_REPRODUCED,
    VERDICTS,
    Result,
)
from numviz.analysis.claims.ledger import CLAIMS, check_claims
from numviz.analysis.claims.turns_figure import COLOURS, TURNS, LedgerSettings

__all__ = [
    "CLAIMS",
    "COLOURS",
    "CONDITIONAL",
    "HOLDS",
    "NOT_REPRODUCED",
    "TURNS",
    "VERDICTS",
    "LedgerSettings",
    "Result",
    "check_claims",
]
