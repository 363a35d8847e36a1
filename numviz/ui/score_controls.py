"""The scoring page's controls for how a file is read. Each choice stays with its file."""

from typing import Any

from numviz.analysis.scoring import KINDS, MOST_PATTERN, NO_COLUMN, Choices, read_factors
from numviz.reading.tables import UPLOAD_LIMITS, ReadOptions, Table
from numviz.reading.tables.options import DECIMAL_MARKS, SEPARATORS
from numviz.ui import kept
from numviz.ui.questions import change_settings

_LAYOUT = {
    "header": "Header line",
    "decimal": "Decimal mark",
    "separator": "Separator",
    "encoding": "Encoding",
    "sheet": "Sheet",
}
CONTROLS = {
    **_LAYOUT,
    **{f"truth_{name}": f"Truth's {label.lower()}" for name, label in _LAYOUT.items()},
    "truth": "The targets are in another file",
    "target": "Target",
    "prediction": "Models",
    "id": "Join on",
    "extract": "Written answers",
    "model_column": "Column of model names",
    "leave_out": "Leave out",
    "keep_totals": "Score totals",
    "multiply": "Multiply",
    "same_unit": "All in one unit",
    "loss": "Also score",
}
"""The label of the control that stands for each flag of `numviz score`."""
_WIDTH = 152


def ask_layout(file: kept.Upload, row: Any, more: Any, prefix: str = "") -> ReadOptions:
    """`row` takes the usual controls, and `more` the rare ones."""

    def ask(name: str, widget: Any, *args: Any, **options: Any) -> Any:
        return _field(file, prefix + name, widget, *args, **options)

    header = ask("header", row.number_input, 0, 10_000, None)
    decimal = ask("decimal", row.selectbox, list(DECIMAL_MARKS), None)
    separator = ask("separator", more.selectbox, list(SEPARATORS), None)
    encoding = ask("encoding", more.text_input, max_chars=40).strip()
    sheet = ask("sheet", more.text_input)
    return ReadOptions(decimal, separator, encoding or None, sheet or None, UPLOAD_LIMITS, header)


def ask_choices(
    file: kept.Upload, row: Any, more: Any, table: Table, truth: Table | None
) -> Choices:
    """What the columns and rows stand for."""
    names = list(table.columns)

    def one(name: str, place: Any, columns: list[str]) -> str | None:
        # Another header or sheet has other columns.
        if file.settings.get(name) not in (None, *columns):
            change_settings(file, {name: None})
        chosen: str | None = _field(file, name, place.selectbox, columns, None)
        return chosen

    def several(name: str) -> tuple[str, ...]:
        if not set(file.settings.get(name, ())) <= set(names):
            change_settings(file, {name: []})
        return tuple(_field(file, name, row.multiselect, names, width=_WIDTH + 50))

    def typed(name: str, place: Any, example: str, width: int = _WIDTH) -> tuple[str, ...]:
        shape = {"accept_new_options": True, "placeholder": example, "width": width}
        return tuple(_field(file, name, place.multiselect, [], **shape))

    def switch(name: str) -> bool:
        return bool(kept.setting(file, name, more.checkbox, CONTROLS[name]))

    return Choices(
        target=one("target", row, list((table if truth is None else truth).columns)),
        predictions=several("prediction"),
        id_column=None if truth is None else several("id"),
        extract=_ask_extract(file, row),
        leave_out=typed("leave_out", row, "A line or a label"),
        model_column=one("model_column", more, list(dict.fromkeys([*names, NO_COLUMN]))),
        same_unit=switch("same_unit"),
        keep_totals=switch("keep_totals"),
        multiply=read_factors(typed("multiply", more, "forecast=0.001", 2 * _WIDTH)),
    )


def _field(file: kept.Upload, name: str, widget: Any, *args: Any, **options: Any) -> Any:
    shape = {"placeholder": "Automatic", "width": _WIDTH} | options
    return kept.setting(file, name, widget, CONTROLS[name], *args, **shape)


def _ask_extract(file: kept.Upload, row: Any) -> str | None:
    kinds = {end: f"The {end} number" for end in KINDS} | {"": "A pattern"}
    kind: str | None = _field(
        file, "extract", row.selectbox, kinds, None, kinds.get, placeholder="Not scored"
    )
    if kind != "":
        return kind
    shape = {"placeholder": r"#### (\S+)", "max_chars": MOST_PATTERN, "width": _WIDTH}
    return kept.setting(file, "pattern", row.text_input, "Regular expression", **shape) or None
