"""`numviz table`: Table 1 as text."""

import argparse

from numviz.cli import options
from numviz.writing.tables import latex_table, markdown_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=("markdown", "csv", "latex"),
        default="markdown",
        help="csv has full precision (default: markdown)",
    )
    options.add_settings(parser, "as in printed=on, exponent=1 or 'rows=200 : 199; 5 : 7'")


def run(args: argparse.Namespace) -> None:
    from numviz.analysis.shape import TABLE_1
    from numviz.render.data import to_csv

    chart = TABLE_1.build(TABLE_1.read(options.read_assignments(args.set)))
    assert chart.table is not None
    rows = [[c.replace("\n", " ") for c in row] for row in (chart.table.columns, *chart.table.rows)]
    footnote = chart.table.caption
    options.notify([*chart.notes, footnote if args.format == "markdown" else None])
    if args.format == "csv":
        print(to_csv(chart), end="")
    elif args.format == "latex":
        print(latex_table(rows, footnote))
    else:
        print(markdown_table(rows, "right"))
