"""A table with three rules and no grid, as in a journal. A wide one continues underneath."""

from collections.abc import Sequence

from numviz.render.image.sheet import INK, Box, Sheet, Words, words
from numviz.render.parts import Table
from numviz.writing.numbers import raised


def draw_table(sheet: Sheet, table: Table, area: Box) -> float:
    """Draw downward from the area's top, and return how far."""
    rows = [[raised(str(cell)) for cell in row] for row in (table.columns, *table.rows)]
    marked = {(row + 1, column) for row, column in table.marked}
    gap, keys = sheet.small, _key_columns(rows)
    # Smaller type, then ever shorter lines in the longest cells, down to a few words a line.
    lengths = [area.across * 0.9**n for n in range(30) if area.across * 0.9**n > 11 * sheet.small]
    for size, longest in [(sheet.em, area.across), *((sheet.small, length) for length in lengths)]:
        columns = [
            _column([row[c] for row in rows], {r for r, at in marked if at == c}, size, longest)
            for c in range(len(table.columns))
        ]
        widths = [max(cell.length for cell in column) + gap for column in columns]
        if sum(widths) <= area.across:
            break
    sides = ["left" if _is_prose(column[1:]) else "right" for column in zip(*rows, strict=True)]
    if sum(widths[:keys]) + max(widths[keys:], default=0) > area.across:
        keys = 1
    blocks = [list(range(keys))]
    for column in range(keys, len(widths)):
        if sum(widths[c] for c in blocks[-1]) + widths[column] > area.across:
            blocks.append(list(range(keys)))
        blocks[-1].append(column)

    y = area.top
    for block in blocks:
        spare = (area.across - sum(widths[c] for c in block)) / len(block)
        # A narrow table stands in the middle.
        margin = max(spare - 5 * gap, 0) * len(block) / 2 * (len(blocks) == 1)
        spare, ends = spare - 2 * margin / len(block), [area.left + margin, area.right - margin]
        y += 0.5 * gap
        sheet.line(ends, [y, y], INK, 1.4)
        for r in range(len(rows)):
            height = max(columns[c][r].depth for c in block) + 0.4 * size
            x = ends[0]
            for c in block:
                x += widths[c] + spare
                cell, colour = columns[c][r], "red" if (r, c) in marked else INK
                edge = x - gap / 2 if sides[c] == "right" else x - widths[c] - spare + gap / 2
                sheet.write(cell, cell.at(edge, y + height / 2, sides[c]), sides[c], colour)
            y += height
            if r in (0, len(rows) - 1):
                sheet.line(ends, [y, y], INK, 1.4 if r else 0.7)
        y += 0.5 * gap
    # The footnote belongs to the table: its asterisks mean nothing without it.
    footnote = words(raised(table.caption), sheet.small, area.across - margin)
    sheet.write(footnote, footnote.at(ends[0], y, "left", "top"), "left")
    return y + footnote.depth - area.top


def _column(texts: list[str], marked: set[int], size: float, longest: float) -> list[Words]:
    body = [words(text, size, longest, bold=r in marked) for r, text in enumerate(texts[1:], 1)]
    return [words(texts[0], size, longest, bold=True), *body]


def _is_prose(cells: Sequence[str]) -> bool:
    """Words line up on the left, and numbers on the right."""
    return 2 * sum(cell[:1].isalpha() for cell in cells) > len(cells)


def _key_columns(rows: list[list[str]]) -> int:
    """How many leading columns name a row. They are repeated where the table continues."""
    return 1 if len({row[0] for row in rows if row}) == len(rows) else min(2, len(rows[0]))
