"""Scores as plain data, for JSON, the terminal and the page alike."""

import itertools
import math
from typing import Any

from numviz.analysis.aggregation import compare
from numviz.analysis.scoring.model import ModelScores
from numviz.analysis.scoring.scores import Scores
from numviz.losses import get_loss, mall_terms
from numviz.numerics.metrics import wald_interval, wilson_interval
from numviz.writing.numbers import decimal_text

FORMAT_VERSION = 2
INTERVALS = {"wilson": wilson_interval, "wald": wald_interval}

Record = dict[str, Any]


def summary(
    scores: Scores, *, top: int = 10, interval: str = "wilson", most_skipped: int | None = None
) -> Record:
    r"""Return scores as the plain data that `numviz score --json` prints.

    Args:
        scores: What `score_file` gave.
        top: The length of the lists of worst rows and of errors at a token boundary.
        interval: The kind of 99% interval for shares: "wilson" or "wald".
        most_skipped: The most cells to list under `skipped`. By default all are listed.

    Returns:
        A dictionary with one entry of `predictions` for each prediction column. Its `rows` and
        `metrics` repeat those of the first.

    Examples:
        >>> from numviz.analysis.scoring import score_file
        >>> summary(score_file(b"target,prediction\n1000,999\n42,42\n"))["metrics"]["e_acc"]
        0.5
    """
    models = [_model_record(scores, model, top, interval) for model in scores.models]
    skipped = [
        {
            "line": int(scores.table.lines[problem.row]),
            "column": problem.column or None,
            "reason": problem.reason,
            "left_out_of": problem.left_out_of,
            "counts_as_wrong": problem.counts_as_wrong,
        }
        for problem in itertools.islice(scores.problems(), most_skipped)
    ]
    return {
        "version": FORMAT_VERSION,
        "reading": scores.reading,
        "rows": models[0]["rows"],
        "rows_read": len(scores.table),
        "rows_with_target": scores.models[0].used["accuracy"],
        "rows_with_problems": len(scores.troubled_rows()),
        "metrics": models[0]["metrics"],
        "rows_used": models[0]["rows_used"],
        "skipped": skipped,
        "line_unit": scores.table.unit,
        "target": scores.target.name,
        "scheme": scores.scheme,
        "interval": interval,
        "msle_base": scores.models[0].scorer.base,
        "predictions": models,
        "headline": scores.headline,
        "comparison": scores.comparison,
        "losses": {
            key: {"label": loss.label, "constants": loss.constants}
            for key, loss in scores.models[0].scorer.losses.items()
        },
        "notes": scores.notes,
    }


def _model_record(scores: Scores, model: ModelScores, top: int, interval: str) -> Record:
    accuracy, count = model.means["e_acc"], model.used["e_acc"]
    return {
        "column": model.name,
        "rows": model.used["mae"],
        "metrics": model.means,
        "rows_used": model.used,
        "wrong_signs": model.wrong_signs,
        "accuracy_interval": INTERVALS[interval](
            model.means["accuracy"] or 0, model.used["accuracy"]
        ),
        "e_acc_interval": None if accuracy is None else INTERVALS[interval](accuracy, count),
        "by_decade": [
            {"decade": k, "rows": part.used["mae"], "metrics": part.means, "rows_used": part.used}
            for k, part in model.by_decade.items()
        ],
        "worst": _row_records(scores, model, model.worst(top)),
        "boundary_count": len(model.at_boundary),
        "boundary": _boundary_records(scores, model, top),
    }


def _row_records(scores: Scores, model: ModelScores, rows: list[int]) -> list[Record]:
    pred, target = model.scorer.pred, scores.target
    terms = mall_terms(pred.floats[rows], target.floats[rows], **model.scorer.constants)
    return [
        {
            "line": int(scores.table.lines[row]),
            "label": scores.label(row),
            "target": decimal_text(target.exact(row)),
            "prediction": decimal_text(pred.exact(row)),
            "mall": _finite(t1 + t2),
            "mall_t1": _finite(t1),
            "mall_t2": _finite(t2),
        }
        for row, t1, t2 in zip(rows, *(term.tolist() for term in terms), strict=True)
    ]


def _boundary_records(scores: Scores, model: ModelScores, top: int) -> list[Record]:
    loss = get_loss("mall", **model.scorer.constants)
    records = _row_records(scores, model, model.at_boundary[:top].tolist())
    for record, boundary in zip(records, model.boundaries[:top].tolist(), strict=True):
        by_token = compare(record["prediction"], record["target"], scores.scheme, loss)
        record.update(boundary=boundary, aggregated_mall=_finite(by_token.aggregated))
    return records


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
