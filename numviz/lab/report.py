"""Scores as text, the same in a terminal, in the docs and in the app."""

import math
from collections.abc import Callable, Iterable
from decimal import Decimal

from numviz.lab.recipe import OWN, READOUTS
from numviz.lab.results import Difference, Interval, Score
from numviz.writing.numbers import fixed_text, percent_text, short_text

Row = dict[str, str]
NA = "NA"
_MOST_WRITTEN_DIGITS = 14


def heading(score: Score) -> str:
    seeds = f"mean of {len(score.seeds)} seeds" if score.seeds[1:] else f"seed {score.seeds[0]}"
    other = f" of {score.test_corpus}" * (score.test_corpus != score.corpus)
    read = f", read as {READOUTS[score.readout]}" * (score.readout != OWN)
    dated = f" Quantities are the {score.n_quantities or 0:,} that hide no year or day of a month."
    return (
        f"Trained on {score.corpus}, scored on {score.n_test:,} {score.split} sentences{other}"
        f"{read} ({seeds}; 99% intervals in brackets).{dated * _has_dates(score)}"
    )


def score_row(score: Score) -> Row:
    spread = {"E-Acc sd": share(score.e_acc_sd), "LogMAE sd": figure(score.log_mae_sd)}
    quantities = {
        "LogMAE, quantities": figure(score.log_mae_of_quantities),
        "exact, quantities": share(score.exact_of_quantities),
    }
    return {
        "decoder": score.decoder,
        "E-Acc": with_interval(score.e_acc, score.e_acc_interval, share),
        "LogMAE": with_interval(score.log_mae, score.log_mae_interval, figure),
        **(spread if len(score.seeds) > 1 else {}),
        "MALL": figure(score.mall),
        "exact": share(score.exact),
        **(quantities if _has_dates(score) else {}),
        "invalid": share(score.invalid),
        "phantoms": "–" if score.phantom is None else share(score.phantom),
        "CPU s": fixed_text(round(score.cpu_seconds, 1), 1),
    }


def difference_row(decoder: str, other: str, gap: Difference) -> Row:
    return {
        "difference": f"{decoder} − {other}",
        "E-Acc": with_interval(gap.e_acc, gap.e_acc_interval, signed(share)),
        "LogMAE": with_interval(gap.log_mae, gap.log_mae_interval, signed(figure)),
    }


def best_first(scores: Iterable[Score]) -> list[Score]:
    return sorted(scores, key=lambda score: math.inf if score.log_mae is None else score.log_mae)


def exact_row(score: Score) -> dict[str, object]:
    """Every figure at full precision, with a column for each end of an interval."""
    row: dict[str, object] = {}
    for name, value in score.to_json().items():
        if name.endswith("_interval"):
            stem = name.removesuffix("interval")
            row[f"{stem}low"], row[f"{stem}high"] = value or (None, None)
        else:
            row[name] = len(value) if name == "seeds" else value
    return row


def show_number(value: Decimal | None) -> str:
    """A prediction for people. One that came from a float is rounded, and written ones are not."""
    if value is None:
        return "no valid number"
    if len(value.normalize().as_tuple().digits) > _MOST_WRITTEN_DIGITS:
        return short_text(value)
    return format(value.normalize(), ",f" if -7 < value.adjusted() < 18 else "e")


def share(value: float | None) -> str:
    return NA if value is None else percent_text(value, 1)


def figure(value: float | None) -> str:
    return NA if value is None else fixed_text(value)


def signed(write: Callable[[float], str]) -> Callable[[float], str]:
    return lambda value: "+" * (value > 0) + "-" * (value < 0) + write(abs(value))


def with_interval(
    value: float | None, interval: Interval | None, write: Callable[[float], str]
) -> str:
    if value is None or interval is None:
        return NA
    low, high = (write(end).rstrip("%") for end in interval)
    return f"{write(value)} [{low}, {high}]"


def _has_dates(score: Score) -> bool:
    return score.n_quantities not in (None, score.n_test)
