"""The audit of a visitor's own text."""

import functools
import io
from dataclasses import dataclass
from html import escape

import streamlit as st

from numviz.analysis.audit import Audit, audit_chart, audit_file, audit_text, cut_tables
from numviz.errors import InputError
from numviz.figures.chart import Table
from numviz.figures.schemes import all_schemes, needs_hub
from numviz.figures.settings import choice, several
from numviz.processes import Worker, WorkerEnded
from numviz.reading.questions import Question
from numviz.ui import examples, kept
from numviz.ui.models import ready
from numviz.ui.page import controls, literal, show_chart

MOST_BYTES, MOST_PASTED, MOST_SECONDS = 20 * 10**6, 100_000, 180
_FILE, _RESULT = "audit-file", "audit-result"
# Work beyond this, in bytes times schemes, goes to a second process, away from others' sliders.
_LIGHT_WORK = 50_000


@dataclass(frozen=True)
class AuditSettings:
    schemes: tuple[str, ...] = several(("nst3", "nst1", "bpe-r2l"), all_schemes(), "Compare")
    decimal: str = choice(
        "point", {"point": "1,250.5", "comma": "1.250,5"}, "How the text writes numbers"
    )


def show_audit() -> None:
    uploading, pasting = st.columns(2)
    with pasting, st.expander("Or paste a text", expanded=bool(kept.text(_FILE))):
        _paste()
    with uploading:
        upload = kept.uploader(_FILE, "A text file", MOST_BYTES, results=(_RESULT,))
    result = st.container()
    settings = controls(AuditSettings, "audit")
    with result:
        if upload is None:
            st.caption("A made-up text is shown for now.")
            _show_audit(audit_text(examples.TEXT, _schemes(settings) or "nst3"), "example")
        elif not upload.is_lost:
            _show(upload, settings)
    st.caption(
        "The text stays on this server, for this tab. `numviz tokenize --text` takes a file of "
        "any size."
    )


def _paste() -> None:
    with st.form("numviz-audit-paste", border=False):
        label = f"Paste up to {MOST_PASTED:,} characters"
        text = st.text_area(label, kept.text(_FILE), key="numviz-audit-pasted", height=90)
        if st.form_submit_button("Audit this text") and text:
            # Not the field's own limit, past which a browser ignores a paste in silence.
            if len(text) > MOST_PASTED:
                st.error(f"The pasted text has {len(text):,} characters. Upload it as a file.")
            else:
                kept.keep_text(_FILE, "pasted text", text)


def _schemes(s: AuditSettings) -> list[str]:
    return [
        name
        for name in s.schemes
        if not needs_hub(name) or ready(name.removeprefix("hf:"), weights=False)
    ]


def _show(upload: kept.Upload, s: AuditSettings) -> None:
    if not (schemes := _schemes(s)):
        return
    decimal = "comma" if s.decimal == "comma" else None
    is_large = upload.size * len(schemes) > _LIGHT_WORK

    def compute() -> Audit | str:
        """A refusal is kept too, or every rerun of the page would wait for it again."""
        work = functools.partial(audit_file, io.BytesIO(upload.read()), schemes, decimal=decimal)
        try:
            return _in_second_process(work) if is_large else work()
        except Question as question:
            return f"{question.doubt} Save it as UTF-8."
        except InputError as error:
            return str(error)

    audit = kept.result(_RESULT, (upload.id, tuple(schemes), decimal), compute, is_large=is_large)
    if isinstance(audit, str):
        st.error(literal(audit))
    else:
        _show_audit(audit, "corpus")


def _show_audit(audit: Audit, key: str) -> None:
    if audit.note:
        st.caption(literal(audit.note.partition(";")[0] + "."))
    if not audit.numbers:
        st.info("The text has no number that is written in digits.")
        return
    show_chart(audit_chart(audit), key, "The numbers of a text, by decade")
    st.caption(
        "A number is *cut unlike itself* where the same characters are more often cut in another "
        "way, and *unlike its shape* where others with as many digits in the same places are."
    )
    for table in cut_tables(audit):
        with st.expander(literal(table.caption), expanded=True):
            st.html(_html(table))


def _in_second_process(work: functools.partial[Audit]) -> Audit:
    try:
        with Worker() as worker:
            return worker.call(work, seconds=MOST_SECONDS)
    except WorkerEnded as ended:
        late = f"would take more than {MOST_SECONDS} seconds"
        raise InputError(
            f"The audit {late if ended.cause == 'timeout' else 'could not be finished'} on this "
            "server. Choose fewer schemes, or run numviz tokenize --text FILE."
        ) from None


def _html(table: Table) -> str:
    return "".join(
        f'<div class="nv-scheme"><div><b>{escape(text)}</b></div>'
        f'<div class="nv-tokens">{escape(ways)}</div></div>'
        for text, ways in table.rows
    )
