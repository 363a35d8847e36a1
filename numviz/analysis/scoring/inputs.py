"""From a table to the numbers that are scored, with an account of each choice that was made."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from numviz.analysis.scoring.answers import Answers, read_answers
from numviz.analysis.scoring.columns import EXPECTED, SUGGEST_EXTRACT, Roles, give_roles
from numviz.analysis.scoring.joins import Join, join_truth
from numviz.analysis.scoring.long_format import with_filters_apart, with_models_apart
from numviz.analysis.scoring.profiles import Profile
from numviz.analysis.scoring.totals import IS_TOTAL, settle_totals
from numviz.analysis.scoring.units import in_one_unit
from numviz.errors import InputError
from numviz.reading.questions import Choice, Question
from numviz.reading.tables import NumberColumn, ReadOptions, Table, read_numbers, read_table
from numviz.reading.tables.options import DECIMAL_MARKS, SEPARATORS
from numviz.reading.text import Source

_MARK_NAMES = {mark: name for name, mark in DECIMAL_MARKS.items()}
_SEPARATOR_NAMES = {mark: name for name, mark in SEPARATORS.items()}


@dataclass(frozen=True)
class Choices:
    """What a person can say about the columns and rows of a table. Each is a flag of `score`."""

    target: str | None = None
    predictions: Sequence[str] = ()
    extract: str | None = None
    id_column: str | Sequence[str] | None = None
    model_column: str | None = None
    leave_out: Sequence[str | int] = ()
    keep_totals: bool = False
    multiply: Mapping[str, str | float] = field(default_factory=dict)
    same_unit: bool = False


class Inputs(NamedTuple):
    target: NumberColumn
    models: list[NumberColumn]
    label: str | None
    notes: list[str]
    reading: dict[str, Any]

    @property
    def hints(self) -> list[str]:
        """The notes that may explain why nothing could be scored."""
        return [note for note in self.notes if SUGGEST_EXTRACT in note]


def read_file(
    source: Source,
    options: ReadOptions | None,
    target: str | None = None,
    predictions: Sequence[str] = (),
) -> Table:
    """Read a table. The names that a person gave help to find its header."""
    given = [
        [name for name in names if name and not name.isdecimal()]
        for names in ([target], _listed(predictions))
    ]
    expected = [(*usual, *own) for usual, own in zip(EXPECTED, given, strict=True)]
    return _without_column_numbers(read_table(source, expected, options))


def _without_column_numbers(table: Table) -> Table:
    """pandas heads unnamed columns with 0, 1 and so on. They go on being called by position."""
    if table.header or table.options.header == 0 or table.format not in ("text", "xlsx"):
        return table
    first = [cells[0].as_py() for cells in table.columns.values()]
    numbers = first[not first[0] :]
    if len(table) < 2 or len(numbers) < 2 or numbers != [*map(str, range(len(numbers)))]:
        return table
    below = [cells[1:6].to_pylist() for cells in table.columns.values()]
    if not first[0] or any(all("." in text for text in texts) for texts in below):
        return replace(table.take(np.arange(1, len(table))), header=int(table.lines[0]))
    raise Question(
        f"The cells {', '.join(numbers[:3])} in {table.place(0)} may only number the columns.",
        Choice("take them as names", header=int(table.lines[0])),
        Choice("keep them as data", header=0),
    )


def read_truth(
    source: Source, own: ReadOptions | None, other: ReadOptions, choices: Choices
) -> Table:
    """Read the file of targets. Of the other file's options it shares the encoding and limits."""
    own = own or ReadOptions()
    options = replace(own, encoding=own.encoding or other.encoding, limits=other.limits)
    with _about_the_truth():
        return read_file(source, options, choices.target, _listed(choices.id_column) or ["id"])


@contextlib.contextmanager
def _about_the_truth() -> Iterator[None]:
    """Say which file is at fault, and ask for that file's options."""
    try:
        yield
    except Question as question:
        choices = (
            Choice(c.meaning, **{f"truth_{name}": value for name, value in c.settings.items()})
            for c in question.choices
        )
        raise Question(f"The truth: {question.doubt}", *choices) from None
    except InputError as error:
        raise InputError(f"The truth: {error}") from None


def read_inputs(table: Table, choices: Choices, truth: Table | None = None) -> Inputs:
    """Choose the columns, read their numbers, and set aside the rows that are no data."""
    table, predictions, extract = (
        with_filters_apart(table),
        _listed(choices.predictions),
        choices.extract,
    )
    roles, join = _roles(table, predictions, choices, truth)
    anchors = join.keys if join else [roles.target]
    if apart := with_models_apart(table, anchors, roles.predictions, choices.model_column):
        table, models = apart
        known = (
            replace(choices, id_column=anchors) if join else replace(choices, target=roles.target)
        )
        found, join = _roles(table, models, known, truth)
        reasons = roles.reasons | dict.fromkeys(models, "it has rows of its own")
        roles = found._replace(reasons=reasons, notes=roles.notes)
    if join and truth is not None:
        # The targets were saved by another program, so they show nothing about the decimal mark.
        own = {name: cells for name, cells in join.table.columns.items() if name != join.target}
        numbers = _read(replace(join.table, columns=own), roles.predictions, extract)
        table, unanswered = join.table, list(join.table.broken)
        read = [_targets(join, truth, extract), *(_without(c, unanswered, table) for c in numbers)]
    else:
        read = _read(table, [roles.target, *roles.predictions], extract, roles.target)

    # Written answers come from a log, which has no totals.
    keep_totals = choices.keep_totals or any(isinstance(column, Answers) for column in read)
    left_out = settle_totals(read, _listed(choices.leave_out), keep_totals)
    table = replace(table, broken=table.broken | left_out)
    read = [_without(column, list(left_out), table) for column in read]
    read = in_one_unit(read, choices.multiply, choices.same_unit)

    notes = [*table.notes, *roles.notes, *(note for column in read for note in column.notes)]
    if totals := sorted(row for row, reason in left_out.items() if reason == IS_TOTAL):
        places = ", ".join(map(table.place, totals[:10])) + ", …" * (len(totals) > 10)
        notes.append(f"Left out as a total or a statistic: {places}. --keep-totals scores it.")
    reading = describe_layout(table) | {
        "decimal": _describe_marks(read),
        "columns": _describe_roles(table, roles),
        "totals": table.lines[totals].tolist(),
        "extract": extract or None,
        "truth": join and {"id": ", ".join(join.keys), "target": join.source, **join.ids},
    }
    return Inputs(read[0], read[1:], roles.label, notes, reading)


def describe_layout(table: Table) -> dict[str, Any]:
    """The part of the reading that is known before any column has a role."""
    return {
        "format": table.format,
        "sheet": table.sheet,
        "separator": _SEPARATOR_NAMES.get(table.separator or "", table.separator),
        "header": table.header,
    }


def _listed(names: str | int | Sequence[str | int] | None) -> list[str]:
    return [str(names)] if isinstance(names, str | int) else [*map(str, names or ())]


def _read(
    table: Table, names: Sequence[str], extract: str | None, target: str | None = None
) -> list[NumberColumn]:
    columns = (
        read_answers(table, names, extract, target=target)
        if extract
        else read_numbers(table, names)
    )
    return [columns[name] for name in names]


def _roles(
    table: Table, predictions: list[str], choices: Choices, truth: Table | None
) -> tuple[Roles, Join | None]:
    extract = bool(choices.extract)
    if truth is None:
        return give_roles(table, choices.target, predictions, extract=extract), None
    join = join_truth(table, truth, _listed(choices.id_column), choices.target)
    twins = [name for name in join.table.find([join.source]) if name != join.target]
    others = {name: cells for name, cells in join.table.columns.items() if name not in join.keys}
    named = [join.table.named(name) for name in predictions]
    table = replace(join.table, columns=others)
    # A submission predicts in a column of the truth's name. Beside a prediction, that is a copy.
    has_models = any(Profile(table, name).says_prediction for name in others if name not in twins)
    alone = [] if has_models else twins
    roles = give_roles(table, join.target, named or alone, extract=extract)
    if not named:
        roles.reasons.update(dict.fromkeys(alone, "it has the name of the truth's column"))
    roles.reasons.update(dict.fromkeys(join.keys, "it joins the files"))
    roles.reasons[join.target] = "from the truth"
    return roles._replace(label=join.keys[0]), join


def _targets(join: Join, truth: Table, extract: str | None) -> NumberColumn:
    with _about_the_truth():
        try:
            [column] = _read(truth, [join.source], extract, join.source)
        except Question:
            if not join.table.options.decimal:
                raise
            # The option was given for the predictions, and holds here only where nothing else does.
            truth = replace(truth, options=join.table.options)
            [column] = _read(truth, [join.source], extract, join.source)
    unusual = np.flatnonzero(np.isin(join.rows, column.unusual))
    floats = np.where(join.rows < 0, np.nan, column.floats[join.rows])
    table = replace(join.table, options=column.table.options)
    if isinstance(column, Answers):
        found = column.found.take(pa.array(join.rows, mask=join.rows < 0)).fill_null("")
        column = replace(column, found=found)
    return replace(column, table=table, name=join.target, floats=floats, unusual=unusual)


def _without(column: NumberColumn, rows: list[int], table: Table) -> NumberColumn:
    floats, unusual = column.floats, column.unusual
    if rows:
        floats, unusual = floats.copy(), np.setdiff1d(unusual, rows)
        floats[rows] = np.nan
    table = replace(table, options=column.table.options)
    return replace(column, table=table, floats=floats, unusual=unusual)


def _describe_marks(columns: list[NumberColumn]) -> list[dict[str, Any]]:
    """Each decimal mark that was used, what first showed it, and its columns."""
    marks: dict[str | None, dict[str, Any]] = {}
    for column in [c for c in columns if c.mark] or columns:
        mark = _MARK_NAMES.get(column.mark or "")
        entry = marks.setdefault(mark, {"mark": mark, "evidence": column.evidence, "columns": []})
        entry["columns"].append(column.name)
    return list(marks.values())


def _describe_roles(table: Table, roles: Roles) -> list[dict[str, str]]:
    given = dict.fromkeys(roles.predictions, "model") | {roles.target: "target"}
    return [
        {"name": name, "role": given.get(name, "not scored"), "reason": roles.reasons[name]}
        for name in table.columns
    ]
