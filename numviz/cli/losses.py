"""`numviz losses`: what --loss and --set take."""

import argparse

from numviz.cli import options
from numviz.writing.numbers import exact_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(args: argparse.Namespace) -> None:
    from numviz.losses import all_losses

    rows = [("--loss", "Name", "Constants for --set")]
    for name, loss in all_losses().items():
        defaults = (f"{key}={exact_text(c.default)}" for key, c in loss.constants.items())
        rows.append((name, loss.title or loss.label, ", ".join(defaults)))
    options.print_columns(rows)
    print(f"\nA loss can also be {options.FORMULA_HELP}.")
