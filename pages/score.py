import streamlit as st

from numviz.analysis.scoring import ScoreSettings
from numviz.errors import InputError
from numviz.ui import kept
from numviz.ui.page import controls, header
from numviz.ui.score import show_scores
from numviz.ui.score_reading import is_large, read_upload, show_error, uploads

header(
    "Score your predictions",
    "MALL and the usual metrics for your own models. The file stays on this server, for this tab.",
)
file_side, reading_side = st.columns([2, 3], gap="medium")
questions = st.container()
verdict_side, options_side = st.columns([3, 2], gap="medium")
with file_side:
    file, truth = uploads()
with options_side:
    settings = controls(ScoreSettings, "score")


def show_results() -> None:
    with questions:
        reading = read_upload(file, truth, settings, reading_side.container(gap="xsmall"))
    show_scores(*reading, settings, verdict_side)


if not any(upload and upload.is_lost for upload in (file, truth)):
    try:
        # One large table at a time is in memory, and it is let go before the next one's turn.
        with kept.heavy(is_large()):
            show_results()
    except InputError as error:
        with questions:
            show_error(error, file, truth)
