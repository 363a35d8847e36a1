"""Why does a sum over tokens jump? The No-Go theorem."""

from numviz.analysis.nogo.theorem import (
    FLOAT_TYPES,
    additive_loss,
    float_ranges,
    jumps,
    linear_range,
    token_function,
)

__all__ = [
    "FLOAT_TYPES",
    "additive_loss",
    "float_ranges",
    "jumps",
    "linear_range",
    "token_function",
]
