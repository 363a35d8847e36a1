"""`numviz site`."""

import argparse
from pathlib import Path

from numviz.cli import options
from numviz.cli.figure_settings import add_choice, chosen_figures, chosen_sliders
from numviz.figures import PAPER_FIGURES
from numviz.files import require_writable
from numviz.outputs import require_folder, write_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", metavar="DIR", type=Path, default=Path("site"), help="default: site"
    )
    add_choice(parser)
    options.add_force(parser)
    options.add_device(parser)


def run(args: argparse.Namespace) -> None:
    from numviz.website import INDEX, site_files

    options.use_device(args)
    settings = chosen_figures(args, (*PAPER_FIGURES, "playground"))
    require_folder(args.out)
    require_writable(args.out / INDEX)
    files = site_files(settings, chosen_sliders(settings, args.sliders))
    write_outputs({args.out / name: data for name, data in files.items()}, args.force)
    print(args.out / INDEX)
