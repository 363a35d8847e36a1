import streamlit as st

from numviz.ui.page import show_figure

show_figure("fig10")
show_figure("triple")
st.page_link("pages/embeddings.py", label=":primary[Try it on real embeddings →]")
