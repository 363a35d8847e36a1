"""The lesson and the figures as a static site, which needs no server."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from numviz.figures.figure import Figure
from numviz.lesson import CORE, FURTHER
from numviz.website.figure_pages import add_figure, name_of, page_of, preset_pages
from numviz.website.folder import INDEX, Folder, link
from numviz.website.lesson_page import LESSON, add_lesson

__all__ = ["INDEX", "site_files"]
TITLE = "What does a wrong number cost?"


def site_files(
    settings: Mapping[Figure[Any], Any], sliders: Mapping[Figure[Any], Sequence[str]]
) -> dict[str, bytes]:
    """Each file's path within the site, and its contents. The index comes last."""
    folder = Folder()
    for figure, chosen in settings.items():
        add_figure(folder, figure, chosen, sliders[figure])
    add_lesson(folder, {figure.id: figure for figure in settings})
    folder.add_page(INDEX, TITLE, _index([*settings]))
    return folder.files


def _index(figures: Sequence[Figure[Any]]) -> str:
    papers = "".join(_entry(figure) for figure in figures if figure.number)
    others = "".join(_entry(figure) for figure in figures if not figure.number)
    return (
        f"<h1>{TITLE}</h1><p>numviz shows what a numeric loss and a tokenizer do, in charts "
        "that you can move.</p>"
        f'<h2>Learn the ideas</h2><ul class="index"><li>{link(LESSON, "Lesson")}<span>{len(CORE)} '
        f"steps, each with a chart and a question, and {len(FURTHER)} optional ones</span></ul>"
        + f'<h2>The paper\'s figures</h2><ul class="index">{papers}</ul>' * bool(papers)
        + f'<h2>Experiments</h2><ul class="index">{others}</ul>' * bool(others)
    )


def _entry(figure: Figure[Any]) -> str:
    presets = {} if figure.number else preset_pages(figure)
    links = "".join(link(page, label) for label, page in presets.items())
    below = f'<div class="chips">{links}</div>' if links else ""
    return f"<li>{link(page_of(figure), name_of(figure))}<div>{escape(figure.title)}{below}</div>"
