"""The app's entry point and navigation. Start it with `numviz app` or `streamlit run app.py`."""

import streamlit as st

from numviz.server import lifecycle
from numviz.ui import shell
from numviz.ui.navigation import Navigation, Sections

# Each sidebar entry's file in pages/, which is also its address; or several, with their tabs.
SECTIONS: Sections = {
    "": {"Home": "home"},
    "Learn the ideas": {
        "Guided lesson": "lesson",
        "Playground": "playground",
        "Losses and slopes": {"race": "Descent race", "explorer": "Explorer", "logits": "Logits"},
        "Numbers as tokens": {
            "tokenizers": "Tokenizers",
            "boundary": "Phantoms",
            "no_go": "No-Go theorem",
            "number_line": "Number line",
        },
    },
    "Examine your own": {
        "Your loss": {"own_loss": "Report card", "tuner": "Tuner"},
        "Your model": {
            "your_model": "Landscape",
            "score": "Predictions",
            "next_number": "Next number",
            "embeddings": "Embeddings",
        },
        "Your data": {"your_table": "A table", "your_text": "A text", "lab": "Number lab"},
    },
    "Make the paper's figures": {
        "Figures and table": {
            "landscape": "Figures 1–2: the loss",
            "aggregation": "3–5: sums over tokens",
            "baselines": "6–9: baselines",
            "triangle": "10: Triangle Loss",
            "table": "Table 1",
        },
        "Claims ledger": "claims",
    },
}
# Addresses that earlier releases gave out, as a page, a parameter and its value.
MOVED = {
    ("playground", "data", "Your own data"): "your_table",
    ("triangle", "view", "Real embeddings"): "embeddings",
}


def main() -> None:
    navigation = Navigation(SECTIONS, MOVED)
    shell.run(navigation.pages(), navigation.show)


app = st.App(
    main, routes=lifecycle.routes(), middleware=lifecycle.middleware(), lifespan=lifecycle.lifespan
)
