"""Why does a sum over tokens jump? The No-Go theorem."""

from numviz.analysis.nogo.theorem import FLOAT_TYPES, jumps, token_function

__all__ = ["FLOAT_TYPES", "jumps", "token_function"]
