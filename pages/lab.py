import streamlit as st

from numviz.jobs import training_is_on
from numviz.ui.lab import show_lab
from numviz.ui.lab_details import show_saved_run
from numviz.ui.page import header, show_figure
from numviz.ui.terms import spell_out

header(
    "Which way of writing numbers wins?",
    "Train small models to guess a hidden number, as in *A horse measures about [MASK] metres*.",
)
if training_is_on():
    show_lab()
else:
    st.info("Training is turned off on this server. On your own computer, `numviz bench` trains.")
st.caption("As published for BERT on other data, so not comparable with the scores of this lab:")
show_figure("reported", heading=False)
st.markdown(
    spell_out(
        "Each way of writing and learning the number is a *decoder*. **E-Acc** is the share of "
        "guesses in the right *decade*, or power of ten, and **LogMAE** is how many decades they "
        "are off."
    )
)
if training_is_on():
    show_saved_run()
