"""The scoring page's files, and how they are read. Each choice stays with its file."""

import html
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from numviz.analysis.scoring import tables
from numviz.analysis.scoring.answers import KINDS
from numviz.analysis.scoring.inputs import (
    Inputs,
    describe_layout,
    read_file,
    read_inputs,
    read_truth,
)
from numviz.analysis.scoring.joins import with_filters_apart
from numviz.analysis.scoring.patterns import MOST_PATTERN
from numviz.errors import InputError
from numviz.figures.evidence.score import READING_SETTINGS, ScoreSettings, example_file
from numviz.reading.tables import UPLOAD_LIMITS, ReadOptions, Table
from numviz.reading.tables.options import DECIMAL_MARKS, SEPARATORS
from numviz.ui import kept
from numviz.ui.page import literal

T = TypeVar("T")
_FILE, _TRUTH, _WORK = "score-file", "score-truth", "score-work"
_LARGE_BYTES = 10**6
_ROWS_SHOWN, _COLUMNS_SHOWN, _FIELD_WIDTH = 3, 40, 172
_FOUND = "Automatic"
_STYLE = """<style>
.nv-reading { overflow-x: auto; font-size: 0.85rem; }
.nv-reading table { border-collapse: collapse; }
.nv-reading :is(td, th) { padding: 0.1rem 0.45rem; text-align: left; vertical-align: top; }
.nv-reading td { white-space: nowrap; }
.nv-reading .nv-role { white-space: normal; min-width: 4.5rem; max-width: 12rem; }
.nv-reading .nv-header { border-bottom: 1px solid; }
.nv-reading .nv-target { background: #d9a40029; }
.nv-reading .nv-model { background: #2f7fe024; }
.nv-reading .nv-aside { opacity: 0.75; }
</style>"""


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
    with st.expander("The targets are in another file (`--truth`)", has_truth):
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
    # The example has no stored file, only choices.
    owner = file or st.session_state.setdefault("numviz-score-example", kept.Upload("", None))
    preview.subheader("How the file was read", anchor=False)
    fields = st.container(horizontal=True, vertical_alignment="bottom")
    with st.expander("Separator, encoding, sheet and totals"):
        layout = st.container(horizontal=True, vertical_alignment="bottom")
    options = _ask_layout(owner, fields, layout)
    keep_totals = kept.setting(owner, "totals", layout.checkbox, "Score totals (`--keep-totals`)")

    table = _table(file, options)
    answers = None
    if truth:
        own = truth.id, options.encoding
        answers = stage("truth", own, lambda: read_truth(truth.read(), options, None, None))
    target, predictions, id_column = _ask_columns(owner, fields, table, answers)
    choices = target, tuple(predictions), _ask_extract(owner, fields)
    key = owner.id, options, choices, truth and truth.id, id_column, keep_totals
    try:
        inputs = stage(
            "inputs", key, lambda: read_inputs(table, *choices, answers, id_column, keep_totals)
        )
    except InputError:
        _show_reading(preview, table, describe_layout(table))
        raise
    _show_reading(preview, inputs.target.table, inputs.reading)

    def again() -> Inputs:
        answers = read_truth(truth.read(), options, None, None) if truth else None
        return read_inputs(_read(file, options), *choices, answers, id_column, keep_totals)

    return inputs, key, again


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
    try:
        _table(file, ReadOptions(limits=UPLOAD_LIMITS))
    except InputError as error:
        if " --" not in str(error):
            raise


def _ask_layout(file: kept.Upload, row: Any, more: Any) -> ReadOptions:
    def ask(name: str, widget: Any, label: str, *args: Any, **options: Any) -> Any:
        shape = {"placeholder": _FOUND, "width": _FIELD_WIDTH}
        return kept.setting(file, name, widget, f"{label} (`--{name}`)", *args, **shape | options)

    header = ask("header", row.number_input, "Header line", 0, 10_000, None)
    decimal = ask("decimal", row.selectbox, "Decimal", list(DECIMAL_MARKS), None)
    separator = ask("separator", more.selectbox, "Separator", list(SEPARATORS), None)
    encoding = ask("encoding", more.text_input, "Encoding", max_chars=40).strip()
    sheet = ask("sheet", more.text_input, "Sheet", max_chars=40).strip()
    return ReadOptions(decimal, separator, encoding or None, sheet or None, UPLOAD_LIMITS, header)


def _ask_columns(
    file: kept.Upload, row: Any, table: Table, truth: Table | None
) -> tuple[str | None, list[str], str | None]:
    names, targets = list(table.columns), list((table if truth is None else truth).columns)

    def ask(name: str, widget: Any, label: str, options: list[str], **more: Any) -> Any:
        # Other columns are another question.
        own = f"{name}-{hash(tuple(options))}"
        return kept.setting(
            file, own, widget, f"{label} (`--{name}`)", options, placeholder=_FOUND, **more
        )

    target = ask("target", row.selectbox, "Target", targets, index=None, width=_FIELD_WIDTH)
    models = ask("prediction", row.multiselect, "Models", names, width=_FIELD_WIDTH + 80)
    if truth is None:
        return target, models, None
    return (
        target,
        models,
        ask("id", row.selectbox, "Join on", names, index=None, width=_FIELD_WIDTH),
    )


def _ask_extract(file: kept.Upload, row: Any) -> str | None:
    kinds = {end: f"The {end} number" for end in KINDS} | {"": "A pattern"}
    label, width = "Written answers (`--extract`)", _FIELD_WIDTH + 30
    kind = kept.setting(
        file,
        "extract",
        row.selectbox,
        label,
        kinds,
        None,
        kinds.get,
        placeholder="Not scored",
        width=width,
    )
    if kind != "":
        return kind
    shape = {"placeholder": r"#### (\S+)", "max_chars": MOST_PATTERN, "width": width}
    return kept.setting(file, "pattern", row.text_input, "Regular expression", **shape) or None


def _show_reading(place: Any, table: Table, reading: dict[str, Any]) -> None:
    place.markdown(literal(" ".join(tables.layout_sentences(reading, table.unit))))
    roles = {column["name"]: column for column in reading.get("columns", [])}
    kinds = {name: roles.get(name, {}).get("role", "") for name in table.columns}
    names = [
        n for at, n in enumerate(kinds) if at < _COLUMNS_SHOWN or kinds[n] in ("target", "model")
    ]

    def row(line: object, cells: list[str], tag: str = "td", style: str = "") -> str:
        tinted = (kinds[name].replace("not scored", "aside") for name in names)
        inner = (
            f'<{tag} class="nv-{t} {style}">{cell}</{tag}>'
            for t, cell in zip(tinted, cells, strict=False)
        )
        return f'<tr><td class="nv-aside">{line}</td>{"".join(inner)}</tr>'

    def aside(line: int, cells: Any, why: str) -> str:
        text = f"{_cell(' · '.join(filter(None, cells)))} <i>({why})</i>"
        return f'<tr class="nv-aside"><td>{line}</td><td colspan="{len(names)}">{text}</td></tr>'

    lines = [aside(line, cells, "above the header") for line, cells in table.above[-_ROWS_SHOWN:]]
    if roles:
        said = [
            f"<b>{kinds[n].capitalize()}</b><br>{_cell(roles[n]['reason'], 100)}" for n in names
        ]
        lines.append(row("", said, style="nv-role"))
    lines.append(row(table.header or "", [_cell(name) for name in names], "th", "nv-header"))
    totals = table.lines.searchsorted(reading.get("totals", [])[-1:]).tolist()
    for at in dict.fromkeys([*range(min(_ROWS_SHOWN, len(table))), *totals]):
        cells = [table.columns[name][at].as_py() for name in names]
        if at in table.broken:
            lines.append(aside(table.lines[at], cells, _cell(table.broken[at], 60)))
        else:
            lines.append(row(table.lines[at], [_cell(cell) for cell in cells]))
    region = 'class="nv-reading" tabindex="0" role="region" aria-label="The first rows"'
    place.html(f"{_STYLE}<div {region}><table>{''.join(lines)}</table></div>")


def _cell(text: str, most: int = 32) -> str:
    return html.escape(tables.shortened(text, most))
