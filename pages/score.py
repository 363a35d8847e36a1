import streamlit as st

from numviz.figures.evidence.score import ScoreSettings
from numviz.ui.page import controls, header
from numviz.ui.score import score_upload, show_scores, upload

header(
    "Score your predictions",
    "MALL and the usual metrics for your own model, and the rows behind them. The file stays in "
    "this server's memory, for your session only.",
)
file_side, options_side = st.columns(2, gap="medium")
with file_side:
    name, data = upload()
with options_side:
    settings = controls(ScoreSettings, "score")
show_scores(score_upload(name, data, settings), settings.interval)
