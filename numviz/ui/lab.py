"""The lab page's parts: ordering a training job, and following it."""

import secrets

import streamlit as st

from numviz.errors import InputError
from numviz.figures.evidence.lab import learning_curves, standings
from numviz.figures.evidence.lab_settings import LabSettings, command_line
from numviz.lab.jobs.job import Job, State
from numviz.lab.jobs.order import MAX_ROWS, MAX_UPLOAD_BYTES, Order, Upload, time_limit
from numviz.lab.jobs.queue import QUEUE
from numviz.ui.lab_details import show_details
from numviz.ui.page import controls, literal, show_chart

_JOB, _VISITOR, _REFUSAL = "numviz-lab-job", "numviz-lab-visitor", "numviz-lab-refusal"


def show_lab() -> None:
    order = controls(LabSettings, "lab").order(*_uploads())
    job: Job | None = st.session_state.get(_JOB)
    is_active = bool(job and job.is_active)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Train", type="primary", on_click=_submit, args=[order])
        st.button("Cancel", on_click=_cancel, disabled=not is_active)
        source = literal(order.corpus.name) if order.corpus else "the built-in synthetic corpus"
        st.caption(f"On {source}, for at most {time_limit()} seconds.")
    if refusal := st.session_state.pop(_REFUSAL, None):
        st.error(literal(refusal))
    if job and is_active:
        # The more visitors are watching, the less often each one asks.
        st.fragment(_follow, run_every=1 + QUEUE.visitors() / 4)(job)
    elif job:
        _show_finished(job)


def _uploads() -> tuple[Upload | None, Upload | None, str | None]:
    with st.expander("Your own corpus"):
        st.caption(
            "JSON Lines, CSV or .xlsx with a `text` that holds one `[MASK]` and its `value`; plain "
            f"text, whose numbers are masked in turn; or Fermi Problems. Up to {MAX_ROWS:,} rows. "
            "No other visitor sees your files, or what is trained on them."
        )
        labels = "Train on", "Test on another corpus (`--test`)"
        files = [
            column.file_uploader(label, max_upload_size=MAX_UPLOAD_BYTES // 10**6)
            for column, label in zip(st.columns(2), labels, strict=True)
        ]
        marks = ("from the file", "point", "comma")
        mark = st.radio("Decimal mark (`--decimal`)", marks, horizontal=True)
    corpus, test = (Upload(file.name[-100:], file.getvalue()) if file else None for file in files)
    return corpus, test, mark if any(files) and mark != marks[0] else None


def _visitor() -> str:
    return st.session_state.setdefault(_VISITOR, secrets.token_hex(16))


def _submit(order: Order) -> None:
    try:
        st.session_state[_JOB] = QUEUE.submit(order, _visitor())
    except InputError as error:
        st.session_state[_REFUSAL] = str(error)


def _cancel() -> None:
    QUEUE.cancel(_visitor())
    job = st.session_state.get(_JOB)
    if job and job.is_active:  # It goes on for the others who asked for it.
        del st.session_state[_JOB]


def _follow(job: Job) -> None:
    if not job.is_active:
        st.rerun()
    total = len(job.order.decoders) * job.order.seeds
    if ahead := QUEUE.jobs_ahead(job):
        doing = f"Waiting: {ahead} {'job is' if ahead == 1 else 'jobs are'} ahead of yours."
    elif job.curves:
        (decoder, seed), curve = list(job.curves.items())[-1]
        run = f"Run {min(job.runs_done + 1, total)} of {total}"
        doing = f"{run}: training {decoder}, seed {seed}, epoch {len(curve) + 1}."
    else:
        doing = "Starting."
    st.progress(job.runs_done / total, doing)
    _show_progress(job)


def _show_progress(job: Job) -> None:
    curves, scores, decoders = job.curves, list(job.scores.values()), job.order.decoders
    st.caption(literal(" ".join(job.notes)))
    if any(curves.values()):
        st.subheader("Learning curves", anchor=False)
        show_chart(learning_curves(curves, decoders), "curves", "Learning curves")
    if scores:
        st.subheader("Which wins", anchor=False)
        show_chart(standings(scores, decoders), "standings", "Scores on the test split")


def _show_finished(job: Job) -> None:
    if job.state is State.FAILED:
        st.error(literal(job.message))
    elif job.state is State.STOPPED:
        st.warning(job.message + " The finished runs are below." * bool(job.scores))
    _show_progress(job)
    if job.scores:
        st.code(command_line(job.order), "sh", wrap_lines=True)
        show_details(job)
