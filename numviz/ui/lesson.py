"""The lesson's page: the row of steps, one step or the summary, and the visitor's answers."""

import functools
import re
import threading
from collections.abc import Iterable
from html import escape
from typing import Any

import streamlit as st

from numviz.figures import get_figure
from numviz.lesson import (
    FILES,
    FURTHER,
    ORDER,
    STEPS,
    SUMMARY,
    Step,
    find_step,
    following,
    lesson_sheet,
    link_prefix,
    linked_step,
)
from numviz.server import api
from numviz.ui import kept, tab
from numviz.ui.page import Onward, header, hidden, literal, on_click, show_figure
from numviz.ui.terms import glossary, spell_out

_PLACE = "numviz-lesson-place"
_STYLE = """<style>
.nv-row { display: flex; flex-wrap: wrap; gap: 0.75rem; align-items: center; }
.nv-row button { font: inherit; color: inherit; background: none; min-height: 2.5rem;
  padding: 0 0.75rem; border: 1px solid #8886; border-radius: 0.5rem; }
.nv-row button:hover { background: #8883; }
.nv-row button:focus-visible { outline: 2px solid #2b8ad0; outline-offset: 1px; }
.nv-row button.nv-first { color: white; background: #0072b2; border-color: #0072b2; }
.nv-answers button { width: 100%; }
.nv-steps { gap: 0.25rem; font-size: 0.85rem; }
.nv-steps button { min-height: 1.9rem; min-width: 1.9rem; padding: 0 0.45rem; }
.nv-steps span { margin-left: 0.5rem; opacity: 0.8; }
.st-key-lesson_question { background: #8881; }
.st-key-lesson_question table { margin-bottom: 0.6rem; font-size: 0.9rem; }
</style>"""
# On a phone the button for the next step is a screen below that step's first words.
_TO_THE_TOP = """export default function ({ data }) {
  const main = document.querySelector('[data-testid="stMain"]');
  if (main.dataset.step !== data) main.scrollTo(0, 0);
  main.dataset.step = data;
}"""
_drawing = threading.Lock()


def show_lesson() -> None:
    place, answers = _place(), _answers()
    st.html(_STYLE)
    if "nav" not in hidden():
        _show_steps(place, answers)
    if step := find_step(place):
        _show_step(step, answers)
    else:
        _show_summary(answers)
    st.components.v2.component("numviz_to_the_top", js=_TO_THE_TOP)(data=place, key="lesson-top")


def _place() -> str:
    place = linked_step(st.query_params.get("step", st.session_state.get(_PLACE, ORDER[0])))
    if place not in ORDER:
        st.warning(f"The lesson has no step {literal(place[:40])}, so this is the first.")
        place = ORDER[0]
    st.session_state[_PLACE] = place
    if place != ORDER[0] and "step" not in st.query_params:
        st.query_params["step"] = place
    return place


def _answers() -> dict[str, int]:
    """Each answered step's option, counted from 1. The address has them as `loss2,slope1`."""
    given = tab.settings("lesson").get("answers", "").split(",")
    return {
        step.id: option
        for step in STEPS
        for option in range(1, len(step.values) + 1)
        if f"{step.id}{option}" in given
    }


def _in_address(answers: dict[str, int]) -> dict[str, dict[str, str]]:
    given = ",".join(f"{step.id}{answers[step.id]}" for step in STEPS if step.id in answers)
    return {"lesson": {"answers": given} if given else {}}


def _button(label: str, attributes: str, is_primary: bool = False) -> str:
    """Unlike Streamlit's buttons, these write to the address, so no tap depends on a session."""
    style = ' class="nv-first"' * is_primary
    return f'<button type="button"{style} {attributes}>{escape(label)}</button>'


def _show_row(parts: Iterable[str], style: str = "") -> None:
    st.html(f'<div class="nv-row {style}">{"".join(parts)}</div>')


def _chosen(step: Step[Any], answers: dict[str, int]) -> str | None:
    return list(step.values)[answers[step.id] - 1] if step.id in answers else None


def _sign(step: Step[Any], answers: dict[str, int]) -> str:
    return {None: "", step.answer()[0]: " ✓"}.get(_chosen(step, answers), " ✕")


def _show_steps(place: str, answers: dict[str, int]) -> None:
    parts = []
    for other in ORDER:
        step = find_step(other)
        if step is FURTHER[0]:
            parts.append("<span>Optional:</span>")
        label = f"{STEPS.index(step) + 1}{_sign(step, answers)}" if step else "Summary"
        title = f'title="{escape(step.title)}"' if step else ""
        parts.append(_button(label, f"{on_click(step=other)} {title}", other == place))
    _show_row(parts, "nv-steps")


def _show_step(step: Step[Any], answers: dict[str, int]) -> None:
    first, rest = re.split(r"(?<=\.) |$", spell_out(f"{step.text} {step.invitation}"), maxsplit=1)
    others = glossary(step.question, step.moral, step.measure, step.chart_words)
    header(f"{STEPS.index(step) + 1}. {step.title}", first)
    chosen = _chosen(step, answers)
    chart, asking = st.columns([5, 3], gap="medium")
    with asking, st.container(border=True, key="lesson_question"):
        st.markdown(f"{rest} :small[({others})]" if others else rest)
        st.markdown(f"**{step.question}**")
        if chosen:
            _show_verdict(step, chosen, answers)
        else:
            _show_options(step, answers)
    with chart:
        full = get_figure(step.full_figure)
        onward = Onward(
            f"More on its own page: {full.title}", full.page, full.id, step.full_settings
        )
        figure, key = step.figure(bool(chosen)), link_prefix(step.id)
        show_figure(figure, key=key, heading=False, downloads=False, onward=onward)


def _show_options(step: Step[Any], answers: dict[str, int]) -> None:
    # The verdict is about the question's own setting, so the chart returns to that.
    reset: dict[str, dict[str, str]] = {link_prefix(step.id): {}} if step.depends_on_control else {}
    buttons = (
        _button(option, on_click(reset | _in_address(answers | {step.id: number})))
        for number, option in enumerate(step.values, 1)
    )
    _show_row(buttons, "nv-answers")


def _show_verdict(step: Step[Any], chosen: str, answers: dict[str, int]) -> None:
    right, evidence = step.answer()
    verdict = "Right:" if chosen == right else f"You chose “{literal(chosen)}”. The answer:"
    say = st.success if chosen == right else st.info
    say(f"{verdict} **{literal(right)}**. {step.moral}")
    rows = "".join(f"| {literal(option)} | {literal(x)} |\n" for option, x in evidence.items())
    st.markdown(f"| Answer | {literal(step.measure)} |\n| --- | --- |\n{rows}")
    place, label = following(step)
    others = {name: option for name, option in answers.items() if name != step.id}
    onward = _button(label, on_click(step=place), is_primary=True)
    _show_row([onward, _button("Ask again", on_click(_in_address(others)))])


def _show_summary(answers: dict[str, int]) -> None:
    st.title("Summary", anchor=False)
    st.markdown(spell_out("\n".join(f"1. {sentence}" for sentence in SUMMARY)))
    missed = [s for s in STEPS if _chosen(s, answers) not in (None, s.answer()[0])]
    if answers:
        again = ", ".join(str(STEPS.index(step) + 1) for step in missed)
        st.info(
            f"You answered {len(answers) - len(missed)} of {len(answers)} rightly."
            + f" Worth another look: step{'s' * (len(missed) > 1)} {again}." * bool(missed)
        )
    st.page_link("pages/playground.py", label="**Watch a network learn under each loss** →")
    clear = [_button("Clear my answers", on_click(_in_address({})))] if answers else []
    _show_row([_button("The optional steps", on_click(step=FURTHER[0].id)), *clear])
    st.subheader("On paper", anchor=False)
    st.markdown("All the steps with homework, and the answer key. Open a file, and print it.")
    with st.container(horizontal=True):
        for label, (name, with_answers) in zip(
            ("Worksheet", "Answers"), FILES.items(), strict=True
        ):
            kept.download_button(f"↓ {label}", name, functools.partial(_sheet, with_answers))


def _sheet(with_answers: bool) -> bytes:
    """A class asks at once, and it is drawn once."""
    with _drawing:
        return _drawn_sheet(with_answers)


@functools.cache
def _drawn_sheet(with_answers: bool) -> bytes:
    return lesson_sheet(with_answers, api.images.draw)
