import streamlit as st

from numviz.analysis.landscape import MOST_BYTES, Landscape, open_landscape
from numviz.ui import examples, kept
from numviz.ui.page import header, show_figure

_FILE, _SURFACE = "landscape-file", "landscape-surface"
_RECIPE = """import numviz

surface = numviz.loss_landscape(model, loader, ["mall", "mse"])
surface.save("surface.json")"""


def read(upload: kept.Upload) -> Landscape:
    return kept.result(_SURFACE, upload.id, lambda: open_landscape(upload.read()))


header(
    "Your model's loss landscape",
    "See how each loss changes when a model's weights move away from where training left them.",
)
upload = kept.uploader(_FILE, "A saved landscape", MOST_BYTES, check=read, results=(_SURFACE,))
if upload is None:
    st.caption("A small made-up model is shown for now.")
    show_figure(examples.landscape().figure, key="example", heading=False, chart_words="MALL MSE")
elif not upload.is_lost:
    show_figure(read(upload).figure, heading=False)
header("Save your own", "Run this beside your model, for a file with no code and no weights.")
st.code(_RECIPE)
