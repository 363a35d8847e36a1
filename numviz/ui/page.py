"""What a page is made of: a heading, live figures, plain charts and controls."""

import dataclasses
import json
import re
from collections.abc import Collection, Mapping
from html import escape
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from numviz.figures import get_figure
from numviz.figures.chart import Chart
from numviz.figures.figure import Figure
from numviz.figures.settings import controls_of, read_settings
from numviz.live.spec import FORMATS, describe
from numviz.render.formats import IMAGE_TYPES
from numviz.server.private import PrivateFigure
from numviz.ui import tab, terms
from numviz.ui.component import mount

S = TypeVar("S")
_HAS_TITLE = "numviz-has-title"


@dataclasses.dataclass(frozen=True)
class NoSettings:
    pass


def hidden() -> list[str]:
    """What the link asks to hide, as in `hide=nav,text,exponent`."""
    return [part.strip() for part in st.query_params.get("hide", "")[:1000].split(",")]


def start_page() -> None:
    st.session_state[_HAS_TITLE] = False
    terms.start_page()


def header(title: str, lead: str = "", anchor: str | None = None) -> None:
    """A heading and its one sentence. A page's first heading is its title."""
    if "text" in hidden():
        return
    heading = st.header if st.session_state[_HAS_TITLE] else st.title
    st.session_state[_HAS_TITLE] = True
    with st.container(gap=None):
        heading(title, anchor=anchor or False)
        lead, others = terms.spell_out(lead), terms.glossary(title)
        st.markdown(f"{lead} :small[({others})]" if others else lead)


@dataclasses.dataclass(frozen=True)
class Onward:
    """A link under a figure, which takes its shown settings to another figure's page."""

    label: str
    page: str
    figure_id: str
    fixed: Mapping[str, str] = dataclasses.field(default_factory=dict)


def show_figure(
    figure: str | Figure[Any],
    *,
    key: str | None = None,
    start: Mapping[str, str] | None = None,
    show: Collection[str] | None = None,
    heading: bool = True,
    downloads: bool = True,
    onward: Onward | None = None,
    chart_words: str = "",
) -> None:
    """Show a registered figure by its id, or a `Figure` made from this visitor's own data.

    `key` replaces the id as the prefix of its URL parameters, `start` replaces defaults, `show`
    names the only controls to show, and `heading=False` leaves the heading to the page.
    `chart_words` has abbreviations that only the chart uses, for the glossary under it.
    """
    shown = get_figure(figure) if isinstance(figure, str) else figure
    key = key or shown.id
    has_script = isinstance(figure, str) or shown.script
    formats = [name for name in FORMATS if downloads and (name != "py" or has_script)]
    spec = describe(shown, key=key, start=start, show=show, hide=hidden(), formats=formats)
    spec |= {"source": figure} if isinstance(figure, str) else _share(shown, key)
    if onward:
        names = list(controls_of(get_figure(onward.figure_id).settings))
        spec["onward"] = dataclasses.asdict(onward) | {"id": onward.figure_id, "names": names}
    if heading:
        header(shown.heading, shown.lead, key)
    mount(f"numviz-{key}", spec)
    if "text" in hidden():
        return
    texts = (shown.heading, shown.look_for, shown.finding, shown.assumed, chart_words)
    _explain(spec, *(text for text in texts if isinstance(text, str)))
    if shown.look_for:
        with how_to_read():
            st.markdown(shown.look_for)
            if shown.formula:
                st.latex(shown.formula)


def how_to_read() -> DeltaGenerator:
    """The fold under a chart, for what does not fit its one sentence."""
    return st.expander(":primary[How to read it]", type="compact")


def show_chart(chart: Chart, key: str, title: str = "", *, downloads: bool = True) -> None:
    """Show a finished chart. `key` names its files, and `title` heads its images."""
    figure = Figure(id=key, title=title, settings=NoSettings, build=lambda _: chart)
    formats = [*IMAGE_TYPES, "csv"] if downloads else []
    mount(f"numviz-{key}", describe(figure, hide=hidden(), formats=formats) | _share(figure, key))


def controls(settings: type[S], key: str) -> S:
    """Show a settings class's controls, keep them in the URL, and rerun when one changes."""
    figure = Figure(id=key, title="", settings=settings, build=lambda _: Chart())
    chosen, _ = read_settings(settings, tab.settings(key))
    spec = describe(figure, hide=hidden(), formats=()) | _share(figure, key)
    spec |= {"hasChart": False, "revision": 0}
    mount(f"numviz-{key}", spec)
    _explain(spec)
    return chosen


def on_click(settings: Mapping[str, Mapping[str, str]] | None = None, **parameters: str) -> str:
    """The attribute for a button or link in `st.html` that changes the address.

    It replaces all settings of each named owner, and sets the page's own `parameters`. The browser
    does it, so the click counts even while the server cannot be reached.
    """
    change = {"settings": settings or {}, "parameters": parameters}
    return f'data-change="{escape(json.dumps(change))}"'


def link(page: str, parameters: Mapping[str, str] | None = None) -> str:
    """The address of a page in some state. It is relative, so it holds under any prefix."""
    return f"./{page}?{urlencode(parameters)}" if parameters else f"./{page}"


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
    return {"source": private.token, "revision": private.revision}


def _explain(spec: Mapping[str, Any], *texts: str) -> None:
    """Spell out the abbreviations that only the controls, presets or these texts use."""
    words = [*texts, *spec["presets"]]
    for control in spec["controls"]:
        if not control["hidden"] and (spec["show"] is None or control["name"] in spec["show"]):
            words += [control["label"], *(label for _, label in control.get("options", ()))]
    if "text" not in spec["hide"] and (line := terms.glossary(*words)):
        st.caption(line)
