import streamlit as st

from numviz.analysis.landscape import MOST_BYTES, Landscape, open_landscape
from numviz.ui import kept
from numviz.ui.page import header, show_figure

_FILE, _SURFACE = "landscape-file", "landscape-surface"
_RECIPE = """import numviz

surface = numviz.loss_landscape(model, loader, ["mall", "mse"])
surface.save("surface.json")"""


def read(upload: kept.Upload) -> Landscape:
    return kept.result(_SURFACE, upload.id, lambda: open_landscape(upload.read()))


header(
    "Your model's loss landscape",
    "Compute it beside your model, under MALL or any other loss, and open the saved file here. "
    "The file holds no code and no weights.",
)
figure_place = st.container()
upload = kept.uploader(_FILE, "A saved landscape", MOST_BYTES, check=read, results=(_SURFACE,))
if upload is None:
    st.code(_RECIPE)
elif not upload.is_lost:
    with figure_place:
        show_figure(read(upload).figure, words=False)
