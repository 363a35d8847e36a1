import streamlit as st

from numviz.figures import get_figure
from numviz.ui.page import header, hidden, show_figure

JOBS = {
    "lesson": ("Learn the ideas", "A guided lesson, from the first loss"),
    "own_loss": ("Examine your own loss, model or data", "Type a formula, or bring a file"),
    "landscape": ("Make the paper's figures", "Ten figures and a table, ready to print"),
}

header("numviz shows how losses and tokenizers treat numbers", get_figure("ball").lead)
if "nav" not in hidden():
    with st.container(horizontal=True, key="numviz_jobs"):
        for page, (job, offer) in JOBS.items():
            st.page_link(
                f"pages/{page}.py", label=f"**:primary[{job}]** :small[{offer}]", width="stretch"
            )
if any(name.startswith("home.") for name in st.query_params):  # A link to that figure.
    show_figure("home")
show_figure("ball", heading=False)
st.caption(
    "numviz follows two papers, *Number Value Loss in LLMs and N-adic Tokenization* and "
    "*Estimating Numbers without Regression*. Everything is computed from the formulas, and the "
    "address bar always holds the settings."
)
