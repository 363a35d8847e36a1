"""The Triangle page's second tab: a model's own number embeddings, or an uploaded table."""

from dataclasses import dataclass

import streamlit as st

from numviz.errors import InputError
from numviz.figures.evidence.embeddings import rare_figure, table_figure
from numviz.figures.evidence.embeddings_source import Source, from_file, from_model
from numviz.figures.settings import choice
from numviz.reading.embeddings import MOST_BYTES, MOST_ROWS, VALUES_TENSOR
from numviz.tokenizers import hub
from numviz.ui.models import ready
from numviz.ui.page import controls, literal, show_figure

UPLOAD = "upload"
_KEPT, _CHOOSER = "embeddings-upload", "embeddings-file"


def _origins() -> dict[str, str]:
    return {name: name for name in hub.offered_models()} | {UPLOAD: "Your own file"}


@dataclass(frozen=True)
class Origin:
    source: str = choice(next(iter(_origins())), _origins, "Embeddings")


def show_real_embeddings() -> None:
    origin = controls(Origin, "table").source
    try:
        source = _uploaded() if origin == UPLOAD else _from_hub(hub.require_listed(origin))
    except InputError as error:
        st.error(literal(error))
        return
    if source:
        rows, features = source.study.points.shape
        st.caption(literal(f"{rows:,} numbers of {features:,} features. {source.note}"))
        show_figure(table_figure(source))
        show_figure(rare_figure(source))


def _from_hub(name: str) -> Source | None:
    if not ready(name, weights=True):
        return None
    with st.spinner(literal(f"Loading {name}")):
        return from_model(name)


def _uploaded() -> Source | None:
    st.file_uploader(
        "A table of shape (tokens, features), as .npy or .safetensors",
        key=_CHOOSER,
        on_change=_read_upload,
        max_upload_size=MOST_BYTES // 10**6,
    )
    kept = st.session_state.get(_KEPT)
    if isinstance(kept, str):
        raise InputError(kept)
    if not kept:
        st.caption(
            f"Row i stands for the number i, up to {MOST_ROWS:,} rows. A .safetensors file may "
            f"also hold a tensor `{VALUES_TENSOR}` with each row's number, and NaN for a word."
        )
    return kept


def _read_upload() -> None:
    """Keep the table apart from the widget, which forgets its file when the tab is left."""
    file = st.session_state[_CHOOSER]
    try:
        st.session_state[_KEPT] = from_file(file.name, file.getvalue()) if file else None
    except InputError as error:
        st.session_state[_KEPT] = str(error)
