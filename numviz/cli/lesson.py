"""`numviz lesson`."""

import argparse
from pathlib import Path

from numviz.cli import options
from numviz.outputs import write_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        default=Path("lesson"),
        help="the folder for worksheet.html and answers.html (default: lesson)",
    )
    options.add_force(parser)


def run(args: argparse.Namespace) -> None:
    from numviz.lesson import FILES, lesson_sheet
    from numviz.render.image import to_image

    sheets = {args.out / name: lesson_sheet(answers, to_image) for name, answers in FILES.items()}
    write_outputs(sheets, args.force)
    print(*sheets, sep="\n")
