"""A small network that learns one curve under several losses: its data, training and surfaces."""

from numviz.analysis.playground.figure import own_playground
from numviz.analysis.playground.own import LIMITS, Columns, list_columns, read_own_data

__all__ = ["LIMITS", "Columns", "list_columns", "own_playground", "read_own_data"]
