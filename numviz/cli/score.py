"""`numviz score FILE`."""

import argparse
import math
import sys
from pathlib import Path
from typing import Any

from numviz.cli import options
from numviz.cli.table_options import add_table_options, table_options
from numviz.errors import InputError, quoted
from numviz.files import write_atomically

CONSTANTS = ("exponent", "floor", "gain", "power")
PROBLEMS_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="CSV, TSV, JSON, JSON Lines or .xlsx; - for standard input")
    parser.add_argument("--target", metavar="COLUMN", help="by name or position")
    parser.add_argument(
        "--prediction", metavar="COLUMN", action="append", default=[], help="repeat to compare"
    )
    parser.add_argument("--out", metavar="CSV", type=Path, help="write the per-row results")
    parser.add_argument(
        "--top", type=options.whole_number(0, 1000), default=5, help="worst and boundary rows shown"
    )
    parser.add_argument("--scheme", default="nst3", help="whose token boundaries: nst1 to nst6")
    parser.add_argument("--interval", choices=("wilson", "wald"), default="wilson")
    parser.add_argument("--base", choices=("10", "e"), default="10", help="MSLE's logarithm")
    options.add_settings(parser, "one of MALL's constants, as in exponent=1")
    options.add_device(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_table_options(parser)


def run(args: argparse.Namespace) -> None:
    from numviz.reading.tables import read_table

    if args.out and args.out.exists() and args.file != "-" and args.out.samefile(args.file):
        raise InputError("--out names the file that is being scored. Choose another name.")
    constants = options.read_constants(args.set)
    for name in constants.keys() - CONSTANTS:
        raise InputError(f"MALL has no constant {quoted(name)}, only {', '.join(CONSTANTS)}.")

    from numviz.analysis.scoring import EXPECTED, per_row_csv, score_table, summary

    source = sys.stdin.buffer if args.file == "-" else args.file
    scores = score_table(
        read_table(source, EXPECTED, table_options(args)),
        target=args.target,
        predictions=args.prediction,
        scheme=args.scheme,
        base=math.e if args.base == "e" else 10,
        device=args.device,
        **constants,
    )
    options.notify(scores.notes)
    if args.out:
        write_atomically(args.out, per_row_csv(scores))
        print(f"Wrote {args.out}.", file=sys.stderr)
    most_skipped = None if args.json else PROBLEMS_SHOWN
    report = summary(scores, top=args.top, interval=args.interval, most_skipped=most_skipped)
    if args.json:
        options.print_json(report)
    else:
        _print_report(report)


def _print_report(report: dict[str, Any]) -> None:
    from numviz.analysis.scoring import tables

    _print_table(f"Rows read: {report['rows_read']:,}", tables.metric_rows(report))
    if count := report["rows_with_problems"]:
        more = len(report["skipped"]) == PROBLEMS_SHOWN
        hint = " (the first are listed; --json and --out have all)" if more else ""
        _print_table(f"\nRows left out of a metric: {count:,}{hint}", tables.problem_rows(report))
    for model in report["predictions"]:
        of = f" of {model['column']!r}" if len(report["predictions"]) > 1 else ""
        _print_table(f"\nMeans{of} by decade", tables.decade_rows(model))
        if model["worst"]:
            _print_table(f"\nWorst rows{of}", tables.worst_rows(report, model))
        _print_table(
            f"\nErrors{of} at a token boundary of {report['scheme']}: {model['boundary_count']:,}",
            tables.boundary_rows(report, model),
        )


def _print_table(title: str, rows: list[list[str]]) -> None:
    print(title)
    if len(rows) > 1:
        options.print_columns([["", *row] for row in rows])
