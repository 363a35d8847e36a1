"""Which column is the target, which are predictions, and which names a row."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from numviz.errors import InputError, quoted
from numviz.reading.tables import Table, is_numeric, name_key

MAX_MODELS = 20

TARGET_NAMES = (
    *("target", "targets", "y_true", "v_true", "true", "truth", "ground_truth", "gt", "gold"),
    *("label", "labels", "actual", "actuals", "observed", "expected", "reference", "y_test"),
    *("true_value", "target_value", "actual_value"),
)
PREDICTION_NAMES = (
    *("prediction", "predictions", "y_pred", "v_pred", "pred", "preds", "predicted", "y_hat"),
    *("ŷ", "estimate", "forecast", "output", "predicted_value", "model_output"),
)
EXPECTED = (TARGET_NAMES, PREDICTION_NAMES)

# These stand for the target only where nothing plainer does.
_VAGUE_TARGET_NAMES = ("y", "value", "answer")
_TARGET_WORD = re.compile(r"\b(target|true|truth|actual|label|gold)\b")
_PREDICTION_WORD = re.compile(r"\b(y?pred(s|ict|icted|ictions?)?|y ?hat|forecast|estimate)\b")
_NOT_A_VALUE = re.compile(
    r"\b(id|idx|index|unnamed|row|line|key|column|std|var|error|err|lower|upper|prob|probability"
    r"|confidence|time|seconds|date|epoch|step|seed|fold)\b"
)


class Columns(NamedTuple):
    target: str
    predictions: list[str]
    label: str | None
    """The first column of text, which is shown beside a row's line."""
    notes: list[str]


def choose_columns(
    table: Table, target: str | None = None, predictions: Sequence[str] = ()
) -> Columns:
    """Take the columns that were named, and find the others by their usual names."""
    numeric = [name for name in table.columns if is_numeric(table, name)]
    named = list(dict.fromkeys(map(table.named, predictions)))
    target = table.named(target) if target else _find_target(table, numeric, named)
    if target in named:
        raise InputError(f"Column {quoted(target)} cannot be both the target and a prediction.")
    notes: list[str] = []
    if not named:
        named, notes = _find_predictions(table, numeric, target)
    if len(named) > MAX_MODELS:
        raise InputError(
            f"{len(named):,} columns could be predictions; the limit is {MAX_MODELS}. "
            "Name the ones to score with --prediction."
        )
    texts = (name for name in table.columns if name not in (target, *named, *numeric))
    label = next((name for name in texts if any(table.columns[name][:20].to_pylist())), None)
    return Columns(target, named, label, notes)


def _find_target(table: Table, numeric: list[str], taken: list[str]) -> str:
    worded = [
        name
        for name in table.columns
        if _TARGET_WORD.search(words := _words(name))
        and not (_PREDICTION_WORD.search(words) or _NOT_A_VALUE.search(words))
    ]
    usual = [name for name in table.find(TARGET_NAMES) if name not in taken]
    for candidates in (usual, worded, table.find(_VAGUE_TARGET_NAMES)):
        found = [name for name in candidates if name in numeric and name not in taken]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"{_listed(found)} could each be the target. Name one with --target.")
    if len(usual) == 1:
        return usual[0]  # Its cells are then reported one by one.
    raise InputError(
        "No column has a usual name for the target, such as target, y_true or label. "
        f"{table.list_columns()} Give its name or position with --target."
    )


def _find_predictions(table: Table, numeric: list[str], target: str) -> tuple[list[str], list[str]]:
    usual = table.find(PREDICTION_NAMES)
    values = [name for name in numeric if name != target and not _NOT_A_VALUE.search(_words(name))]
    values = [name for name in values if name_key(name) not in ("", "no", "nr")]
    found = [
        name
        for name in table.columns
        if (name in usual and name in numeric and name != target)
        or (name in values and _PREDICTION_WORD.search(_words(name)))
    ] or [name for name in usual if name != target]
    if found:
        rest = [name for name in values if name not in found]
        return found, [f"Not scored: {_listed(rest)}; --prediction names columns."] if rest else []
    if values:
        return values, [
            f"No column has a usual name for a prediction, so these were scored: "
            f"{_listed(values)}. --prediction names others."
        ]
    raise InputError(
        "No column has a usual name for a prediction, such as prediction or y_pred. "
        f"{table.list_columns()} Give its name or position with --prediction."
    )


def _words(name: str) -> str:
    """Split "modelA_pred2" into "model a pred"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name[:200])
    return re.sub(r"[\W\d_]+", " ", spaced).casefold()


def _listed(names: list[str]) -> str:
    return ", ".join(quoted(name) for name in names[:12]) + (", …" if len(names) > 12 else "")
