import streamlit as st

from numviz.ui.page import show_figure

show_figure("boundary")
st.page_link("pages/next_number.py", label=":primary[See what a real model believes →]")
