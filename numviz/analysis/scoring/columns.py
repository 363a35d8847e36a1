"""The role of each column: the target, a model, or not scored, and why."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from numviz.analysis.scoring.profiles import Profile, find_bounds, is_key
from numviz.errors import InputError, quoted
from numviz.reading.tables import Table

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
_VAGUE_TARGET_NAMES = ("y", "value", "answer")
_STATISTIC = re.compile(
    r"\b(id|idx|index|unnamed|row|line|key|column|std|sigma|var|error|err|lower|upper|prob"
    r"|probability|confidence|date)\b|^(no|nr|)$"
)
# With a number, as in pred_epoch10, such a word tells one model from another.
_CIRCUMSTANCE = re.compile(r"\b(time|seconds|epoch|step|seed|fold)\b(?! \d)|^(year|month|ds)$")
_BOOKKEEPING = re.compile(r"\b(tokens|usage|created|status|latency|length|temperature|score)\b")
_GROUPING = re.compile(r"(model|method|system|algorithm|checkpoint|run)( name| id)?")
_PROMPT = re.compile(
    r"\b(question|prompt|input|problem|query|context|instruction|doc|item|name|hash|task|id"
    r"|comment|notes?|description|fingerprint)\b|^((response|body|request) )*model$"
)


class Columns(NamedTuple):
    target: str
    predictions: list[str]
    label: str | None
    """The first column of text, which is shown beside a row's line."""
    notes: list[str]


class Roles(NamedTuple):
    columns: Columns
    reasons: dict[str, str]
    """For every column, why it is the target, a model or not scored."""


def choose_columns(
    table: Table, target: str | None = None, predictions: Sequence[str] = ()
) -> Columns:
    """Take the columns that were named, and find the others."""
    return give_roles(table, target, predictions).columns


def give_roles(
    table: Table, target: str | None, predictions: Sequence[str], *, extract: bool = False
) -> Roles:
    """With `extract`, a column of written answers counts as one of numbers."""
    profiles = {name: Profile(table, name) for name in table.columns}
    named = list(dict.fromkeys(map(table.named, predictions)))
    truth = profiles[table.named(target)] if target else _find_target(profiles, named, extract)
    if truth.name in named:
        raise InputError(f"Column {quoted(truth.name)} cannot be both the target and a prediction.")
    if truth.has_sentences and not (truth.is_numeric or extract):
        raise InputError(f"The target {quoted(truth.name)} holds sentences: {SUGGEST_EXTRACT}.")
    rest = [profile for profile in profiles.values() if profile is not truth]
    notes: list[str] = []
    if named:
        reasons = {
            p.name: f"{'' if p.name in named else 'not '}named by --prediction" for p in rest
        }
    else:
        named, reasons, notes = _find_models(truth, rest, extract)
    if len(named) > MAX_MODELS:
        raise InputError(
            f"{len(named):,} columns could be predictions; the limit is {MAX_MODELS}. "
            "Name the ones to score with --prediction."
        )
    reasons[truth.name] = "named by --target" if target else "by its name"
    unread = (p for p in (truth, *rest) if p.name in (truth.name, *named) or not predictions)
    wordy = [p.name for p in unread if p.has_sentences and (p.name in named or not _is_prompt(p))]
    if wordy and not extract:
        notes.append(f"There are sentences in {_listed(wordy)}: {SUGGEST_EXTRACT}.")
    if truth.unit and (odd := [n for n in named if profiles[n].unit not in ("", truth.unit)]):
        notes.append(
            f"{_listed(odd)} may have another unit than {quoted(truth.name)}. "
            "Nothing was converted."
        )
    for p in rest:
        if _GROUPING.fullmatch(p.words) and 1 < len(set(p.sample)) <= len(p.sample) / 2:
            notes.append(
                f"The rows of {_listed(dict.fromkeys(p.sample))} in {quoted(p.name)} are pooled. "
                "To compare them, give each a column of its own."
            )
    label = next((p.name for p in rest if p.name not in named and _is_label(p)), None)
    return Roles(Columns(truth.name, named, label, notes), reasons)


def _find_target(profiles: dict[str, Profile], named: list[str], extract: bool) -> Profile:
    table = next(iter(profiles.values())).table
    free = [profile for name, profile in profiles.items() if name not in named]
    models = [profiles[name] for name in named] or [p for p in free if p.says_prediction]
    predicted = {model.quantity for model in models if model.quantity}
    usual, vague = (
        [profiles[name] for name in table.find(names) if name not in named]
        for names in (TARGET_NAMES, _VAGUE_TARGET_NAMES)
    )
    tiers = (
        usual,
        [p for p in free if p.says_target and p.quantity in predicted and named],
        [p for p in free if p.says_target and not _describes_rows(p)],
        vague,
        [p for p in free if p.quantity in predicted and not p.says_prediction],
        [p for p in free if p.says_target and not _STATISTIC.search(p.words)],
    )
    for tier in tiers:
        found = [p for p in tier if p.is_numeric or (extract and p.has_answers)]
        if len(found) == 1:
            return found[0]
        if found:
            names = _listed(p.name for p in found)
            raise InputError(f"{names} could each be the target. Name one with --target.")
    wordy = [p for tier in tiers for p in tier if p.has_sentences]
    if len(usual) == 1 or wordy:
        return (wordy or usual)[0]  # Its cells are then reported.
    raise InputError(
        "No column has a usual name for the target, such as target, y_true or label. "
        f"{table.list_columns()} Give its name or position with --target. If these are not the "
        "columns' names, give the line that has them with --header."
    )


def _find_models(
    truth: Profile, rest: list[Profile], extract: bool
) -> tuple[list[str], dict[str, str], list[str]]:
    table = truth.table
    harness = table.find([HARNESS_ANSWERS])
    usual = harness or table.find(PREDICTION_NAMES)
    called = [p for p in rest if p.name in usual or (p.says_prediction and not harness)]
    bounds = find_bounds([p for p in rest if p.is_numeric])
    reasons = {
        p.name: reason
        for p in rest
        if (reason := _why_no_model(p, truth, rest, p in called, extract))
    } | dict.fromkeys(bounds - set(usual), "a bound of an interval")
    kept = [p for p in rest if p.name not in reasons]
    if extract and any(p.has_sentences or (p.has_answers and not p.has_numbers) for p in kept):
        # A log keeps its counts and codes beside the answer, or in objects around it.
        for p in rest:
            is_nested = "." in p.name and p.name in table.typed
            if p.is_numeric and p not in called and (is_nested or _BOOKKEEPING.search(p.words)):
                reasons.setdefault(p.name, "a count or a code beside written answers")
    left = [p for p in rest if p.name not in reasons]
    unsure = [p.name for p in called if reasons.get(p.name, "").startswith("may be")]
    dropped = [p.name for p in called if p.name in reasons and p.name not in bounds]
    if found := [p.name for p in called if p in left] or [n for n in usual if n != truth.name]:
        passed = [p.name for p in left if p.name not in found and not harness]
        reasons |= {p.name: "not named as a prediction, as others are" for p in left}
        reasons |= dict.fromkeys(found, "by its name")
        passed += [name for name in dropped if name not in found]
        note = f"Not scored: {_listed(passed)}; --prediction names columns."
        return found, reasons, [note] if passed else []
    wordy = [p.name for p in rest if p.has_sentences and not extract and not _is_prompt(p)]
    if wordy and (not left or any(p.name in wordy for p in called)):
        raise InputError(f"There are sentences in {_listed(wordy)}: {SUGGEST_EXTRACT}.")
    if unsure:
        raise InputError(
            f"{_listed(unsure)} may be the prediction, or tell when it was made. "
            f"{table.list_columns()} Name the models with --prediction."
        )
    if found := [p.name for p in left]:
        reasons |= dict.fromkeys(found, "numbers, and no column is called a prediction")
        note = "No column has a usual name for a prediction, so these were scored"
        return found, reasons, [f"{note}: {_listed(found)}. --prediction names others."]
    if called:
        raise InputError(
            f"No column is plainly a model. {quoted(called[0].name)}: {reasons[called[0].name]}. "
            f"{table.list_columns()} Name the models with --prediction."
        )
    raise InputError(
        "No column has a usual name for a prediction, such as prediction or y_pred. "
        f"{table.list_columns()} Give its name or position with --prediction, or a file of "
        "targets with --truth."
    )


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
    own_words = " ".join(word for word in column.words.split() if word not in truth.quantity)
    if own_words or not column.words:
        if _STATISTIC.search(own_words):
            return "its name is that of an id, a date or a statistic"
        if _CIRCUMSTANCE.search(own_words) and "predicted" not in own_words:
            return "may be a time or a setting, by its name"
    if column.says_target:
        return "another target"
    if reason := _other_quantity(column, truth, rest):
        return reason
    if not called and column.has_numbers and is_key(column, truth):
        return "it counts, dates or flags the rows"
    return None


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
    if some_do and column.quantity and not names_truth and abs(column.decade - truth.decade) > 1:
        return "it names another quantity, and is of another size"
    return None


def _describes_rows(column: Profile) -> bool:
    return bool(_STATISTIC.search(column.words) or _CIRCUMSTANCE.search(column.words))


def _is_prompt(column: Profile) -> bool:
    return bool(_PROMPT.search(column.words))


def _is_label(column: Profile) -> bool:
    return bool(column.sample) and not column.has_numbers


def _listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(quoted(name) for name in names[:12]) + (", …" if len(names) > 12 else "")
