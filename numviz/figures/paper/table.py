"""Table 1: every cell computed, with the printed one beside it on request."""

from dataclasses import dataclass
from decimal import Decimal

from numviz.analysis import table1
from numviz.analysis.aggregation import rounding_notices
from numviz.errors import InputError, quoted
from numviz.figures.chart import Chart, Table
from numviz.figures.figure import Figure
from numviz.figures.paper.baselines import MSLE_FORMULA, MsleSettings
from numviz.figures.settings import text, toggle
from numviz.reading import read_number
from numviz.writing.numbers import exact_text, short_text

MOST_ROWS = 30


@dataclass(frozen=True)
class TableSettings(MsleSettings):
    printed: bool = toggle(False, "Show the printed cells")
    rows: str = text(
        "",
        "Your own rows",
        limit=600,
        placeholder="true : predicted; 1e6 : 1,001,000",
        help="Pairs of true : predicted, separated by semicolons.",
    )


def loss_table(s: TableSettings) -> Chart:
    own_pairs, notes = _read_pairs(s.rows)
    rows = table1.compute_rows([*table1.PAPER_PAIRS, *own_pairs], base=s.msle_base, **s.constants)
    names = list(table1.COLUMNS)
    differing = table1.differing_cells(rows)
    cells = [[_cell(name, row[name]) for name in names] for row in rows]
    for index, name in differing:
        cells[index][names.index(name)] += " *"
    if s.printed:
        for line, printed in zip(cells, table1.PRINTED, strict=False):
            line[2:] = [f"{c}\n({printed[n]})" for c, n in zip(line[2:], names[2:], strict=True)]
    caption = (
        f"* {len(differing)} computed cells differ from the printed ones." if differing else ""
    )
    if s.printed:
        caption += " The paper's cells are in brackets."
    marked = [(index, names.index(name)) for index, name in differing]
    return Chart(
        table=Table(list(table1.COLUMNS.values()), cells, marked, caption.strip()),
        data=Table(names, [list(row.values()) for row in rows]),
        notes=notes,
    )


def _cell(column: str, value: float) -> str:
    if column in ("v_true", "v_pred"):
        return exact_text(value)
    if column in ("mse", "mae_nst", "mae_bpe") or 0 < value < 5e-5:
        return short_text(value, 3)
    return f"{value:.4f}"


def _read_pairs(rows: str) -> tuple[list[tuple[Decimal, Decimal]], list[str]]:
    entries = [entry for entry in rows.split(";") if entry.strip()]
    if len(entries) > MOST_ROWS:
        raise InputError(f"There are {len(entries)} rows of your own; the limit is {MOST_ROWS}.")
    pairs, notes = [], []
    for entry in entries:
        if entry.count(":") != 1:
            raise InputError(f"Write {quoted(entry.strip())} as true : predicted, as in 200 : 199.")
        true, pred = (read_number(side.strip()) for side in entry.split(":"))
        pairs.append((true.value, pred.value))
        notes += [reading.note for reading in (true, pred) if reading.note]
        notes += rounding_notices(pred.value, true.value)
    return pairs, notes


TABLE_1 = Figure(
    id="table1",
    number="Table 1",
    title="Each loss on the same errors",
    page="table",
    settings=TableSettings,
    build=loss_table,
    look_for="MSE spans 28 decades over these rows and MSLE is nearly 0 in half of them, while "
    "MALL stays between 0.002 and 38. Every cell is computed. Five of them, marked, differ from "
    "the printed table in the last digit.",
    formula=rf"\mathrm{{MSE}} = (v-t)^2 \qquad \mathrm{{MAE}} = |v-t| \qquad {MSLE_FORMULA}",
    assumed="MAE (BPE) is the difference of the leading triads that are not 0, with triads aligned "
    "to the decimal point. This rule gives all nine printed cells.",
)
