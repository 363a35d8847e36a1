"""The sidebar's entries. Pages that tell one story share an entry, and a row of tabs."""

import runpy
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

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


@dataclass(frozen=True)
class Entry:
    title: str
    pages: Mapping[str, str]
    """Each page's file in pages/, which is also its address, and its tab. The first opens."""


class Navigation:
    def __init__(
        self, folder: Path, sections: Sections, moved: Mapping[tuple[str, str, str], str]
    ) -> None:
        self._folder, self._moved = folder, moved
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
        """Show a page under its tabs. An old address is not redirected, so Back still works."""
        for (path, parameter, value), name in self._moved.items():
            if page.url_path == path and st.query_params.get(parameter) == value:
                self._show_tabs(name)
                runpy.run_path(str(self._folder / f"{name}.py"))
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
