import streamlit as st

from numviz.ui.page import header, show_figure
from numviz.ui.terms import glossary

header("The losses side by side", "Nine errors from the paper, and any that you add.")
show_figure("table1")
st.caption(glossary("MSE MAE MSLE MALL T1 T2 NST BPE"))
