"""The scoring page's parts: the upload, the choice of columns, and the results."""

import contextlib
import math
import threading
from collections.abc import Callable, Hashable
from typing import TypeVar

import streamlit as st

from numviz.analysis.scoring import (
    EXPECTED,
    Scores,
    choose_columns,
    per_row_csv,
    score_table,
    summary,
    tables,
)
from numviz.errors import InputError
from numviz.figures.chart import Chart, Table
from numviz.figures.evidence.score import ScoreSettings, by_decade, example_file, over_landscape
from numviz.reading.tables import UPLOAD_LIMITS, ReadOptions, read_table
from numviz.reading.tables import Table as FileTable
from numviz.ui.page import literal, show_chart

T = TypeVar("T")
ROWS_LISTED, PROBLEMS_LISTED = 10, 100

# A class may upload at the same moment, and a large file needs many times its size while read.
_large_files = threading.Lock()
_LARGE_BYTES, _LARGE_ROWS = 10**6, 50_000


def upload() -> tuple[str, bytes]:
    """The visitor's file, or else the example, and a name that changes with it."""
    file = st.file_uploader(
        "Targets and predictions as CSV, TSV, JSON, JSON Lines or .xlsx",
        max_upload_size=UPLOAD_LIMITS.file_bytes // 10**6,
    )
    if file is None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("A made-up file is shown for now.", width="content")
            st.download_button(
                "↓ Download it", example_file(), "example.csv", on_click="ignore", type="tertiary"
            )
        return "example", example_file()
    return file.file_id, file.getvalue()


def score_upload(name: str, data: bytes, s: ScoreSettings) -> Scores:
    """Read the file, offer its columns, and score the chosen ones."""
    decimal, separator = (None if mark == "auto" else mark for mark in (s.decimal, s.separator))
    encoding, sheet = s.encoding.strip() or None, s.sheet.strip() or None
    options = ReadOptions(decimal, separator, encoding, sheet, UPLOAD_LIMITS)

    def read() -> FileTable:
        with _in_turn(len(data) > _LARGE_BYTES):
            return read_table(data, EXPECTED, options)

    table = _remembered("table", (name, options), read)
    target, predictions = _pick_columns(table, name)

    def score() -> Scores:
        base = math.e if s.base == "e" else 10
        choices = {"scheme": s.scheme, "base": base, **s.constants}
        with _in_turn(len(table) > _LARGE_ROWS):
            return score_table(table, target=target, predictions=predictions, **choices)

    return _remembered("scores", (name, s, target, tuple(predictions)), score)


def show_scores(scores: Scores, interval: str) -> None:
    report = summary(scores, top=ROWS_LISTED, interval=interval, most_skipped=PROBLEMS_LISTED)
    if scores.notes:
        st.info("  \n".join(map(literal, scores.notes)))
    troubled = report["rows_with_problems"]
    if troubled:
        st.warning(f"Rows left out of a metric: {troubled:,}. They are listed at the end.")

    means, landscape = st.columns(2, gap="medium") if len(scores.models) < 3 else (st, st)
    with means.container():
        st.subheader(f"Means · rows read: {report['rows_read']:,}", anchor=False)
        _show_table(tables.metric_rows(report), "means")
        st.download_button(
            "↓ Per-row results",
            lambda: _export(scores),
            "scores.csv",
            "text/csv",
            on_click="ignore",
        )
    with landscape.container():
        st.subheader("Over MALL's landscape", anchor=False)
        _show_plot(over_landscape(scores), "predictions", "Predictions over MALL's landscape")
    st.subheader("By decade", anchor=False)
    _show_plot(by_decade(scores), "decades", "Means by the target's decade")

    models = {model["column"]: model for model in report["predictions"]}
    model = models[st.selectbox("Details of", models) if len(models) > 1 else next(iter(models))]
    _show_table(tables.decade_rows(model), "decade-means")
    st.subheader("Worst rows", anchor=False)
    _show_table(tables.worst_rows(report, model), "worst")
    st.subheader(f"Errors at a token boundary: {model['boundary_count']:,}", anchor=False)
    st.markdown(
        f"Near misses that straddle a carry of `{scores.scheme}`, as 999 does for 1000. The "
        "numbers are close, but their tokens are not. The nearest are listed."
    )
    _show_table(tables.boundary_rows(report, model), "carries")
    if troubled:
        st.subheader("Rows left out of a metric", anchor=False)
        _show_table(tables.problem_rows(report), "problems")
        if len(report["skipped"]) == PROBLEMS_LISTED:
            st.caption("These are the first. The per-row results have all of them.")


def _pick_columns(table: FileTable, name: str) -> tuple[str | None, list[str]]:
    names = list(table.columns)
    key = hash((name, *names))
    try:
        found = _remembered("columns", (name, table.options), lambda: choose_columns(table))
        hints = found.target, ", ".join(found.predictions)
    except InputError:  # Scoring says the same below, unless a choice here settles it.
        hints = "Choose a column", "Choose columns"
    left, right = st.columns(2, gap="medium")
    target = left.selectbox(
        "Target (`--target`)", names, None, placeholder=hints[0], key=f"target-{key}"
    )
    predictions = right.multiselect(
        "Predictions (`--prediction`)", names, placeholder=hints[1], key=f"predictions-{key}"
    )
    return target, predictions


def _remembered(slot: str, key: Hashable, compute: Callable[[], T]) -> T:
    """Keep the last result in the visitor's session, which no other visitor can reach."""
    slot = f"numviz-score-{slot}"
    if st.session_state.get(slot, (None,))[0] != key:
        st.session_state.pop(slot, None)
        with st.spinner("Reading and scoring"):
            result = compute()
        st.session_state[slot] = key, result
    return st.session_state[slot][1]


def _in_turn(is_large: bool) -> contextlib.AbstractContextManager[object]:
    return _large_files if is_large else contextlib.nullcontext()


def _export(scores: Scores) -> bytes:
    with _in_turn(len(scores.table) > _LARGE_ROWS):
        return per_row_csv(scores)


def _show_plot(chart: Chart, key: str, title: str) -> None:
    if chart.panels:
        show_chart(chart, key, title)
    else:
        st.caption(literal(" ".join(chart.notes)))


def _show_table(rows: list[list[str]], key: str) -> None:
    if len(rows) > 1:
        show_chart(Chart(table=Table(rows[0], rows[1:])), key, downloads=False)
    else:
        st.caption("There are none.")
