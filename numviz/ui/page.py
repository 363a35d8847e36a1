"""What a page is made of: a heading, live figures, plain charts and controls."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st

from numviz.figures import get_figure
from numviz.figures.chart import Chart
from numviz.figures.figure import Figure
from numviz.figures.settings import read_settings, write_settings
from numviz.server.private import PrivateFigure
from numviz.ui.component import describe, mount

S = TypeVar("S")


@dataclasses.dataclass(frozen=True)
class NoSettings:
    pass


def hidden() -> list[str]:
    """What the link asks to hide, as in `hide=nav,text,exponent`."""
    return [part.strip() for part in st.query_params.get("hide", "")[:1000].split(",")]


def header(title: str, lead: str = "") -> None:
    if "text" not in hidden():
        st.title(title, anchor=False)
        st.markdown(lead)


def show_figure(
    figure: str | Figure[Any],
    *,
    key: str | None = None,
    start: Mapping[str, str] | None = None,
    words: bool = True,
) -> None:
    """Show a registered figure by its id, or a `Figure` made from this visitor's own data.

    `key` replaces the id as the prefix of its URL parameters, `start` replaces defaults, and
    `words=False` leaves out the heading, the text and the formula.
    """
    shown = get_figure(figure) if isinstance(figure, str) else figure
    key = key or shown.id
    source = {"source": figure, "python": True} if isinstance(figure, str) else _share(shown, key)
    words = words and "text" not in hidden()
    if words:
        st.subheader(shown.heading, anchor=key)
        st.markdown(shown.look_for)
    _mount_figure(shown, key, source, start)
    if words and shown.formula:
        st.latex(shown.formula)
    remarks = [
        shown.origin,
        f"Assumed: {shown.assumed}" if shown.assumed else "",
    ]
    if words and any(remarks):
        st.caption(" ".join(remarks))


def show_chart(chart: Chart, key: str, title: str = "", *, downloads: bool = True) -> None:
    """Show a finished chart. `key` names its files, and `title` heads its images."""
    figure = Figure(id=key, title=title, settings=NoSettings, build=lambda _: chart)
    _mount_figure(figure, key, _share(figure, key) | {"downloads": downloads})


def controls(settings: type[S], key: str) -> S:
    """Show a settings class's controls, keep them in the URL, and rerun when one changes."""
    figure = Figure(id=key, title="", settings=settings, build=lambda _: Chart())
    # Streamlit forgets a widget that is off the page, so the texts get a key of their own.
    memory = f"numviz-texts-{key}"
    st.session_state.setdefault(memory, figure.own_parameters(st.query_params.to_dict()))

    def remember() -> None:
        texts = st.session_state[f"numviz-{key}"].get("texts") or {}
        st.session_state[memory] = {str(name): str(text) for name, text in texts.items()}

    chosen, _ = read_settings(settings, st.session_state[memory])
    extra = {"pythonHas": write_settings(chosen), "downloads": False, "revision": 0}
    _mount_figure(figure, key, _share(figure, key) | extra, on_texts_change=remember)
    return chosen


def link(page: str, parameters: Mapping[str, str] | None = None) -> str:
    """The address of a page in some state, for Markdown or `st.link_button`."""
    base = st.get_option("server.baseUrlPath").strip("/")
    query = f"?{urlencode(parameters)}" if parameters else ""
    return f"{'/' if base else ''}{base}/{page}{query}"


def literal(text: object) -> str:
    """Make a user's text safe for anything in Streamlit that takes Markdown."""
    # The word joiner stops addresses from turning into links, and :name: into emoji.
    escaped = re.sub(r"[!-/:-@\[-`{-~]", lambda mark: f"\\{mark[0]}", str(text))
    return re.sub(r"(\\[:@]|www)", "\\1\u2060", escaped)


def _share(figure: Figure[Any], key: str) -> dict[str, Any]:
    slot = f"numviz-private-{key}"
    if slot not in st.session_state:
        st.session_state[slot] = PrivateFigure(figure)
    private: PrivateFigure = st.session_state[slot]
    private.figure, private.revision = figure, private.revision + 1
    return {"source": private.token, "revision": private.revision, "python": bool(figure.script)}


def _mount_figure(
    figure: Figure[Any],
    key: str,
    extra: dict[str, Any],
    start: Mapping[str, str] | None = None,
    **callbacks: Any,
) -> None:
    data = describe(figure.settings) | {
        "key": key,
        "title": figure.heading,
        "stem": figure.file_stem,
        "reset": "Reset to paper" if figure.number and not start else "Reset",
        "presets": {} if start else dict(figure.presets),
        "downloads": True,
        "hide": hidden(),
    }
    if start:
        data["defaults"] = write_settings(figure.read(start))
    mount(f"numviz-{key}", data | extra, **callbacks)
