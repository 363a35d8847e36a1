"""Tokens as coloured chips."""

from collections.abc import Iterable
from html import escape

import streamlit as st

from numviz.figures.paper.tokens import Split
from numviz.reading import exact_text
from numviz.render.palette import LIGHT
from numviz.tokenizers import Token

_COLOURS = [LIGHT["colours"][name] for name in ("blue", "orange", "green", "pink", "sky", "red")]


def show_splits(splits: Iterable[Split]) -> None:
    st.html("".join(map(_row, splits)))


def _row(split: Split) -> str:
    chips = "".join(_chip(token, index) for index, token in enumerate(split.tokens))
    remark = f"<small>{escape(split.remark)}</small>" if split.remark else ""
    return (
        f'<div class="nv-scheme" data-scheme="{escape(split.scheme)}">'
        f"<div><b>{escape(split.scheme)}</b><small>{escape(split.rule)}</small></div>"
        f'<div class="nv-tokens">{chips}{remark}</div></div>'
    )


def _chip(token: Token, index: int) -> str:
    text = f"<b>{escape(token.text)}</b>"
    if token.value is None:
        return f'<span class="nv-token" title="No value">{text}<small> </small></span>'
    # A slot keeps its colour from one number to the next.
    colour = _COLOURS[(index if token.slot is None else token.slot) % len(_COLOURS)]
    value = exact_text(token.value)
    return (
        f'<span class="nv-token" style="--colour: {colour}" title="Worth {value}">'
        f"{text}<small>{value}</small></span>"
    )
