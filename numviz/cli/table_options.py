"""The options of every command that reads a table."""

import argparse
from typing import TYPE_CHECKING

from numviz.cli.options import whole_number

if TYPE_CHECKING:
    from numviz.reading.tables import ReadOptions

_OPTIONS = {
    "decimal": ("MARK", "point or comma"),
    "separator": ("MARK", "comma, semicolon, tab, pipe or space"),
    "encoding": ("NAME", "such as utf-8 or cp1252"),
    "sheet": ("NAME", "a workbook's sheet or a JSON file's table, by name or position"),
    "header": ("N", "the line or row that names the columns, from 1; 0 for none"),
}


def add_table_options(parser: argparse.ArgumentParser, of: str = "") -> None:
    """`of` names a second file, whose options then begin with it, as --truth-sheet does."""
    title = f"reading the {of or 'file'} (found from its contents unless given)"
    group = parser.add_argument_group(title)
    for name, (metavar, summary) in _OPTIONS.items():
        group.add_argument(
            f"--{of}-{name}" if of else f"--{name}",
            metavar=metavar,
            type=whole_number(0, 10_000) if name == "header" else str,
            help=f"as --{name}" if of else summary,
        )


def table_options(args: argparse.Namespace, of: str = "") -> "ReadOptions":
    from numviz.reading.tables import ReadOptions

    return ReadOptions(**{name: getattr(args, f"{of}_{name}" if of else name) for name in _OPTIONS})
