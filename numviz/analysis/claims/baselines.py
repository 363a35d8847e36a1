"""What is said of NTL and MSLE, and Table 1."""

from numviz.analysis.claims.claim import Finding, Link, claim
from numviz.analysis.shape import table1
from numviz.losses import BoundLoss, msle, ntl
from numviz.numerics.gradients import on_arrays
from numviz.writing.numbers import fixed_text, short_text


@claim(
    "ntl-scale",
    "§3.3, Figure 6",
    "Under NTL a 20× error is negligible among small numbers and enormous among large ones.",
    criterion="NTL(2e-5, 1e-6) is below 1e-4 and NTL(2e9, 1e8) is above 1e9.",
)
def ntl_scale() -> Finding:
    small, large = ntl([2e-5, 2e9], [1e-6, 1e8]).tolist()
    return Finding(
        small < 1e-4 and large > 1e9,
        f"A 20× error costs {short_text(small, 3)} at 1e-6 and {short_text(large, 3)} at 1e8.",
        {"small": small, "large": large},
        Link("baselines", "fig6", {"target": "1e-6"}),
    )


@claim(
    "msle-blind-below-one",
    "§3.3, Figure 8",
    "Below 1, MSLE misses even errors of many decades, and MALL does not.",
    title="Beats MSLE below 1",
    criterion="For 1e-12 against 1e-6, MSLE is below 1e-6 and MALL at least 1,000 times as large.",
)
def msle_below_one(mall: BoundLoss) -> Finding:
    return _against_msle(mall, 1e-12, 1e-6, "1e-12 against 1e-6", Link("baselines", "fig8"))


@claim(
    "msle-blind-to-mantissa",
    "§3.3, Figure 9",
    "MSLE hardly tells 1,001,000 from 1,000,000, and MALL does.",
    title="Beats MSLE on near misses",
    criterion="For that pair, MSLE is below 1e-6 and MALL at least 1,000 times as large.",
)
def msle_mantissa(mall: BoundLoss) -> Finding:
    pair = "1,001,000 against 1,000,000"
    return _against_msle(mall, 1_001_000, 1e6, pair, Link("baselines", "fig9"))


@claim(
    "table-1",
    "§3.3, Table 1",
    "The cells of Table 1 follow from the formulas.",
    title="Gives Table 1",
    criterion="Every computed cell rounds to the printed one. Failing that, each is within 0.002.",
)
def table(mall: BoundLoss) -> Finding:
    rows = table1.compute_rows(table1.PAPER_PAIRS, **mall.constants)
    cells = len(rows) * (len(table1.COLUMNS) - 2)
    gaps = {
        (row, column): abs(rows[row][column] - float(table1.PRINTED[row][column]))
        for row, column in table1.differing_cells(rows)
    }
    evidence = f"{cells - len(gaps)} of {cells} cells round to the printed value."
    if gaps:
        row, column = max(gaps, key=gaps.__getitem__)
        evidence += (
            f" The largest difference is in row {row + 1}, {table1.COLUMNS[column]}: computed "
            f"{fixed_text(rows[row][column], 4)}, printed {table1.PRINTED[row][column]}."
        )
    largest = max(gaps.values(), default=0)
    return Finding(
        not gaps,
        evidence,
        {"cells": cells, "differing": len(gaps), "largest_difference": largest},
        Link("table", "table1", {"printed": "on"}),
        "to within 0.002" if largest <= 0.002 else None,
    )


def _against_msle(mall: BoundLoss, v: float, t: float, pair: str, link: Link) -> Finding:
    theirs, ours = float(msle(v, t)), float(on_arrays(mall, v, t))
    return Finding(
        theirs < 1e-6 and ours >= 1000 * theirs,
        f"For {pair}, MSLE is {short_text(theirs, 3)} and MALL is {short_text(ours, 3)}.",
        {"msle": theirs, "mall": ours},
        link,
    )
