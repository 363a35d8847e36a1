"""The lab page's parts: ordering a training job, and following it."""

import functools
from collections.abc import Callable
from typing import Any

import streamlit as st

from numviz.errors import InputError
from numviz.jobs import QUEUE, State, time_limit
from numviz.lab import (
    MAX_ROWS,
    MAX_UPLOAD_BYTES,
    OWN,
    READING_CONTROLS,
    READOUTS,
    SMALL,
    Design,
    Job,
    LabSettings,
    Order,
    learning_curves,
    standings,
)
from numviz.ui import kept, models, tab
from numviz.ui.lab_details import READOUT_LABELS, show_details
from numviz.ui.page import controls, literal, show_chart

_JOB, _RESULT = "lab-job", "lab-result"
"""The latest attempt, until it succeeds, and the latest success."""
_REFUSAL = "numviz-lab-refusal"
_IS_OPEN = "numviz-lab-is-open"
_FILES = {"lab-corpus": "Train on", "lab-test": "Test on another corpus"}
_JOB_MEMORY = 500_000
_MARKS = {"": "from the file", "point": "point", "comma": "comma"}


def show_lab() -> None:
    has_files = any(kept.get(slot) or kept.lost(slot) for slot in _FILES)
    # Once open, it stays so when its settings are reset.
    is_open = bool(st.session_state.get(_IS_OPEN) or tab.settings("lab") or has_files)
    st.session_state[_IS_OPEN] = is_open
    choices = st.expander("Choose the decoders, the recipe and the corpus", is_open)
    with choices:
        settings = controls(LabSettings, "lab")
        corpus, test, readings = _uploads(has_files)
    order = Order(
        decoders=settings.chosen(),
        seeds=settings.seeds,
        recipe=settings.recipe(),
        corpus=corpus,
        test=test,
        readings=readings,
    )
    titles = " · ".join(Design.of(name).title for name in order.decoders)
    choices.caption(literal(f"To train: {titles or 'nothing, until you choose a loss'}."))
    _keep_a_success()
    job: Job | None = kept.get(_JOB)
    is_active = bool(job and job.is_active)
    with st.container(gap="xsmall"):
        _show_buttons(order, is_active)
    if job and is_active:
        # The more visitors are watching, the less often each one asks.
        st.fragment(_follow, run_every=1 + QUEUE.visitors() / 4)(job)
    else:
        _show_finished(job, kept.get(_RESULT))


def _uploads(
    is_used: bool,
) -> tuple[kept.Upload | None, kept.Upload | None, tuple[dict[str, str], ...]]:
    uploads, readings = [], []
    with st.expander("Your own corpus", expanded=is_used):
        st.caption(
            "JSON Lines, CSV or .xlsx with a `text` that holds one `[MASK]` and its `value`; plain "
            f"text, whose numbers are masked in turn; or Fermi Problems. Up to {MAX_ROWS:,} rows. "
            "No other visitor sees your files, or what is trained on them."
        )
        for column, (slot, label) in zip(st.columns(2), _FILES.items(), strict=True):
            with column:
                upload = kept.uploader(slot, label, MAX_UPLOAD_BYTES)
                readings.append(_ask_reading(upload) if upload and not upload.is_lost else {})
            uploads.append(upload)
    return uploads[0], uploads[1], tuple(readings)


def _ask_reading(upload: kept.Upload) -> dict[str, str]:
    def ask(name: str, widget: Callable[..., str], *args: Any, **options: Any) -> str:
        return kept.setting(upload, name, widget, READING_CONTROLS[name], *args, **options).strip()

    texts = {"decimal": ask("decimal", st.radio, _MARKS, format_func=_MARKS.get, horizontal=True)}
    with st.container(horizontal=True):
        for name in ("encoding", "sheet"):
            texts[name] = ask(name, st.text_input, max_chars=40, placeholder="Automatic")
    return {name: text for name, text in texts.items() if text}


def _show_buttons(order: Order, is_active: bool) -> None:
    encoder = order.recipe.encoder
    has_encoder = encoder == SMALL or models.ready(encoder, weights=True)
    is_lost = any(upload and upload.is_lost for upload in (order.corpus, order.test))
    with st.container(horizontal=True, vertical_alignment="center"):
        is_blocked = is_lost or not has_encoder
        if st.button("Train", type="primary", disabled=is_blocked):
            _submit(order)
            st.rerun()
        if st.button("Cancel", disabled=not is_active):
            _cancel()
            st.rerun()
        source = literal(order.corpus.name) if order.corpus else "the built-in synthetic corpus"
        st.caption(f"On {source}, for at most {time_limit()} seconds.")
    if refusal := st.session_state.pop(_REFUSAL, None):
        st.error(literal(refusal))
    if lost := kept.lost(_JOB) or kept.lost(_RESULT):
        st.warning(f"The server has lost {lost}: it has restarted, or you were away for long.")


def _submit(order: Order) -> None:
    visitor = kept.visitor_id()
    leave = functools.partial(QUEUE.cancel, visitor)
    try:
        job = QUEUE.submit(Job(order), visitor)
    except InputError as error:
        st.session_state[_REFUSAL] = str(error)
        return
    kept.put(_JOB, job, name="your training job", memory=0, on_drop=leave)
    if kept.lost(_RESULT):
        kept.remove(_RESULT)


def _cancel() -> None:
    QUEUE.cancel(kept.visitor_id())
    job = kept.get(_JOB)
    if job and job.is_active:  # It goes on for the others who asked for it.
        kept.remove(_JOB)


def _keep_a_success() -> None:
    """Count a finished job against the server's limits. Only a success replaces the result."""
    job: Job | None = kept.get(_JOB)
    if not job or job.is_active:
        return
    job.payer = job.payer or kept.visitor_id()
    memory, disk = (_JOB_MEMORY, job.disk) if job.payer == kept.visitor_id() else (0, 0)
    is_done = job.state is State.DONE
    try:
        kept.put(_RESULT if is_done else _JOB, job, name="your results", memory=memory, disk=disk)
    except InputError as error:
        st.session_state[_REFUSAL] = f"The new results could not be kept. {error}"
        is_done = True
    if is_done:
        kept.remove(_JOB)


def _follow(job: Job) -> None:
    if not job.is_active:
        st.rerun()
    total = len(job.order.decoders) * job.order.seeds
    if ahead := QUEUE.jobs_ahead(job):
        doing = f"Waiting: {ahead} {'job is' if ahead == 1 else 'jobs are'} ahead of yours."
    elif job.curves:
        (decoder, seed), curve = list(job.curves.items())[-1]
        run = job.order.decoders.index(decoder) * job.order.seeds + seed + 1
        doing = (
            f"Run {run} of {total}: training {literal(Design.of(decoder).title)}, seed {seed}. "
            f"{len(curve)} of at most {job.order.recipe.epochs} epochs are done."
        )
    else:
        doing = "Starting."
    st.progress(job.runs_done / total, doing)
    _show_curves(job)
    if job.scores:
        st.subheader("Which wins", anchor=False)
        _show_standings(job, OWN)


def _show_finished(attempt: Job | None, result: Job | None) -> None:
    """`attempt` has failed or was stopped."""
    if attempt:
        below = " The finished runs are below." * bool(attempt.scores)
        earlier = " Your earlier results are kept." * bool(result)
        show = st.error if attempt.state is State.FAILED else st.warning
        show(literal(attempt.message) + below + earlier)
    offered = {"The earlier results": result, "The runs that finished this time": attempt}
    jobs = {label: job for label, job in offered.items() if job and job.scores}
    if not jobs:
        return
    job = jobs[st.radio("Show", [*jobs], horizontal=True) if len(jobs) > 1 else next(iter(jobs))]
    st.subheader("Which wins", anchor=False)
    readout = st.radio(
        "How one number is read from each trained model",
        READOUTS,
        format_func=READOUT_LABELS.__getitem__,
        horizontal=True,
        key="numviz-lab-readout",
    )
    _show_standings(job, readout)
    st.code(job.order.command_line(readout), "sh", wrap_lines=True)
    _show_curves(job)
    show_details(job, readout)


def _show_standings(job: Job, readout: str) -> None:
    scores = [each[readout] for each in job.scores.values()]
    show_chart(standings(scores, job.order.decoders), "standings", "Scores on the test split")


def _show_curves(job: Job) -> None:
    if any((curves := job.curves).values()):
        st.subheader("Learning curves", anchor=False)
        show_chart(learning_curves(curves, job.order.decoders), "curves", "Learning curves")
    st.caption(literal(" ".join(job.notes)))
