"""The lesson's page. It holds a template for each step, which `static/lesson.js` shows."""

from collections.abc import Mapping
from html import escape
from typing import Any

from numviz.figures.figure import Figure
from numviz.figures.settings import Choice, Slider, controls_of
from numviz.lesson import (
    END,
    FURTHER,
    ORDER,
    STEPS,
    SUMMARY,
    Step,
    find_step,
    following,
    link_prefix,
    linked_step,
)
from numviz.live.markup import markup
from numviz.live.recording import Stops, record_at
from numviz.live.sweeps import finished
from numviz.website.figure_pages import page_of
from numviz.website.folder import Folder, figure_place, glossary, link

LESSON = "lesson.html"
Figures = Mapping[str, Figure[Any]]
"""Those that the site has, by their ids."""


def add_lesson(folder: Folder, figures: Figures) -> None:
    places = {step.id: _step(folder, step, figures) for step in STEPS} | {END: _summary(figures)}
    templates = (f'<template id="step-{at}">{body}</template>' for at, body in places.items())
    steps = f'<div id="steps" class="chips">{"".join(map(_chip, ORDER))}</div>'
    folder.add_page(LESSON, "Lesson", "\n".join(['<div id="lesson"></div>', *templates]), steps)


def _to_step(place: str, label: str, attributes: str = "") -> str:
    return link(f"{LESSON}?step={place}", label, f'data-step="{place}" {attributes}')


def _chip(place: str) -> str:
    step = find_step(place)
    if not step:
        return _to_step(place, "Summary")
    number, right = STEPS.index(step) + 1, list(step.values).index(step.answer()[0]) + 1
    data = f'data-number="{number}" data-options="{len(step.values)}" data-right="{right}"'
    if old := [str(n) for n in range(1, len(STEPS)) if linked_step(str(n)) == place]:
        data += f' data-linked="{old[0]}"'
    chip = _to_step(place, str(number), f'title="{escape(step.title)}" {data}')
    return "<span>Optional:</span>" * (step is FURTHER[0]) + chip


def _stops(step: Step[Any]) -> Stops:
    [(name, control)] = controls_of(step.settings).items()
    if isinstance(control, Choice):
        return {name: list(control.options())}
    assert isinstance(control, Slider)
    if not control.whole:
        return {name: control.stops}
    # A student who types one of the question's numbers, such as 1999, must get that very number.
    asked = [spot.x for spot in step.spots(step.settings()).values()]
    return {name: sorted({int(stop) for stop in (*control.stops, *asked)})}


def _step(folder: Folder, step: Step[Any], figures: Figures) -> str:
    asked, answered = (
        finished(record_at(step.figure(is_answered), step.settings(), _stops(step)))
        for is_answered in (False, True)
    )
    place = figure_place(
        spec=asked.spec | {"key": link_prefix(step.id)},
        files=[
            folder.add_frames(f"lesson-{step.id}", asked),
            folder.add_frames(f"lesson-{step.id}-answered", answered),
        ],
        returnsToQuestion=step.depends_on_control,
    )
    # The site's page of a figure cannot take the settings that a step would bring.
    full = None if step.full_settings else figures.get(step.full_figure)
    first, _, rest = f"{step.text} {step.invitation}".partition(". ")
    return (
        f'<h1 tabindex="-1">{STEPS.index(step) + 1}. {escape(step.title)}</h1>'
        f"<p>{markup(first)}.</p>"
        f'<div class="step">{place}<section class="question"><p>{markup(rest)}</p>'
        f"{_question(step)}</section></div>"
        + (f"<p>{link(page_of(full), f'More on its own page: {full.title}')}</p>" if full else "")
        + glossary(step.text, step.question, step.moral, step.measure, step.chart_words)
    )


def _question(step: Step[Any]) -> str:
    """Options count from 1. Each `data-after` lists the answers that show it, with 0 for none."""
    right, evidence = step.answer()
    numbered = dict(enumerate(evidence, 1))
    options = verdicts = ""
    for number, option in numbered.items():
        options += f'<button data-answer="{number}">{escape(option)}</button>'
        kind = "right" if option == right else "wrong"
        start = "Right:" if option == right else f"You chose “{escape(option)}”. The answer:"
        verdicts += (
            f'<p class="verdict {kind}" data-after="{number}" tabindex="-1">{start} '
            f"<strong>{escape(right)}</strong>. {markup(step.moral)}</p>"
        )
    rows = "".join(f"<tr><td>{escape(o)}<td>{escape(value)}" for o, value in evidence.items())
    onward = _to_step(*following(step), 'class="first"')
    return (
        f"<p><strong>{markup(step.question)}</strong></p>"
        f'<div class="options" data-after="0" tabindex="-1">{options}</div>{verdicts}'
        f'<div data-after="{" ".join(map(str, numbered))}">'
        f"<table><tr><th>Answer<th>{escape(step.measure)}{rows}</table>"
        f'<div class="buttons">{onward}<button data-answer="0">Ask again</button></div></div>'
    )


def _summary(figures: Figures) -> str:
    points = "".join(f"<li>{markup(sentence)}" for sentence in SUMMARY)
    playground = figures.get("playground")
    watch = playground and link(page_of(playground), "Watch a network learn under each loss →")
    return (
        f'<h1 tabindex="-1">Summary</h1><ol>{points}</ol><p id="score" class="verdict"></p>'
        + (f"<p>{watch}</p>" if watch else "")
        + f'<div class="buttons">{_to_step(FURTHER[0].id, "The optional steps")}'
        + '<button id="clear">Clear my answers</button></div>'
        + glossary(*SUMMARY)
    )
