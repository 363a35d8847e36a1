import streamlit as st

from numviz.figures import get_figure
from numviz.ui.page import header, hidden, show_figure

race = get_figure("race")
header("Descent race", race.look_for)
show_figure("race", words=False)
if "text" not in hidden():
    st.latex(race.formula)
