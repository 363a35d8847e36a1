"""Scores as plain data, for JSON, the terminal and the page alike."""

import itertools
import math
from typing import Any

import numpy as np

from numviz.analysis.aggregation import compare
from numviz.analysis.metrics import wald_interval, wilson_interval
from numviz.analysis.scoring.rows import METRICS, NO_DECADE
from numviz.analysis.scoring.scores import ModelScores, Scores
from numviz.losses import get_loss
from numviz.reading.numbers import plain_text

FORMAT_VERSION = 1
INTERVALS = {"wilson": wilson_interval, "wald": wald_interval}

Record = dict[str, Any]


def summary(
    scores: Scores, *, top: int = 10, interval: str = "wilson", most_skipped: int | None = None
) -> Record:
    """Everything that `numviz score --json` prints.

    `top` is the length of the lists of worst rows and of boundary errors. `rows` and `metrics`
    repeat those of the first prediction column.
    """
    models = [_model_record(scores, model, top, interval) for model in scores.models]
    skipped = [
        {
            "line": int(scores.table.lines[problem.row]),
            "column": problem.column or None,
            "reason": problem.reason,
            "left_out_of": problem.left_out_of,
        }
        for problem in itertools.islice(scores.problems(), most_skipped)
    ]
    return {
        "version": FORMAT_VERSION,
        "rows": models[0]["rows"],
        "rows_read": len(scores.table),
        "rows_with_problems": len(scores.troubled_rows()),
        "metrics": models[0]["metrics"],
        "rows_used": models[0]["rows_used"],
        "skipped": skipped,
        "line_unit": scores.table.unit,
        "target": scores.target.name,
        "scheme": scores.scheme,
        "interval": interval,
        "predictions": models,
        "notes": scores.notes,
    }


def by_decade(scores: Scores, model: ModelScores) -> list[Record]:
    """The means over the rows whose target lies in each decade. Decade None is targets ≤ 0."""
    lowest = int(scores.decades.min())
    bins = (scores.decades - lowest).astype(np.intp)
    everyone = np.bincount(bins)
    means, counts = {}, {}
    for key, values in model.per_row.items():
        if model.used[key] == len(values):
            counts[key], totals = everyone, np.bincount(bins, values)
        else:
            used = ~np.isnan(values)
            counts[key] = np.bincount(bins[used], minlength=everyone.size)
            totals = np.bincount(bins[used], values[used], everyone.size)
        means[key] = np.where(counts[key], totals / np.maximum(counts[key], 1), np.nan)
    return [
        {
            "decade": None if place + lowest == NO_DECADE else place + lowest,
            "rows": int(counts["mae"][place]),
            "metrics": {key: _finite(means[key][place]) for key in METRICS},
            "rows_used": {key: int(counts[key][place]) for key in METRICS},
        }
        for place in np.flatnonzero(counts["mae"]).tolist()
    ]


def _model_record(scores: Scores, model: ModelScores, top: int, interval: str) -> Record:
    accuracy, count = model.means["e_acc"], model.used["e_acc"]
    loss = get_loss("mall", **scores.constants)
    boundary_rows = zip(model.at_boundary[:top].tolist(), model.boundaries.tolist(), strict=False)
    return {
        "column": model.name,
        "rows": model.used["mae"],
        "metrics": model.means,
        "rows_used": model.used,
        "e_acc_interval": None if accuracy is None else INTERVALS[interval](accuracy, count),
        "by_decade": by_decade(scores, model),
        "worst": [_row_record(scores, model, row) for row in model.worst(top)],
        "boundary_count": len(model.at_boundary),
        "boundary": [
            {
                **_row_record(scores, model, row),
                "boundary": edge,
                "aggregated_mall": _finite(
                    compare(
                        model.pred.exact(row), scores.target.exact(row), scores.scheme, loss
                    ).aggregated
                ),
            }
            for row, edge in boundary_rows
        ],
    }


def _row_record(scores: Scores, model: ModelScores, row: int) -> Record:
    return {
        "line": int(scores.table.lines[row]),
        "label": scores.label(row),
        "target": plain_text(scores.target.exact(row)),
        "prediction": plain_text(model.pred.exact(row)),
        **{key: _finite(model.per_row[key][row]) for key in ("mall", "mall_t1", "mall_t2")},
    }


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
