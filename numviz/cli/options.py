"""Arguments and output that several commands share."""

import argparse
import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Sequence

from numviz.errors import InputError, quoted
from numviz.reading import read_number

FORMULA_HELP = "a formula in v and t, as in 'formula:abs(v-t)^p'"
# The losses need torch, which takes too long to load for a help text.
LOSS_HELP = f"a name that `numviz losses` lists, or {FORMULA_HELP}"


def whole_number(low: int, high: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and len(text) < 20 and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(
                f"{quoted(text)} is not a whole number from {low} to {high}"
            )
        return int(text)

    return read


def number(text: str) -> float:
    try:
        return float(read_number(text).value)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        help="cpu, cuda or cuda:N (default: NUMVIZ_DEVICE, or else CUDA for large work)",
    )


def use_device(args: argparse.Namespace) -> None:
    """Check the device now, and make it the one that all later code chooses."""
    from numviz.devices import DEVICE_VARIABLE, choose_device

    choose_device(args.device)
    if args.device:
        os.environ[DEVICE_VARIABLE] = args.device


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace what numviz did not write")


def add_scheme(parser: argparse.ArgumentParser) -> None:
    schemes = "nst1 to nst6, bpe-r2l, bpe-l2r or hf:NAME"
    parser.add_argument("--scheme", default="nst3", help=f"{schemes} (default: nst3)")
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_loss(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--loss", default="mall", help=f"{LOSS_HELP} (default: mall)")
    add_settings(parser, "a constant of the loss, as in exponent=1")


def add_settings(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help=meaning)


def read_assignments(entries: Iterable[str]) -> dict[str, str]:
    texts = {}
    for entry in entries:
        name, equals, value = entry.partition("=")
        if not equals:
            raise InputError(f"Write --set as name=value, not {quoted(entry)}.")
        texts[name.strip()] = value
    return texts


def read_constants(entries: Iterable[str]) -> dict[str, float]:
    return {
        name: math.e if text == "e" else float(read_number(text).value)
        for name, text in read_assignments(entries).items()
    }


def notify(notices: Iterable[str | None]) -> None:
    for notice in dict.fromkeys(filter(None, notices)):
        print(notice, file=sys.stderr)


def print_json(result: object) -> None:
    try:
        print(json.dumps(result, indent=2, allow_nan=False))
    except ValueError:
        raise InputError("The loss is not finite for these numbers; JSON cannot hold it.") from None


def print_columns(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
