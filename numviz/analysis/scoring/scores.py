"""A table of predictions to scores, with an account of every row."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from numviz.analysis.scoring.columns import EXPECTED, Columns, choose_columns
from numviz.analysis.scoring.model import ModelScores, score_model
from numviz.analysis.scoring.rows import METRICS, RowScorer, metrics_left_out
from numviz.devices import choose_device
from numviz.errors import InputError, quoted
from numviz.reading.tables import NumberColumn, ReadOptions, Table, read_numbers, read_table
from numviz.reading.text import Source
from numviz.tokenizers import NSTTokenizer, get_tokenizer

_TOTALS = re.compile(r"\W*(grand total|totals?|sum|summe|mean|average|avg|overall)\W*", re.I)


class Problem(NamedTuple):
    """A cell that keeps its row out of some metrics, or of all."""

    row: int
    column: str
    reason: str
    left_out_of: list[str]


@dataclass(frozen=True)
class Scores:
    table: Table
    target: NumberColumn
    models: list[ModelScores]
    label_column: str | None
    scheme: str
    notes: list[str]

    def label(self, row: int) -> str:
        """The row's cell in the first column of text."""
        return self.table.columns[self.label_column][row].as_py() if self.label_column else ""

    def troubled_rows(self) -> NDArray[np.intp]:
        """The rows with a target or prediction that is missing, no number, zero or negative."""
        fine = self.target.floats > 0
        for model in self.models:
            fine &= model.scorer.pred.floats > 0
        return np.flatnonzero(~fine)

    def problems(self) -> Iterator[Problem]:
        """Explain each of `troubled_rows`, in file order."""
        for row in self.troubled_rows().tolist():
            if row in self.table.broken:
                yield Problem(row, "", self.table.broken[row], list(METRICS))
                continue
            for column in (self.target, *(model.scorer.pred for model in self.models)):
                if not (value := column.floats[row]) > 0:
                    unused = metrics_left_out(value, is_target=column is self.target)
                    sign = "zero" if value == 0 else "negative"
                    reason = column.problem(row) if math.isnan(value) else sign
                    yield Problem(row, column.name, str(reason), unused)


def score_file(source: Source, *, options: ReadOptions | None = None, **choices: Any) -> Scores:
    """Read a table from a path, bytes or an open file, and pass it to `score_table`."""
    return score_table(read_table(source, EXPECTED, options), **choices)


def score_table(
    table: Table,
    *,
    target: str | None = None,
    predictions: Sequence[str] = (),
    scheme: str = "nst3",
    base: float = 10,
    device: str | None = None,
    **constants: float,
) -> Scores:
    """Score each prediction column. `base` is MSLE's, and `constants` are MALL's.

    `scheme` is the NST tokenizer whose boundaries are looked for.
    """
    tokenizer = get_tokenizer(scheme) if not scheme.startswith("hf:") else None
    if not isinstance(tokenizer, NSTTokenizer):
        raise InputError(f"Token boundaries are found for nst1 to nst6, not {quoted(scheme)}.")
    columns = choose_columns(
        table, target, [predictions] if isinstance(predictions, str) else predictions
    )
    numbers = read_numbers(table, [columns.target, *columns.predictions])
    numbers = _without_totals_row(numbers, columns)
    truth = numbers[columns.target]
    table = truth.table
    scorers = [
        RowScorer(numbers[name], truth, constants, base, choose_device(device))
        for name in columns.predictions
    ]
    models = [score_model(scorer, tokenizer.size) for scorer in scorers]
    notes = [*table.notes, *columns.notes]
    notes += [note for column in numbers.values() for note in column.notes]
    scores = Scores(table, truth, models, columns.label, tokenizer.name, notes)
    if not any(model.used["mae"] for model in models):
        first = next(p for p in scores.problems() if p.reason not in ("zero", "negative"))
        raise InputError(
            "No row has a number for both the target and a prediction. The first fault is in "
            f"{table.place(first.row)}, column {quoted(first.column)}: {first.reason}."
        )
    notes.extend(_cautions(scores))
    return scores


def _cautions(scores: Scores) -> Iterator[str]:
    for model in scores.models:
        for key, mean in model.means.items():
            if mean is None and model.used[key]:
                yield f"{METRICS[key]} of {quoted(model.name)} is too large for a 64-bit float."
    first, *others = (model.scorer.pred.floats for model in scores.models)
    if any(not np.array_equal(first > 0, other > 0) for other in others):
        yield "The prediction columns cannot all use the same rows: compare them with care."


def _without_totals_row(
    numbers: dict[str, NumberColumn], columns: Columns
) -> dict[str, NumberColumn]:
    """Set aside a last row that is called a total or a mean, if its target is just that."""
    table, floats = numbers[columns.target].table, numbers[columns.target].floats
    if not (columns.label and _TOTALS.fullmatch(table.columns[columns.label][-1].as_py()[:100])):
        return numbers
    above = floats[:-1][~np.isnan(floats[:-1])].tolist()
    totals = (sum(above), sum(above) / len(above)) if len(above) > 1 else ()
    if not any(math.isclose(floats[-1], total, rel_tol=1e-3) for total in totals):
        return numbers
    table = replace(table, broken={**table.broken, len(table) - 1: "it sums up the rows above"})
    return {
        name: replace(column, table=table, floats=np.append(column.floats[:-1], np.nan))
        for name, column in numbers.items()
    }
