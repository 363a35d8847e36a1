"""Table 1 of "Number Value Loss in LLMs and N-adic Tokenization": computed, and as printed."""

import functools
from collections.abc import Iterable
from decimal import Decimal

import torch

from numviz.analysis.aggregation import keeps_gap
from numviz.figures.stops import each, listed
from numviz.losses import mall_terms, msle
from numviz.tokenizers import get_tokenizer
from numviz.tokenizers.base import Number, exact

COLUMNS = {
    "v_true": "True",
    "v_pred": "Predicted",
    "mse": "MSE",
    "mae_nst": "MAE (NST)",
    "mae_bpe": "MAE (BPE)",
    "msle": "MSLE",
    "mall_t1": "MALL T1",
    "mall_t2": "MALL T2",
    "mall": "MALL",
}
# The paper's cells, kept as text because their last digit says how they were rounded.
PRINTED = [
    dict(zip(COLUMNS, row.split(), strict=True))
    for row in (
        "1e-12  999      1.0e6    1.0e3   998  9.000   3.600  33.747  37.347",
        "1e-6   2e-5     3.6e-10  1.9e-5  19   0.000   0.494  0.022   0.516",
        "0.01   0.05     1.6e-3   0.04    40   0.001   0.490  0.003   0.493",
        "0.01   1e8      1.0e16   1.0e8   90   63.931  4.600  10.000  14.600",
        "200    500      9.0e4    3.0e2   300  0.157   0.755  0.001   0.756",
        "1e-12  200      4.0e4    2.0e2   199  5.305   3.460  29.248  32.708",
        "1e8    2e9      3.6e18   1.9e9   98   1.693   3.126  0.022   3.148",
        "1e11   1.01e11  1.0e18   1.0e9   1    0.000   0.211  0.000   0.211",
        "200    199      1.0      1.0     1    0.000   0.002  0.000   0.002",
    )
]
PAPER_PAIRS = [(row["v_true"], row["v_pred"]) for row in PRINTED]


def compute_rows(
    pairs: Iterable[tuple[Number, Number]] = PAPER_PAIRS, *, base: float = 10, **constants: float
) -> list[dict[str, float]]:
    """Return a row of `COLUMNS` for each (true, predicted) pair.

    MALL is NaN below 0. So is every logarithmic loss of two numbers too close for float64.
    A constant can be a column of a slider's stops, and then each stop has its own rows.
    """
    numbers = [(exact(true), exact(pred)) for true, pred in pairs]
    t, v = torch.tensor([[*map(float, pair)] for pair in numbers], dtype=torch.float64).T
    gaps = t.new_tensor([float(abs(pred - true)) for true, pred in numbers])
    is_lost = torch.tensor([not keeps_gap(*pair) for pair in numbers])
    terms = mall_terms(v.abs(), t.abs(), **constants)  # type: ignore[arg-type]
    t1, t2 = (term.masked_fill(is_lost | (v < 0) | (t < 0), torch.nan) for term in terms)
    logs = msle(v.abs(), t.abs(), base=base).masked_fill(is_lost, torch.nan)
    triads = t.new_tensor(
        [abs(leading_triad(pred) - leading_triad(true)) for true, pred in numbers]
    )
    columns = torch.broadcast_tensors(t, v, gaps**2, gaps, triads, logs, t1, t2, t1 + t2)
    return each(_named)(listed(torch.stack(columns, -1), 2))


def _named(rows: list[list[float]]) -> list[dict[str, float]]:
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


@functools.lru_cache(maxsize=256, typed=True)
def leading_triad(number: Number) -> int:
    """The first triad that is not 0, with triads aligned to the point: 0.01 → 10, 2e9 → 2."""
    tokens = get_tokenizer("bpe-r2l").tokenize(number)
    first = next((token for token in tokens if token.value), None)
    if first is None:
        return 0
    return int(first.text.ljust(3, "0") if (first.slot or 0) < 0 else first.text)


def differing_cells(rows: list[dict[str, float]]) -> list[tuple[int, str]]:
    """Return (row index, column) wherever a computed cell does not round to the printed one."""
    return [
        (index, column)
        for index, column, value, room in _printed_values()
        if index < len(rows) and abs(rows[index][column] - value) > room
    ]


@functools.cache
def _printed_values() -> list[tuple[int, str, float, float]]:
    """Each cell's place and value, and half of its last digit."""
    return [
        (index, column, float(text), 0.5 * 10.0 ** int(Decimal(text).as_tuple().exponent))
        for index, printed in enumerate(PRINTED)
        for column, text in printed.items()
    ]
