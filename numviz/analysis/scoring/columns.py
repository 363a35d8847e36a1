"""The role of each column: the target, a model, or not scored, and why."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from numviz.analysis.scoring.profiles import Profile, find_bounds, is_key
from numviz.errors import InputError, quoted
from numviz.reading.questions import Choice, Question
from numviz.reading.tables import Table
from numviz.reading.tables.header import NAME_HEADER, count_expected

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
HARNESS_ANSWERS = "filtered_resps"
SUGGEST_EXTRACT = "--extract last scores the last number of each"

# These stand for the target only where nothing plainer does.
_VAGUE_TARGET_NAMES = ("y", "value", "answer", "measured")
# In pred_std or forecast_date, such a word tells about a prediction. In pred_epoch10 it does not.
_ABOUT_A_VALUE = re.compile(
    r"\b(id|index|std|sigma|var|error|err|lower|upper|prob|probability|confidence|date|time"
    r"|seconds|year|month|horizon|epoch|step|seed|fold)\b(?! \d)"
)
_PROMPT = re.compile(
    r"\b(question|prompt|input|problem|query|context|instruction|doc|item|name|hash|task|id"
    r"|comment|notes?|description|fingerprint)\b|^((response|body|request) )*model$"
)


_NAME_TARGET = Choice("name the target, by name or position", target=None)
_NAME_MODELS = Choice("name each model, by name or position", prediction=None)


class Roles(NamedTuple):
    target: str
    predictions: list[str]
    label: str | None
    """The first column of text, which is shown beside a row's line."""
    notes: list[str]
    reasons: dict[str, str]
    """For every column, why it is the target, a model or not scored."""


def give_roles(
    table: Table, target: str | None, predictions: Sequence[str], *, extract: bool = False
) -> Roles:
    """Take the columns that were named, and find the others.

    With `extract`, a column of written answers counts as one of numbers.
    """
    profiles = {name: Profile(table, name) for name in table.columns}
    named = list(dict.fromkeys(map(table.named, predictions)))
    truth = profiles[table.named(target)] if target else _find_target(profiles, named, extract)
    if truth.name in named:
        raise InputError(f"Column {quoted(truth.name)} cannot be both the target and a prediction.")
    if truth.has_sentences and not (truth.is_numeric or extract):
        raise _ask_extract(f"The target {quoted(truth.name)} holds sentences.")
    rest = [profile for profile in profiles.values() if profile is not truth]
    notes: list[str] = []
    if named:
        reasons = {p.name: "chosen" if p.name in named else "not chosen" for p in rest}
    else:
        named, reasons, notes = _find_models(truth, rest, extract)
    if len(named) > MAX_MODELS:
        doubt = f"{len(named):,} columns could be predictions; the limit is {MAX_MODELS}."
        raise Question(doubt, _NAME_MODELS)
    reasons[truth.name] = "chosen" if target else "by its name"
    unread = (p for p in (truth, *rest) if p.name in (truth.name, *named) or not predictions)
    wordy = [p.name for p in unread if p.has_sentences and (p.name in named or not _is_prompt(p))]
    if wordy and not extract:
        notes.append(f"There are sentences in {listed(wordy)}: {SUGGEST_EXTRACT}.")
    label = next((p.name for p in rest if p.name not in named and _is_label(p)), None)
    return Roles(truth.name, named, label, notes, reasons)


def has_own_target(table: Table) -> bool:
    """Whether a column is plainly the target, so that the table needs no second file."""
    try:
        give_roles(table, None, (), extract=True)
    except InputError:
        return bool(table.find(TARGET_NAMES)) and len(table.columns) > 2
    return True


def _find_target(profiles: dict[str, Profile], named: list[str], extract: bool) -> Profile:
    table = next(iter(profiles.values())).table
    models = [profiles[n] for n in named] or [p for p in profiles.values() if p.says_prediction]
    free = [p for p in profiles.values() if p not in models and not p.says_prediction]
    usual, vague = (
        [profiles[name] for name in table.find(names) if name not in named]
        for names in (TARGET_NAMES, _VAGUE_TARGET_NAMES)
    )
    # predicted_price_rf names its target: price, or actual_price.
    predicted = [p for p in free if p.quantity and any(p.quantity <= m.quantity for m in models)]
    called = [p for p in free if p.says_target]
    numeric = [p for p in free if p.is_numeric and not p.says_id and not p.is_unnamed]
    tiers = (
        usual + [p for p in predicted if p in called and p not in usual],
        [p for p in called if not _ABOUT_A_VALUE.search(p.words)],
        vague + [p for p in predicted if p not in vague],
        called,
        [
            p
            for p in numeric
            if len(numeric) == 1 and not usual and any(m.is_close_to(p) for m in models)
        ],
    )
    for tier in tiers:
        found = [p for p in tier if p.is_numeric or (extract and p.has_answers)]
        if len(found) == 1:
            return found[0]
        if found:
            choices = (Choice(f"score against {quoted(p.name)}", target=p.name) for p in found[:6])
            raise Question(f"{listed(p.name for p in found)} could each be the target.", *choices)
    _refuse_sideways(table)
    wordy = [p for tier in tiers for p in tier if p.has_sentences]
    if len(usual) == 1 or wordy:
        return (wordy or usual)[0]  # Its cells are then reported.
    doubt = "No column has a usual name for the target, such as target, y_true or label."
    raise Question(f"{doubt} {table.list_columns()}", _NAME_TARGET, NAME_HEADER)


def _refuse_sideways(table: Table) -> None:
    """The first column may name the target and a model, each in a row of its own."""
    name, cells = next(iter(table.columns.items()))
    labels = [name, *cells[: 2 * MAX_MODELS].to_pylist()]
    words = [word for label in labels if len(label) < 30 for word in (label, *label.split())]
    is_short = len(table) <= 2 * MAX_MODELS and len(set(labels)) == len(labels)
    if is_short and count_expected(words, EXPECTED) == len(EXPECTED):
        raise InputError(
            "The table seems to lie sideways, with the target and the prediction as rows. Swap "
            "its rows and columns, as Paste Special > Transpose does in a spreadsheet."
        )


def _find_models(
    truth: Profile, rest: list[Profile], extract: bool
) -> tuple[list[str], dict[str, str], list[str]]:
    """A column is a model if its name says so, or else if its numbers follow the target."""
    table = truth.table
    harness = table.find([HARNESS_ANSWERS])
    usual = harness or table.find(PREDICTION_NAMES)
    called = [p for p in rest if p.name in usual or (p.says_prediction and not harness)]
    bounds = find_bounds([p for p in rest if p.is_numeric]) - set(usual)
    reasons = {
        p.name: reason
        for p in rest
        if (reason := _why_no_model(p, truth, rest, p in called, extract))
    } | dict.fromkeys(bounds, "a bound of an interval")
    left = [p for p in rest if p.name not in reasons]
    reasons |= {p.name: "not named as a prediction" for p in left}
    named = [p for p in left if p in called]
    reasons |= {p.name: "it tells about a prediction, by its name" for p in named}
    written = [p for p in left if p.has_sentences or not p.has_numbers]

    wordy = [p for p in rest if p.has_sentences and not extract and not _is_prompt(p)]
    plainly = [p for p in named if not _is_about_a_value(p, truth)]
    if by_name := plainly or [p for p in named if p.is_close_to(truth)]:
        sure = [p for p in by_name if not _may_be_another_quantity(p, truth, by_name)]
        rivals = [p for p in left if p in by_name or (p.is_close_to(truth) and not harness)]
    elif wordy and (not left or any(p in called for p in wordy)):
        raise _ask_extract(f"There are sentences in {listed(p.name for p in wordy)}.")
    elif empty := [name for name in usual if name != truth.name]:
        return empty, reasons | dict.fromkeys(empty, "by its name"), []  # Its cells are reported.
    elif extract and written:  # A log's token counts and status codes are no models.
        sure = rivals = [p for p in left if p in written or p.is_close_to(truth)]
    else:
        following = [p for p in left if p.follows(truth) and not is_key(p, truth)]
        rivals, sure = left, [] if named else left if len(left) == 1 else following
    if not rivals:
        first = f" {quoted(called[0].name)}: {reasons[called[0].name]}." if called else ""
        raise Question(
            f"No column is plainly a model, such as prediction or y_pred.{first} "
            + table.list_columns(),
            _NAME_MODELS,
            Choice("take the targets from another file", truth=None),
        )
    if unsure := [p.name for p in rivals if p not in sure]:
        ways = {"score only {}": sure, "score {}": rivals}
        raise Question(
            f"It is not plain whether {listed(unsure)} should be scored as a model.",
            *(
                Choice(way.format(listed(names)), prediction=names)
                for way, some in ways.items()
                if 0 < len(names := [p.name for p in some]) <= MAX_MODELS
            ),
            Choice("name others", prediction=None),
        )

    found = [p.name for p in sure]
    reasons |= dict.fromkeys(found, "by its name" if by_name else "by its cells")
    if not by_name:
        return (
            found,
            reasons,
            [f"No column is called a prediction, so these were scored: {listed(found)}."],
        )
    passed = [p.name for p in rest if p not in sure and (p in left or p in called) and not harness]
    return found, reasons, [f"Not scored: {listed(passed)}."] if passed else []


def _why_no_model(
    column: Profile, truth: Profile, rest: list[Profile], called: bool, extract: bool
) -> str | None:
    if not column.sample:
        formulas = ", or formulas that were saved without results" * (truth.table.format == "xlsx")
        return f"empty{formulas}"
    has_some = called and len(column.others) < len(column.sample) and not column.has_sentences
    if not (column.has_numbers or has_some):
        if not column.has_answers or (_is_prompt(column) and not called):
            return "text"
        if not extract:
            return f"sentences; {SUGGEST_EXTRACT}" if column.has_sentences else "text"
    if called and not column.quantity:
        return None
    is_index = column.is_unnamed and not truth.is_unnamed
    if (column.says_id and not truth.says_id) or is_index:
        return "an id, by its name"
    if column.says_target:
        return "another target"
    if reason := _other_quantity(column, truth, rest):
        return reason
    if not called and is_key(column, truth) and not column.is_close_to(truth):
        return "it counts, dates or flags the rows"
    return None


def _is_about_a_value(column: Profile, truth: Profile) -> bool:
    own_words = " ".join(word for word in column.words.split() if word not in truth.quantity)
    return bool(_ABOUT_A_VALUE.search(own_words))


def _may_be_another_quantity(column: Profile, truth: Profile, models: list[Profile]) -> bool:
    """Beside true_kg and pred_kg, pred_l may be a larger model or litres."""
    some_name_it = bool(truth.quantity) and any(truth.quantity <= p.quantity for p in models)
    is_other = bool(column.quantity) and not truth.quantity <= column.quantity
    return some_name_it and is_other and not column.follows(truth)


def _other_quantity(column: Profile, truth: Profile, rest: list[Profile]) -> str | None:
    """Of several measured quantities, a model belongs to the one that it names most fully."""
    names_truth = bool(truth.quantity) and truth.quantity <= column.quantity
    some_do = bool(truth.quantity) and any(truth.quantity <= p.quantity for p in rest)
    for other in rest:
        if other is column or not other.quantity or not other.quantity <= column.quantity:
            continue
        is_measured = other.says_target or (some_do and not other.says_prediction)
        is_closer = not names_truth or (other.says_target and truth.quantity < other.quantity)
        if is_measured and is_closer and other.is_numeric:
            return f"it belongs to {quoted(other.name)}"
    return None


def _ask_extract(doubt: str) -> Question:
    return Question(doubt, Choice("score the last number of each", extract="last"))


def _is_prompt(column: Profile) -> bool:
    return bool(_PROMPT.search(column.words))


def _is_label(column: Profile) -> bool:
    return bool(column.sample) and not column.has_numbers


def listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(quoted(name) for name in names[:12]) + (", …" if len(names) > 12 else "")
