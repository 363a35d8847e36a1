"""Which tokens the logit view shows, what it calls them, and the notes that explain them."""

import functools
import re
from collections.abc import Sequence

from numviz.figures.grids import Points
from numviz.figures.stops import each, listed
from numviz.hf.steps import NumberStep
from numviz.writing.numbers import percent_text

MOST_BARS = 10


@functools.lru_cache(maxsize=128)
def shown_tokens(step: NumberStep) -> tuple[list[int], list[str]]:
    """The tokens that get a bar of their own, and the name of each bar."""
    everything = len(step.texts) <= MOST_BARS
    likeliest = range(len(step.texts)) if everything else step.logits.topk(7).indices.tolist()
    shown = sorted({*likeliest, step.label})
    return shown, [readable(step.texts[index]) for index in shown] + ["others"] * (not everything)


def gap_notes(step: NumberStep, title: str, is_lacking: Points) -> list[str]:
    def note(index: int, has_gap: bool) -> list[str]:
        token, right = (readable(step.texts[at]) for at in (index, step.label))
        gap = f"{title} has no finite value for the token {token} against {right}"
        return [f"{gap}, so it has no gradient here."] * has_gap

    return each(note)(listed(is_lacking.argmax(-1)), listed(is_lacking.any(-1)))


@each
def reading_notes(
    steps: Sequence[NumberStep], step: NumberStep, word_mass: float | None
) -> list[str]:
    shown, names = shown_tokens(step)
    notes = []
    if len(steps) == 1:
        notes.append("This number is one token, so its face value is its whole value.")
    elif len({len(re.sub(r"\D", "", step.texts[index])) for index in shown}) > 1:
        notes.append("A token of another length moves the digits around it to other places.")
    if len(names) > len(shown):
        notes.append(
            f"“Others” sums the {len(step.texts) - len(shown):,} less likely numeric tokens."
        )
    if word_mass is not None:
        notes.append(
            f"“Words” sums the tokens that cannot stand in this number, to which the model gives "
            f"{percent_text(word_mass)}. Only cross-entropy sees them."
        )
    written = "".join([*names, *map(readable, step.spelling)])
    if "-" in "".join(step.spelling):
        notes.append("It compares sizes. The minus sign is left to cross-entropy.")
    meanings = {"␣": "a token that starts with a space", "##": "a token that continues a word"}
    return notes + [f"{mark} marks {what}." for mark, what in meanings.items() if mark in written]


def readable(token: str) -> str:
    return re.sub("[Ġ▁]", "␣", token)
