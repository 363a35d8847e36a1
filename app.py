"""The app's entry point and navigation. Start it with `numviz app` or `streamlit run app.py`."""

import streamlit as st

from numviz.server import lifecycle
from numviz.ui import shell
from numviz.ui.navigation import Navigation, Sections

# Each sidebar entry's file in pages/, which is also its address; or several, with their tabs.
SECTIONS: Sections = {
    "Learn": {"Home": "home", "Guided lesson": "lesson", "Playground": "playground"},
    "The paper's figures": {
        "MALL's landscape · 1, 2": "landscape",
        "Sums over tokens · 3–5": {"aggregation": "Sums over tokens", "no_go": "No-Go theorem"},
        "MALL and baselines · 6–9": "baselines",
        "Triangle Loss · 10": "triangle",
        "Table 1": "table",
        "Tokens and phantoms": {"tokenizers": "Tokenizers", "boundary": "Phantom numbers"},
    },
    "Explore": {
        "Gradients": {"explorer": "Explorer", "race": "Descent race", "logits": "Logit view"},
        "Claims ledger": "claims",
        "Number lab": {"lab": "Train decoders", "number_line": "Number line"},
    },
    "Your own work": {
        "Your own loss or model": {
            "own_loss": "Report card",
            "your_model": "Your model's landscape",
            "tuner": "Tune MALL",
        },
        "Score predictions": "score",
    },
}


def main() -> None:
    navigation = Navigation(SECTIONS)
    shell.run(navigation.pages(), navigation.show_tabs)


app = st.App(
    main, routes=lifecycle.routes(), middleware=lifecycle.middleware(), lifespan=lifecycle.lifespan
)
