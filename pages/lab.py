import streamlit as st

from numviz.jobs import training_is_on
from numviz.ui.lab import show_lab
from numviz.ui.lab_details import show_saved_run
from numviz.ui.page import header, show_figure
from numviz.ui.terms import glossary, spell_out

header(
    "Number lab",
    "Train small models to guess a hidden number, as in *A horse measures about [MASK] metres*. "
    "Each way of writing and learning the number is a *decoder*. **E-Acc** is the share of guesses "
    "in the right *decade*, or power of ten, and **LogMAE** is how many decades they are off.",
)
if training_is_on():
    show_lab()
    show_saved_run()
else:
    st.info("Training is turned off on this server. On your own computer, `numviz bench` trains.")

st.subheader("Published on other data", anchor=False)
st.caption(
    spell_out(
        "Table 1 of *Estimating Numbers without Regression*, as printed: BERT-base on the paper's "
        "own corpora, so not comparable with the scores of this lab. The dotted line is DExp."
    )
)
show_figure("reported", words=False)
st.caption(glossary("DExp Vocab-AM Vocab-GM Vocab-21 E-Acc LogMAE"))
