"""Every metric for a run of rows. NaN marks a row that a metric cannot use."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
import torch
from numpy.typing import NDArray

from numviz.losses import BoundLoss, mall_terms, msle
from numviz.numerics.metrics import decade, log_errors, power_of_ten
from numviz.reading.tables import NumberColumn

Floats = NDArray[np.float64]

METRICS = {
    "mall": "MALL",
    "mall_t1": "T1",
    "mall_t2": "T2",
    "mae": "MAE",
    "mse": "MSE",
    "msle": "MSLE",
    "e_acc": "E-Acc",
    "log_mae": "LogMAE",
}
SHARES = ("e_acc", "accuracy")
"""Higher is better for these, and lower for all others."""
NO_DECADE = 309
"""Stands for a value that is not above 0. It follows the last decade of float64."""

_SAFE_DIGITS = 15  # Decimal text this short keeps its identity as a float64.


class RowScores(NamedTuple):
    metrics: dict[str, Floats]
    target_decades: NDArray[np.int64]


@dataclass(frozen=True)
class RowScorer:
    """Scores one prediction column on request, so that long files keep no array per metric."""

    pred: NumberColumn
    target: NumberColumn
    constants: dict[str, Any]
    base: float
    device: torch.device
    losses: Mapping[str, BoundLoss] = field(default_factory=dict)
    """Added to the metrics, under these keys."""

    @property
    def labels(self) -> dict[str, str]:
        """Every metric's name for a reader, by its key."""
        return METRICS | {"accuracy": "Accuracy"} | {k: x.label for k, x in self.losses.items()}

    @np.errstate(over="ignore", invalid="ignore")
    def __call__(self, rows: slice) -> RowScores:
        v, t = self.pred.floats[rows], self.target.floats[rows]
        low = np.minimum(v, t)
        usable, positive = low >= 0, low > 0
        pair = self._tensors(v, t, usable)
        t1, t2 = (term.cpu().numpy() for term in mall_terms(*pair, **self.constants, check=False))
        errors = log_errors(_masked(v, positive, 1.0), _masked(t, positive, 1.0))
        decades = _exact_decades(self.target, rows)
        hits = (_exact_decades(self.pred, rows) == decades).astype(np.float64)
        gaps = self._exact_gaps(rows)
        metrics = {
            "mall": _masked(t1 + t2, usable),
            "mall_t1": _masked(t1, usable),
            "mall_t2": _masked(t2, usable),
            "mae": gaps,
            "mse": gaps * gaps,
            "msle": _masked(msle(*pair, base=self.base, check=False).cpu().numpy(), usable),
            "e_acc": _masked(hits, (t > 0) & ~np.isnan(v)),
            "log_mae": _masked(errors, positive),
            "accuracy": _masked((gaps == 0).astype(np.float64), ~np.isnan(t)),
        }
        for key, loss in self.losses.items():
            present = ~np.isnan(low)
            values = (
                loss.values(*(x.clone() for x in self._tensors(v, t, present)))
                .detach()
                .double()
                .cpu()
                .numpy()
            )
            metrics[key] = _masked(values, present & np.isfinite(values))
        return RowScores(metrics, decades)

    def _tensors(self, v: Floats, t: Floats, keep: NDArray[np.bool_]) -> list[torch.Tensor]:
        return [torch.from_numpy(_masked(x, keep, 1.0)).to(self.device) for x in (v, t)]

    def _exact_gaps(self, rows: slice) -> Floats:
        """|v − t|. 9007199254740993 and 9007199254740992 are one float, but 1 apart."""
        gaps = np.abs(self.pred.floats[rows] - self.target.floats[rows])
        close = gaps < 1e-12 * np.abs(self.target.floats[rows])
        if close.any():
            close &= _is_long(self.pred, rows) | _is_long(self.target, rows)
            close &= pc.not_equal(self.pred.cells[rows], self.target.cells[rows]).to_numpy()
            for place in np.flatnonzero(close).tolist():
                row = rows.start + place
                gaps[place] = abs(self.pred.exact(row) - self.target.exact(row))
        return gaps


def metrics_left_out(value: float, *, is_target: bool) -> list[str]:
    """The metrics that cannot use a row with this target or prediction, which is not above 0.

    E-Acc counts a zero or negative prediction as a miss.
    """
    if np.isnan(value):
        return list(METRICS)
    kept = {"mae", "mse", *([] if is_target else ["e_acc"])}
    if value == 0:
        kept |= {"mall", "mall_t1", "mall_t2", "msle"}
    return [key for key in METRICS if key not in kept]


def _exact_decades(column: NumberColumn, rows: slice) -> NDArray[np.int64]:
    positive = column.floats[rows] > 0
    values = _masked(column.floats[rows], positive, 2.0)
    decades = decade(values)
    # 999999999999999999 rounds up to a power of ten; no other kind of text changes its decade.
    if (rounded := values == power_of_ten(decades)).any():
        places = np.flatnonzero(rounded & _is_long(column, rows))
        from_one = pc.match_substring_regex(column.cells[rows].take(places), r"^[+0.]*1")
        for place in places[~np.asarray(from_one, dtype=bool)].tolist():
            decades[place] = column.exact(rows.start + place).adjusted()
    return _masked(decades, positive, NO_DECADE)


def _is_long(column: NumberColumn, rows: slice) -> NDArray[np.bool_]:
    return pc.binary_length(column.cells[rows]).to_numpy() > _SAFE_DIGITS


def _masked(values: np.ndarray, keep: NDArray[np.bool_], filler: float = np.nan) -> np.ndarray:
    return values if keep.all() else np.where(keep, values, filler)
