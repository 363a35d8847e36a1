"""What surrounds every page: the navigation, the ZIP button and the link options."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import streamlit as st

from numviz.errors import InputError
from numviz.ui import kept, tab
from numviz.ui.component import mount
from numviz.ui.page import hidden, literal, show_figure, start_page

LINK_VERSION = "1"
_STYLE = Path(__file__).parent / "static" / "page.css"
_ICON = Path(__file__).parent / "static" / "icon.svg"
_LOGO = Path(__file__).parent / "static" / "logo.svg"


def run(
    sections: Mapping[str, Sequence[st.Page]], show: Callable[[st.Page], None] = st.Page.run
) -> None:
    """`show` writes the open page, with whatever stands over it."""
    start_page()
    only = st.query_params.get("only")
    bare = bool(only) or "nav" in hidden()
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=232)
    page = st.navigation(sections, position="hidden" if bare else "sidebar", expanded=True)
    st.set_page_config(page_title=f"{page.title} · numviz")
    st.html(_STYLE)
    if not bare:
        st.logo(_LOGO, size="large")
    aside = st.container(key="numviz_shell") if bare else st.sidebar
    with aside:
        mount("numviz-shell", {"shell": True, "bare": bare})
        tab.listen()
    if st.query_params.get("v", LINK_VERSION) != LINK_VERSION:
        st.warning("This link comes from a newer numviz, so some settings may be read wrongly.")
    try:
        if only:
            with st.container(key="numviz_alone"):
                show_figure(only)
        else:
            show(page)
    except InputError as error:
        st.error(literal(error))
    with aside:
        tab.reply()
        kept.watch_for_losses()
