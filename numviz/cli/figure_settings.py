"""Which figures `numviz figures` draws, and at which settings."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from numviz.errors import InputError, quoted
from numviz.figures import FIGURES, get_figure
from numviz.figures.figure import Figure
from numviz.figures.schemes import needs_hub
from numviz.figures.settings import OpenSettings, controls_of, declared_controls

LINK_VERSION = "1"


@dataclasses.dataclass(frozen=True)
class Link:
    """An address copied out of the app. It is only read, never opened."""

    page: str = ""
    texts: Mapping[str, str] = dataclasses.field(default_factory=dict)

    @classmethod
    def read(cls, address: str) -> "Link":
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
        return list(dict.fromkeys(name.partition(".")[0] for name in self.texts))

    def figure_ids(self) -> list[str]:
        """The figures on its page, and all whose settings it holds."""
        return [
            name
            for name in FIGURES
            if name in self.owners or (self.page and get_figure(name).page == self.page)
        ]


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
            f"No chosen figure has a setting {quoted(min(unknown))}. --list shows them."
        )
    return settings
