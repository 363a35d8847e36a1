import streamlit as st

from numviz.analysis.claims import TURNS, LedgerSettings, check_claims
from numviz.ui.claims import show_ledger
from numviz.ui.page import controls, header, show_figure

header(
    "The claims ledger",
    "Statements of the two papers, each recomputed and judged by a stated criterion. Click one "
    "for its evidence. Move the constants of MALL to find where they stop holding.",
)
results = check_claims(None, **controls(LedgerSettings, "claims").bound("mall").constants)
show_ledger(results)
st.divider()
show_figure(TURNS)
for figure in ("vocabulary", "deferred", "interval", "reported"):
    show_figure(figure)
