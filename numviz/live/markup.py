"""Markdown as HTML, for pages that Streamlit does not draw."""

import re
from html import escape

from numviz.live.spec import mathml

_MARKS = {r"\*\*(.+?)\*\*": "strong", r"\*(.+?)\*": "em", r"`(.+?)`": "code"}


def markup(markdown: str) -> str:
    """The little Markdown that a figure's text uses."""
    parts = re.split(r"\$(.+?)\$", markdown)
    parts[::2] = map(escape, parts[::2])
    parts[1::2] = [mathml(formula, "inline") for formula in parts[1::2]]
    for pattern, tag in _MARKS.items():
        parts[::2] = [re.sub(pattern, rf"<{tag}>\1</{tag}>", text) for text in parts[::2]]
    return "".join(parts)
