import streamlit as st

from numviz.figures import get_figure
from numviz.ui.page import header, show_figure

header("Roll a prediction downhill", get_figure("ball").look_for)
st.page_link("pages/lesson.py", label=":primary[**New here? Start the lesson →**]")
if any(name.startswith("home.") for name in st.query_params):  # A link to that figure.
    show_figure("home")
show_figure("ball", words=False)

WAYS_ON = {
    "race": ("Race the losses", "Several balls at once, under four optimisers."),
    "own_loss": ("Bring your own loss", "Type a formula, and get sliders and a verdict."),
    "landscape": ("Walk through the paper", "Its ten figures and its table, on live sliders."),
}
for column, (page, (label, text)) in zip(st.columns(3, border=True), WAYS_ON.items(), strict=True):
    column.page_link(f"pages/{page}.py", label=f"**{label}** →")
    column.caption(text)

st.caption(
    "numviz shows what a numeric loss and a tokenizer do before you train with them. It follows "
    "two papers, *Number Value Loss in LLMs and N-adic Tokenization* and *Estimating Numbers "
    "without Regression*. Everything is computed from the formulas, and the address bar always "
    "holds the settings."
)
