"""Which figures `numviz figures` and `numviz site` draw, and at which settings."""

import argparse
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from numviz.cli import options
from numviz.errors import InputError, quoted
from numviz.figures import FIGURES, get_figure
from numviz.figures.figure import Figure
from numviz.figures.own_words import LINK_SUFFIX
from numviz.figures.schemes import needs_hub
from numviz.figures.settings import OpenSettings, controls_of, declared_controls

LINK_VERSION = "1"


@dataclasses.dataclass(frozen=True)
class Link:
    """An address copied out of the app. It is only read, never opened."""

    page: str = ""
    texts: Mapping[str, str] = dataclasses.field(default_factory=dict)

    @classmethod
    def read(cls, address: str | None) -> "Link":
        if address is None:
            return cls()
        address = address.strip()
        # A CSV's `settings` cell is a query alone.
        is_query = "?" not in address and "=" in address
        try:
            url = urlsplit("?" * is_query + address)
        except ValueError:
            url = urlsplit("")
        if not (url.netloc or url.query):
            raise InputError(
                f"{quoted(address)} is not a link. Copy the browser's address, and put it in "
                "quotes."
            )
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        if query.get("v", LINK_VERSION) != LINK_VERSION:
            raise InputError(
                f"The link is of version {quoted(query['v'])}: it needs a newer numviz."
            )
        texts = {name: text for name, text in query.items() if "." in name}
        return cls(url.path.rstrip("/").rpartition("/")[2], texts)

    @property
    def owners(self) -> list[str]:
        owners = (name.partition(".")[0].removesuffix(LINK_SUFFIX) for name in self.texts)
        return list(dict.fromkeys(owners))

    def figure_ids(self) -> list[str]:
        """The figures on its page, and all whose settings it holds."""
        return [
            name
            for name in FIGURES
            if name in self.owners or (self.page and get_figure(name).page == self.page)
        ]


def add_choice(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--only", help="as in 1,5,table; `numviz figures --list` shows the other views"
    )
    parser.add_argument("--link", help="take the figures and settings from an address of the app")
    options.add_settings(
        parser, "for every figure that has it (exponent=1), or one (fig6.target=5)"
    )
    parser.add_argument(
        "--sliders",
        help="one or two that move an html file, as in target,gain "
        "(default: the slider that plays, or else the first)",
    )


def chosen_figures(args: argparse.Namespace, usual: Iterable[str]) -> dict[Figure[Any], Any]:
    """The figures that --only or --link names, or else the usual ones, each with its settings."""
    link = Link.read(args.link)
    options.notify(
        f"The link's settings for {quoted(owner)} are left out: this command has no such figure."
        for owner in link.owners
        if owner not in (*FIGURES, "formula")  # The last one typed is only on offer.
    )
    ids = (link.figure_ids() or usual) if args.only is None else read_ids(args.only)
    return read_every([*map(get_figure, ids)], link, options.read_assignments(args.set))


def chosen_sliders(
    settings: Mapping[Figure[Any], Any], listing: str | None
) -> dict[Figure[Any], list[str]]:
    """Each figure gets those of the listed sliders that it has. With none, its main one moves."""
    from numviz.live.recording import sliders_of

    wanted = list(dict.fromkeys(name.strip() for name in listing.split(","))) if listing else []
    offered = {figure: sliders_of(figure, chosen) for figure, chosen in settings.items()}
    known = dict.fromkeys(name for names in offered.values() for name in names)
    for name in wanted:
        if name not in known:
            raise InputError(
                f"No chosen figure has a slider {quoted(name)}. There are {', '.join(known)}."
            )
    return {figure: [n for n in wanted if n in names] for figure, names in offered.items()}


def read_ids(listing: str) -> list[str]:
    names = [name.strip().lower().replace("-", "") for name in listing.split(",")]
    ids = [
        f"fig{n.lstrip('0')}" if n.isdecimal() else "table1" if n == "table" else n for n in names
    ]
    return list(dict.fromkeys(ids))


def read_every(
    figures: Sequence[Figure[Any]], link: Link, texts: Mapping[str, str]
) -> dict[Figure[Any], Any]:
    """Each figure's settings: the link's, then those set for every figure, then its own."""
    settings, known = {}, set()
    for figure in figures:
        linked, own = figure.own_parameters(link.texts), figure.own_parameters(texts)
        kind: Any = figure.settings
        fields = declared_controls(kind)
        given = {name: text for name, text in texts.items() if name in fields} | own
        # The app offers only the operator's models. Whoever runs a command may name any.
        free = {"scheme": given["scheme"]} if needs_hub(given.get("scheme", "")) else {}
        free |= {"model": given["model"]} if "model" in given else {}
        chosen = {name: text for name, text in (linked | given).items() if name not in free}
        # Which constants there are depends on the losses that are chosen.
        first = figure.read(chosen)
        for name in texts.keys() - fields.keys():
            if isinstance(first, OpenSettings) and (meant := first.meant_by(name)):
                known.add(name)
                chosen |= {m: texts[name] for m in meant if not controls_of(first)[m].hidden}
        chosen |= {name: text for name, text in own.items() if name not in free}
        settings[figure] = dataclasses.replace(figure.read(chosen), **free)
        known |= {*fields, *(f"{figure.id}.{name}" for name in own)}
    if unknown := texts.keys() - known:
        raise InputError(
            f"No chosen figure has a setting {quoted(min(unknown))}. "
            "`numviz figures --list` shows them."
        )
    return settings
