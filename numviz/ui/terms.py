"""Abbreviations, which each page spells out where it first uses them."""

import re

import streamlit as st

from numviz.writing.terms import TERM, TERMS

# Not before 's or a bracket, nor inside code or maths, where words in brackets would not read.
_IN_PROSE = re.compile(rf"`[^`]*`|\$[^$]*\$|{TERM.pattern}(\*\*)?(?!['’(*]| \()")
_SPELLED = "numviz-spelled"


def start_page() -> None:
    st.session_state[_SPELLED] = set()


def spell_out(text: str) -> str:
    """Add the words behind each abbreviation that is new to this page."""
    spelled = _note_spelled(text)

    def explained(found: re.Match[str]) -> str:
        if not found[1] or found[1] in spelled:
            return found[0]
        spelled.add(found[1])
        return f"{found[0]} ({TERMS[found[1]]})"

    return _IN_PROSE.sub(explained, text)


def glossary(*texts: object) -> str:
    """A line on the new abbreviations of texts that have no room for words, such as controls."""
    text = " ".join(map(str, texts))
    spelled = _note_spelled("")
    new = [term for term in dict.fromkeys(TERM.findall(text)) if term not in spelled]
    spelled.update(new)
    return " ".join(f"{term}: {TERMS[term]}." for term in new)


def _note_spelled(text: str) -> set[str]:
    """Return the terms that the page has spelled out, with those that this text does by itself."""
    spelled: set[str] = st.session_state.setdefault(_SPELLED, set())
    lower = text.lower()
    spelled.update(t for t in TERM.findall(text) if TERMS[t].lower() in lower)
    return spelled
