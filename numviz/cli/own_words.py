"""The flags that give an exported figure its author's title, axis labels and series names."""

import argparse
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from numviz.errors import InputError, quoted

if TYPE_CHECKING:
    from numviz.figures.chart import Chart
    from numviz.figures.figure import Figure


def add_words(parser: argparse.ArgumentParser, example: str = "y2=Loss") -> None:
    group = parser.add_argument_group("your own words", 'An empty text, "", removes the words.')
    group.add_argument("--title", metavar="TEXT", help="the figure's title")
    group.add_argument("--x-label", metavar="TEXT", help="every panel's horizontal axis")
    group.add_argument("--y-label", metavar="TEXT", help="every panel's vertical axis")
    several: Any = {"action": "append", "default": []}
    group.add_argument(
        "--series", metavar="OLD=NEW", help="rename a series wherever it shows", **several
    )
    group.add_argument(
        "--words",
        metavar="NAME=TEXT",
        help=f"any one text, as in {example}: title, x, y, panel, scale or series.OLD; "
        "a number picks a panel",
        **several,
    )


def read_words(args: argparse.Namespace) -> dict[str, str]:
    flags = {"title": args.title, "x": args.x_label, "y": args.y_label}
    words = {name: text for name, text in flags.items() if text is not None}
    for flag, prefix in (("series", "series."), ("words", "")):
        for entry in getattr(args, flag):
            # A series may be named "s = 1", so an equals sign with no space before it comes first.
            parts = re.match(r"(.*?\S)=", entry, re.S) or re.match(r"(.+?)=", entry, re.S)
            if not parts:
                raise InputError(f"Write --{flag} as name=text, not {quoted(entry)}.")
            words[prefix + parts[1].strip()] = entry[parts.end() :]
    return words


def words_for_each(
    charts: Mapping["Figure[Any]", "Chart"], words: Mapping[str, str], link: Mapping[str, str]
) -> dict["Figure[Any]", dict[str, str]]:
    """Each figure's words: the link's, then those given for every figure, then its own."""
    from numviz.figures import FIGURES
    from numviz.figures.own_words import linked_words
    from numviz.render.rewording import require_places

    shared = {name: text for name, text in words.items() if name.partition(".")[0] not in FIGURES}
    for owner in {name.partition(".")[0] for name in words.keys() - shared.keys()}:
        if all(figure.id != owner for figure in charts):
            raise InputError(f"--words names {owner}, which is not among the chosen figures.")
    require_places([*charts.values()], shared)
    each = {}
    for figure, chart in charts.items():
        own = figure.own_parameters(words)
        require_places([chart], own)
        given = shared | own
        # A flag for every panel overrides the link's words for one of them.
        linked = linked_words(figure, link).items()
        each[figure] = {
            n: text for n, text in linked if n.rstrip("0123456789") not in given
        } | given
    return each
