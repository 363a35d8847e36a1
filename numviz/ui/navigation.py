"""The sidebar's entries. Pages that tell one story share an entry, and a row of tabs."""

from collections.abc import Mapping
from dataclasses import dataclass

import streamlit as st

from numviz.ui.page import hidden

Sections = Mapping[str, Mapping[str, str | Mapping[str, str]]]
"""Each section maps an entry's title to its page, or to its pages and their tabs."""
_OPEN_ENTRY = """<style>
[data-testid="stSidebarNavLink"] { background: none; }
[data-testid="stSidebarNavLink"] * { font-weight: 400; }
[data-testid="stSidebarNavLink"]:is([href$="/ENTRY"], [href*="/ENTRY?"]) { background: #8883; }
[data-testid="stSidebarNavLink"]:is([href$="/ENTRY"], [href*="/ENTRY?"]) * { font-weight: 600; }
</style>"""
# Unlike st.switch_page, this leaves no entry in the history, so Back still works.
_REDIRECT = """export default function ({ data }) {
  const address = new URL(data.page + location.search + location.hash, location.href);
  address.searchParams.delete(data.parameter);
  location.replace(address);
}"""


@dataclass(frozen=True)
class Entry:
    title: str
    pages: Mapping[str, str]
    """Each page's file in pages/, which is also its address, and its tab. The first opens."""


class Navigation:
    def __init__(self, sections: Sections, moved: Mapping[tuple[str, str, str], str]) -> None:
        self._moved = moved
        self._sections = {
            section: [
                Entry(title, {pages: title} if isinstance(pages, str) else pages)
                for title, pages in entries.items()
            ]
            for section, entries in sections.items()
        }

    def pages(self) -> dict[str, list[st.Page]]:
        return {
            section: [
                st.Page(
                    f"pages/{name}.py",
                    title=tab if place else entry.title,
                    visibility="hidden" if place else "visible",
                )
                for entry in entries
                for place, (name, tab) in enumerate(entry.pages.items())
            ]
            for section, entries in self._sections.items()
        }

    def show(self, page: st.Page) -> None:
        """Show a page under its tabs, or lead on from an address that has moved."""
        for (path, parameter, value), name in self._moved.items():
            if page.url_path == path and st.query_params.get(parameter) == value:
                redirect = st.components.v2.component("numviz_redirect", js=_REDIRECT)
                redirect(data={"page": name, "parameter": parameter})
                return
        self._show_tabs(page.url_path)
        page.run()

    def _show_tabs(self, shown: str) -> None:
        """Link the open page to the others of its entry, and mark that entry in the sidebar."""
        entries = (entry for entries in self._sections.values() for entry in entries)
        story = next((entry.pages for entry in entries if shown in entry.pages), {})
        if len(story) < 2 or "nav" in hidden():
            return
        st.html(_OPEN_ENTRY.replace("ENTRY", next(iter(story))))
        with st.container(horizontal=True, gap="xsmall", key="numviz_tabs"):
            for name, tab in story.items():
                key = "numviz_tab_open" if name == shown else None
                st.container(key=key, width="content").page_link(f"pages/{name}.py", label=tab)
