"""A table of predictions to scores, with an account of every row."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from numviz.analysis.scoring.columns import EXPECTED, choose_columns
from numviz.analysis.scoring.rows import METRICS, Floats, boundary_errors, exact_decades, score_rows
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
class ModelScores:
    """One prediction column against the target."""

    pred: NumberColumn
    per_row: dict[str, Floats]
    """An array for each of `METRICS`, with NaN where a row is not used."""
    means: dict[str, float | None]
    """None where no row can be used, or where the mean is too large for a float."""
    used: dict[str, int]
    at_boundary: NDArray[np.intp]
    """The rows whose error lies at a token boundary, the nearest miss first."""
    boundaries: Floats
    """The round number that each of those rows straddles."""

    @property
    def name(self) -> str:
        return self.pred.name

    def worst(self, count: int) -> list[int]:
        """The rows of highest MALL, highest first. An exact prediction is never among them."""
        losses = self.per_row["mall"]
        rows = np.flatnonzero(losses > 0)
        if 0 < count < rows.size:
            rows = rows[losses[rows] >= np.partition(losses[rows], -count)[-count]]
        return rows[np.argsort(-losses[rows], kind="stable")][:count].tolist()


@dataclass(frozen=True)
class Scores:
    table: Table
    target: NumberColumn
    decades: NDArray[np.int16]
    """The target's decade in each row."""
    models: list[ModelScores]
    label_column: str | None
    scheme: str
    constants: dict[str, float]
    notes: list[str]

    def label(self, row: int) -> str:
        """The row's cell in the first column of text."""
        return self.table.columns[self.label_column][row].as_py() if self.label_column else ""

    def troubled_rows(self) -> NDArray[np.intp]:
        """The rows with a target or prediction that is missing, no number, zero or negative."""
        fine = self.target.floats > 0
        for model in self.models:
            fine &= model.pred.floats > 0
        return np.flatnonzero(~fine)

    def problems(self) -> Iterator[Problem]:
        """Explain each of `troubled_rows`, in file order."""
        for row in self.troubled_rows().tolist():
            if row in self.table.broken:
                yield Problem(row, "", self.table.broken[row], list(METRICS))
                continue
            for column in (self.target, *(model.pred for model in self.models)):
                if not (value := column.floats[row]) > 0:
                    models = [m for m in self.models if column is self.target or column is m.pred]
                    unused = [
                        key
                        for key in METRICS
                        if all(math.isnan(model.per_row[key][row]) for model in models)
                    ]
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
    truth = numbers[columns.target]
    decades = exact_decades(truth)
    models = []
    for name in columns.predictions:
        per_row = score_rows(numbers[name], truth, decades, constants, base, choose_device(device))
        means, used = zip(*map(_mean_and_count, per_row.values()), strict=True)
        models.append(
            ModelScores(
                numbers[name],
                per_row,
                dict(zip(per_row, means, strict=True)),
                dict(zip(per_row, used, strict=True)),
                *boundary_errors(numbers[name].floats, truth.floats, tokenizer.size),
            )
        )
    notes = [*table.notes, *columns.notes]
    notes += [note for column in numbers.values() for note in column.notes]
    scores = Scores(table, truth, decades, models, columns.label, tokenizer.name, constants, notes)
    if not any(model.used["mae"] for model in models):
        first = next(p for p in scores.problems() if p.reason not in ("zero", "negative"))
        raise InputError(
            "No row has a number for both the target and a prediction. The first fault is in "
            f"{table.place(first.row)}, column {quoted(first.column)}: {first.reason}."
        )
    notes.extend(_cautions(scores))
    return scores


def _mean_and_count(values: Floats) -> tuple[float | None, int]:
    with np.errstate(over="ignore"):
        if math.isnan(total := values.sum()):
            values = values[~np.isnan(values)]
            total = values.sum()
        mean = total / max(values.size, 1) if total < math.inf else (values / values.size).sum()
    return (float(mean) if values.size and mean < math.inf else None), values.size


def _cautions(scores: Scores) -> Iterator[str]:
    for model in scores.models:
        for key, mean in model.means.items():
            if mean is None and model.used[key]:
                yield f"{METRICS[key]} of {quoted(model.name)} is too large for a 64-bit float."
    first, *others = (model.per_row["log_mae"] for model in scores.models)
    if any(not np.array_equal(np.isnan(first), np.isnan(other)) for other in others):
        yield "The prediction columns have gaps in different rows, so their means cover different rows."
    last = len(scores.table) - 1
    if _TOTALS.fullmatch(scores.label(last)[:100]) and not math.isnan(scores.target.floats[last]):
        yield (
            f"{quoted(scores.label(last))} in {scores.table.place(last)} looks like a summary "
            "and was scored like any other row. Remove it if it is one."
        )
