"""A comparison's report as tables and charts, for the page, the terminal and a notebook."""

import numpy as np

from numviz.analysis.comparison.contenders import BASELINE
from numviz.analysis.landscape import LOSS_COLOURS
from numviz.analysis.scoring import Record, tables
from numviz.figures.chart import Axis, Chart, Panel, Series, Table


def metrics_table(report: Record) -> Table:
    """A row for each metric, and a column for each loss. A winner's cell is marked."""
    losses, marked = report["losses"], []
    rows: list[list[str]] = []
    for key, metric in report["metrics"].items():
        if metric["winner"]:
            marked.append((len(rows), 2 + list(losses).index(metric["winner"])))
        best = [_label(losses[name]) for name in metric["best"]]
        winner = " or ".join(best) if len(best) < min(3, len(losses)) else "cannot tell"
        means = (tables.number_text(loss["means"][key], key, 3) for loss in losses.values())
        rows.append([metric["label"], winner, *means])
    rows.append(["Learning rate", "", *(f"{loss['rate']:g}" for loss in losses.values())])
    caption = (
        "Each column is a loss that was trained with. A held-out row's prediction is the median "
        "of three seeds' predictions. Lower is better, but for E-Acc."
    )
    return Table(["Metric", "Winner", *map(_label, losses.values())], rows, marked, caption)


def seeds_table(report: Record) -> Table:
    def cell(means: list[float], key: str) -> str:
        if None in means:
            return "fails some rows"
        return " to ".join(tables.number_text(end(means), key, 3) for end in (min, max))

    losses = report["losses"].values()
    rows = [
        [metric["label"], *(cell(loss["means_of_seeds"][key], key) for loss in losses)]
        for key, metric in report["metrics"].items()
    ]
    caption = "The range of the single seeds. The median of their predictions often does better."
    return Table(["Metric", *map(_label, losses)], rows, caption=caption)


def decade_table(report: Record) -> Table:
    """The first metric in each decade of the target, and the MAE where that has no value."""
    key, losses = next(iter(report["metrics"])), report["losses"].values()

    def cell(part: Record) -> str:
        if part["means"][key] is None:
            return f"MAE {tables.number_text(part['means']['mae'], digits=3)}"
        return tables.number_text(part["means"][key], key, 3)

    rows = [
        [tables.decade_text(parts[0]["decade"]), f"{parts[0]['rows']:,}", *map(cell, parts)]
        for parts in zip(*(loss["by_decade"] for loss in losses), strict=True)
    ]
    caption = f"{report['metrics'][key]['label']} in each decade of the held-out targets."
    return Table(["Target", "Rows", *map(_label, losses)], rows, caption=caption)


def decade_chart(report: Record) -> Chart:
    panels = []
    for key in dict.fromkeys([next(iter(report["metrics"])), "mae"]):
        series = []
        for place, (name, loss) in enumerate(report["losses"].items()):
            parts = [part for part in loss["by_decade"] if part["decade"] is not None]
            x = [10.0 ** (part["decade"] + 0.5) for part in parts]
            y = np.array([part["means"][key] or None for part in parts], dtype=float)
            colour = LOSS_COLOURS[place % len(LOSS_COLOURS)]
            series += [
                Series(loss["label"], x, y, colour, dash="dashed" if name == BASELINE else "solid"),
                Series(loss["label"], x, y, colour, "points", size=6, legend=False),
            ]
        if any(np.isfinite(one.y).any() for one in series):
            axes = Axis(report["target"], True), Axis(report["metrics"][key]["label"], True)
            panels.append(Panel(*axes, series))
    return Chart(panels, table=decade_table(report))


def _label(loss: Record) -> str:
    return tables.shortened(loss["label"])
