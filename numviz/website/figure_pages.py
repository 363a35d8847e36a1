"""A page for a figure, and one for each of its presets."""

from collections.abc import Sequence
from html import escape
from typing import Any

from numviz.figures.figure import Figure
from numviz.figures.settings import controls_of, read_settings
from numviz.live.markup import markup
from numviz.live.recording import record, record_at, sliders_of
from numviz.live.spec import mathml
from numviz.live.sweeps import finished
from numviz.website.folder import Folder, figure_place, glossary, link


def page_of(figure: Figure[Any]) -> str:
    return f"{figure.file_stem}.html"


def name_of(figure: Figure[Any]) -> str:
    return figure.number or figure.id.replace("_", " ").capitalize()


def preset_pages(figure: Figure[Any]) -> dict[str, str]:
    return {label: f"{figure.file_stem}-{n}.html" for n, label in enumerate(figure.presets, 1)}


def add_figure(folder: Folder, figure: Figure[Any], settings: Any, sliders: Sequence[str]) -> None:
    _add_page(folder, page_of(figure), figure.heading, figure, settings, sliders)
    for label, page in preset_pages(figure).items():
        # A preset may choose other losses, which then drops the constants of the former ones.
        texts = {**figure.changes(settings), **figure.presets[label]}
        preset, _ = read_settings(figure.settings, texts)
        offered = sliders_of(figure, preset)
        moving = [name for name in sliders if name in offered]
        _add_page(folder, page, f"{name_of(figure)}: {label}", figure, preset, moving)


def _add_page(
    folder: Folder,
    page: str,
    heading: str,
    figure: Figure[Any],
    settings: Any,
    sliders: Sequence[str],
) -> None:
    recording = finished(record(figure, settings, sliders))
    moving = {control["name"]: control["default"] for control in recording.spec["controls"]}
    controls = controls_of(settings)
    present = {name: [controls[name].read(text)] for name, text in moving.items()}
    place = figure_place(
        spec=recording.spec,
        files=[folder.add_frames(page.removesuffix(".html"), recording)],
        opening=finished(record_at(figure, settings, present)).frames,
    )
    parts = [
        f"<h1>{escape(heading)}</h1><p>{markup(figure.lead)}</p>",
        place,
        _presets(figure, page),
        recording.fixed and f'<p id="fixed">Fixed on this page: {escape(recording.fixed)}.</p>',
        f"<p>{markup(figure.look_for)}</p>",
        figure.formula and f'<div id="formula" tabindex="0">{mathml(figure.formula)}</div>',
        glossary(
            figure.title, figure.lead, figure.look_for, recording.fixed, *figure.caption(settings)
        ),
    ]
    folder.add_page(page, heading, "\n".join(parts))


def _presets(figure: Figure[Any], shown: str) -> str:
    if not figure.presets:
        return ""
    pages = {"No preset": page_of(figure), **preset_pages(figure)}
    links = (link(p, label, 'aria-current="page"' * (p == shown)) for label, p in pages.items())
    return f'<nav class="chips presets" aria-label="Presets">Try {"".join(links)}</nav>'
