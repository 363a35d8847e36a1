"""The scoring page's results."""

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import streamlit as st

from numviz.analysis.scoring import (
    Inputs,
    Record,
    Scores,
    ScoreSettings,
    by_decade,
    over_landscape,
    per_row_pieces,
    score_inputs,
    summary,
    tables,
)
from numviz.figures.chart import Chart, Table
from numviz.reading.questions import for_page
from numviz.ui import kept
from numviz.ui.page import literal, show_chart
from numviz.ui.score_controls import CONTROLS
from numviz.ui.score_reading import is_large, stage
from numviz.writing.terms import TERM, TERMS

ROWS_LISTED, PROBLEMS_LISTED = 10, 100
_TERMS = (
    "MAE: mean absolute error. MSE: mean squared error. MSLE: mean squared logarithmic error. "
    "LogMAE: mean absolute error of the logarithms, in powers of ten. E-Acc: exponent accuracy, "
    "the share in the target's power of ten. Accuracy: the share that is exactly right. T1 and T2: "
    "MALL's precision term and magnitude term."
)


class Places(NamedTuple):
    """The containers at the top of the page."""

    verdict: Any
    chart: Any
    cards: Any


def score(inputs: Inputs, s: ScoreSettings) -> Scores:
    mall, *losses = map(s.bound, (*s.always, *s.losses))
    base = math.e if s.base == "e" else 10
    return score_inputs(inputs, mall.constants, losses, scheme=s.scheme, base=base)


def show_scores(
    inputs: Inputs, key: Hashable, again: Callable[[], Inputs], s: ScoreSettings, top: Places
) -> None:
    scores = stage("scores", (key, s), lambda: score(inputs, s))
    report = summary(scores, top=ROWS_LISTED, interval=s.interval, most_skipped=PROBLEMS_LISTED)
    comparison = report["comparison"]
    with top.verdict:
        if comparison:
            say = st.success if comparison["better"] else st.warning
            say(literal(comparison["verdict"]))
        if scores.notes:
            st.info("  \n".join(literal(for_page(note, CONTROLS)) for note in scores.notes))
    with top.chart:
        _show_plot(over_landscape(scores), "predictions", "Predictions over MALL's landscape")
        verdict = comparison["verdict"] if comparison else ""
        terms = dict.fromkeys(TERM.findall(f"MALL {verdict}"))
        st.caption(" ".join(f"{term}: {TERMS[term]}." for term in terms))
    with top.cards if comparison else top.verdict:
        _show_cards(report)

    st.subheader("Means", anchor=False)
    _show_table(tables.compact_metric_rows(report), "means")
    rows = report["rows_with_target"]
    st.caption(f"Over all {rows:,} rows with a target, unless a cell says otherwise. {_TERMS}")
    kept.download_button(
        "↓ Per-row results",
        "scores.csv",
        lambda: per_row_pieces(score(again(), s)),
        is_large=is_large(),
    )
    if comparison:
        st.subheader(tables.COMPARISON_TITLE, anchor=False)
        _show_table(tables.comparison_rows(report), "comparison")
        st.caption(tables.COMPARISON_LEGEND)
    st.subheader("By decade", anchor=False)
    _show_plot(by_decade(scores), "decades", "Means by the target's decade")
    _show_details(report)


def _show_cards(report: Record) -> None:
    with st.container(horizontal=True):
        for model in report["predictions"]:
            with st.container(border=True, width=172, gap=None):
                label, value, lines = tables.headline_card(report, model)
                st.markdown(f"**{literal(tables.shortened(model['column']))}**")
                st.metric(literal(label), literal(value))
                st.caption("  \n".join(lines))


def _show_details(report: Record) -> None:
    models = {model["column"]: model for model in report["predictions"]}
    model = models[st.selectbox("Details of", models) if len(models) > 1 else next(iter(models))]
    _show_table(tables.decade_rows(report, model), "decade-means")
    st.subheader("Worst rows by MALL", anchor=False)
    _show_table(tables.worst_rows(report, model), "worst")
    st.subheader(f"Errors at a token boundary: {model['boundary_count']:,}", anchor=False)
    st.markdown(
        f"Near misses that straddle a carry of the tokenizer `{report['scheme']}`, as 999 does for "
        "1000. The numbers are close, but their tokens are not. The nearest are listed."
    )
    _show_table(tables.boundary_rows(report, model), "carries")
    if troubled := report["rows_with_problems"]:
        st.subheader(f"{tables.PROBLEMS_TITLE}: {troubled:,}", anchor=False)
        _show_table(tables.problem_rows(report), "problems")
        if len(report["skipped"]) == PROBLEMS_LISTED:
            st.caption("These are the first. The per-row results have all of them.")


def _show_plot(chart: Chart, key: str, title: str) -> None:
    if chart.panels:
        show_chart(chart, key, title)
    else:
        st.caption(literal(" ".join(chart.notes)))


def _show_table(rows: list[list[str]], key: str) -> None:
    if len(rows) > 1:
        show_chart(Chart(table=Table(rows[0], rows[1:])), key, downloads=False)
    else:
        st.caption("There are none.")
