"""What a browser tab owns: its address, its id and its notes. static/tab.js is the other half.

A Streamlit session ends with a dropped connection or a restart, so it holds only a copy. The tab
tells its state to every new session, and Python sends back only the notes that it has changed.
"""

import re
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from numviz.server.visitors import STORE, Visit, Visitor
from numviz.ui.component import mount_script

Note = dict[str, Any]
"""Anything that JSON can hold."""


@dataclass
class _Copy:
    address: str
    """The query, as the session began with it or as the tab last told it."""
    visit: Visit = field(default_factory=STORE.visit)
    notes: dict[str, Note] = field(default_factory=dict)
    changed_notes: dict[str, Note | None] = field(default_factory=dict)
    owners: set[str] = field(default_factory=set)
    """Whose settings Python has read. A change in any other reruns no script."""


def listen() -> None:
    """Take in what the tab has told. Call it before the page, and where it takes no room."""
    copy = _copy()
    # Unlike a callback, a component's value reaches even the first run of a new session.
    told = mount_script("tab", "numviz-tab-in", None, on_told_change=lambda: None).get("told")
    if told:
        copy.address, copy.notes = told["address"], told["notes"]
        if told["id"] != visitor().id and re.fullmatch("[0-9a-f]{32}", told["id"]):
            copy.visit, copy.changed_notes = STORE.visit(told["id"]), {}
    elif "numviz_kept" in st.context.cookies:
        # Some tab of this browser keeps something. Other browsers are spared this round trip.
        mount_script("tab", "numviz-tab-out", {"waits": True})
        st.stop()
    visitor().seen = time.monotonic()


def reply() -> None:
    """Send the tab what this run has changed. Call it after the page, in the place of `listen`."""
    copy = _copy()
    data = {
        "id": visitor().id,
        "address": copy.address,
        "owners": sorted(copy.owners),
        "changes": copy.changed_notes,
    }
    mount_script("tab", "numviz-tab-out", data)


def visitor() -> Visitor:
    return _copy().visit.visitor


def settings(owner: str) -> dict[str, str]:
    """The address's `owner.name` parameters, by name. The script reruns when they change."""
    copy, prefix = _copy(), f"{owner}."
    copy.owners.add(owner)
    pairs = parse_qsl(copy.address, keep_blank_values=True)
    return {name.removeprefix(prefix): text for name, text in pairs if name.startswith(prefix)}


def notes() -> dict[str, Note]:
    copy = _copy()
    return {name: note for name, note in (copy.notes | copy.changed_notes).items() if note}


def write_note(name: str, note: Note | None) -> None:
    """Keep a note in the tab, where it outlasts a reload and the server. None removes it."""
    _copy().changed_notes[name] = note


def _copy() -> _Copy:
    if "numviz-tab" not in st.session_state:
        st.session_state["numviz-tab"] = _Copy(urlencode(st.query_params.to_dict()))
    copy: _Copy = st.session_state["numviz-tab"]
    return copy
