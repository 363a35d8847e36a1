"""`numviz score FILE`."""

import argparse
import math
import sys
from pathlib import Path

from numviz.cli import options
from numviz.cli.table_options import add_table_options, table_options
from numviz.errors import InputError
from numviz.outputs import require_replaceable, write_output

PROBLEMS_SHOWN, TOP = 20, 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", help="CSV, TSV, JSON, JSON Lines, .xlsx or Parquet; - for standard input"
    )
    parser.add_argument("--target", metavar="COLUMN", help="by name or position")
    parser.add_argument(
        "--prediction", metavar="COLUMN", action="append", default=[], help="repeat to compare"
    )
    parser.add_argument(
        "--extract",
        metavar="last|first|boxed|REGEX",
        help="score written answers: which number counts",
    )
    parser.add_argument("--truth", metavar="FILE", help="take the targets from another file")
    parser.add_argument(
        "--id", metavar="COLUMN", action="append", help="joins the two files; repeat for several"
    )
    parser.add_argument(
        "--model-column", metavar="COLUMN", help="names each row's model; none scores all together"
    )
    parser.add_argument(
        "--leave-out",
        metavar="ROW",
        action="append",
        default=[],
        help="a row that is no data, by line or label; repeat for more",
    )
    parser.add_argument(
        "--keep-totals", action="store_true", help="score the rows that seem to be totals too"
    )
    parser.add_argument(
        "--multiply",
        metavar="COLUMN=FACTOR",
        action="append",
        default=[],
        help="convert a column to the others' unit; repeat for more",
    )
    parser.add_argument(
        "--same-unit", action="store_true", help="score as they stand numbers whose units differ"
    )
    parser.add_argument(
        "--loss",
        action="append",
        default=[],
        help=f"also score this; repeat for more: {options.LOSS_HELP}",
    )
    parser.add_argument("--out", metavar="CSV", type=Path, help="write the per-row results")
    options.add_force(parser)
    parser.add_argument(
        "--details", action="store_true", help="add the means by decade, the worst rows and more"
    )
    parser.add_argument(
        "--top",
        type=options.whole_number(0, 1000),
        help=f"--details, with this many worst and boundary rows (default: {TOP}, at most 1000)",
    )
    parser.add_argument(
        "--scheme", default="nst3", help="whose token boundaries: nst1 to nst6 (default: nst3)"
    )
    parser.add_argument(
        "--interval",
        choices=("wilson", "wald"),
        default="wilson",
        help="the 99%% interval of E-Acc and accuracy (default: wilson)",
    )
    parser.add_argument(
        "--base", choices=("10", "e"), default="10", help="MSLE's logarithm (default: 10)"
    )
    options.add_settings(
        parser, "a constant of MALL or of a --loss, as in exponent=1; huber.delta=2 names one loss"
    )
    options.add_device(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_table_options(parser)
    add_table_options(parser, "truth")


def run(args: argparse.Namespace) -> None:
    from numviz.analysis.scoring import (
        Choices,
        bind_losses,
        per_row_pieces,
        read_factors,
        read_file,
        read_inputs,
        read_truth,
        score_inputs,
        summary,
    )
    from numviz.cli import score_text

    if args.id and not args.truth:
        raise InputError("--id names the column that joins two files, so it needs --truth.")
    if args.out:
        inputs = (Path(name) for name in (args.file, args.truth) if name and name != "-")
        if args.out.exists() and any(path.exists() and path.samefile(args.out) for path in inputs):
            raise InputError("--out names the file that is being scored. Choose another name.")
        require_replaceable(args.out, args.force)
    mall, *losses = bind_losses(["mall", *args.loss], options.read_constants(args.set))

    choices = Choices(
        target=args.target,
        predictions=args.prediction,
        extract=args.extract,
        id_column=args.id,
        model_column=args.model_column,
        leave_out=args.leave_out,
        keep_totals=args.keep_totals,
        multiply=read_factors(args.multiply),
        same_unit=args.same_unit,
    )

    source = sys.stdin.buffer if args.file == "-" else args.file
    table = read_file(source, table_options(args), args.target, args.prediction)
    truth = None
    if args.truth:
        truth = read_truth(args.truth, table_options(args, "truth"), table.options, choices)
    scores = score_inputs(
        read_inputs(table, choices, truth),
        mall.constants,
        losses,
        scheme=args.scheme,
        base=math.e if args.base == "e" else 10,
        device=args.device,
    )
    if args.out:
        write_output(args.out, per_row_pieces(scores), args.force)
    top = TOP if args.top is None else args.top
    most_skipped = None if args.json else PROBLEMS_SHOWN
    report = summary(scores, top=top, interval=args.interval, most_skipped=most_skipped)
    if args.json:
        options.print_json(report)
    elif args.details or args.top is not None:
        score_text.print_details(report, PROBLEMS_SHOWN)
    else:
        score_text.print_brief(report)
    sys.stdout.flush()  # The verdict also comes first where both streams go to one file.
    options.notify([*scores.notes, f"Wrote {args.out}." if args.out else None])
