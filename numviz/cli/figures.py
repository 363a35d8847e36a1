"""`numviz figures`: the paper's figures as files."""

import argparse
import dataclasses
import sys
from pathlib import Path
from typing import Any

from numviz.cli import options
from numviz.errors import InputError, quoted
from numviz.figures import FIGURES, PAPER_FIGURES, get_figure
from numviz.figures.chart import Chart
from numviz.figures.figure import Figure
from numviz.figures.schemes import needs_hub
from numviz.figures.settings import controls_of
from numviz.files import write_atomically
from numviz.render.data import to_csv
from numviz.render.formats import DPI, IMAGE_TYPES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("figures"), help="default: figures")
    parser.add_argument("--only", help="as in 1,5,table; --list shows the other views")
    parser.add_argument("--format", choices=IMAGE_TYPES, default="png", help="default: png")
    parser.add_argument(
        "--dpi", type=options.whole_number(30, 1200), default=DPI, help=f"default: {DPI}"
    )
    parser.add_argument("--csv", action="store_true", help="also write each figure's data")
    options.add_settings(
        parser, "for every figure that has it (exponent=1), or one (fig6.target=5)"
    )
    parser.add_argument("--list", action="store_true", help="list the settings and write nothing")
    options.add_device(parser)


def run(args: argparse.Namespace) -> None:
    options.use_device(args)
    every = FIGURES if args.list else PAPER_FIGURES
    figures = [get_figure(name) for name in (every if args.only is None else _ids(args.only))]
    if args.list:
        _print_settings(figures)
        return
    if args.out.exists() and not args.out.is_dir():
        raise InputError(f"{quoted(args.out, 200)} is a file; --out takes a folder.")
    texts = options.read_assignments(args.set)
    _require_known(texts, figures)
    # Every chart first, so that a bad setting leaves the folder as it was.
    charts = {figure: _chart(figure, texts) for figure in figures}

    from numviz.render.image import to_image

    for count, (figure, chart) in enumerate(charts.items(), 1):
        path = args.out / f"{figure.file_stem}.{args.format}"
        write_atomically(path, to_image(chart, figure.heading, format=args.format, dpi=args.dpi))
        if args.csv or not chart.panels:
            write_atomically(path.with_suffix(".csv"), to_csv(chart).encode())
        print(f"[{count}/{len(charts)}] {path}", file=sys.stderr)


def _ids(listing: str) -> list[str]:
    names = [name.strip().lower().replace("-", "") for name in listing.split(",")]
    ids = [
        f"fig{n.lstrip('0')}" if n.isdecimal() else "table1" if n == "table" else n for n in names
    ]
    return list(dict.fromkeys(ids))


def _require_known(texts: dict[str, str], figures: list[Figure[Any]]) -> None:
    known = {
        spelling
        for figure in figures
        for name in controls_of(figure.settings)
        for spelling in (name, f"{figure.id}.{name}")
    }
    for name in texts.keys() - known:
        raise InputError(f"No chosen figure has a setting {quoted(name)}. --list shows them.")


def _chart(figure: Figure[Any], texts: dict[str, str]) -> Chart:
    own = {name: text for name, text in texts.items() if name in controls_of(figure.settings)}
    own |= figure.own_parameters(texts)
    # The app offers only the operator's models. Whoever runs a command may name any.
    free = {"scheme": own.pop("scheme")} if needs_hub(own.get("scheme", "")) else {}
    free |= {"model": own.pop("model")} if "model" in own else {}
    return figure.for_print(dataclasses.replace(figure.read(own), **free))


def _print_settings(figures: list[Figure[Any]]) -> None:
    for figure in figures:
        print(f"\n{figure.id}: {figure.heading}")
        options.print_columns(
            [
                (f"  {name}={control.write(control.default)}", control.label, control.takes)
                for name, control in controls_of(figure.settings).items()
            ]
        )
