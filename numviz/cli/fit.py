"""`numviz fit FILE --target COLUMN`."""

import argparse
import sys
from pathlib import Path

from numviz.cli import options
from numviz.cli.table_options import add_table_options, table_options
from numviz.errors import InputError
from numviz.outputs import require_replaceable, write_outputs

_LISTS = {
    "input": ("COLUMN", "learn from this column (default: all others)"),
    "ignore": ("COLUMN", "do not learn from this column"),
    "category": ("COLUMN", "a column whose numbers are only labels"),
    "leave-out": ("ROW", "a row that is no data, by line or label"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", help="CSV, TSV, JSON, JSON Lines, .xlsx or Parquet; - for standard input"
    )
    parser.add_argument("--target", metavar="COLUMN", required=True, help="by name or position")
    parser.add_argument(
        "--loss",
        action="append",
        default=[],
        help=f"repeat for more (default: mall, ntl and mse): {options.LOSS_HELP}",
    )
    options.add_settings(parser, "a constant of a --loss, as in exponent=1")
    parser.add_argument(
        "--output", choices=("log", "linear"), default="log", help="the network's (default: log)"
    )
    for name, (metavar, summary) in _LISTS.items():
        parser.add_argument(
            f"--{name}", metavar=metavar, action="append", default=[], help=f"{summary}; repeatable"
        )
    parser.add_argument("--keep-totals", action="store_true", help="rows like totals are data")
    parser.add_argument(
        "--same-unit", action="store_true", help="take as they stand numbers whose units differ"
    )
    parser.add_argument(
        "--steps", type=options.whole_number(1, 10**9), help="default: 1000, or three passes"
    )
    parser.add_argument(
        "--seed", type=options.whole_number(0, 10**9), default=0, help="of the split and the runs"
    )
    parser.add_argument("--out", metavar="CSV", type=Path, help="write the held-out predictions")
    parser.add_argument("--script", metavar="PY", type=Path, help="write it as a plain torch loop")
    options.add_force(parser)
    options.add_device(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_table_options(parser)


def run(args: argparse.Namespace) -> None:
    from numviz.analysis.comparison import (
        USUAL_LOSSES,
        compare_losses,
        decade_table,
        metrics_table,
        seeds_table,
    )

    paths, table = [path for path in (args.out, args.script) if path], Path(args.file)
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("--out and --script name the same file.")
    for path in paths:
        if path.exists() and table.exists() and path.samefile(table):
            raise InputError("That would replace the table itself. Choose another name.")
        require_replaceable(path, args.force)

    found = compare_losses(
        sys.stdin.buffer if args.file == "-" else args.file,
        args.target,
        args.loss or USUAL_LOSSES,
        output=args.output,
        constants=options.read_constants(args.set),
        steps=args.steps,
        seed=args.seed,
        device=args.device,
        progress=sys.stderr.isatty(),
        inputs=args.input,
        ignore=args.ignore,
        categories=args.category,
        options=table_options(args),
        leave_out=args.leave_out,
        keep_totals=args.keep_totals,
        same_unit=args.same_unit,
    )
    options.notify(found.report["notes"])
    texts = {args.out: found.predictions_csv, args.script: found.python}
    write_outputs({path: texts[path]().encode() for path in paths}, args.force)
    options.notify(f"Wrote {path}." for path in paths)
    if args.json:
        options.print_json(found.report)
        return
    for part in (make(found.report) for make in (metrics_table, seeds_table, decade_table)):
        options.print_columns([part.columns, *part.rows])
        print(part.caption, end="\n\n")
    print(found.verdict)
