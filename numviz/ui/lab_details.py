"""A closer look at trained runs: one's own sentence, the predictions and the neuron probe."""

import re
from collections.abc import Callable, Sequence

import streamlit as st

from numviz.errors import InputError
from numviz.figures.chart import Chart, Table
from numviz.lab import (
    MAX_RUN_BYTES,
    MAX_TEXT,
    OWN,
    SMALL,
    TOP,
    Design,
    Job,
    Probe,
    Recipe,
    best_first,
    fill,
    learning_curves,
    open_run,
    predictions_chart,
    probe_chart,
    show_number,
)
from numviz.ui import kept, models
from numviz.ui.page import literal, show_chart

READOUT_LABELS = {OWN: "As its paper does", "mode": "Likeliest valid number", "median": "Median"}
_RUN = "lab-run"


def show_details(job: Job, readout: str) -> None:
    st.subheader("Try a sentence", anchor=False)
    _try_sentence("filled", job.example, job.order.recipe, [*job.scores], job.saved_run)
    st.subheader("Look closer", anchor=False)
    _look_closer(job, readout)


def show_saved_run() -> None:
    with st.expander("Reopen a saved run", expanded=bool(kept.get(_RUN) or kept.lost(_RUN))):
        upload = kept.uploader(
            _RUN,
            "A run from this page, or from `numviz train --save`",
            MAX_RUN_BYTES,
            check=lambda upload: upload.settings.update(about=open_run(upload.read())),
        )
        if not upload or upload.is_lost:
            return
        about = upload.settings["about"]
        title = f"{Design.of(about.decoder).title} ({about.decoder})"
        st.markdown(literal(f"{title}, trained on {about.corpus} with seed {about.seed}."))
        if about.recipe.encoder == SMALL or models.ready(about.recipe.encoder, weights=True):
            _try_sentence("reopened", "", about.recipe, [about.decoder], lambda _: upload.read())
        if about.curve:
            curves = learning_curves({(about.decoder, 0): about.curve}, [about.decoder])
            show_chart(curves, "reopened-curves", "Learning curves")


@st.fragment
def _try_sentence(
    key: str, example: str, recipe: Recipe, decoders: Sequence[str], saved: Callable[[str], bytes]
) -> None:
    with st.form(f"numviz-lab-{key}", border=False):
        sentence = st.text_input("A sentence with one `[MASK]`", example, max_chars=MAX_TEXT)
        if not st.form_submit_button("Fill the mask"):
            return
    try:
        with st.spinner("Reading the sentence"):
            filled = fill(sentence, recipe, map(saved, decoders))
    except InputError as error:
        st.error(literal(error))
        return
    rows = [
        (Design.of(decoder).title, *(show_number(values[how]) for how in READOUT_LABELS))
        for decoder, values in zip(decoders, filled, strict=True)
    ]
    table = Table(("Decoder", *READOUT_LABELS.values()), rows)
    show_chart(Chart(table=table), key, downloads=False)


@st.fragment
def _look_closer(job: Job, readout: str) -> None:
    names = [score.decoder for score in best_first(each[readout] for each in job.scores.values())]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        decoder = st.selectbox(
            "Decoder, first seed",
            names,
            format_func=lambda name: f"{Design.of(name).title} ({name})",
            width=380,
        )
        stem = re.sub(r"[^\w-]+", "_", decoder)[:60]
        kept.download_button("↓ This run", f"{stem}.safetensors", lambda: job.saved_run(decoder))
    predictions, targets, probe = job.first_seed(decoder, readout)
    title = Design.of(decoder).title
    show_chart(predictions_chart(predictions, targets), "predictions", f"Predictions: {title}")
    if probe:
        _show_probe(probe, title)


def _show_probe(probe: Probe, title: str) -> None:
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
    show_chart(probe_chart(probe.of_decade(decade)), "probe", f"Neurons: {title}")
