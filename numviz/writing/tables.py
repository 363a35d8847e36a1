"""Tables as Markdown, LaTeX and CSV. A table is a sequence of rows, and the first is its header."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from numviz.writing.latex import latex_text

# A spreadsheet runs a cell that matches RUNS as a formula, unless it is a NUMBER. Both patterns
# mean the same to `re` and to RE2, so that pyarrow can apply them to a million cells.
SPREADSHEET_RUNS = r"^([\t\r]|[ \t\r\n\f]*[=+\-@＝＋－＠])"
SPREADSHEET_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"

Alignment = Literal["left", "right"]
_RUNS, _NUMBER = re.compile(SPREADSHEET_RUNS), re.compile(SPREADSHEET_NUMBER)


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before whatever a spreadsheet would run. -1E5 is a number, and stays."""
    return f"'{text}" if _RUNS.match(text) and not _NUMBER.fullmatch(text) else text


def csv_table(rows: Iterable[Iterable[Any]]) -> str:
    """Floats at full precision, None and NaN as empty cells, and text that stays text."""
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    return file.getvalue()


def markdown_table(rows: Sequence[Sequence[str]], align: Alignment = "left") -> str:
    """Padded, so that it also reads well unrendered. It has no final newline."""
    cells = [[" ".join(cell.split("\n")).replace("|", r"\|") for cell in row] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    pad, end = (str.ljust, "-") if align == "left" else (str.rjust, ":")
    lines = [cells[0], ["-" * (width - 1) + end for width in widths], *cells[1:]]
    return "\n".join(f"| {' | '.join(map(pad, line, widths))} |" for line in lines)


def latex_table(
    rows: Sequence[Sequence[str]],
    footnote: str = "",
    *,
    align: Alignment = "right",
    booktabs: bool = False,
) -> str:
    """A `tabular` with three rules, and its footnote inside it. It has no final newline.

    A cell that ends in " *" gets a raised asterisk. Without `booktabs` it needs no package.
    """
    top, middle, bottom = (
        (r"\toprule", r"\midrule", r"\bottomrule") if booktabs else [r"\hline"] * 3
    )
    count = len(rows[0])
    head, *body = (" & ".join(map(_latex_cell, row)) + r" \\" for row in rows)
    note = rf"\multicolumn{{{count}}}{{l}}{{\footnotesize\strut {_latex_cell(footnote)}}} \\"
    lines = [
        top,
        head,
        middle,
        *body,
        bottom,
        *([r"\noalign{\smallskip}", note] if footnote else []),
    ]
    return "\n".join([rf"\begin{{tabular}}{{{align[0] * count}}}", *lines, r"\end{tabular}"])


def _latex_cell(text: str) -> str:
    # Braces keep a leading [ from being read as the argument of the line break before it.
    lines = [re.sub(r"^\* | \*(?= |$)", "$^*$", latex_text(line)) for line in text.split("\n")]
    # A last asterisk hangs, so that a column's digits stay in line.
    lines = [re.sub(r"\$\^\*\$$", r"\\rlap{\g<0>}", line) for line in lines]
    if lines[1:]:
        return r"\shortstack[r]{\strut " + r"\\\strut ".join(lines) + "}"
    (cell,) = lines
    return f"{{{cell}}}" if cell.startswith(("[", "*")) else cell


def _csv_cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value))
    if isinstance(value, bool):
        return str(value).lower()
    return spreadsheet_text(value) if isinstance(value, str) else value
