"""The playground on two columns that a visitor pastes or uploads."""

from typing import Any

import streamlit as st

from numviz.analysis.playground import (
    MOST_BYTES,
    OwnData,
    numeric_columns,
    own_playground,
    read_own_data,
)
from numviz.errors import InputError
from numviz.reading.questions import for_page
from numviz.reading.tables import ReadOptions
from numviz.ui import kept, score_controls
from numviz.ui.page import literal, show_figure
from numviz.ui.questions import ask, change_settings

FILE, COLUMNS, POINTS = "playground-file", "playground-columns", "playground-points"
PASTED, MOST_PASTED = "pasted rows", 100_000
CONTROLS = score_controls.CONTROLS | {"keep_totals": "Totals are data"}


def show_own_playground() -> None:
    pasting, uploading = st.columns(2)
    with pasting:
        try:
            _paste()
        except InputError as error:
            st.error(literal(error))
    with uploading:
        label = "Or upload a table (CSV, Excel or JSON)"
        upload = kept.uploader(FILE, label, MOST_BYTES, results=(COLUMNS, POINTS))
    if not upload or upload.is_lost:
        return
    try:
        own = _read(upload)
    except InputError as error:
        ask(error, upload, CONTROLS)
        return
    for note in own.notes:
        st.caption(literal(for_page(note, CONTROLS)))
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
    columns_place = st.container()
    more = st.expander("How the table is read").container(
        horizontal=True, vertical_alignment="bottom"
    )
    options = score_controls.ask_layout(upload, more, more)
    typed: dict[str, Any] = {
        "accept_new_options": True,
        "placeholder": "A line or a label",
        "width": 220,
    }
    leave_out = kept.setting(
        upload, "leave_out", more.multiselect, CONTROLS["leave_out"], [], **typed
    )
    keep_totals = kept.setting(upload, "keep_totals", more.checkbox, CONTROLS["keep_totals"])
    with columns_place:
        x, y = _choose_columns(upload, options)
    choices = x, y, options, tuple(map(str, leave_out)), keep_totals
    return kept.result(
        POINTS, (upload.id, *choices), lambda: read_own_data(upload.read(), *choices)
    )


def _choose_columns(upload: kept.Upload, options: ReadOptions) -> tuple[str, str]:
    key, chosen = (upload.id, options), upload.settings
    starts, x, y = kept.result(COLUMNS, key, lambda: numeric_columns(upload.read(), options))
    if not {chosen.get("x"), chosen.get("y")} <= starts.keys():
        change_settings(upload, {"x": x, "y": y})
    x_place, swap_place, y_place = st.columns([4, 1, 4], vertical_alignment="center")
    if swap_place.button("Swap", icon=":material/swap_horiz:", width="stretch"):
        change_settings(upload, {"x": chosen["y"], "y": chosen["x"]})
    for name, label, place in (("x", "Input", x_place), ("y", "Value to learn", y_place)):
        kept.setting(upload, name, place.selectbox, label, list(starts))
        place.caption(literal(f"It begins {'; '.join(starts[chosen[name]])}"))
    return chosen["x"], chosen["y"]
