"""Triangle repair on a model's own number embeddings, or an uploaded table."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, cast

import streamlit as st

from numviz.analysis.embeddings import (
    Source,
    TableSettings,
    from_file,
    from_model,
    model_file,
    rare_figure,
    table_figure,
)
from numviz.errors import InputError
from numviz.figures.settings import choice
from numviz.reading.embeddings import MOST_BYTES, MOST_ROWS, VALUES_TENSOR
from numviz.tokenizers import hub
from numviz.ui import examples, kept
from numviz.ui.models import ready
from numviz.ui.page import controls, literal, show_figure

UPLOAD = "upload"
_FILE, _TABLE = "embeddings-file", "embeddings-table"
_LARGE_BYTES = 5 * 10**6


def _origins() -> dict[str, str]:
    return {name: name for name in hub.offered_models()} | {UPLOAD: "Your own file"}


@dataclass(frozen=True)
class Origin:
    source: str = choice(next(iter(_origins())), _origins, "Embeddings")


class _Borrowed:
    """Stands for a table in the session's figures, so that it goes when it is no longer kept."""

    def __init__(self, source: Source) -> None:
        self._source = weakref.ref(source)

    def __getattr__(self, name: str) -> Any:
        if (source := self._source()) is None:
            raise InputError("The server has lost this table. Reload the page.")
        return getattr(source, name)


def show_real_embeddings() -> None:
    origin = controls(Origin, "table").source
    try:
        if origin == UPLOAD:
            _show_upload()
        elif ready(origin, weights=True):
            with st.spinner(literal(f"Loading {origin}")):
                source = from_model(origin)
            _show(
                source, f"{PurePath(origin).name}-repaired.safetensors", lambda: model_file(origin)
            )
        else:
            _show_example()
    except InputError as error:
        st.error(literal(error))


def _show_upload() -> None:
    label = "A table of shape (tokens, features), as .npy or .safetensors"
    upload = kept.uploader(_FILE, label, MOST_BYTES, check=_read, results=(_TABLE,))
    if upload is None:
        _show_example()
        st.caption(
            f"Row i stands for the number i, up to {MOST_ROWS:,} rows. A .safetensors file may "
            f"also hold a tensor `{VALUES_TENSOR}` with each row's number, and NaN for a word."
        )
    elif not upload.is_lost:
        name = f"repaired-{upload.name}"
        _show(cast(Source, _Borrowed(_read(upload))), name, upload.read)


def _show_example() -> None:
    st.caption("A made-up table is shown for now.")
    show_figure(table_figure(examples.embeddings()), key="example", heading=False)


def _read(upload: kept.Upload) -> Source:
    def read() -> Source:
        return from_file(upload.name, upload.read())

    return kept.result(_TABLE, upload.id, read, is_large=upload.size > _LARGE_BYTES)


def _show(source: Source, file_name: str, file: Callable[[], bytes]) -> None:
    def repaired(settings: TableSettings) -> bytes:
        return source.repaired_file(file(), settings.treatments[-1])

    rows, features = source.study.points.shape
    show_figure(figure := table_figure(source), heading=False)
    st.caption(literal(f"{rows:,} numbers of {features:,} features. {source.note}"))
    with st.container(horizontal=True, vertical_alignment="center"):
        is_large = source.nbytes > _LARGE_BYTES
        kept.download_button(
            "↓ Repaired table", file_name, repaired, is_large=is_large, figure=figure
        )
        st.caption("With the steps and α above. Rows that are not numbers stay as they are.")
    show_figure(rare_figure(source))
