"""The lesson's page: the row of steps, one step or the summary, and the visitor's answers."""

import functools
import threading
from typing import Any

import streamlit as st

from numviz.figures import get_figure
from numviz.figures.lesson import CORE, FURTHER, STEPS, SUMMARY, Step, find_step
from numviz.render.worksheet import FILES, lesson_sheet
from numviz.server import api
from numviz.ui import kept
from numviz.ui.page import Onward, hidden, keep_in_url, literal, show_figure
from numviz.ui.terms import glossary, spell_out

END = "summary"
ORDER = [*(step.id for step in CORE), END, *(step.id for step in FURTHER)]
_PLACE, _ANSWERS = "numviz-lesson-place", "numviz-lesson-answers"
_STYLE = """<style>
.st-key-lesson_steps button { min-height: 1.9rem; min-width: 1.9rem; padding: 0 0.45rem; }
.st-key-lesson_steps p { font-size: 0.85rem !important; }
.st-key-lesson_question { background: #8881; }
.st-key-lesson_question table { margin-bottom: 0.6rem; font-size: 0.9rem; }
@media (max-width: 640px) { h1 { font-size: 1.35rem !important; padding: 0 0 0.5rem !important; } }
</style>"""
# On a phone the button for the next step is a screen below that step's first words.
_TO_THE_TOP = """export default function ({ data }) {
  const main = document.querySelector('[data-testid="stMain"]');
  if (main.dataset.step !== data) main.scrollTo(0, 0);
  main.dataset.step = data;
}"""
_drawing = threading.Lock()


def show_lesson() -> None:
    place, answers = _place(), recall_answers()
    st.html(_STYLE)
    if "nav" not in hidden():
        _show_steps(place, answers)
    if step := find_step(place):
        _show_step(step, answers)
    else:
        _show_summary(answers)
    st.components.v2.component("numviz_to_the_top", js=_TO_THE_TOP)(data=place, key="lesson-top")
    given = ",".join(f"{name}{option}" for name, option in answers.items())
    keep_in_url("lesson", {"answers": given} if given else {})


def _place() -> str:
    asked = st.query_params.get("step", st.session_state.get(_PLACE, ORDER[0]))
    step = find_step(asked)
    if not step and asked != END:
        st.warning(f"The lesson has no step {literal(asked[:40])}, so this is the first.")
    place = step.id if step else END if asked == END else ORDER[0]
    st.session_state[_PLACE] = place
    if place != ORDER[0] and "step" not in st.query_params:
        _go_to(place)
    return place


def _go_to(place: str) -> None:
    st.query_params["step"] = place


def recall_answers() -> dict[str, int]:
    """Each answered step's option, counted from 1. The address has them as `loss2,slope1`.

    Call it on every page: Python sees the address only as it was when the session began.
    """
    if _ANSWERS not in st.session_state:
        given = st.query_params.get("lesson.answers", "").split(",")
        st.session_state[_ANSWERS] = {
            step.id: option
            for step in STEPS
            for option in range(1, len(step.values) + 1)
            if f"{step.id}{option}" in given
        }
    answers: dict[str, int] = st.session_state[_ANSWERS]
    return answers


def _forget(answers: dict[str, int], name: str) -> None:
    answers.pop(name, None)


def _chosen(step: Step[Any], answers: dict[str, int]) -> str | None:
    return list(step.values)[answers[step.id] - 1] if step.id in answers else None


def _sign(step: Step[Any], answers: dict[str, int]) -> str:
    return {None: "", step.answer()[0]: " ✓"}.get(_chosen(step, answers), " ✕")


def _show_steps(place: str, answers: dict[str, int]) -> None:
    with st.container(
        horizontal=True, gap="xxsmall", vertical_alignment="center", key="lesson_steps"
    ):
        for other in ORDER:
            step = find_step(other)
            if step is FURTHER[0]:
                st.caption("&ensp;Optional:", width="content")
            st.button(
                f"{STEPS.index(step) + 1}{_sign(step, answers)}" if step else "Summary",
                key=f"lesson-to-{other}",
                type="primary" if other == place else "secondary",
                help=step.title if step else None,
                on_click=_go_to,
                args=[other],
            )


def _show_step(step: Step[Any], answers: dict[str, int]) -> None:
    st.title(f"{STEPS.index(step) + 1}. {step.title}", anchor=False)
    text = spell_out(f"{step.text} {step.invitation}")
    others = glossary(step.question, step.moral, step.measure, step.chart_words)
    st.markdown(f"{text} :small[({others})]" if others else text)
    chosen = _chosen(step, answers)
    chart, asking = st.columns([5, 3], gap="medium")
    with asking, st.container(border=True, key="lesson_question"):
        st.markdown(f"**{step.question}**")
        if chosen:
            _show_verdict(step, chosen, answers)
        else:
            for number, option in enumerate(step.values, 1):
                answer = functools.partial(answers.update, {step.id: number})
                st.button(literal(option), on_click=answer, width="stretch")
    with chart:
        full = get_figure(step.full_figure)
        onward = Onward(
            f"More on its own page: {full.title}", full.page, full.id, step.full_settings
        )
        show_figure(step.figure(bool(chosen)), words=False, downloads=False, onward=onward)


def _show_verdict(step: Step[Any], chosen: str, answers: dict[str, int]) -> None:
    right, evidence = step.answer()
    verdict = "Right:" if chosen == right else f"You chose “{literal(chosen)}”. The answer:"
    say = st.success if chosen == right else st.info
    say(f"{verdict} **{literal(right)}**. {step.moral}")
    rows = "".join(f"| {literal(option)} | {literal(x)} |\n" for option, x in evidence.items())
    st.markdown(f"| Answer | {literal(step.measure)} |\n| --- | --- |\n{rows}")
    following = END if step is FURTHER[-1] else ORDER[ORDER.index(step.id) + 1]
    with st.container(horizontal=True):
        label = "To the summary" if following == END else "Next step"
        st.button(label, type="primary", on_click=_go_to, args=[following])
        st.button("Ask again", on_click=_forget, args=[answers, step.id])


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
    with st.container(horizontal=True, vertical_alignment="center"):
        st.page_link("pages/playground.py", label="**Watch a network learn under each loss** →")
        st.button("The optional steps", on_click=_go_to, args=[FURTHER[0].id])
        st.button("Clear my answers", on_click=answers.clear, disabled=not answers)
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
