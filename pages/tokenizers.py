import streamlit as st

from numviz.analysis.aggregation import TokenizerSettings, splits
from numviz.reading import read_number
from numviz.ui.chips import show_splits
from numviz.ui.page import controls, header, how_to_read, literal

header(
    "How a number is cut into tokens",
    "Type a number, and see under each of its tokens the value that a loss sees.",
)
settings = controls(TokenizerSettings, "tokens")
if note := read_number(settings.number).note:
    st.caption(literal(note))
with st.spinner("Loading the tokenizers"):
    found = splits(settings.number, settings.real)
show_splits(found)
with how_to_read():
    st.markdown(
        "Under BPE a token is worth the same wherever it stands. Under NST it carries its "
        "magnitude, so the values of a number's tokens add up to the number."
    )
st.page_link("pages/your_text.py", label=":primary[Try it on a text of your own →]")
