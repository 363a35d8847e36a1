import streamlit as st

from numviz.ui.page import show_figure

show_figure("playground")
st.page_link("pages/your_table.py", label=":primary[Try it on a table of your own →]")
