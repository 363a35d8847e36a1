"""A table of predictions to scores, with an account of every row."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from numviz.analysis.scoring.answers import read_against
from numviz.analysis.scoring.comparison import compare
from numviz.analysis.scoring.inputs import Choices, Inputs, read_file, read_inputs, read_truth
from numviz.analysis.scoring.losses import SomeLosses, bind_losses
from numviz.analysis.scoring.model import ModelScores, score_models
from numviz.analysis.scoring.rows import METRICS, RowScorer, metrics_left_out
from numviz.devices import choose_device
from numviz.errors import InputError, quoted
from numviz.losses import BoundLoss
from numviz.reading.tables import NumberColumn, ReadOptions, Table
from numviz.reading.text import Source
from numviz.tokenizers import NSTTokenizer, get_tokenizer


class Problem(NamedTuple):
    """A cell that keeps its row out of some metrics, or of all."""

    row: int
    column: str
    reason: str
    left_out_of: list[str]
    counts_as_wrong: bool
    """Whether the fault is the model's, so that the row counts against it in a verdict."""


@dataclass(frozen=True)
class Scores:
    table: Table
    target: NumberColumn
    models: list[ModelScores]
    label_column: str | None
    scheme: str
    notes: list[str]
    reading: dict[str, Any] = field(default_factory=dict)
    """How the file was read, as `--json` has it."""
    comparison: dict[str, Any] | None = None
    """The models against each other, as `--json` has it, if there are several."""
    headline: str = "mall"
    """The metric that is shown first, and that decides between models."""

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
            has_target = not math.isnan(self.target.floats[row])
            if row in self.table.broken:
                yield Problem(row, "", self.table.broken[row], list(METRICS), has_target)
                continue
            for column in (self.target, *(model.scorer.pred for model in self.models)):
                if not (value := column.floats[row]) > 0:
                    unused = metrics_left_out(value, is_target=column is self.target)
                    sign = "zero" if value == 0 else "negative"
                    reason = column.problem(row) if math.isnan(value) else sign
                    fails = math.isnan(value) or self.headline in unused
                    is_wrong = has_target and fails and column is not self.target
                    yield Problem(row, column.name, str(reason), unused, is_wrong)


def score_file(source: Source, *, options: ReadOptions | None = None, **choices: Any) -> Scores:
    r"""Score each prediction column of a file against its targets.

    Args:
        source: A path, a file's contents, or an open file.
        options: How to read the table, where the file leaves that in doubt.
        **choices: What the flags of `numviz score` say: `target`, `predictions`, `truth`,
            `id_column`, `model_column`, `extract`, `leave_out`, `keep_totals`, `multiply`,
            `same_unit`, `scheme`, `base` and `device`. `loss` adds a name, a `formula:…`, a
            function, or a list of them. Any other name is a constant of MALL or of those losses.

    Returns:
        The scores, with one entry of `models` for each prediction column. `summary` turns them
        into plain data.

    Raises:
        InputError: If the file cannot be read or has no row to score, or if it can be read in two
            ways. The message then names the choice that settles it.

    Examples:
        >>> scores = score_file(b"target,prediction\n1000,999\n42,42\n")
        >>> scores.models[0].means["mae"]
        0.5
    """
    table = read_file(source, options, choices.get("target"), choices.get("predictions", ()))
    return score_table(table, **choices)


def score_table(
    table: Table,
    *,
    target: str | None = None,
    predictions: Sequence[str] = (),
    scheme: str = "nst3",
    base: float = 10,
    device: str | None = None,
    loss: SomeLosses = (),
    extract: str | None = None,
    truth: Table | Source | None = None,
    truth_options: ReadOptions | None = None,
    id_column: str | Sequence[str] | None = None,
    model_column: str | None = None,
    leave_out: Sequence[str | int] = (),
    keep_totals: bool = False,
    multiply: Mapping[str, str | float] | None = None,
    same_unit: bool = False,
    **constants: float,
) -> Scores:
    """Score each prediction column. The arguments are those of `numviz score`.

    `loss` adds one loss or several: a name, a `formula:…` or a function. `constants` go to MALL and
    to those losses, `base` is MSLE's, and `scheme` is the NST tokenizer whose boundaries count.
    """
    choices = Choices(
        target=target,
        predictions=predictions,
        extract=extract,
        id_column=id_column,
        model_column=model_column,
        leave_out=leave_out,
        keep_totals=keep_totals,
        multiply=multiply or {},
        same_unit=same_unit,
    )
    if not isinstance(truth, Table | None):
        truth = read_truth(truth, truth_options, table.options, choices)
    inputs = read_inputs(table, choices, truth)
    mall, *losses = bind_losses(
        ["mall", *(loss if isinstance(loss, list | tuple) else [loss])], constants
    )
    return score_inputs(inputs, mall.constants, losses, scheme=scheme, base=base, device=device)


def score_inputs(
    inputs: Inputs,
    constants: dict[str, float],
    losses: Sequence[BoundLoss],
    *,
    scheme: str = "nst3",
    base: float = 10,
    device: str | None = None,
) -> Scores:
    """Score numbers that are read already. `constants` are MALL's."""
    tokenizer = get_tokenizer(scheme) if not scheme.startswith("hf:") else None
    if not isinstance(tokenizer, NSTTokenizer):
        raise InputError(f"Token boundaries are found for nst1 to nst6, not {quoted(scheme)}.")
    truth, table = inputs.target, inputs.target.table
    # A built-in loss that is a fixed metric already is not scored twice, and no other replaces one.
    taken = (*METRICS, "accuracy")
    keys = [x.name + " (own)" * (x.name in taken and not x.loss.is_built_in) for x in losses]
    added = {key: x for key, x in zip(keys, losses, strict=True) if key not in taken}
    for x in losses:
        base = x.constants["base"] if x.name == "msle" and x.constants["base"] != 10 else base
    deciding = keys[:1] or _usual_metrics(inputs)
    columns = [read_against(c, truth) if inputs.reading["extract"] else c for c in inputs.models]
    place = choose_device(device, values=len(truth.floats) * len(columns))
    scorers = [RowScorer(model, truth, constants, base, place, added) for model in columns]
    models, rows = score_models(scorers, tokenizer.size, deciding[:1] if scorers[1:] else ())
    comparison = compare(models, rows, deciding) if models[1:] else None
    notes = [*inputs.notes, *_cautions(models)]
    scores = Scores(
        table,
        truth,
        models,
        inputs.label,
        tokenizer.name,
        notes,
        inputs.reading,
        comparison,
        deciding[0],
    )
    if not any(model.used["mae"] for model in models):
        first = next(p for p in scores.problems() if p.reason not in ("zero", "negative"))
        column = f", column {quoted(first.column)}" if first.column else ""
        raise InputError(
            "No row has a number for both the target and a prediction. The first fault is in "
            f"{table.place(first.row)}{column}: {first.reason}. {' '.join(inputs.hints)}".strip()
        )
    return scores


def _usual_metrics(inputs: Inputs) -> list[str]:
    """The metrics that decide between models when no loss is chosen, the headline first."""
    if inputs.reading["extract"]:
        return ["accuracy"]
    return ["mae", "mse"] if (inputs.target.floats < 0).any() else ["mall", "mae", "mse"]


def _cautions(models: list[ModelScores]) -> Iterator[str]:
    for model in models:
        name, labels, rows = quoted(model.name), model.scorer.labels, model.used["accuracy"]
        for key, mean in model.means.items():
            if mean is None and model.used[key]:
                yield f"{labels[key]} of {name} is too large for a 64-bit float."
        if model.used["mall"] < model.used["mae"] and (wrong := model.wrong_signs):
            sees = any(not loss.loss.needs_magnitudes for loss in model.scorer.losses.values())
            yield (
                f"{name} has the wrong sign in {wrong:,} of {rows:,} rows, where MALL, MSLE and "
                f"LogMAE have no value.{'' if sees else ' --loss asinh scores them.'}"
            )
        for key in model.scorer.losses:
            if lacking := model.used["mae"] - model.used[key]:
                yield f"{labels[key]} has no finite value for {lacking:,} of the rows of {name}."
            if negative := model.below_zero[key]:
                yield (
                    f"{labels[key]} is below 0 for {negative:,} of the rows of {name}, so a larger "
                    "error may score better there."
                )
