"""Which loss suits a visitor's table: ordering the job, following it, and what it found."""

import functools
from collections.abc import Mapping
from typing import Any

import streamlit as st

from numviz.analysis.comparison import (
    ComparisonJob,
    ComparisonSettings,
    Findings,
    decade_chart,
    metrics_table,
    prepare_table,
    seeds_table,
)
from numviz.analysis.landscape import open_landscape
from numviz.figures.chart import Chart
from numviz.jobs import QUEUE, State, time_limit, training_is_on
from numviz.reading.questions import for_page
from numviz.ui import kept
from numviz.ui.page import controls, literal, show_chart, show_figure

SLOTS = _READ, _JOB, _RESULT = "comparison-read", "comparison-job", "comparison-result"
"""How the table was read, the latest attempt until it succeeds, and the latest success."""
_LARGE_BYTES = 2 * 10**6
_TERMS = (
    "The baseline is squared error on the logarithm. LogMAE: mean absolute error of the "
    "logarithms, in powers of ten. E-Acc: the share in the target's power of ten. MAE, MSE and "
    "MSLE: mean absolute, squared and squared logarithmic error."
)


def forget_other_tables(upload: kept.Upload | None) -> None:
    """A job and its result go with the table that they are about."""
    for slot in (_JOB, _RESULT):
        if kept.get(slot) and not (upload and kept.get(slot)[0] == upload.id):
            kept.remove(slot)
    if not kept.get(_JOB):
        QUEUE.cancel(_visitor())


def show_comparison(
    upload: kept.Upload, file: str | None, reading: Mapping[str, Any], labels: Mapping[str, str]
) -> None:
    """`reading` is for `prepare_table`, and `labels` name the page's controls for it."""
    is_large = upload.size > _LARGE_BYTES
    key = upload.id, *reading.values()
    account = kept.result(_READ, key, lambda: _account(upload, reading), is_large=is_large)
    st.caption("  \n".join(literal(for_page(line, labels)) for line in account))
    if not training_is_on():
        st.info("Training is turned off on this server. `numviz fit` does it on your own machine.")
        return
    settings = controls(ComparisonSettings, "fit")
    job = _held(_JOB)
    if job and job.state is State.DONE:
        kept.put(_RESULT, (upload.id, job), name="your comparison")
        kept.remove(_JOB)
        job = None
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Compare", type="primary"):
            _submit(upload, ComparisonJob(upload.read, file, settings, reading))
        if st.button("Cancel", disabled=not (job and job.is_active)):
            QUEUE.cancel(_visitor())
            st.rerun()
        st.caption(f"Three seeds and six learning rates each, for at most {time_limit()} seconds.")
    if job and job.is_active:
        st.fragment(_follow, run_every=1 + QUEUE.visitors() / 4)(job)
        return
    if job:
        (st.error if job.state is State.FAILED else st.warning)(literal(job.message))
    elif lost := kept.lost(_JOB) or kept.lost(_RESULT):
        st.warning(f"The server has lost {lost}: it has restarted, or you were away for long.")
    if (done := _held(_RESULT)) and done.findings:
        if (done.settings, done.reading) != (settings, reading):
            st.info("These results are for your earlier choices. Press Compare for the new ones.")
        _show_findings(done.findings, account)


def _visitor() -> str:
    """Not the name that the lab uses, or one job would replace the other."""
    return f"{kept.visitor_id()} comparison"


def _held(slot: str) -> ComparisonJob | None:
    job: ComparisonJob | None = (kept.get(slot) or (None, None))[1]
    return job


def _account(upload: kept.Upload, reading: Mapping[str, Any]) -> list[str]:
    """Read the table before any job waits for it, so that its questions can be asked."""
    data = prepare_table(upload.read(), **reading)
    inputs = ", ".join(f"{c['name']} ({c['kind']})" for c in data.columns if c["width"])
    return [
        f"{len(data.training):,} rows train, {len(data.validation):,} choose the learning rates, "
        f"and {len(data.held_out):,} are held out. Inputs: {inputs}.",
        *data.notes,
    ]


def _submit(upload: kept.Upload, job: ComparisonJob) -> None:
    QUEUE.submit(job, visitor := _visitor())
    leave = functools.partial(QUEUE.cancel, visitor)
    kept.put(_JOB, (upload.id, job), name="your comparison", memory=0, on_drop=leave)
    if kept.lost(_RESULT):
        kept.remove(_RESULT)
    st.rerun()


def _follow(job: ComparisonJob) -> None:
    if not job.is_active:
        st.rerun()
    if ahead := QUEUE.jobs_ahead(job):
        doing = f"Waiting: {ahead} {'job is' if ahead == 1 else 'jobs are'} ahead of yours."
    elif 0 < job.share < 1:
        doing = f"Training: {job.share:.0%} of the steps are done."
    else:
        doing = "Judging on the held-out rows." if job.share else "Starting."
    st.progress(job.share, doing)


def _show_findings(found: Findings, said: list[str]) -> None:
    report = found.report
    st.subheader("Which wins", anchor=False)
    st.info(f"**{literal(report['verdict'])}**")
    for note in (note for note in report["notes"] if note not in said):
        st.warning(literal(note))
    show_chart(Chart(table=metrics_table(report)), "standings", downloads=False)
    show_chart(Chart(table=seeds_table(report)), "seeds", downloads=False)
    st.caption(_TERMS)
    with st.container(horizontal=True):
        kept.download_button("↓ Held-out predictions", "predictions.csv", found.predictions.encode)
        with st.popover("Copy as Python"):
            st.code(found.script, "python")
    st.subheader("Error in each decade", anchor=False)
    show_chart(decade_chart(report), "decades", "Error in each decade of the held-out targets")
    if found.landscape:
        label = literal(report["losses"][found.leader]["label"])
        st.subheader(f"Every loss around the network trained under {label}", anchor=False)
        st.caption(
            "This is the first seed's network on its training rows, so its losses differ from the "
            "held-out ones above."
        )
        show_figure(open_landscape(found.landscape).figure, heading=False)
