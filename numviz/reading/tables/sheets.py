"""Choosing among the several tables of one file: a workbook's sheets, or the keys of JSON."""

from collections.abc import Callable, Sequence
from typing import Any

from numviz.errors import quoted
from numviz.reading.questions import Choice, Question

_MOST_OFFERED = 8


def choose_sheet(names: Sequence[str], wanted: str | None, merit: Callable[[str], Any]) -> str:
    """The table that is wanted, by name or position, or else the only one of highest merit."""
    if wanted is None:
        merits = {name: merit(name) for name in names}
        top = max(merits.values())
        names = [name for name in names if merits[name] == top]
        if len(names) == 1:
            return names[0]
        doubt = "The file holds several tables"
    else:
        known = {str(place): name for place, name in enumerate(names, start=1)}
        known |= {name.casefold(): name for name in names} | {name: name for name in names}
        for key in (wanted, wanted.casefold()):
            if key in known:
                return known[key]
        doubt = f"There is no sheet {quoted(wanted)}. The file has"
    offered = names[:_MOST_OFFERED]
    listed = ", ".join(map(quoted, offered)) + (", …" if names[_MOST_OFFERED:] else ".")
    choices = (Choice(f"read {quoted(name)}", sheet=name) for name in offered)
    raise Question(f"{doubt}: {listed}", *choices)
