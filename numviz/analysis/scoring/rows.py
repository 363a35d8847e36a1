"""Every metric for every row. NaN marks a row that a metric cannot use."""

from collections.abc import Mapping

import numpy as np
import pyarrow.compute as pc
import torch
from numpy.typing import NDArray

from numviz.analysis.metrics import decade, log_errors, power_of_ten
from numviz.losses import mall_terms, msle
from numviz.reading.tables import NumberColumn
from numviz.tokenizers.digits import PLACES, WHOLE_DIGITS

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
NO_DECADE = 999
BOUNDARY_REACH = 0.1
"""Two numbers are at a boundary if they are closer than this share of the token's unit."""

_BLOCK_ROWS = 1 << 14  # Temporaries of this length stay in the CPU's cache.
_SAFE_DIGITS = 15  # Decimal text this short keeps its identity as a float64.


def exact_decades(column: NumberColumn) -> NDArray[np.int16]:
    """The decade of each cell as written, and `NO_DECADE` where it is not above 0."""
    decades = np.empty(len(column.floats), dtype=np.int16)
    suspects = []
    for block in _blocks(len(decades)):
        positive = column.floats[block] > 0
        values = np.where(positive, column.floats[block], 2.0)
        found = decade(values)
        decades[block] = np.where(positive, found, NO_DECADE)
        # 999999999999999999 rounds up to a power of ten, and no other text changes decade.
        suspects.append(block.start + np.flatnonzero(values == power_of_ten(found)))
    for row in _long_cells(np.concatenate(suspects), column).tolist():
        decades[row] = column.exact(row).adjusted()
    return decades


def score_rows(
    pred: NumberColumn,
    target: NumberColumn,
    target_decades: NDArray[np.int16],
    constants: Mapping[str, float],
    base: float,
    device: torch.device,
) -> dict[str, Floats]:
    """Return an array for each of `METRICS`."""
    rows = {key: np.empty(len(pred.floats)) for key in METRICS}
    hits = exact_decades(pred) == target_decades
    close = []
    with np.errstate(over="ignore"):
        for block in _blocks(len(hits)):
            v, t = pred.floats[block], target.floats[block]
            low, gap = np.minimum(v, t), np.abs(v - t)
            usable, positive = low >= 0, low > 0
            pair = [torch.from_numpy(np.where(usable, x, 0)).to(device) for x in (v, t)]
            terms = (*mall_terms(*pair, check=False, **constants), msle(*pair, base=base))
            for key, term in zip(("mall_t1", "mall_t2", "msle"), terms, strict=True):
                rows[key][block] = np.where(usable, term.cpu().numpy(), np.nan)
            errors = log_errors(np.where(positive, v, 1), np.where(positive, t, 1))
            rows["log_mae"][block] = np.where(positive, errors, np.nan)
            rows["e_acc"][block] = np.where((t > 0) & ~np.isnan(v), hits[block], np.nan)
            rows["mae"][block] = gap
            close.append(block.start + np.flatnonzero(gap < 1e-12 * np.abs(t)))
        _restore_lost_digits(rows["mae"], np.concatenate(close), pred, target)
        np.square(rows["mae"], out=rows["mse"])
        np.add(rows["mall_t1"], rows["mall_t2"], out=rows["mall"])
    return rows


def boundary_errors(pred: Floats, target: Floats, group_size: int) -> tuple[np.ndarray, Floats]:
    """Find the near misses across a carry: 999 for 1000, or 41.99 for 42.

    Returns their rows, the nearest miss first, and the round number that each one straddles.
    """
    found = []
    for block in _blocks(len(pred)):
        low = np.minimum(pred[block], target[block])
        high = np.maximum(pred[block], target[block])
        near = (low < high) & (low > (1 - 2 * BOUNDARY_REACH) * high)
        rows = np.flatnonzero(near & (low >= 10.0**-PLACES) & (high < 10.0**WHOLE_DIGITS))
        low, high = low[rows], high[rows]
        # The margin keeps a gap of exactly the reach out, however it was rounded.
        reach = np.log10((high - low) * (1 + 1e-9) / BOUNDARY_REACH)
        power = np.ceil(reach / group_size).astype(np.int64) * group_size
        unit, scale = power_of_ten(power), power_of_ten(np.abs(power))
        count = np.rint(high / unit)
        edge = np.where(power < 0, count / scale, count * scale)
        crossed = (low < edge) & (edge <= high) & (power > -PLACES)
        found.append([x[crossed] for x in (block.start + rows, edge, (high - low) / unit)])
    rows, edges, nearness = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(nearness, kind="stable")
    return rows[order], edges[order]


def _restore_lost_digits(
    gaps: Floats, close: NDArray[np.intp], pred: NumberColumn, target: NumberColumn
) -> None:
    """9007199254740993 and 9007199254740992 are one float, but 1 apart."""
    rows = np.union1d(_long_cells(close, pred), _long_cells(close, target))
    texts = [column.table.columns[column.name].take(rows) for column in (pred, target)]
    for row in rows[np.asarray(pc.not_equal(*texts), dtype=bool)].tolist():
        gaps[row] = abs(pred.exact(row) - target.exact(row))


def _long_cells(rows: NDArray[np.intp], column: NumberColumn) -> NDArray[np.intp]:
    if not rows.size:
        return rows
    lengths = pc.binary_length(column.table.columns[column.name]).to_numpy()
    return rows[lengths[rows] > _SAFE_DIGITS]


def _blocks(length: int) -> list[slice]:
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, length, _BLOCK_ROWS)]
