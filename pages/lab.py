import streamlit as st

from numviz.server.training.order import training_is_on
from numviz.ui.lab import show_lab
from numviz.ui.lab_details import show_saved_run
from numviz.ui.page import header, show_figure

header(
    "Number lab",
    "Hide a number in a sentence, and train small models to guess it. Each way of writing and "
    "learning the number is a *decoder*. **E-Acc** is the share of guesses with the right power of "
    "ten, or *decade*, and **LogMAE** is how many decades they are off.",
)
if training_is_on():
    show_lab()
    show_saved_run()
else:
    st.info("Training is turned off on this server. On your own computer, `numviz bench` trains.")

st.subheader("Published on other data", anchor=False)
st.caption(
    "Table 1 of *Estimating Numbers without Regression*, as printed: BERT-base on the paper's own "
    "corpora, so not comparable with the scores of this lab. The dotted line is DExp."
)
show_figure("reported", words=False)
