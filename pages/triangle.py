import streamlit as st

from numviz.ui.embeddings import show_real_embeddings
from numviz.ui.page import header, show_figure

header(
    "Triangle Loss",
    "A regulariser for number embeddings: each should lie between those of its two neighbours.",
)
idea, real = st.tabs(["The idea", "Real embeddings"], key="view", bind="query-params")
if idea.open:
    with idea:
        show_figure("fig10")
        show_figure("triple")
if real.open:
    with real:
        show_real_embeddings()
