"""From a table to the numbers that are scored, with an account of each choice that was made."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from numviz.analysis.scoring.answers import Answers, read_answers
from numviz.analysis.scoring.columns import EXPECTED, SUGGEST_EXTRACT, Roles, give_roles
from numviz.analysis.scoring.joins import Join, join_truth, take_rows, with_filters_apart
from numviz.analysis.scoring.profiles import Profile
from numviz.analysis.scoring.totals import REASON, Totals, find_totals
from numviz.errors import InputError
from numviz.reading.tables import NumberColumn, ReadOptions, Table, read_numbers, read_table
from numviz.reading.tables.options import DECIMAL_MARKS, SEPARATORS
from numviz.reading.text import Source

_MARK_NAMES = {mark: name for name, mark in DECIMAL_MARKS.items()}
_SEPARATOR_NAMES = {mark: name for name, mark in SEPARATORS.items()}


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
        return replace(take_rows(table, np.arange(1, len(table))), header=int(table.lines[0]))
    table.notes.append(
        f"Scored {table.place(0)}, though it may only number the columns: --header makes it "
        "their names."
    )
    return table


def read_truth(
    source: Source, options: ReadOptions, target: str | None, id_column: str | None
) -> Table:
    """Read the file of targets. It shares only the encoding and the limits with the other."""
    try:
        own = ReadOptions(encoding=options.encoding, limits=options.limits)
        return read_file(source, own, target, [id_column or "id"])
    except InputError as error:
        raise InputError(f"The truth: {error}") from None


def read_inputs(
    table: Table,
    target: str | None = None,
    predictions: Sequence[str] = (),
    extract: str | None = None,
    truth: Table | None = None,
    id_column: str | None = None,
    keep_totals: bool = False,
) -> Inputs:
    """Choose the columns, read their numbers, and set aside the rows that sum up others."""
    table, predictions = with_filters_apart(table), _listed(predictions)
    join = join_truth(table, truth, id_column, target) if truth is not None else None
    if join and truth is not None:
        roles = _joined_roles(join, predictions, bool(extract))
        numbers = {join.target: _targets(join, truth, extract)}
        # The targets were saved by another program, so they show nothing about the decimal mark.
        own = {name: cells for name, cells in join.table.columns.items() if name != join.target}
        numbers |= _read(replace(join.table, columns=own), roles.columns.predictions, extract)
        table, unanswered = join.table, list(join.table.broken)
    else:
        roles = give_roles(table, target, predictions, extract=bool(extract))
        numbers = _read(table, [roles.columns.target, *roles.columns.predictions], extract)
        unanswered = []
    read, label = list(numbers.values()), roles.columns.label
    is_report = not (keep_totals or join or any(isinstance(c, Answers) for c in read))
    totals = find_totals(read, label) if is_report else Totals([], {})
    table = replace(table, broken=table.broken | dict.fromkeys(totals.rows, REASON))
    target_column = _without(read[0], totals.rows, table)
    models = [_without(column, totals.rows + unanswered, table) for column in read[1:]]

    notes = [*table.notes, *roles.columns.notes, *(note for c in read for note in c.notes)]
    if totals.rows:
        places = ", ".join(map(table.place, totals.rows[:10]))
        notes.append(f"Left out as a total or a statistic: {places}. --keep-totals scores it.")
    notes += [
        f"Scored {table.place(row)}, though {why}: delete it if it is no data."
        for row, why in list(totals.doubtful.items())[:5]
    ]
    reading = describe_layout(table) | {
        "decimal": _describe_marks(read),
        "columns": _describe_roles(table, roles),
        "totals": table.lines[totals.rows].tolist(),
        "extract": extract or None,
        "truth": join and {"id": join.id, "target": join.source, **join.ids},
    }
    return Inputs(target_column, models, label, notes, reading)


def describe_layout(table: Table) -> dict[str, Any]:
    """The part of the reading that is known before any column has a role."""
    return {
        "format": table.format,
        "sheet": table.sheet,
        "separator": _SEPARATOR_NAMES.get(table.separator or "", table.separator),
        "header": table.header,
    }


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _read(table: Table, names: Sequence[str], extract: str | None) -> dict[str, NumberColumn]:
    return read_answers(table, names, extract) if extract else read_numbers(table, names)


def _joined_roles(join: Join, predictions: list[str], extract: bool) -> Roles:
    twins = [name for name in join.table.find([join.source]) if name != join.target]
    others = {name: cells for name, cells in join.table.columns.items() if name != join.id}
    named = [join.table.named(name) for name in predictions]
    table = replace(join.table, columns=others)
    # A submission predicts in a column of the truth's name. Beside a prediction, that is a copy.
    has_models = any(Profile(table, name).says_prediction for name in others if name not in twins)
    alone = [] if has_models else twins
    roles = give_roles(table, join.target, named or alone, extract=extract)
    if not named:
        roles.reasons.update(dict.fromkeys(alone, "it has the name of the truth's column"))
    roles.reasons.update({join.id: "it joins the files", join.target: "from --truth"})
    return Roles(roles.columns._replace(label=join.id), roles.reasons)


def _targets(join: Join, truth: Table, extract: str | None) -> NumberColumn:
    try:
        column = _read(truth, [join.source], extract)[join.source]
    except InputError:
        if not join.table.options.decimal:
            raise
        # The option was given for the predictions, and holds here only where nothing else does.
        column = _read(replace(truth, options=join.table.options), [join.source], extract)[
            join.source
        ]
    floats = np.where(join.rows < 0, np.nan, column.floats[join.rows])
    table = replace(join.table, options=column.table.options)
    if isinstance(column, Answers):
        found = column.found.take(pa.array(join.rows, mask=join.rows < 0)).fill_null("")
        column = replace(column, found=found)
    return replace(column, table=table, name=join.target, floats=floats)


def _without(column: NumberColumn, rows: list[int], table: Table) -> NumberColumn:
    floats = column.floats
    if rows:
        floats = floats.copy()
        floats[rows] = np.nan
    return replace(column, table=replace(table, options=column.table.options), floats=floats)


def _describe_marks(columns: list[NumberColumn]) -> list[dict[str, Any]]:
    """Each decimal mark that was used, what first showed it, and its columns."""
    marks: dict[str | None, dict[str, Any]] = {}
    for column in [c for c in columns if c.mark] or columns:
        mark = _MARK_NAMES.get(column.mark or "")
        entry = marks.setdefault(mark, {"mark": mark, "evidence": column.evidence, "columns": []})
        entry["columns"].append(column.name)
    return list(marks.values())


def _describe_roles(table: Table, roles: Roles) -> list[dict[str, str]]:
    given = dict.fromkeys(roles.columns.predictions, "model") | {roles.columns.target: "target"}
    return [
        {"name": name, "role": given.get(name, "not scored"), "reason": roles.reasons[name]}
        for name in table.columns
    ]
