"""The playground on two columns that a visitor pastes or uploads."""

import functools

import streamlit as st

from numviz.analysis.playground.own import MOST_BYTES, OwnData, numeric_columns, read_own_data
from numviz.errors import InputError
from numviz.figures.gradients.playground import own_playground
from numviz.ui import kept
from numviz.ui.page import literal, show_figure

FILE, POINTS, PASTED = "playground-file", "playground-points", "pasted rows"
MOST_PASTED = 100_000
MARKS = {None: "As the file shows", "point": "Point: 1,234.5", "comma": "Comma: 1.234,5"}


def show_own_playground() -> None:
    pasting, uploading = st.columns(2)
    with pasting:
        _paste()
    with uploading:
        label = "Or upload a table (CSV, Excel or JSON)"
        upload = kept.uploader(FILE, label, MOST_BYTES, results=(POINTS,))
    if upload and not upload.is_lost:
        own = _read(upload)
        for note in own.notes:
            st.caption(literal(note))
        show_figure(own_playground(own.data), key="own", words=False)


def _paste() -> None:
    def keep() -> None:
        if text := st.session_state["numviz-pasted"].strip():
            try:
                upload = kept.Upload(PASTED, text.encode())
                kept.put(FILE, upload, name=PASTED, memory=0, disk=upload.size)
            except InputError as error:
                st.error(literal(error))

    held = kept.get(FILE)
    if held and held.name == PASTED:
        st.session_state.setdefault("numviz-pasted", held.read().decode())
    with st.form("numviz-paste", border=False):
        st.text_area(
            "Paste two columns: an input, then the value to learn",
            max_chars=MOST_PASTED,
            key="numviz-pasted",
            placeholder="day\tcells\n1\t20\n2\t750",
            height=90,
        )
        st.form_submit_button("Train on these rows", on_click=keep)


def _read(upload: kept.Upload) -> OwnData:
    """Show the choices that are about this file. They stay in reach when it cannot be read."""
    x_place, y_place, mark_place = st.columns(3)
    choose = functools.partial(kept.setting, upload)
    with mark_place:
        mark = choose("decimal", st.selectbox, "Decimal mark", list(MARKS), format_func=MARKS.get)
    if "columns" not in upload.settings:
        columns, x, y = numeric_columns(upload.read())
        upload.settings.update(columns=columns, x=x, y=y)
    columns = upload.settings["columns"]
    with x_place:
        x = str(choose("x", st.selectbox, "Input", columns))
    with y_place:
        y = str(choose("y", st.selectbox, "Value to learn", columns))
    key = upload.id, x, y, mark
    return kept.result(POINTS, key, lambda: read_own_data(upload.read(), x, y, mark))
