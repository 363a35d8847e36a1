"""Scores as text, the same in a terminal, in the docs and in the app."""

import math
from collections.abc import Iterable, Sequence
from decimal import Context, Decimal

from numviz.lab.results import Difference, Interval, Score

Row = dict[str, str]
NA = "NA"


def heading(score: Score) -> str:
    seeds = f"mean of {len(score.seeds)} seeds" if score.seeds[1:] else f"seed {score.seeds[0]}"
    other = f" of {score.test_corpus}" * (score.test_corpus != score.corpus)
    return (
        f"Trained on {score.corpus}, scored on {score.n_test:,} {score.split} sentences{other} "
        f"({seeds}; 99% intervals in brackets)."
    )


def score_row(score: Score) -> Row:
    spread = {"E-Acc sd": _show(score.e_acc_sd, ".1%"), "LogMAE sd": _show(score.log_mae_sd, ".3f")}
    return {
        "decoder": score.decoder,
        "E-Acc": _with_interval(score.e_acc, score.e_acc_interval, ".1%"),
        "LogMAE": _with_interval(score.log_mae, score.log_mae_interval, ".3f"),
        **(spread if len(score.seeds) > 1 else {}),
        "MALL": _show(score.mall, ".3f"),
        "exact": _show(score.exact, ".1%"),
        "invalid": _show(score.invalid, ".1%"),
        "phantoms": "–" if score.phantom is None else _show(score.phantom, ".1%"),
        "CPU s": _show(score.cpu_seconds, ".1f"),
    }


def difference_row(decoder: str, other: str, gap: Difference) -> Row:
    return {
        "difference": f"{decoder} − {other}",
        "E-Acc": _with_interval(gap.e_acc, gap.e_acc_interval, "+.1%"),
        "LogMAE": _with_interval(gap.log_mae, gap.log_mae_interval, "+.3f"),
    }


def markdown_table(rows: Sequence[Row]) -> str:
    """Aligned, so that it also reads well unrendered."""
    names = list(rows[0])
    widths = [max(3, len(name), *(len(row[name]) for row in rows)) for name in names]
    lines = [names, ["-" * width for width in widths], *(list(row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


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
    from_float = len(value.normalize().as_tuple().digits) > 14
    rounded = value.normalize(Context(4 if from_float else 14))
    return format(rounded, ",f" if -7 < rounded.adjusted() < 18 else "e")


def _show(value: float | None, form: str) -> str:
    return NA if value is None else format(value, form)


def _with_interval(value: float | None, interval: Interval | None, form: str) -> str:
    if value is None or interval is None:
        return NA
    low, high = (format(end, form).rstrip("%") for end in interval)
    return f"{value:{form}} [{low}, {high}]"
