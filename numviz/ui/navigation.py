"""The sidebar's entries. Pages that tell one story share an entry, and a row of tabs."""

from collections.abc import Mapping
from dataclasses import dataclass

import streamlit as st

from numviz.ui.page import hidden

Sections = Mapping[str, Mapping[str, str | Mapping[str, str]]]
"""Each section maps an entry's title to its page, or to its pages and their tabs."""
_STYLE = """<style>
.st-key-numviz_tabs { border-bottom: 1px solid #8884; margin-bottom: -0.9rem; row-gap: 0; }
@media (min-width: 769px) { .st-key-numviz_tabs { margin-top: -0.9rem; } }
.st-key-numviz_tabs a { border-radius: 0; background: none; border-bottom: 3px solid transparent; }
.st-key-numviz_tabs .st-key-numviz_tab_open a { border-color: #2b8ad0; }
[data-testid="stSidebarNavLink"][href$="/ENTRY"] { background: #8883; }
[data-testid="stSidebarNavLink"][href$="/ENTRY"] * { font-weight: 600; }
</style>"""


@dataclass(frozen=True)
class Entry:
    title: str
    pages: Mapping[str, str]
    """Each page's file in pages/, which is also its address, and its tab. The first opens."""


class Navigation:
    def __init__(self, sections: Sections) -> None:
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

    def show_tabs(self, page: st.Page) -> None:
        """Link the open page to the others of its entry, and mark that entry in the sidebar."""
        entries = (entry for entries in self._sections.values() for entry in entries)
        story = next((entry.pages for entry in entries if page.url_path in entry.pages), {})
        if len(story) < 2 or "nav" in hidden():
            return
        st.html(_STYLE.replace("ENTRY", next(iter(story))))
        with st.container(horizontal=True, gap="xsmall", key="numviz_tabs"):
            for name, tab in story.items():
                key = "numviz_tab_open" if name == page.url_path else None
                st.container(key=key, width="content").page_link(f"pages/{name}.py", label=tab)
