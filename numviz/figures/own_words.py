"""An author's own words for a figure: where a link and a request hold them, and a live file's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numviz.figures.chart import Chart
from numviz.figures.figure import Figure
from numviz.render.rewording import Words, reword

LINK_SUFFIX = "-words"
"""A link holds them as `fig6-words.title=…`."""


def linked_words(figure: Figure[Any], parameters: Mapping[str, str]) -> dict[str, str]:
    return _after(f"{figure.id}{LINK_SUFFIX}.", parameters)


def requested_words(parameters: Mapping[str, str]) -> dict[str, str]:
    """Those that the download menu sends."""
    return _after("_words.", parameters)


def for_live_file(figure: Figure[Any], settings: Any, words: Words) -> Figure[Any]:
    """The figure with these words in every frame, and in its heading."""
    if not words:
        return figure

    def build(chosen: Any) -> Chart:
        chart = reword(figure.build(chosen), words)
        # The heading may no longer be the paper's, so the origin moves under the chart.
        return replace(chart, notes=[*chart.notes, *filter(None, [figure.origin])])

    heading = reword(figure.for_print(settings), words).title
    return replace(figure, number="", title=heading, build=build)


def _after(prefix: str, parameters: Mapping[str, str]) -> dict[str, str]:
    return {n.removeprefix(prefix): text for n, text in parameters.items() if n.startswith(prefix)}
