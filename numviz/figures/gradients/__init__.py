"""Figures of what a loss tells an optimiser."""
