"""Tokens as coloured chips."""

import itertools
from collections.abc import Iterable
from html import escape

import streamlit as st

from numviz.analysis.aggregation import SIGN_NOTE, Split
from numviz.figures.schemes import needs_hub
from numviz.render.palette import LIGHT
from numviz.tokenizers import Token
from numviz.ui.models import ready
from numviz.ui.terms import glossary
from numviz.writing.numbers import decimal_text

_COLOURS = [LIGHT["colours"][name] for name in ("blue", "orange", "green", "pink", "sky", "red")]


def show_splits(splits: Iterable[Split]) -> None:
    """The paper's tokenizers, then real ones as each is downloaded, and the rare ones folded."""
    every = list(splits)
    if any(split.has_sign for split in every):
        st.caption(SIGN_NOTE)
    st.html("".join(_row(s) for s in every if not (s.is_rare or needs_hub(s.scheme))))
    real = (split for split in every if needs_hub(split.scheme))
    for model, own in itertools.groupby(real, lambda split: split.name):
        if ready(model, weights=False):
            st.html("".join(map(_row, own)))
    if terms := glossary(*(split.name for split in every)):
        st.caption(terms)
    with st.expander("NST with other group sizes"):
        st.html("".join(_row(split) for split in every if split.is_rare))


def _row(split: Split) -> str:
    chips = "".join(_chip(token, index) for index, token in enumerate(split.tokens))
    remark = f"<small>{escape(split.remark)}</small>" if split.remark else ""
    return (
        f'<div class="nv-scheme" data-scheme="{escape(split.scheme)}">'
        f"<div><b>{escape(split.name)}</b> <code>{escape(split.scheme)}</code>"
        f"<small>{escape(split.rule)}</small></div>"
        f'<div class="nv-tokens">{chips}{remark}</div></div>'
    )


def _chip(token: Token, index: int) -> str:
    text = f"<b>{escape(token.text)}</b>"
    if token.value is None:
        return f'<span class="nv-token" title="No value">{text}<small> </small></span>'
    # A slot keeps its colour from one number to the next.
    colour = _COLOURS[(index if token.slot is None else token.slot) % len(_COLOURS)]
    value = decimal_text(token.value)
    return (
        f'<span class="nv-token" style="--colour: {colour}" title="Worth {value}">'
        f"{text}<small>{value}</small></span>"
    )
