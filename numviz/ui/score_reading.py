"""The scoring page's files, and the steps from a file to its numbers."""

import contextlib
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from numviz.analysis.scoring import (
    READING_SETTINGS,
    Choices,
    Inputs,
    ScoreSettings,
    describe_layout,
    example_file,
    has_own_target,
    read_file,
    read_inputs,
    read_truth,
    with_filters_apart,
)
from numviz.errors import InputError
from numviz.reading.questions import Question
from numviz.reading.tables import UPLOAD_LIMITS, ReadOptions, Table
from numviz.ui import kept
from numviz.ui.page import literal
from numviz.ui.questions import ask
from numviz.ui.score_controls import CONTROLS, ask_choices, ask_layout
from numviz.ui.score_preview import show_reading

T = TypeVar("T")
_FILE, _TRUTH, _WORK = "score-file", "score-truth", "score-work"
_LARGE_BYTES = 10**6


def uploads() -> tuple[kept.Upload | None, kept.Upload | None]:
    """The visitor's predictions and targets, if they have given any."""
    label = "Your table: CSV, TSV, JSON, JSON Lines, .xlsx or Parquet"
    most = UPLOAD_LIMITS.file_bytes
    file = kept.uploader(_FILE, label, most, check=_refuse_if_hopeless, results=(_WORK, _TRUTH))
    if file is None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("A made-up file is shown for now.", width="content")
            st.download_button(
                "↓ Download it", example_file(), "example.csv", on_click="ignore", type="tertiary"
            )
        return None, None
    has_truth = bool(kept.get(_TRUTH) or kept.lost(_TRUTH))
    with st.expander(CONTROLS["truth"], has_truth):
        return file, kept.uploader(_TRUTH, "Targets, each with its row's id", most)


def read_upload(
    file: kept.Upload | None, truth: kept.Upload | None, s: ScoreSettings, preview: Any
) -> tuple[Inputs, Hashable, Callable[[], Inputs]]:
    """Show the reading in `preview`, and its controls here. The key changes with the result.

    The function reads the files again, so that a download need not hold the table.
    """
    if file is not None and not st.session_state.get("numviz-score-linked"):
        # A link may carry reading options. They go to the first file, and to no other.
        st.session_state["numviz-score-linked"] = True
        linked = {name: getattr(s, name) for name in READING_SETTINGS}
        file.settings = {k: v for k, v in linked.items() if v not in ("", "auto")} | file.settings
    owner = _owner(file)
    preview.subheader("How the file was read", anchor=False)
    fields = st.container(horizontal=True, vertical_alignment="bottom")
    with st.expander("Separator, encoding, sheet, model names, units and totals"):
        more = st.container(horizontal=True, vertical_alignment="bottom")
        truth_fields = st.container(horizontal=True, vertical_alignment="bottom")
    options = ask_layout(owner, fields, more)
    table = _table(file, options)
    if truth and not _is_wanted(truth, owner, table, fields):
        truth = None
    own = ask_layout(truth, truth_fields, truth_fields, "truth_") if truth else None

    def targets() -> Table | None:
        return read_truth(truth.read(), own, options, Choices()) if truth else None

    answers = stage("truth", (truth and truth.id, own, options.encoding), targets)
    choices = ask_choices(owner, fields, more, table, answers)
    key = owner.id, options, truth and truth.id, own, repr(choices)
    try:
        inputs = stage("inputs", key, lambda: read_inputs(table, choices, answers))
    except InputError:
        show_reading(preview, table, describe_layout(table))
        raise
    show_reading(preview, inputs.target.table, inputs.reading)
    return inputs, key, lambda: read_inputs(_read(file, options), choices, targets())


def show_error(error: InputError, file: kept.Upload | None, truth: kept.Upload | None) -> None:
    """The answer to a question goes to the file that the question is about."""
    choices = error.choices if isinstance(error, Question) else ()
    of_truth = any(name.startswith("truth_") for choice in choices for name in choice.settings)
    ask(error, truth if truth and of_truth else _owner(file), CONTROLS)


def _owner(file: kept.Upload | None) -> kept.Upload:
    """The example has no stored file, only choices."""
    return file or st.session_state.setdefault("numviz-score-example", kept.Upload("", None))


def _is_wanted(truth: kept.Upload, file: kept.Upload, table: Table, place: Any) -> bool:
    """A truth serves later predictions too, unless they bring their own targets."""
    if truth.settings.setdefault("came_with", file.id) == file.id or not has_own_target(table):
        return True
    label = literal(f"Take the targets from {truth.name}")
    return bool(kept.setting(file, f"uses-{truth.id}", place.checkbox, label))


def stage(name: str, key: Hashable, compute: Callable[[], T], size: int = 0) -> T:
    """Keep the last result of each step. They share their columns, so they are kept as one."""
    work = kept.get(_WORK) or {}
    if name not in work or work[name][0] != key:
        with st.spinner("Reading and scoring"), kept.heavy(size > _LARGE_BYTES or is_large()):
            result = compute()
            earlier = list(work)[: list(work).index(name)] if name in work else work
            work = {step: work[step] for step in earlier} | {name: (key, result)}
            kept.put(_WORK, work, is_spare=True)
    value: T = work[name][1]
    return value


def is_large() -> bool:
    """Whether work on this visitor's files must wait for its turn."""
    return any(file and file.size > _LARGE_BYTES for file in map(kept.get, (_FILE, _TRUTH)))


def _table(file: kept.Upload | None, options: ReadOptions) -> Table:
    size = file.size if file else 0
    return stage("table", (file and file.id, options), lambda: _read(file, options), size)


def _read(file: kept.Upload | None, options: ReadOptions) -> Table:
    return with_filters_apart(read_file(file.read() if file else example_file(), options))


def _refuse_if_hopeless(file: kept.Upload) -> None:
    """A file that no option can mend does not replace the one before."""
    with contextlib.suppress(Question):
        _table(file, ReadOptions(limits=UPLOAD_LIMITS))
