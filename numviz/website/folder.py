"""The site's files, and what all of its pages share.

A page that is opened from a disk may neither fetch nor import. So the script is a classic one, and
each recording is a script too.
"""

import hashlib
from html import escape
from pathlib import Path
from string import Template

import orjson

from numviz.live import bundle
from numviz.live.recording import Recording
from numviz.writing.terms import TERM, TERMS

INDEX = "index.html"
STATIC = Path(__file__).parent / "static"


class Folder:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        script = f'(() => {{\n"use strict";\n{bundle.script(STATIC / "site.js")}}})();\n'
        self._script = self._add("assets/site.js", script)
        styles = bundle.page_styles() + (STATIC / "site.css").read_text("utf-8")
        self._styles = self._add("assets/site.css", styles)

    def add_frames(self, name: str, recording: Recording) -> str:
        """Returns their address."""
        script = f'document.currentScript.dataset.frames = "{recording.frames}";\n'
        return self._add(f"assets/{name}.js", script)

    def add_page(self, name: str, title: str, body: str, navigation: str = "") -> None:
        page = Template((STATIC / "page.html").read_text("utf-8")).substitute(
            title=escape(title),
            styles=self._styles,
            script=self._script,
            navigation=f"<nav>{link(INDEX, '← Contents')}{navigation}</nav>" * (name != INDEX),
            body=body,
        )
        self.files[name] = page.encode()

    def _add(self, path: str, text: str) -> str:
        """The address changes with the contents, so no cache mixes two versions of the site."""
        self.files[path] = text.encode()
        return f"{path}?{hashlib.sha256(self.files[path]).hexdigest()[:8]}"


def link(address: str, label: str, attributes: str = "") -> str:
    return f'<a href="{escape(address)}" {attributes}>{escape(label)}</a>'


def figure_place(**view: object) -> str:
    """Where `mount` of static/view.js draws a `View`."""
    data = orjson.dumps(view).decode().replace("<", r"\u003c")
    return f'<div id="figure"></div><script id="view" type="application/json">{data}</script>'


def glossary(*texts: str) -> str:
    """A line on the abbreviations that these texts use and do not spell out."""
    text = " ".join(texts)
    terms = [t for t in dict.fromkeys(TERM.findall(text)) if TERMS[t].lower() not in text.lower()]
    words = " ".join(f"{term}: {TERMS[term]}." for term in terms)
    return f'<p class="terms">{escape(words)}</p>' if terms else ""
