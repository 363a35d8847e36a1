import streamlit as st

from numviz.ui.page import header, show_figure

header(
    "numviz",
    "Language models get numbers wrong. To cross-entropy, 999 is as far from 1000 as 7 is, and a "
    "tokenizer cuts numbers into pieces that forget their size. See what the proposed losses and "
    "tokenizers do before you train with them.",
)
show_figure("home")

WAYS_ON = {
    "lesson": ("Take the guided lesson", "Ten questions. Predict, then see the computed answer."),
    "landscape": ("Walk through the paper", "Figures 1–10 and Table 1, on live sliders."),
    "explorer": ("Explore the gradients", "What each loss tells an optimiser, and where it fails."),
}
for column, (page, (label, text)) in zip(st.columns(3, border=True), WAYS_ON.items(), strict=True):
    column.page_link(f"pages/{page}.py", label=f"**{label}** →")
    column.caption(text)

st.caption(
    "numviz follows two papers: *Number Value Loss in LLMs and N-adic Tokenization* (MALL, NST "
    "and the figures) and *Estimating Numbers without Regression* (the number lab). Everything "
    "is computed from the formulas, and the address bar always holds the settings."
)
