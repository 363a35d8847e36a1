"""What a `Chart` does in a notebook. Each library is loaded when it is first needed."""

from typing import Any

from numviz.render.data import data_table
from numviz.render.parts import Drawing

_PREVIEW_DPI = 160
_MOST_NAMES = 6


def summary(chart: Drawing) -> str:
    """One line: what the chart holds, without its numbers."""
    names = list(dict.fromkeys(s.label or s.name for p in chart.panels for s in p.series))
    more = [f"{len(names) - _MOST_NAMES} more"] if names[_MOST_NAMES:] else []
    parts = [f"{len(chart.panels)} panel{'s' * (len(chart.panels) != 1)}"]
    if names:
        parts[0] += ": " + "; ".join([name[:30] for name in names[:_MOST_NAMES]] + more)
    if chart.table:
        parts.append(f"a table of {len(chart.table.rows)} rows")
    return f"<Chart of {' and '.join(parts if chart.panels else parts[-1:])}>"


def preview(chart: Drawing) -> tuple[bytes, dict[str, int]]:
    """A PNG, and the width to show it at: half its pixels, so that it is sharp on any screen."""
    from numviz.render.image import to_image

    png = to_image(chart, dpi=_PREVIEW_DPI)
    return png, {"width": int.from_bytes(png[16:20]) // 2}


def to_frame(chart: Drawing) -> Any:
    import pandas

    table = data_table(chart)
    return (
        pandas.DataFrame(list(table.rows), columns=list(table.columns))
        if table
        else pandas.DataFrame()
    )


def to_plotly(chart: Drawing) -> Any:
    from numviz.render.plotly import plotly_figure

    return plotly_figure(chart)
