"""Choices and ranges that the commands declare too. They are here so that --help loads no torch."""

PAIRINGS = ("auto", "slot", "position")
"""The ways to pair the tokens of two numbers."""
LOW, HIGH = 1e-15, 1e18
"""The range of values in which the report card judges a loss, unless it is given another."""
USUAL_WIDTH, MOST_WIDTH = 40, 4096
"""How many branches are searched for the numbers that a language model may write."""
