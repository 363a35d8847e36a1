"""The claims ledger as HTML: an overview of every verdict, and a card for each claim."""

import itertools
from collections.abc import Sequence
from html import escape

import streamlit as st

from numviz.analysis.claims import VERDICTS, Result, check_claims
from numviz.figures.evidence.claims import COLOURS
from numviz.render.palette import DARK, LIGHT
from numviz.ui.page import link

SIGNS = dict(zip(VERDICTS, "●○✕", strict=True))
TRIALS = {
    "Exponent 1": {"claims.exponent": "1"},
    "Without T2": {"claims.gain": "0"},
    "A true metric": {"claims.exponent": "1", "claims.gain": "0"},
}
_STYLE = """<style>
.nv-verdict { margin: 0.5rem 0 0.25rem; font-weight: 600; }
.nv-ids { display: flex; flex-wrap: wrap; gap: 0.3rem; font-size: 0.85rem; align-items: center; }
.nv-ids a { color: inherit; text-decoration: none; padding: 0.1rem 0.55rem; border-radius: 1rem;
  background: color-mix(in srgb, var(--colour, #888) 18%, transparent); }
.nv-ids a:hover { text-decoration: underline; }
.nv-ids a.nv-turned { outline: 2px solid var(--colour); font-weight: 700; }
.nv-cards { display: grid; gap: 0.8rem;
  grid-template-columns: repeat(auto-fill, minmax(min(100%, 26rem), 1fr)); }
.nv-claim { padding: 0.7rem 0.9rem; border-radius: 0.4rem; border-left: 5px solid var(--colour);
  background: color-mix(in srgb, var(--colour) 7%, transparent); scroll-margin-top: 4rem; }
.nv-claim p { margin: 0.3rem 0; font-size: 0.92rem; }
.nv-claim .nv-text { font-size: 1.02rem; font-weight: 600; }
.nv-claim .nv-aside { font-size: 0.82rem; opacity: 0.8; }
.nv-claim a { color: inherit; text-decoration: underline; white-space: nowrap; }
.nv-sign { color: var(--colour); }
</style>"""


def show_overview(results: Sequence[Result]) -> None:
    """Every claim as a chip under its verdict. Those that differ from the paper's stand out."""
    turned = {r.claim.id for r in results if r.verdict != _paper_verdict(r)}
    trials = "".join(
        f'<a href="{escape(link("claims", settings))}">{label}</a>'
        for label, settings in TRIALS.items()
    )
    parts = [f'<div class="nv-ids">Try {trials}</div>']
    for verdict in VERDICTS:
        claims = [result.claim for result in results if result.verdict == verdict]
        chips = "".join(
            f'<a href="#{claim.id}" title="{escape(claim.text)}" '
            f'class="{"nv-turned" * (claim.id in turned)}">{claim.id}</a>'
            for claim in claims
        )
        parts.append(
            f'<div {_styled(verdict)}><div class="nv-verdict">{_sign(verdict)} '
            f'{verdict.capitalize()}: {len(claims)}</div><div class="nv-ids">{chips}</div></div>'
        )
    st.html(_STYLE + "".join(parts))
    if turned:
        st.caption(f"Your constants turn {len(turned)} of the verdicts. They are outlined.")


def show_cards(results: Sequence[Result]) -> None:
    for paper, group in itertools.groupby(results, lambda result: result.claim.paper):
        st.subheader(paper, anchor=False)
        st.html(f'<div class="nv-cards">{"".join(map(_card, group))}</div>')


def _card(result: Result) -> str:
    claim, target = result.claim, result.link
    address = link(target.page, {**target.parameters, "only": target.figure})
    before = _paper_verdict(result)
    turned = "" if before == result.verdict else f" (with the paper's constants: {before})"
    return (
        f'<article class="nv-claim" id="{claim.id}" {_styled(result.verdict)}>'
        f'<p class="nv-aside">{escape(claim.section)} · {claim.id}</p>'
        f'<p class="nv-text">{escape(claim.text)}</p>'
        f"<p>{_sign(result.verdict)} <b>{result.verdict.capitalize()}</b>"
        f"{escape(result.full_verdict.removeprefix(result.verdict))}{turned}</p>"
        f'<p>{escape(result.evidence)} <a href="{escape(address)}" target="_blank">See it</a></p>'
        f'<p class="nv-aside">Criterion: {escape(claim.criterion)}</p></article>'
    )


def _paper_verdict(result: Result) -> str:
    return check_claims([result.claim.id])[0].verdict


def _styled(verdict: str) -> str:
    light, dark = (palette["colours"][COLOURS[verdict]] for palette in (LIGHT, DARK))
    return f'data-verdict="{verdict}" style="--colour: light-dark({light}, {dark})"'


def _sign(verdict: str) -> str:
    return f'<span class="nv-sign" aria-hidden="true">{SIGNS[verdict]}</span>'
