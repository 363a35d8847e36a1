"""The playground on a table that a visitor pastes or uploads."""

from dataclasses import replace
from typing import Any

import streamlit as st

from numviz.analysis.comparison import FEWEST_ROWS
from numviz.analysis.playground import LIMITS, Columns, list_columns, own_playground, read_own_data
from numviz.errors import InputError
from numviz.reading.questions import for_page
from numviz.ui import comparison, examples, kept, score_controls
from numviz.ui.page import literal, show_figure
from numviz.ui.questions import ask, change_settings

FILE, COLUMNS, POINTS = "playground-file", "playground-columns", "playground-points"
PASTED, MOST_PASTED = "pasted rows", 100_000
CONTROLS = score_controls.CONTROLS | {"keep_totals": "Totals are data"}
COMPARE, WATCH = "Which loss suits it?", "Watch one input being learnt"


def show_own_playground() -> None:
    uploading, pasting = st.columns(2)
    with pasting, st.expander("Or paste rows", expanded=bool(kept.text(FILE))):
        try:
            _paste()
        except InputError as error:
            st.error(literal(error))
    with uploading:
        label = f"Up to {LIMITS.rows:,} rows of CSV, Excel, JSON or Parquet"
        results = (COLUMNS, POINTS, *comparison.SLOTS)
        upload = kept.uploader(FILE, label, LIMITS.file_bytes, results=results)
    comparison.forget_other_tables(upload)
    if upload is None:
        st.caption("A made-up table of cell counts is shown for now.")
        example = read_own_data(examples.table(), "day", "cells")
        show_figure(own_playground(example.data), key="example", heading=False)
    elif not upload.is_lost:
        try:
            _show_table(upload)
        except InputError as error:
            ask(error, upload, CONTROLS)


def _paste() -> None:
    with st.form("numviz-paste", border=False):
        text = st.text_area(
            "Paste two columns or more: the inputs, then the value to learn",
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


def _show_table(upload: kept.Upload) -> None:
    top = st.container()
    reading = _ask_reading(upload)
    options = reading["options"]
    columns = kept.result(
        COLUMNS, (upload.id, options), lambda: list_columns(upload.read(), options)
    )
    with top:
        is_compared = _ask_task(upload, columns) == COMPARE
        choices = (_choose_inputs if is_compared else _choose_pair)(upload, columns) | reading
    if is_compared:
        file = None if kept.text(FILE) else upload.name
        comparison.show_comparison(upload, file, choices, CONTROLS)
        return
    key = upload.id, *choices.values()
    own = kept.result(POINTS, key, lambda: read_own_data(upload.read(), **choices))
    for note in own.notes:
        st.caption(literal(for_page(note, CONTROLS)))
    show_figure(own_playground(own.data), key="own", heading=False)


def _ask_reading(upload: kept.Upload) -> dict[str, Any]:
    """These choices stay in reach when the file cannot be read."""
    more = st.expander("How the table is read").container(
        horizontal=True, vertical_alignment="bottom"
    )

    def field(name: str, widget: Any, *args: Any, **options: Any) -> Any:
        return kept.setting(upload, name, widget, CONTROLS[name], *args, **options)

    typed = {"accept_new_options": True, "placeholder": "A line or a label", "width": 220}
    return {
        "options": replace(score_controls.ask_layout(upload, more, more), limits=LIMITS),
        "leave_out": tuple(map(str, field("leave_out", more.multiselect, [], **typed))),
        "keep_totals": field("keep_totals", more.checkbox),
        "same_unit": field("same_unit", more.checkbox),
    }


def _ask_task(upload: kept.Upload, columns: Columns) -> str:
    """Settings that name a column which this header or sheet lacks start afresh."""
    chosen = upload.settings
    named = {*chosen.get("ignore", ()), *chosen.get("categories", ())}
    has_pair = {chosen.get("x") or columns.y, chosen.get("y")} <= columns.numeric.keys()
    if not (has_pair and named <= {*columns.names}):
        is_large = columns.rows >= FEWEST_ROWS and len(columns.names) > 2
        fresh = {"x": columns.x, "y": columns.y, "ignore": [], "categories": []}
        change_settings(upload, fresh | {"task": COMPARE if is_large else WATCH})
    if not columns.x:
        return COMPARE
    shape = {"horizontal": True, "label_visibility": "collapsed"}
    return str(kept.setting(upload, "task", st.radio, "Task", [COMPARE, WATCH], **shape))


def _choose_inputs(upload: kept.Upload, columns: Columns) -> dict[str, Any]:
    first, *others = st.columns(3)
    choices: dict[str, Any] = {"target": _choose(upload, columns, "y", "Value to learn", first)}
    lists = {
        "ignore": ("Do not learn from", columns.names),
        "categories": ("Numbers that are only labels", list(columns.numeric)),
    }
    for place, (name, (label, names)) in zip(others, lists.items(), strict=True):
        chosen = kept.setting(upload, name, place.multiselect, label, names, placeholder="None")
        choices[name] = tuple(chosen)
    return choices


def _choose_pair(upload: kept.Upload, columns: Columns) -> dict[str, Any]:
    x_place, swap_place, y_place = st.columns([4, 1, 4], vertical_alignment="center")
    if swap_place.button("Swap", icon=":material/swap_horiz:", width="stretch"):
        change_settings(upload, {"x": upload.settings["y"], "y": upload.settings["x"]})
    return {
        "x": _choose(upload, columns, "x", "Input", x_place),
        "y": _choose(upload, columns, "y", "Value to learn", y_place),
    }


def _choose(upload: kept.Upload, columns: Columns, name: str, label: str, place: Any) -> str:
    chosen: str = kept.setting(upload, name, place.selectbox, label, list(columns.numeric))
    place.caption(literal(f"It begins {'; '.join(columns.numeric[chosen])}"))
    return chosen
