import streamlit as st

from numviz.ui.page import header, show_figure
from numviz.ui.playground import show_own_playground

header(
    "Playground",
    "A small network learns a curve that spans many decades (factors of ten), once under each "
    "loss, from the same start. Press play: it learns only the points that its loss listens to. "
    "Or bring a table, and find out which loss suits it.",
)
made_up, own = st.tabs(["Made-up data", "Your own data"], key="data", bind="query-params")
if made_up.open:
    with made_up:
        show_figure("playground", words=False)
if own.open:
    with own:
        show_own_playground()
