"""The options of every command that reads a table."""

import argparse

from numviz.cli.options import whole_number
from numviz.reading.tables import ReadOptions


def add_table_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the file (found from its contents unless given)")
    group.add_argument("--decimal", metavar="MARK", help="point or comma")
    group.add_argument("--separator", metavar="MARK", help="comma, semicolon, tab, pipe or space")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
    group.add_argument("--sheet", metavar="NAME", help="a workbook's sheet, by name or position")
    group.add_argument(
        "--header",
        metavar="N",
        type=whole_number(0, 10_000),
        help="the line or row that names the columns, from 1; 0 for none",
    )


def table_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(args.decimal, args.separator, args.encoding, args.sheet, header=args.header)
