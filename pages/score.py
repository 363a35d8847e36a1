import streamlit as st

from numviz.analysis.scoring import ScoreSettings
from numviz.errors import InputError
from numviz.ui import kept
from numviz.ui.page import controls, header
from numviz.ui.score import Places, show_scores
from numviz.ui.score_reading import is_large, read_upload, show_error, uploads

header(
    "Which model predicts better?",
    "Bring a table of targets and predictions, which stays on this server for this tab.",
)
file_side, chart_side = st.columns([2, 3], gap="medium")
st.space()
reading_place = st.container()
cards_side, options_side = st.columns([2, 3], gap="medium")
with file_side:
    file, truth = uploads()
with options_side:
    settings = controls(ScoreSettings, "score")


def show_results() -> None:
    with reading_place:
        reading = read_upload(file, truth, settings, st.container(gap="xsmall"))
    show_scores(*reading, settings, Places(file_side, chart_side, cards_side))


if not any(upload and upload.is_lost for upload in (file, truth)):
    try:
        # One large table at a time is in memory, and it is let go before the next one's turn.
        with kept.heavy(is_large()):
            show_results()
    except InputError as error:
        with chart_side:
            show_error(error, file, truth)
