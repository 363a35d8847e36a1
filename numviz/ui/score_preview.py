"""The first rows of a scored file, with the role of each column."""

import html
from typing import Any

from numviz.analysis.scoring import tables
from numviz.reading.questions import for_page
from numviz.reading.tables import Table
from numviz.ui.page import literal
from numviz.ui.score_controls import CONTROLS

_ROWS_SHOWN, _COLUMNS_SHOWN = 3, 40
_STYLE = """<style>
.nv-reading { overflow-x: auto; font-size: 0.85rem; }
.nv-reading table { border-collapse: collapse; }
.nv-reading :is(td, th) { padding: 0.1rem 0.45rem; text-align: left; vertical-align: top; }
.nv-reading td { white-space: nowrap; }
.nv-reading .nv-role { white-space: normal; min-width: 4.5rem; max-width: 12rem; }
.nv-reading .nv-header { border-bottom: 1px solid; }
.nv-reading .nv-target { background: #d9a40029; }
.nv-reading .nv-model { background: #2f7fe024; }
.nv-reading .nv-aside { opacity: 0.75; }
</style>"""


def show_reading(place: Any, table: Table, reading: dict[str, Any]) -> None:
    layout = " ".join(tables.layout_sentences(reading, table.unit))
    place.markdown(literal(for_page(layout, CONTROLS)))
    roles = {column["name"]: column for column in reading.get("columns", [])}
    kinds = {name: roles.get(name, {}).get("role", "") for name in table.columns}
    names = [
        n for at, n in enumerate(kinds) if at < _COLUMNS_SHOWN or kinds[n] in ("target", "model")
    ]

    def row(line: object, cells: list[str], tag: str = "td", style: str = "") -> str:
        tinted = (kinds[name].replace("not scored", "aside") for name in names)
        inner = (
            f'<{tag} class="nv-{t} {style}">{cell}</{tag}>'
            for t, cell in zip(tinted, cells, strict=False)
        )
        return f'<tr><td class="nv-aside">{line}</td>{"".join(inner)}</tr>'

    def aside(line: int, cells: Any, why: str) -> str:
        text = f"{_cell(' · '.join(filter(None, cells)))} <i>({why})</i>"
        return f'<tr class="nv-aside"><td>{line}</td><td colspan="{len(names)}">{text}</td></tr>'

    lines = [aside(line, cells, "above the header") for line, cells in table.above[-_ROWS_SHOWN:]]
    if roles:
        reasons = {name: for_page(roles[name]["reason"], CONTROLS) for name in names}
        said = [f"<b>{kinds[n].capitalize()}</b><br>{_cell(reasons[n], 100)}" for n in names]
        lines.append(row("", said, style="nv-role"))
    lines.append(row(table.header or "", [_cell(name) for name in names], "th", "nv-header"))
    totals = table.lines.searchsorted(reading.get("totals", [])[-1:]).tolist()
    for at in dict.fromkeys([*range(min(_ROWS_SHOWN, len(table))), *totals]):
        cells = [table.columns[name][at].as_py() for name in names]
        if at in table.broken:
            lines.append(aside(table.lines[at], cells, _cell(table.broken[at], 60)))
        else:
            lines.append(row(table.lines[at], [_cell(cell) for cell in cells]))
    region = 'class="nv-reading" tabindex="0" role="region" aria-label="The first rows"'
    place.html(f"{_STYLE}<div {region}><table>{''.join(lines)}</table></div>")


def _cell(text: str, most: int = 32) -> str:
    return html.escape(tables.shortened(text, most))
