"""`figures.tex`: a float for each bare image, with the caption that the image leaves out.

The file is shared with its author. Each float holds a checksum of itself, which shows whether it
has been edited, and everything outside the floats that are drawn again stays byte for byte.
"""

import hashlib
import re
from collections.abc import Iterable
from typing import Any

from numviz.errors import InputError
from numviz.figures.chart import Chart
from numviz.figures.figure import Figure
from numviz.writing.latex import latex_text
from numviz.writing.tables import latex_table

PAPER = "Number Value Loss in LLMs and N-adic Tokenization"
# Anything wider spans both columns.
_COLUMN_INCHES = 4.5
_WIDTH_COMMAND = r"\providecommand{\numvizwidth}"
_HEAD = r"""% Written by numviz figures. To use it, with FOLDER as this file's folder:
%   \usepackage{graphicx,booktabs} and, for SVG images, \usepackage{svg}
%   \graphicspath{{FOLDER/}}
%   \input{FOLDER/figures.tex}
% An image keeps the width that it was laid out for, unless the line is narrower.
\providecommand{\numvizwidth}[1]{\ifdim#1>\linewidth\linewidth\else#1\fi}
"""
_START = r"\\begin\{(?:figure|table)\*?\}"
_FLOAT = re.compile(
    rf"^[ \t]*({_START}(?:(?!{_START}).)*?\\end\{{(?:figure|table)\*?\}})", re.M | re.S
)
_STAMP = re.compile(r" % numviz \w+, checksum (\w+)")


def to_tex(
    drawn: Iterable[tuple[Figure[Any], Any, Chart]],
    format: str,
    width: float | None,
    earlier: str = "",
    force: bool = False,
) -> str:
    """Put the floats of these figures into the `earlier` file, in place or else at its end.

    Each entry of `drawn` is a figure, its settings, and the chart that `for_print` made of them.
    An edited float stays while numviz has nothing new to say in it. Otherwise one of the two texts
    would be lost, which takes `force`.
    """
    text = earlier
    newline = "\r\n" if "\r\n" in text else "\n"
    for figure, settings, chart in drawn:
        new = (
            _figure(figure, settings, chart, format, width)
            if chart.panels or not chart.table
            else _float("table*", _caption(figure, settings, chart), _tabular(chart))
        )
        # The author may have changed the label or deleted the stamp, so either identifies it.
        label, stamp = _label(figure, chart), f" % numviz {figure.id},"
        old = next((x for x in _FLOAT.finditer(text) if label in x[1] or stamp in x[1]), None)
        if old and not force and not _should_replace(old[1], new, figure):
            continue
        if old:
            before, after = text[: old.start(1)], text[old.end(1) :]
        else:
            before, after = text + newline * (bool(text) + (text[-1:] not in "\n")), newline
        head = "" if _WIDTH_COMMAND in text else _HEAD + "\n"
        stamped = new.replace("\n", f"{stamp} checksum {_checksum(new)}\n", 1)
        text = before + (head + stamped).replace("\n", newline) + after
    return text


def _should_replace(old: str, new: str, figure: Figure[Any]) -> bool:
    stamp = _STAMP.search(old)
    as_written = stamp[1] if stamp else None
    if _checksum(old) in (as_written, _checksum(new)):
        return True
    if as_written == _checksum(new):
        return False
    raise InputError(
        f"In figures.tex, the float of {figure.number or figure.title} has text that numviz did "
        "not write, and may not fit the figure now. --force replaces that float alone."
    )


def _checksum(float_text: str) -> str:
    """Line ends and indents do not count, because editors and git change them."""
    words = " ".join(_STAMP.sub("", float_text).split())
    return hashlib.sha256(words.encode("utf-8", "surrogateescape")).hexdigest()[:12]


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
    title = chart.title.removeprefix(f"{figure.number}. ")
    sentences = [
        title,
        finding,
        readouts,
        f"After {figure.number} of “{PAPER}”" if figure.number else "",
        *chart.notes,
        remark.removeprefix(figure.origin),
    ]
    text = " ".join(s + "." * (s[-1] not in ".?!") for s in map(str.strip, sentences) if s)
    # An author who writes in another script has a preamble for it.
    short, long = (latex_text(one, "".join(chart.own_words)) for one in (title, text))
    return f"\\caption[{{{short}}}]{{{long}}}\n{_label(figure, chart)}"


def _label(figure: Figure[Any], chart: Chart) -> str:
    return rf"\label{{{'fig' if chart.panels else 'tab'}:numviz-{figure.id}}}"


def _float(kind: str, *parts: str) -> str:
    return "\n".join([rf"\begin{{{kind}}}[tp]", r"\centering", *parts, rf"\end{{{kind}}}"])
