"""The claims ledger as HTML: each claim's sentence under its verdict, unfolding to its evidence."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from numviz.analysis.claims import COLOURS, VERDICTS, Result, check_claims
from numviz.render.palette import DARK, LIGHT
from numviz.ui.page import link, on_click
from numviz.ui.terms import glossary

SIGNS = dict(zip(VERDICTS, "●○✕", strict=True))
TRIALS = {
    "Exponent 1": {"exponent": "1"},
    "Without T2": {"gain": "0"},
    "A true metric": {"exponent": "1", "gain": "0"},
}
_STYLE = """<style>
.nv-trials { display: flex; flex-wrap: wrap; gap: 0.3rem; font-size: 0.85rem; align-items: center; }
.nv-trials a { color: inherit; text-decoration: none; padding: 0.2rem 0.7rem; border-radius: 1rem;
  background: #2b8ad022; }
.nv-ledger { container-type: inline-size; }
.nv-verdicts, .nv-tally { display: grid; gap: 0 0.8rem; grid-template-columns: repeat(3, 1fr); }
.nv-tally div { padding: 0.5rem 0; line-height: 1.2; }
.nv-tally b { font-size: 1.7rem; margin-right: 0.5rem; }
.nv-tally span { display: flex; flex-wrap: wrap; gap: 2px; margin-bottom: 0.3rem; }
.nv-tally i { width: 0.8rem; height: 0.8rem; border-radius: 3px; background: var(--colour); }
.nv-verdict { display: none; padding: 0.6rem 0 0.4rem; }
@container (width < 46rem) {
  .nv-verdicts { grid-template-columns: 1fr; }
  .nv-verdict, .nv-tally b { display: block; }
}
.nv-claim { margin-bottom: 0.3rem; padding: 0.3rem 0.6rem; border-radius: 0.3rem;
  border-left: 4px solid var(--colour); font-size: 0.92rem; line-height: 1.35;
  background: color-mix(in srgb, var(--colour) 9%, transparent); scroll-margin-top: 4rem; }
.nv-claim summary { cursor: pointer; }
.nv-claim p { margin: 0.4rem 0; font-size: inherit; overflow-wrap: anywhere; }
.nv-claim .nv-aside { font-size: 0.82rem; }
.nv-claim a { color: inherit; text-decoration: underline; white-space: nowrap; }
.nv-turned { outline: 2px solid var(--colour); outline-offset: -1px; }
.nv-sign { color: var(--colour); }
</style>"""


def show_ledger(results: Sequence[Result]) -> None:
    """Verdicts that differ from those under the paper's constants come first, and stand out."""
    trials = "".join(
        f'<a href="{escape(link("claims", _in_full(settings)))}" '
        f"{on_click({'claims': settings})}>{label}</a>"
        for label, settings in TRIALS.items()
    )
    st.html(f'{_STYLE}<div class="nv-trials">Try {trials}</div>')
    if turned := sum(map(_has_turned, results)):
        st.caption(f"Your constants turn {turned} of the verdicts. They are outlined.")
    tally, columns = [], []
    for verdict in VERDICTS:
        own = sorted((r for r in results if r.verdict == verdict), key=_has_turned, reverse=True)
        # Halfway between the two palettes, since the page may be light or dark.
        light, dark = (palette["colours"][COLOURS[verdict]] for palette in (LIGHT, DARK))
        colour = f'style="--colour: color-mix(in srgb, {light}, {dark})"'
        name, squares = verdict.capitalize(), "<i></i>" * len(own)
        tally.append(f"<div {colour}><span>{squares}</span><b>{len(own)}</b>{name}</div>")
        columns.append(
            f'<section {colour} aria-label="{verdict}"><b class="nv-verdict">'
            f'<span class="nv-sign" aria-hidden="true">{SIGNS[verdict]}</span> '
            f"{name}</b>{''.join(map(_entry, own))}</section>"
        )
    st.html(
        f'<div class="nv-ledger"><div class="nv-tally">{"".join(tally)}</div>'
        f'<div class="nv-verdicts">{"".join(columns)}</div></div>'
    )
    st.caption(glossary(*TRIALS, *((r.claim.text, r.full_verdict, r.evidence) for r in results)))


def _in_full(settings: dict[str, str]) -> dict[str, str]:
    return {f"claims.{name}": text for name, text in settings.items()}


def _entry(result: Result) -> str:
    claim, target = result.claim, result.link
    address = link(target.page, {**target.parameters, "only": target.figure})
    is_turned = _has_turned(result)
    condition = f" <i>Holds {escape(result.condition)}.</i>" if result.condition else ""
    before = f"<p>With the paper's constants: {_paper_verdict(result)}.</p>" * is_turned
    return (
        f'<details class="nv-claim{" nv-turned" * is_turned}" id="{claim.id}" '
        f'data-verdict="{result.verdict}"><summary>{escape(claim.text)}{condition}</summary>'
        f'<p>{escape(result.evidence)} <a href="{escape(address)}" target="_blank">See it</a></p>'
        f'{before}<p class="nv-aside">Criterion: {escape(claim.criterion)}</p><p class="nv-aside">'
        f"<i>{escape(claim.paper)}</i>, {escape(claim.section)} · {claim.id}</p></details>"
    )


def _has_turned(result: Result) -> bool:
    return result.verdict != _paper_verdict(result)


def _paper_verdict(result: Result) -> str:
    return check_claims([result.claim.id])[0].verdict
