"""Computations over losses and tokens: aggregation, boundaries, metrics and claims."""
