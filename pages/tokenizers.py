import streamlit as st

from numviz.analysis.aggregation import TokenizerSettings, splits
from numviz.errors import InputError
from numviz.reading import read_number
from numviz.ui.audit import show_audit
from numviz.ui.chips import show_splits
from numviz.ui.page import controls, header, literal

header(
    "Tokenizers",
    "Under each token is the value that a number loss sees. Under BPE a token is worth the same "
    "wherever it stands. Under NST it carries its magnitude, so the values of a number's tokens "
    "add up to the number.",
)
settings = controls(TokenizerSettings, "tokens")
try:
    if note := read_number(settings.number).note:
        st.caption(literal(note))
    with st.spinner("Loading the tokenizers"):
        found = splits(settings.number, settings.real)
    show_splits(found)
except InputError as error:  # A mistyped number does not take the audit away.
    st.error(literal(error))
show_audit()
