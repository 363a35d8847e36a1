"""A score summary as tables of text, which the terminal and the page both show."""

import math

from numviz.analysis.scoring.answers import KINDS
from numviz.analysis.scoring.report import Record
from numviz.analysis.scoring.rows import METRICS, SHARES
from numviz.writing.numbers import percent_text, short_text

COMPARISON_TITLE = "Row by row"
COMPARISON_LEGEND = (
    "A model wins a row if its loss there is lower, and loses a row that it fails to answer. "
    "p is how often chance alone gives so clear a lead."
)
PROBLEMS_TITLE = "Rows with a missing, zero or negative value"

_OUTCOMES = {"beaten": "better", "disagree": "the metrics disagree", "unclear": "cannot tell"}
_LABEL_LENGTH = 60
_COLUMNS_LISTED = 30


def labels(report: Record) -> dict[str, str]:
    """The metrics in the order in which they are shown: the added losses first."""
    added = {key: shortened(loss["label"]) for key, loss in report["losses"].items()}
    fixed = {key: f"MALL {x}" if key.startswith("mall_") else x for key, x in METRICS.items()}
    base = report["msle_base"]
    fixed["msle"] = f"MSLE, base {'e' if base == math.e else short_text(base, 6)}"
    first = {"accuracy": "Accuracy"} if report["reading"]["extract"] else {}
    return added | first | fixed | {"accuracy": "Accuracy"}


def layout_sentences(reading: Record, unit: str) -> list[str]:
    """How the file was read, but for the roles of its columns."""
    kind: str = reading["format"]
    layout = [{"text": "Delimited text", "xlsx": "Workbook"}.get(kind, kind)]
    if reading["sheet"]:
        layout.append(f"sheet {shortened(reading['sheet'])!r}")
    if reading["separator"]:
        layout.append(f"separator {reading['separator']}")
    if reading["header"] or reading["format"] in ("text", "xlsx"):
        layout.append(f"header in {unit} {reading['header']}" if reading["header"] else "no header")
    sentences = [f"{', '.join(layout)}."]
    for entry in (marks := reading.get("decimal", [])):
        where = f" in {', '.join(map(shortened, entry['columns']))}" if len(marks) > 1 else ""
        shown = f"Decimal {entry['mark']}{where}, from {shortened(entry['evidence'], 100)}."
        sentences.append(shown if entry["mark"] else "No cell leaves the decimal mark open.")
    if extract := reading.get("extract"):
        which = KINDS.get(extract) or f"the match of {shortened(extract)}"
        sentences.append(f"A text counts as {which}.")
    if truth := reading.get("truth"):
        sentences.append(f"Joined to the truth on {shortened(truth['id'])!r}.")
    return sentences


def role_rows(reading: Record) -> list[list[str]]:
    """A header, then each column. Of a wide table's unscored columns, only the first."""
    columns = reading["columns"]
    shown = [c for at, c in enumerate(columns) if at < _COLUMNS_LISTED or c["role"] != "not scored"]
    rows = [[shortened(c["name"]), c["role"], shortened(c["reason"], 100)] for c in shown]
    more = len(columns) - len(shown)
    return [["Column", "Role", "Why"], *rows, *[[f"{more:,} more", "not scored", ""]] * bool(more)]


def number_text(value: float | None, key: str = "", digits: int = 6) -> str:
    """A metric's value, or a percentage if it is a share."""
    return percent_text(value, 1) if key in SHARES else short_text(value, digits)


def share_text(report: Record, model: Record, key: str) -> str:
    """How many of the rows with a target a metric used."""
    used, rows = model["rows_used"][key], report["rows_with_target"]
    return (
        f"all {rows:,}" if used == rows else f"{used:,} of {rows:,} ({percent_text(used / rows)})"
    )


def headline_card(report: Record, model: Record) -> tuple[str, str, list[str]]:
    """A label, a value and lines below it. A model that fails rows shows their count first."""
    key, comparison = report["headline"], report["comparison"]
    label, mean = labels(report)[key], number_text(model["metrics"][key], key, 4)
    if comparison and (failures := comparison["metrics"][key]["failures"][model["column"]]):
        return f"Rows with no {label}", f"{failures:,}", [f"Mean of the rest: {mean}"]
    rows = share_text(report, model, key)
    return label, mean, [f"Rows: {rows}", f"Wrong signs: {model['wrong_signs']:,}"]


def metric_rows(report: Record) -> list[list[str]]:
    """A header, then a row for each metric, with the prediction columns side by side."""
    models = report["predictions"]
    rows = [
        ["Metric", *(cell for model in models for cell in (shortened(model["column"]), "Rows"))]
    ]
    for key, label in labels(report).items():
        rows.append([label])
        for model in models:
            rows[-1] += [number_text(model["metrics"][key], key), share_text(report, model, key)]
        if key in SHARES:
            spans = (_span(model[f"{key}_interval"], key) for model in models)
            cells = (cell for span in spans for cell in (span, ""))
            rows.append([f"{label}, {report['interval'].title()} 99%", *cells])
    signs = (cell for model in models for cell in (f"{model['wrong_signs']:,}", ""))
    return [*rows, ["Wrong signs", *signs]]


def compact_metric_rows(report: Record) -> list[list[str]]:
    """`metric_rows` with one column for each model. A cell says so if it lacks some rows."""

    def joined(value: str, share: str) -> str:
        return f"{value} on {share}" if share[:1].isdecimal() else value

    return [[row[0], *map(joined, row[1::2], row[2::2])] for row in metric_rows(report)]


def comparison_rows(report: Record) -> list[list[str]]:
    """A header, then the leading model against each other one, by the metric that decides."""
    comparison = report["comparison"]
    leader = shortened(comparison["leader"])
    rows = [["Model", "Against", "Wins", "Loses", "Ties", "p", "Verdict"]]
    for name, rival in comparison["rivals"].items():
        ties = report["rows_with_target"] - rival["wins"] - rival["defeats"]
        counts = (f"{count:,}" for count in (rival["wins"], rival["defeats"], ties))
        chance = "< 0.0001" if rival["p_value"] < 1e-4 else short_text(rival["p_value"], 2)
        rows.append([leader, shortened(name), *counts, chance, _OUTCOMES[rival["outcome"]]])
    for first, *twins in comparison["identical"]:
        tally = "0", "0", f"{report['rows_with_target']:,}", "1", "identical"
        rows += [[shortened(first), shortened(twin), *tally] for twin in twins]
    return rows


def _span(bounds: list[float] | None, key: str) -> str:
    return " to ".join(number_text(end, key, 3) for end in bounds) if bounds else "unknown"


def decade_rows(report: Record, model: Record) -> list[list[str]]:
    """A header, then a row for each decade of the target. A mean says if it lacks rows."""
    shown = labels(report) | {key: METRICS[key] for key in ("mall_t1", "mall_t2")}
    return [
        ["Target", "Rows", *shown.values()],
        *(
            [
                decade_text(entry["decade"]),
                f"{entry['rows_used']['accuracy']:,}",
                *(_decade_cell(entry, key) for key in shown),
            ]
            for entry in model["by_decade"]
        ),
    ]


def decade_text(k: int | None) -> str:
    return "0 or less" if k is None else f"1e{k} to 1e{k + 1}"


def _decade_cell(entry: Record, key: str) -> str:
    mean, used = number_text(entry["metrics"][key], key, 4), entry["rows_used"][key]
    return f"{mean} on {used:,}" if 0 < used < entry["rows_used"]["accuracy"] else mean


def worst_rows(report: Record, model: Record) -> list[list[str]]:
    """A header, then the rows of highest MALL."""
    return _row_table(report, model["worst"], {"mall": "MALL", "mall_t1": "T1", "mall_t2": "T2"})


def boundary_rows(report: Record, model: Record) -> list[list[str]]:
    """A header, then the nearest misses at a token boundary."""
    figures = {"mall": "MALL decoded", "aggregated_mall": "MALL aggregated"}
    return _row_table(report, model["boundary"], figures)


def problem_rows(report: Record) -> list[list[str]]:
    """A header, then each cell that some metric has no value for."""
    rows = [[report["line_unit"].title(), "Column", "Problem", "Result"]]
    for entry in report["skipped"]:
        unused = [METRICS[key] for key in entry["left_out_of"] if not key.startswith("mall_")]
        everywhere = len(entry["left_out_of"]) == len(METRICS)
        if entry["counts_as_wrong"]:
            result = "counts as wrong" + ("" if everywhere else f"; has no {', '.join(unused)}")
        else:
            result = f"left out of {'every metric' if everywhere else ', '.join(unused)}"
        rows.append([str(entry["line"]), shortened(entry["column"] or ""), entry["reason"], result])
    return rows


def _row_table(report: Record, records: list[Record], figures: dict[str, str]) -> list[list[str]]:
    rows = [[report["line_unit"].title(), "Item", "Target", "Prediction", *figures.values()]]
    for record in records:
        texts = [shortened(str(record[key])) for key in ("line", "label", "target", "prediction")]
        rows.append([*texts, *(number_text(record[key]) for key in figures)])
    labelled = any(record["label"] for record in records)
    return rows if labelled else [[row[0], *row[2:]] for row in rows]


def shortened(text: str, most: int = _LABEL_LENGTH) -> str:
    """One line without control characters, which a terminal would obey."""
    shown = "".join(char if char.isprintable() else " " for char in text[: most + 1])
    return shown if len(shown) <= most else shown[: most - 1] + "…"
