"""A closer look at a finished job: one's own sentence, the predictions and the neuron probe."""

import streamlit as st

from numviz.errors import InputError
from numviz.figures.chart import Chart, Table
from numviz.figures.evidence.lab import predictions_chart, probe_chart
from numviz.lab.jobs.job import Job
from numviz.lab.probe import TOP, Probe
from numviz.lab.report import best_first, show_number
from numviz.lab.text import MAX_TEXT
from numviz.ui.page import literal, show_chart


def show_details(job: Job) -> None:
    st.subheader("Try a sentence", anchor=False)
    _try_sentence(job)
    st.subheader("Look closer", anchor=False)
    _look_closer(job)


@st.fragment
def _try_sentence(job: Job) -> None:
    with st.form("numviz-lab-sentence", border=False):
        sentence = st.text_input("A sentence with one `[MASK]`", job.example, max_chars=MAX_TEXT)
        if not st.form_submit_button("Fill the mask"):
            return
    try:
        with st.spinner("Reading the sentence"):
            values = job.fill(sentence)
    except InputError as error:
        st.error(literal(error))
        return
    rows = [(decoder, show_number(value)) for decoder, value in values.items()]
    show_chart(Chart(table=Table(("decoder", "fills in"), rows)), "filled", downloads=False)


@st.fragment
def _look_closer(job: Job) -> None:
    names = [score.decoder for score in best_first(job.scores.values())]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        decoder = st.selectbox("Decoder, first seed", names, width=300)
        st.download_button(
            "↓ This run, for `numviz predict`",
            lambda: job.saved_run(decoder),
            f"{decoder}.safetensors",
            on_click="ignore",
        )
    predictions, targets, probe = job.outcome(decoder)
    show_chart(predictions_chart(predictions, targets), "predictions", f"Predictions of {decoder}")
    if probe:
        _show_probe(probe, decoder)


def _show_probe(probe: Probe, decoder: str) -> None:
    st.subheader("Neuron probe", anchor=False)
    st.markdown(
        f"A neuron fires if it is among the {TOP} most active of its layer at the mask. One near "
        "the top right corner tells the decade on its own."
    )
    decade = st.selectbox(
        "Decade, the commonest first",
        probe.decades(),
        format_func=lambda k: f"1e{k} to 1e{k + 1}",
        width=300,
    )
    show_chart(probe_chart(probe.of_decade(decade)), "probe", f"Neurons of {decoder}")
