"""`figures.tex`: a float for each bare image, with the caption that the image leaves out."""

import re
from collections.abc import Iterable
from typing import Any

from numviz.figures.chart import Chart
from numviz.figures.figure import Figure
from numviz.writing.latex import latex_text
from numviz.writing.tables import latex_table

PAPER = "Number Value Loss in LLMs and N-adic Tokenization"
# Anything wider spans both columns.
_COLUMN_INCHES = 4.5
_HEAD = r"""% Written by numviz figures. To use it, with FOLDER as this file's folder:
%   \usepackage{graphicx,booktabs}SVG
%   \graphicspath{{FOLDER/}}
%   \input{FOLDER/figures.tex}
% An image keeps the width that it was laid out for, unless the line is narrower.
\providecommand{\numvizwidth}[1]{\ifdim#1>\linewidth\linewidth\else#1\fi}
"""
_FLOAT = re.compile(r"^\\begin\{((?:figure|table)\*?)\}.*?^\\end\{\1\}\n?", re.M | re.S)
_LABEL = re.compile(r"\\label\{\w+:numviz-(\w+)\}")


def to_tex(
    drawn: Iterable[tuple[Figure[Any], Any, Chart]],
    format: str,
    width: float | None,
    earlier: str = "",
) -> str:
    """Each entry is a figure, its settings, and the chart that `for_print` made of them.

    The floats of an `earlier` file stay as they are, unless their figure was drawn again.
    """
    floats = {
        label[1] if (label := _LABEL.search(found[0])) else found[0]: found[0]
        for found in _FLOAT.finditer(earlier)
    }
    floats |= {
        figure.id: _figure(figure, settings, chart, format, width)
        if chart.panels or not chart.table
        else _float("table*", _caption(figure, settings, chart), _tabular(chart))
        for figure, settings, chart in drawn
    }
    body = "\n".join(floats.values())
    return _HEAD.replace("SVG", r"\usepackage{svg}" * (r"\includesvg" in body)) + f"\n{body}"


def _figure(
    figure: Figure[Any], settings: Any, chart: Chart, format: str, width: float | None
) -> str:
    command = r"\includesvg" if format == "svg" else r"\includegraphics"
    size = rf"\numvizwidth{{{width:.4f}in}}" if width else r"\linewidth"
    image = f"{command}[width={size}]{{{figure.file_stem}.{format}}}"
    kind = "figure" if width and width <= _COLUMN_INCHES else "figure*"
    return _float(kind, image, _caption(figure, settings, chart))


def _tabular(chart: Chart) -> str:
    assert chart.table is not None
    rows = [[str(cell) for cell in row] for row in (chart.table.columns, *chart.table.rows)]
    table = latex_table(rows, chart.table.caption, booktabs=True)
    return f"\\medskip\\footnotesize\\setlength{{\\tabcolsep}}{{4pt}}\n{table}"


def _caption(figure: Figure[Any], settings: Any, chart: Chart) -> str:
    finding, remark = figure.caption(settings)
    readouts = "; ".join(f"{name}: {value}" for name, value in chart.readouts)
    sentences = [
        figure.title,
        finding,
        readouts,
        f"After {figure.number} of “{PAPER}”" if figure.number else "",
        *chart.notes,
        remark.removeprefix(figure.origin),
    ]
    text = " ".join(s + "." * (s[-1] not in ".?!") for s in map(str.strip, sentences) if s)
    kind = "fig" if chart.panels else "tab"
    short = f"[{{{latex_text(figure.title)}}}]"
    return f"\\caption{short}{{{latex_text(text)}}}\n\\label{{{kind}:numviz-{figure.id}}}"


def _float(kind: str, *parts: str) -> str:
    return "\n".join([rf"\begin{{{kind}}}[tp]", r"\centering", *parts, rf"\end{{{kind}}}", ""])
