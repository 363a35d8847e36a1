"""An author's own words in a finished chart.

Each text has a name, which a flag, a link and the download menu share: `title`, `scale`, `x`, `y`,
`panel` (a panel's title) and `series.OLD`. With a number, as in `y2`, it is for that panel alone.
"""

import functools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from numviz.errors import InputError, quoted
from numviz.render.data import data_table
from numviz.render.parts import Axis, Drawing, Panel, Series, Table

D = TypeVar("D", bound=Drawing)
Words = Mapping[str, str]
Rename = Callable[[str], str]
SERIES = "series."
MOST_CHARACTERS, MOST_WORDS = 200, 200


def require_places(charts: Sequence[Drawing], words: Words) -> None:
    """Refuse a name that none of these charts has."""
    _require_limits(words)
    for name in words:
        if any(has_place(chart, name) for chart in charts):
            continue
        if name.startswith(SERIES):
            names = dict.fromkeys(quoted(_shown(s), 80) for chart in charts for s in _series(chart))
            there = f"The series are {', '.join([*names][:60])}." if names else "There are none."
            raise InputError(f"There is no series {quoted(name.removeprefix(SERIES))}. {there}")
        others = ", ".join(dict.fromkeys(one for chart in charts for one in _places(chart)))
        raise InputError(f"There is no text named {quoted(name)}. There are {others}.")


def has_place(chart: Drawing, name: str) -> bool:
    if not name.startswith(SERIES):
        return not {name, f"{name}1"}.isdisjoint(_places(chart))
    old = name.removeprefix(SERIES)
    names = {text for series in _series(chart) for text in (series.name, _shown(series))}
    columns = chart.table.columns if chart.table else ()
    return old in names or any(re.search(_pattern([old]), text) for text in (*names, *columns))


def reword(chart: D, words: Words) -> D:
    """A copy with those of the words that it has a place for. Its CSV stays as it was."""
    _require_limits(words)
    words = {name: text.strip() for name, text in words.items() if has_place(chart, name)}
    if not words:
        return chart
    names = {n.removeprefix(SERIES): text for n, text in words.items() if n.startswith(SERIES)}
    rename = _renaming(chart, names)
    reworded = replace(
        chart,
        title=words.get("title", rename(chart.title)),
        panels=[_panel(p, n, words, names, rename) for n, p in enumerate(chart.panels, 1)],
        table=chart.table and _table(chart.table, rename),
        readouts=[(rename(label), value) for label, value in chart.readouts],
        description=rename(chart.description),
        data=functools.partial(data_table, chart),
        own_words=(*chart.own_words, *words.values()),
    )
    _require_distinct(chart, reworded)
    return reworded


def _places(chart: Drawing) -> list[str]:
    numbers = range(1, len(chart.panels) + 1)
    scale = ["scale"] * any(panel.grid for panel in chart.panels)
    return ["title", *scale, *(f"{name}{n}" for name in ("x", "y", "panel") for n in numbers)]


def _panel(panel: Panel, number: int, words: Words, names: Words, rename: Rename) -> Panel:
    def chosen(name: str, present: str) -> str:
        return words.get(f"{name}{number}", words.get(name, rename(present)))

    def axis(name: str, old: Axis) -> Axis:
        ticks = [(at, rename(text)) for at, text in old.ticks]
        return replace(old, label=chosen(name, old.label), ticks=ticks)

    def series(old: Series) -> Series:
        label = names.get(_shown(old), names.get(old.name, rename(_shown(old))))
        hover = [rename(text) for text in old.hover]
        return replace(
            old, label=label or old.label, hover=hover, legend=old.legend and label != ""
        )

    return replace(
        panel,
        title=chosen("panel", panel.title),
        x=axis("x", panel.x),
        y=axis("y", panel.y),
        series=[series(one) for one in panel.series],
        rules=[replace(rule, label=rename(rule.label)) for rule in panel.rules],
        labels=[replace(label, text=rename(label.text)) for label in panel.labels],
        grid=panel.grid and replace(panel.grid, scale=axis("scale", panel.grid.scale)),
    )


def _table(table: Table, rename: Rename) -> Table:
    rows = [[rename(str(cell)) for cell in row] for row in table.rows]
    return Table([*map(rename, table.columns)], rows, table.marked, rename(table.caption))


def _renaming(chart: Drawing, names: Words) -> Rename:
    """Replaces the old names in any text, all at once, so that two can be swapped."""
    new = {old: text for old, text in names.items() if text}
    whole = set()
    for series in _series(chart):
        both = {series.name, _shown(series)}
        whole |= both & new.keys()
        for old in both & new.keys():
            new = dict.fromkeys(both, new[old]) | new
    # Renaming the series "base" must leave the series "base large" alone.
    listed = {_shown(series) for series in _series(chart) if series.legend}
    new = {name: name for name in listed if any(old in name for old in whole)} | new
    pattern = re.compile(_pattern(new))
    return functools.partial(pattern.sub, lambda found: new[found[0]])


def _pattern(names: Iterable[str]) -> str:
    """Finds them as whole words. A name such as "a" must be the whole text, and "1" is a number."""
    found = [
        rf"(?<!\w){re.escape(name)}(?!\w)" if name[1:] else rf"^{name}$"
        for name in sorted(names, key=len, reverse=True)
        if any(map(str.isalpha, name))
    ]
    return "|".join(found) or "(?!)"


def _require_limits(words: Words) -> None:
    if len(words) > MOST_WORDS:
        raise InputError(f"A chart takes at most {MOST_WORDS} texts of your own.")
    for name, text in words.items():
        if not isinstance(text, str):
            raise InputError(f"The words for {quoted(name)} must be text, unlike {quoted(text)}.")
        if len(text) > MOST_CHARACTERS:
            raise InputError(f"{quoted(text)} is longer than {MOST_CHARACTERS} characters.")


def _require_distinct(before: Drawing, after: Drawing) -> None:
    """A legend has one entry for each name, so it would hide one of two namesakes."""
    owners: dict[str, str] = {}
    for old, new in zip(_series(before), _series(after), strict=True):
        if new.legend and (other := owners.setdefault(_shown(new), _shown(old))) != _shown(old):
            raise InputError(
                f"The series {quoted(other)} and {quoted(_shown(old))} would both be named "
                f"{quoted(_shown(new))}."
            )


def _series(chart: Drawing) -> list[Series]:
    return [series for panel in chart.panels for series in panel.series]


def _shown(series: Series) -> str:
    return series.label or series.name
