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
        try:
            _paste()
        except InputError as error:
            st.error(literal(error))
    with uploading:
        label = "Or upload a table (CSV, Excel or JSON)"
        upload = kept.uploader(FILE, label, MOST_BYTES, results=(POINTS,))
    if upload and not upload.is_lost:
        own = _read(upload)
        for note in own.notes:
            st.caption(literal(note))
        show_figure(own_playground(own.data), key="own", words=False)


def _paste() -> None:
    with st.form("numviz-paste", border=False):
        text = st.text_area(
            "Paste two columns: an input, then the value to learn",
            kept.text(FILE),
            key="numviz-pasted",
            placeholder="day\tcells\n1\t20\n2\t750",
            height=90,
        ).strip()
        if st.form_submit_button("Train on these rows") and text:
            # Not the field's own limit, past which a browser ignores a paste in silence.
            if len(text) > MOST_PASTED:
                raise InputError(
                    f"The pasted text has {len(text):,} characters, and the limit is "
                    f"{MOST_PASTED:,}. Upload it as a file."
                )
            kept.keep_text(FILE, PASTED, text)


def _read(upload: kept.Upload) -> OwnData:
    """Show the choices that are about this file. They stay in reach when it cannot be read."""
    x_place, swap_place, y_place, mark_place = st.columns([3, 1.2, 3, 3])
    choose, settings = functools.partial(kept.setting, upload), upload.settings
    with mark_place:
        mark = choose("decimal", st.selectbox, "Decimal mark", list(MARKS), format_func=MARKS.get)
    if "columns" not in settings:
        starts, x, y = numeric_columns(upload.read())
        settings.update(
            columns=list(starts), starts=list(starts.values()), roles=["x", "y"], x=x, y=y
        )
    with swap_place:
        st.space("small")
        if st.button("Swap", icon=":material/swap_horiz:"):
            settings["roles"] = settings["roles"][::-1]

    def column(role: str, label: str) -> str:
        name = str(choose(role, st.selectbox, label, settings["columns"]))
        cells = settings["starts"][settings["columns"].index(name)]
        st.caption(literal(f"It begins {'; '.join(cells)}"))
        return name

    with x_place:
        x = column(settings["roles"][0], "Input")
    with y_place:
        y = column(settings["roles"][1], "Value to learn")
    key = upload.id, x, y, mark
    return kept.result(POINTS, key, lambda: read_own_data(upload.read(), x, y, mark))
