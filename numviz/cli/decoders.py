"""`numviz decoders`: what --decoder and --decoders take."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(args: argparse.Namespace) -> None:
    from numviz.lab import decoder_forms

    print(*decoder_forms(), sep="\n")
    print("\nA part in square brackets is optional. `numviz losses` lists what LOSS can be.")
