"""The app's entry point and navigation. Start it with `numviz app` or `streamlit run app.py`."""

import streamlit as st

from numviz.server import lifecycle
from numviz.ui import shell

# Each page's file in pages/, which is also its address, and its title.
SECTIONS = {
    "": {"home": "Home", "lesson": "Guided lesson"},
    "The paper's figures": {
        "landscape": "MALL's landscape · 1, 2",
        "tokenizers": "Tokenizers",
        "aggregation": "Sums over tokens · 3–5",
        "no_go": "No-Go theorem",
        "baselines": "MALL and baselines · 6–9",
        "table": "Table 1",
        "boundary": "Softmax boundary",
        "triangle": "Triangle Loss · 10",
    },
    "Gradients": {"explorer": "Explorer", "race": "Descent race", "logits": "Logit view"},
    "Evidence": {"claims": "Claims ledger", "number_line": "Number line", "lab": "Number lab"},
    "Your own data": {
        "own_loss": "Your own loss",
        "score": "Score predictions",
        "tuner": "Tune MALL",
    },
}


def main() -> None:
    shell.run(
        {
            section: [st.Page(f"pages/{name}.py", title=title) for name, title in pages.items()]
            for section, pages in SECTIONS.items()
        }
    )


app = st.App(
    main, routes=lifecycle.routes(), middleware=lifecycle.middleware(), lifespan=lifecycle.lifespan
)
