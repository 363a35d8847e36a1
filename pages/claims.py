import streamlit as st

from numviz.analysis.claims import check_claims
from numviz.figures.evidence.claims import TURNS, LedgerSettings
from numviz.ui.claims import show_cards, show_overview
from numviz.ui.page import controls, header, show_figure

header(
    "The claims ledger",
    "Statements of the two papers, each recomputed and judged by a stated criterion. Move MALL's "
    "constants to find where they stop holding.",
)
results = check_claims(**controls(LedgerSettings, "claims").constants)
show_overview(results)
show_figure(TURNS)
show_cards(results)
st.divider()
for figure in ("vocabulary", "deferred", "interval", "reported"):
    show_figure(figure)
