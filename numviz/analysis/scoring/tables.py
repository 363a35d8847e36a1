"""A score summary as tables of text, which the terminal and the page both show."""

from numviz.analysis.scoring.report import Record
from numviz.analysis.scoring.rows import METRICS

_LABEL_LENGTH = 60


def number_text(value: float | None, key: str = "") -> str:
    """Six significant digits, or a percentage for E-Acc."""
    if value is None:
        return "n/a"
    return f"{value:.1%}" if key == "e_acc" else f"{value:.6g}"


def interval_text(model: Record) -> str:
    """E-Acc's interval in percent."""
    bounds = model["e_acc_interval"]
    return f"{bounds[0]:.1%} to {bounds[1]:.1%}" if bounds else "n/a"


def metric_rows(report: Record) -> list[list[str]]:
    """A header, then a row for each metric, with the prediction columns side by side."""
    models = report["predictions"]
    rows = [["Metric", *(cell for model in models for cell in (_short(model["column"]), "Rows"))]]
    for key, label in METRICS.items():
        rows.append([f"MALL {label}" if key.startswith("mall_") else label])
        for model in models:
            rows[-1] += [number_text(model["metrics"][key], key), f"{model['rows_used'][key]:,}"]
        if key == "e_acc":
            intervals = (cell for model in models for cell in (interval_text(model), ""))
            rows.append([f"E-Acc, {report['interval'].title()} 99%", *intervals])
    return rows


def decade_rows(model: Record) -> list[list[str]]:
    """A header, then a row for each decade of the target."""
    return [
        ["Target", "Rows", *METRICS.values()],
        *(
            [
                "0 or less" if (k := entry["decade"]) is None else f"1e{k} to 1e{k + 1}",
                f"{entry['rows']:,}",
                *(number_text(entry["metrics"][key], key) for key in METRICS),
            ]
            for entry in model["by_decade"]
        ),
    ]


def worst_rows(report: Record, model: Record) -> list[list[str]]:
    """A header, then the rows of highest MALL."""
    return _row_table(report, model["worst"], {"mall": "MALL", "mall_t1": "T1", "mall_t2": "T2"})


def boundary_rows(report: Record, model: Record) -> list[list[str]]:
    """A header, then the nearest misses at a token boundary."""
    figures = {"mall": "MALL decoded", "aggregated_mall": "MALL aggregated"}
    return _row_table(report, model["boundary"], figures)


def problem_rows(report: Record) -> list[list[str]]:
    """A header, then each cell that kept its row out of a metric."""
    rows = [[report["line_unit"].title(), "Column", "Problem", "Left out of"]]
    for entry in report["skipped"]:
        unused = [METRICS[key] for key in entry["left_out_of"] if not key.startswith("mall_")]
        extent = "every metric" if len(entry["left_out_of"]) == len(METRICS) else ", ".join(unused)
        rows.append([str(entry["line"]), _short(entry["column"] or ""), entry["reason"], extent])
    return rows


def _row_table(report: Record, records: list[Record], figures: dict[str, str]) -> list[list[str]]:
    rows = [[report["line_unit"].title(), "Item", "Target", "Prediction", *figures.values()]]
    for record in records:
        texts = [_short(str(record[key])) for key in ("line", "label", "target", "prediction")]
        rows.append([*texts, *(number_text(record[key]) for key in figures)])
    labelled = any(record["label"] for record in records)
    return rows if labelled else [[row[0], *row[2:]] for row in rows]


def _short(text: str) -> str:
    """One line without control characters, which a terminal would obey."""
    shown = "".join(char if char.isprintable() else " " for char in text[: _LABEL_LENGTH + 1])
    return shown if len(shown) <= _LABEL_LENGTH else shown[: _LABEL_LENGTH - 1] + "…"
