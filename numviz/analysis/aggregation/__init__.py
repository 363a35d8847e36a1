"""Is a sum over tokens a good loss? Figures 3 to 5, and numbers token by token."""

from numviz.analysis.aggregation.sums import (
    aggregated_loss,
    compare,
    comparison_notices,
    gap_notices,
    keeps_gap,
    leading_token_loss,
    pair_tokens,
    per_token_loss,
    value_of,
)
from numviz.analysis.aggregation.tokens_view import SIGN_NOTE, Split, TokenizerSettings, splits

__all__ = [
    "SIGN_NOTE",
    "Split",
    "TokenizerSettings",
    "aggregated_loss",
    "compare",
    "comparison_notices",
    "gap_notices",
    "keeps_gap",
    "leading_token_loss",
    "pair_tokens",
    "per_token_loss",
    "splits",
    "value_of",
]
