import streamlit as st

from numviz.figures.evidence.score import ScoreSettings
from numviz.ui.page import controls, header
from numviz.ui.score import score, show_scores
from numviz.ui.score_reading import read_upload, uploads

header(
    "Score your predictions",
    "MALL and the usual metrics for your own models, from numbers or written answers. The file "
    "stays on this server, for this tab only.",
)
file_side, options_side = st.columns(2, gap="medium")
with file_side:
    file, truth = uploads()
with options_side:
    settings = controls(ScoreSettings, "score")
if not any(upload and upload.is_lost for upload in (file, truth)):
    inputs, key = read_upload(file, truth, settings)
    show_scores(score(inputs, key, settings), settings.interval)
