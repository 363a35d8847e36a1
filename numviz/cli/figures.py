"""`numviz figures`: the paper's figures as files."""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numviz.cli import options
from numviz.cli.figure_settings import Link, add_choice, chosen_figures, chosen_sliders
from numviz.cli.own_words import add_words, read_words, words_for_each
from numviz.errors import InputError
from numviz.figures import FIGURES, PAPER_FIGURES
from numviz.figures.chart import Chart
from numviz.figures.figure import Figure
from numviz.figures.own_words import for_live_file
from numviz.figures.settings import controls_of, write_settings
from numviz.figures.tex import to_tex
from numviz.files import require_writable, write_atomically
from numviz.outputs import require_folder, write_outputs
from numviz.render.data import to_csv
from numviz.render.formats import DPI, IMAGE_TYPES, PRINT_PRESETS, read_width
from numviz.render.rewording import Words, reword


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("figures"), help="default: figures")
    add_choice(parser)
    parser.add_argument(
        "--format", choices=[*IMAGE_TYPES, "html"], default="png", help="default: png; html is live"
    )
    parser.add_argument(
        "--dpi", type=options.whole_number(30, 1200), default=DPI, help=f"default: {DPI}"
    )
    parser.add_argument(
        "--width", help=f"lay out for print, as in 3.25in, 8cm, 234pt, {', '.join(PRINT_PRESETS)}"
    )
    parser.add_argument(
        "--bare", action="store_true", help="no title or footer; captions go into figures.tex"
    )
    parser.add_argument("--csv", action="store_true", help="also write each figure's data")
    parser.add_argument("--list", action="store_true", help="list the settings and write nothing")
    add_words(parser, "fig5.y2=Loss")
    options.add_force(parser)
    options.add_device(parser)


def run(args: argparse.Namespace) -> None:
    options.use_device(args)
    width = None if args.width is None else read_width(args.width)
    if args.format == "html" and (width or args.bare):
        raise InputError("--width and --bare are for images. An html file fits its window.")
    if args.sliders is not None and args.format != "html":
        raise InputError("--sliders needs --format html.")
    settings = chosen_figures(args, FIGURES if args.list else PAPER_FIGURES)
    given = read_words(args)
    if args.list:
        _print_settings(settings)
        return
    require_folder(args.out)
    paths = {figure: args.out / f"{figure.file_stem}.{args.format}" for figure in settings}
    for path in paths.values():
        require_writable(path)
    # Everything is made first, so that a bad setting or a refusal leaves the folder as it was.
    charts = {figure: figure.for_print(chosen) for figure, chosen in settings.items()}
    words = words_for_each(charts, given, Link.read(args.link).texts)
    charts = {figure: reword(chart, words[figure]) for figure, chart in charts.items()}
    live = _live_files(settings, words, args.sliders) if args.format == "html" else {}
    tex = args.out / "figures.tex"
    if args.bare:
        require_writable(tex)
        drawn = [(figure, settings[figure], chart) for figure, chart in charts.items()]
        # The author's bytes must come back as they were, in whatever encoding.
        earlier = tex.read_bytes().decode(errors="surrogateescape") if tex.exists() else ""
        updated = to_tex(drawn, args.format, width, earlier, args.force)
    files = {}
    for count, (figure, chart) in enumerate(charts.items(), 1):
        print(f"[{count}/{len(charts)}] Drawing {paths[figure]}", file=sys.stderr)
        files[paths[figure]] = live.get(figure) or _image(chart, width, args)
        if args.csv or not chart.panels:
            files[paths[figure].with_suffix(".csv")] = to_csv(chart).encode()
    write_outputs(files, args.force)
    if args.bare:
        write_atomically(tex, updated.encode(errors="surrogateescape"))
        print(tex, file=sys.stderr)


def _live_files(
    settings: Mapping[Figure[Any], Any], words: Mapping[Figure[Any], Words], listing: str | None
) -> dict[Figure[Any], bytes]:
    from numviz.live.standalone import to_html

    sliders = chosen_sliders(settings, listing)
    return {
        figure: to_html(
            for_live_file(figure, chosen, words[figure]), chosen, sliders[figure]
        ).encode()
        for figure, chosen in settings.items()
    }


def _image(chart: Chart, width: float | None, args: argparse.Namespace) -> bytes:
    from numviz.render.image import to_image

    return to_image(chart, format=args.format, dpi=args.dpi, width=width, bare=args.bare)


def _print_settings(settings: Mapping[Figure[Any], Any]) -> None:
    for figure, chosen in settings.items():
        print(f"\n{figure.id}: {figure.heading}")
        texts = write_settings(chosen)
        options.print_columns(
            [
                (f"  {name}={texts[name]}", control.label, control.takes)
                for name, control in controls_of(chosen).items()
                if not control.hidden
            ]
        )
