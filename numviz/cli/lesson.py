"""`numviz lesson`."""

import argparse
from pathlib import Path

from numviz.files import write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        default=Path("lesson"),
        help="the folder for worksheet.html and answers.html (default: lesson)",
    )


def run(args: argparse.Namespace) -> None:
    from numviz.render.image import to_image
    from numviz.render.worksheet import FILES, lesson_sheet

    args.out.mkdir(parents=True, exist_ok=True)
    for name, with_answers in FILES.items():
        write_atomically(args.out / name, lesson_sheet(with_answers, to_image))
        print(args.out / name)
