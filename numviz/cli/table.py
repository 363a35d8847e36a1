"""`numviz table`: Table 1 as text."""

import argparse
import re

from numviz.cli import options
from numviz.figures.paper.table import TABLE_1
from numviz.render.data import to_csv


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=("markdown", "csv", "latex"),
        default="markdown",
        help="csv has full precision (default: markdown)",
    )
    options.add_settings(parser, "as in printed=on, exponent=1 or 'rows=200 : 199; 5 : 7'")


def run(args: argparse.Namespace) -> None:
    chart = TABLE_1.build(TABLE_1.read(options.read_assignments(args.set)))
    assert chart.table is not None
    rows = [[c.replace("\n", " ") for c in row] for row in (chart.table.columns, *chart.table.rows)]
    options.notify([*chart.notes, chart.table.caption if args.format != "csv" else None])
    writers = {"markdown": _markdown, "latex": _latex}
    print(writers[args.format](rows) if args.format in writers else to_csv(chart), end="")


def _markdown(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * (width - 1) + ":" for width in widths]
    return "".join(
        f"| {' | '.join(map(str.rjust, row, widths))} |\n" for row in (rows[0], rule, *rows[1:])
    )


def _latex(rows: list[list[str]]) -> str:
    def cell(text: str) -> str:
        text = re.sub(r"([\d.]+)e(-?\d+)", r"$\1 \\times 10^{\2}$", text)
        return text.replace(r"$1 \times ", "$").replace(" *", "$^*$")

    head, *body = (" & ".join(map(cell, row)) + r" \\" for row in rows)
    begin = rf"\begin{{tabular}}{{{'r' * len(rows[0])}}}"
    return "\n".join([begin, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])
